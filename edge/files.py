"""Replacing a file whole, or not at all, for the box and the exporter."""

from camera.files import replacing, write_state_file

__all__ = ["replacing", "write_state_file"]
