"""Stable Audio 3 small, read from its official files into the shared DiT."""
