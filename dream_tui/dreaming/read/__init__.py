"""What a dream reads."""
