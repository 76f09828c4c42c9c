"""What runs inside an agent's turn. It reads prepared files, and imports little, all from the standard library."""
