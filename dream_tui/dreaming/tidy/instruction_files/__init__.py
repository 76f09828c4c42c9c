"""Find what has gone stale in CLAUDE.md, AGENTS.md and their like, and work out each fix. Nothing here writes."""
