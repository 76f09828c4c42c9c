"""The bridge: one marked block of entries in a project's AGENTS.md."""
