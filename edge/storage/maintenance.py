"""The periods that `fogwatch maintenance` leaves for the service: one small file for each sensor."""

import time
from pathlib import Path
from urllib.parse import quote

import msgspec

from edge.config.tables import Config
from edge.files import write_state_file

CAMERA = "camera"

# After a power cut a box resumes from the time that it saves hourly. A clock still further behind is not set,
# and would bring back a period that ended long ago.
_CLOCK_MAY_LAG_S = 3600


class MaintenancePeriod(msgspec.Struct, frozen=True):
    from_s: float
    duration_s: float
    by: str | None = None
    reason: str | None = None

    def left_s(self) -> float:
        """Never more than was asked for, whatever the clock has done since."""
        age_s = time.time() - self.from_s
        return 0 if age_s < -_CLOCK_MAY_LAG_S else max(self.duration_s - max(age_s, 0), 0)


def maintainable(config: Config) -> list[str]:
    """The sensors, the feeds and the camera."""
    camera = [CAMERA] if config.camera and config.camera.can_sweep else []
    return list(dict.fromkeys([*config.source_names, *camera]))


def _path(config: Config, name: str) -> Path:
    return config.storage.directory / f"maintenance-{quote(name, safe='')}.json"


def write_maintenance(
    config: Config, name: str, duration_s: float, by: str | None = None, reason: str | None = None
) -> None:
    content = msgspec.json.encode(MaintenancePeriod(time.time(), duration_s, by, reason))
    write_state_file(_path(config, name), content, 0o644)  # root may write it, and the service reads it


def read_maintenance(config: Config) -> dict[str, MaintenancePeriod]:
    periods = {}
    for name in maintainable(config):
        try:
            periods[name] = msgspec.json.decode(_path(config, name).read_bytes(), type=MaintenancePeriod)
        except (OSError, msgspec.DecodeError, UnicodeDecodeError):
            continue
    return periods
