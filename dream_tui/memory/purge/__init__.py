"""Taking text out of the memory and out of all its history."""
