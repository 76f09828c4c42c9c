"""A dream as a process: starting and stopping it, and the events that it reports."""
