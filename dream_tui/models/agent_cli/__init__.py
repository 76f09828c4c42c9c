"""Claude Code and Codex as models, for people with a subscription and no key."""
