"""Keeps the app current while it is open."""
