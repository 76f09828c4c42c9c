"""Sharing a memory through a git remote."""
