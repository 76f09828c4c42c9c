"""Agents' transcripts: readers, the catalog, search and digests."""
