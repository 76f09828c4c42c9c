"""Language models: which there are, what they cost, and how one is called."""
