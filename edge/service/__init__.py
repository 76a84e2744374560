"""The daemon: the threads around the core."""
