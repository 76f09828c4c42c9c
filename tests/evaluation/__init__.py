"""Scores what a dreamer keeps from made-up histories. `make eval MODEL=…` runs it."""
