"""A module per screen. Each is imported when it is first opened."""
