"""What a user can do. The app, the command line and the MCP server all go through here."""
