"""The terminal app. It shows and steers; the work is done by the packages below it."""
