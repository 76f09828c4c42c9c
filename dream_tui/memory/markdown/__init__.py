"""Memory as Markdown: its blocks, the entries in them, the index, and merging two edits."""
