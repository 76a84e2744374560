"""Recordings: making them, playing them out of ports, and replaying them through the core."""
