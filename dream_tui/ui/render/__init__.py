"""Turns what the actions return into lines and blocks. Nothing here is a widget."""
