"""From findings to changes of memory: checks, dates, and how each stands to the entries."""
