"""What recurs over a workspace's sessions: demands, traps and routines. Counted by code, with no model."""
