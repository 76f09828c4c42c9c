"""Entries, topic files, the index, git history, publishing, review and undo."""
