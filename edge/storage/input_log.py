"""A bounded log of the box's own inputs, in the recording format, so that any day can be replayed."""

import gzip
from collections import Counter, deque
from collections.abc import Collection, Iterable
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from edge.core.inputs import FeedMessage, Input, SerialData, Started
from edge.storage.gzip_log import append_member

LOG_DIRECTORY = "inputs"
LOG_PATTERN = "[0-9]" * 7 + "_*.jsonl.gz"

_MINUTE_BUDGET_BYTES = 12_000  # compressed: 17 MB a day at most, for the SD card's sake
_MOST_FILES = 2000
_MOST_WAITING = 20_000  # lines; past this only the main sensor's are taken, up to five times as many


class Setup(Struct, frozen=True, tag_field="kind", tag="setup"):
    """What the box runs on from this line on. The record has a copy of the configuration and the bundle."""

    time: datetime
    software: str
    configuration: str
    bundle: str | None = None
    model_state: str = "loading"
    model_name: str | None = None
    model_problem: str | None = None


class Checkpoint(Struct, frozen=True, tag_field="kind", tag="checkpoint"):
    """What a start at this time would have found in the store. A replay of this file alone begins with it."""

    time: datetime
    start: Started


Line = Input | Setup | Checkpoint


class InputLog:
    """A file for each day and each start, named so that they sort in order whatever the clock did.

    Any thread may `add`; one thread writes.
    """

    def __init__(self, directory: Path, most_mb: int, main_sensors: Collection[str] = ()) -> None:
        self.checkpoint: Checkpoint | None = None  # for the next day's file
        self._directory = directory / LOG_DIRECTORY
        self._most_bytes = most_mb * 10**6
        self._main_sensors = main_sensors
        self._waiting: deque[Line] = deque(maxlen=5 * _MOST_WAITING)
        self._setup: Setup | None = None
        self._path: Path | None = None
        self._day = ""

    def add(self, line: Line) -> None:
        if len(self._waiting) < _MOST_WAITING or self._droppable_sensor(line) is None:
            self._waiting.append(line)

    def take_waiting(self) -> list[Line]:
        return [self._waiting.popleft() for _ in range(len(self._waiting))]

    def append(self, lines: list[Line]) -> None:
        """About a minute's inputs. Raises OSError."""
        setup = self._setup
        self._setup = next((line for line in reversed(lines) if isinstance(line, Setup)), setup)
        if not lines or not self._most_bytes:
            return
        day = f"{lines[0].time:%Y-%m-%d}"
        head: list[Line] = []
        if self._path and day == self._day:
            path = self._path
        else:
            path = self._begin(day)
            head += [msgspec.structs.replace(setup, time=lines[0].time)] if setup else []
            if self.checkpoint and f"{self.checkpoint.time:%Y-%m-%d}" == day:
                head.append(self.checkpoint)
                self.checkpoint = None
        self._path = None  # after a failed write the file may end in a fragment, so nothing more may follow
        size = append_member(path, self._within_budget(head + lines))
        self._path, self._day = (path if size < self._most_bytes // 4 else None), day

    def _begin(self, day: str) -> Path:
        self._directory.mkdir(exist_ok=True)
        files = sorted(self._directory.glob(LOG_PATTERN), reverse=True)
        kept_bytes = 0
        for place, file in enumerate(files):
            kept_bytes += file.stat().st_size
            if place and (kept_bytes > self._most_bytes or place >= _MOST_FILES):
                file.unlink()
        number = int(files[0].name[:7]) + 1 if files else 1
        return self._directory / f"{number:07}_{day}.jsonl.gz"

    def _droppable_sensor(self, line: Line) -> str | None:
        """The box's own lines and the main visibility sensor's are always kept."""
        if isinstance(line, SerialData | FeedMessage) and line.sensor not in self._main_sensors:
            return line.sensor
        return None

    def _within_budget(self, lines: Iterable[Line]) -> bytes:
        """The most talkative sensors are left out until the rest fits: one that babbles costs only itself."""
        texts = [(self._droppable_sensor(line), msgspec.json.encode(line) + b"\n") for line in lines]
        sizes: Counter[str | None] = Counter()
        for sensor, text in texts:
            sizes[sensor] += len(text)
        sizes.pop(None, 0)
        always = b"".join(text for sensor, text in texts if sensor is None)
        while True:
            kept = b"".join(text for sensor, text in texts if sensor is None or sensor in sizes)
            packed = gzip.compress(kept, 6)
            excess_bytes = len(packed) - _MINUTE_BUDGET_BYTES
            if excess_bytes <= 0 or not sizes or excess_bytes <= len(gzip.compress(always, 6)):
                return packed
            del sizes[sizes.most_common(1)[0][0]]
