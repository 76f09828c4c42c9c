"""The MCP server: one workspace's sessions, journal and memory as tools for an agent."""
