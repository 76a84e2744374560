"""Frames that show a fault of the camera instead of the weather."""
