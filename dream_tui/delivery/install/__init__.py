"""Put dream into an agent's own files, and take it out again."""
