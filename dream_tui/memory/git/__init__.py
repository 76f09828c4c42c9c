"""The memory's git repository: commits, their messages and the history."""
