"""How memory reaches an agent: hooks, their installation, and the AGENTS.md bridge."""
