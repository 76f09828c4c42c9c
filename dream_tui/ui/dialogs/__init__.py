"""What lies over a page and waits for an answer. Each module is imported when it is first needed."""
