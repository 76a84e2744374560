"""The periods that `fogwatch maintenance` leaves for the service: one small file for each sensor."""

import time
from pathlib import Path
from urllib.parse import quote

import msgspec

from edge.config.tables import Config
from edge.files import write_state_file

# After a power cut a box resumes from the time that it saves hourly. A clock still further behind is not set,
# and would bring back a period that ended long ago.
_CLOCK_MAY_LAG_S = 3600


class MaintenancePeriod(msgspec.Struct, frozen=True):
    from_s: float
    duration_s: float

    def left_s(self) -> float:
        """Never more than was asked for, whatever the clock has done since."""
        age_s = time.time() - self.from_s
        return 0 if age_s < -_CLOCK_MAY_LAG_S else max(self.duration_s - max(age_s, 0), 0)


def _path(config: Config, sensor: str) -> Path:
    return config.storage.directory / f"maintenance-{quote(sensor, safe='')}.json"


def write_maintenance(config: Config, sensor: str, duration_s: float) -> None:
    content = msgspec.json.encode(MaintenancePeriod(time.time(), duration_s))
    write_state_file(_path(config, sensor), content, 0o644)  # root may write it, and the service reads it


def read_maintenance(config: Config) -> dict[str, MaintenancePeriod]:
    periods = {}
    for sensor in config.source_names:
        try:
            periods[sensor] = msgspec.json.decode(_path(config, sensor).read_bytes(), type=MaintenancePeriod)
        except (OSError, msgspec.DecodeError):
            continue
    return periods
