"""The dreamers, which turn what was read into findings."""
