"""What a user can do. The app, the command line and the MCP server call this package, and show what it gives.

All text that it gives is masked, and the types that come with an action are imported from the action's module.
"""
