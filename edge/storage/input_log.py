"""A bounded log of the box's own inputs, in the recording format, so that any day can be replayed."""

import gzip
import os
from collections import Counter
from pathlib import Path

from edge.core.inputs import FeedMessage, Input, SerialData, encode_input

LOG_DIRECTORY = "inputs"
_MINUTE_BUDGET_BYTES = 12_000  # compressed: 17 MB a day at most, for the SD card's sake
_MOST_FILES = 2000


class InputLog:
    """A file for each day and each start, named so that they sort in order whatever the clock did."""

    def __init__(self, directory: Path, most_mb: int) -> None:
        self._directory = directory / LOG_DIRECTORY
        self._most_bytes = most_mb * 10**6
        self._path: Path | None = None
        self._day = ""

    def append(self, items: list[Input]) -> None:
        """About a minute's inputs. Raises OSError."""
        if not items or not self._most_bytes:
            return
        day = f"{items[0].time:%Y-%m-%d}"
        path = self._path if self._path and day == self._day else self._begin(day)
        self._path = None  # after a failed write the file ends in a fragment, so nothing more may follow
        with path.open("ab") as file:
            file.write(_within_budget(items))
            file.flush()
            os.fdatasync(file.fileno())
        self._path, self._day = path, day

    def _begin(self, day: str) -> Path:
        self._directory.mkdir(exist_ok=True)
        files = sorted(self._directory.glob("[0-9]" * 7 + "_*.jsonl.gz"), reverse=True)
        kept_bytes = 0
        for place, file in enumerate(files):
            kept_bytes += file.stat().st_size
            if place and (kept_bytes > self._most_bytes or place >= _MOST_FILES):
                file.unlink()
        number = int(files[0].name[:7]) + 1 if files else 1
        return self._directory / f"{number:07}_{day}.jsonl.gz"


def _within_budget(items: list[Input]) -> bytes:
    """The most talkative sensors are left out until the rest fits, so one that babbles costs only itself."""
    lines = [
        (item.sensor if isinstance(item, SerialData | FeedMessage) else None, encode_input(item))
        for item in items
    ]
    sizes: Counter[str | None] = Counter()
    for sensor, line in lines:
        sizes[sensor] += len(line)
    # The box's own lines, such as the history restored at a start, are always kept.
    allowed_bytes = _MINUTE_BUDGET_BYTES + sizes.pop(None, 0)
    while True:
        packed = gzip.compress(
            b"".join(line for sensor, line in lines if sensor is None or sensor in sizes), 6
        )
        if len(packed) <= allowed_bytes or not sizes:
            return packed
        del sizes[sizes.most_common(1)[0][0]]
