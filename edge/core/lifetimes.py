"""How long what the box publishes stays valid."""

from edge.config.camera import CameraSettings
from edge.config.tables import Config

MINUTELY_LIFETIME_S = 150  # outlives one missed renewal


def sweep_lifetime_s(config: Config) -> float:
    """One sweep may be missed."""
    camera = config.camera or CameraSettings()
    return camera.interval_s + 1.5 * camera.sweep_deadline_s
