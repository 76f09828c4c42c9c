"""The catalog: every session and turn in one SQLite file, masked and searchable."""
