"""Readings to observation, nowcast and alerts. It performs no I/O, and time is an argument."""
