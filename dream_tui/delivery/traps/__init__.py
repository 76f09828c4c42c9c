"""Remembered traps at the moment of failure: a reminder after a command, and a guard before it."""
