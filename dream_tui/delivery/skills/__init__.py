"""Skills: an entry as a SKILL.md, which agents load when a task calls for it."""
