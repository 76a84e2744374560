"""Reads the record of what was issued. It needs no right to write, and does not disturb the service.

docs/record.md describes the files.
"""

import base64
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import quote, unquote

import msgspec

from edge.clock import epoch_s, utc
from edge.config.tables import Config, Storage
from edge.core.changes import Change
from edge.storage.gzip_log import append_member, pack_lines, read_lines
from edge.storage.minutes import Issued, Minute, summarise_minutes

RECORD_DIRECTORY = "record"
ACKNOWLEDGEMENT_DIRECTORY = "acknowledgements"
DAY_PATTERN = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
MONTH_PATTERN = "[0-9][0-9][0-9][0-9]-[0-9][0-9].*jsonl.gz"

_LOOK_BACK_S = 2 * 3600  # longer than any payload stays valid
_LAST_WILL = b'{"state":"offline"}'  # the broker sends it for a box that has died
_TAIL_BYTES = 4096
_MOST_ACKNOWLEDGEMENT_BYTES = 10**6  # in a month
_PICTURE_NAME = re.compile(r"(\d\d)(\d\d)(\d\d)([Zu])_(.+)\.jpg")

decode_messages = msgspec.json.Decoder(Issued).decode_lines
decode_changes = msgspec.json.Decoder(Change).decode_lines
_decode_minutes = msgspec.json.Decoder(Minute).decode_lines


class KeptPicture(NamedTuple):
    time_s: int  # of its sweep
    direction: str
    path: Path  # a JPEG
    clock_trusted: bool


def data_directory(storage: Storage, simulated: bool) -> Path:
    return storage.directory / "simulated" if simulated else storage.directory


class Record:
    """Periods include `from_s` and exclude `until_s`, and either may be infinite. Raises OSError.

    Where the clock ran twice through a minute, what was issued on a trusted clock hides the rest.
    """

    def __init__(self, storage_directory: Path) -> None:
        self.directory = storage_directory / RECORD_DIRECTORY
        self._acknowledgements = storage_directory / ACKNOWLEDGEMENT_DIRECTORY

    @classmethod
    def of(cls, config: Config, simulated: bool = False) -> Self:
        return cls(data_directory(config.storage, simulated))

    def span(self) -> tuple[float, float] | None:
        """The times of the first and the last message that are kept."""
        hours_s = self.hours_s()
        first = next((found[0] for hour_s in hours_s if (found := self._hour(hour_s))), None)
        last = next((found[-1] for hour_s in reversed(hours_s) if (found := self._hour(hour_s))), None)
        return (first.time_s, last.time_s) if first and last else None

    def last_heard_s(self, since_s: float) -> float:
        """The end of the run that was under way at this time. A clock may once have been far ahead."""
        hours_s = self.hours_s(since_s)
        last_s = next((hour_s for hour_s, then_s in pairwise(hours_s) if then_s - hour_s > 3600), None)
        ends_s = hours_s[-1:] if last_s is None else [last_s]
        return max([since_s, *(issued.time_s for hour_s in ends_s for issued in self._hour(hour_s))])

    def payloads_at(self, time_s: float, with_pictures: bool = True) -> dict[str, bytes]:
        """The JSON that the broker held for each topic. As there, some of it may have expired."""
        latest = {issued.topic: issued for issued in self.messages(time_s - _LOOK_BACK_S, time_s + 1e-6)}
        payloads = {}
        for topic, issued in latest.items():
            fields = issued.fields()
            if topic.startswith("picture/"):
                path = self.picture_path(issued.time_s, fields["direction"], issued.clock_trusted)
                if not (with_pictures and path.exists()):
                    continue
                fields["jpeg"] = base64.b64encode(path.read_bytes()).decode()
            payloads[topic] = msgspec.json.encode(fields)
        if status := latest.get("status"):
            since = self.changes(status.time_s, time_s)
            if any((change.kind, change.state) == ("service", "interrupted") for change in since):
                payloads["status"] = _LAST_WILL
        return payloads

    def messages(self, from_s: float, until_s: float, topic: str | None = None) -> Iterator[Issued]:
        """In time order. This reads everything, so for long periods prefer `minutes` and `changes`."""
        for hour_s in self.hours_s(from_s, until_s):
            for issued in self._hour(hour_s):
                if from_s <= issued.time_s < until_s and topic in (None, issued.topic):
                    yield issued

    def sweeps(self, from_s: float, until_s: float) -> Iterator[dict[str, Any]]:
        """The payloads of the `camera` topic."""
        return (issued.fields() for issued in self.messages(from_s, until_s, "camera"))

    def minutes(self, from_s: float, until_s: float) -> Iterator[Minute]:
        """In time order, one for each minute at which the service was running."""
        for hour_s in self.hours_s(from_s, until_s):
            minutes = list(read_lines(self.minutes_path(hour_s), _decode_minutes)) or self.summarise(hour_s)
            yield from (minute for minute in minutes if from_s <= minute.time_s < until_s)

    def summarise(self, hour_s: int) -> list[Minute]:
        return list(summarise_minutes(self.messages(hour_s - 3600, hour_s + 3600), hour_s, hour_s + 3600))

    def changes(self, from_s: float, until_s: float) -> list[Change]:
        """In time order, acknowledgements included. They are kept for as long as the history."""
        files = [*_listed(self.directory / "changes", MONTH_PATTERN), *self._acknowledgement_files()]
        changes = [
            change
            for path in files
            if from_s - 31 * 86_400 < _start_s(f"{path.name[:7]}-01") < until_s
            for change in read_lines(path, decode_changes)
            if from_s <= epoch_s(change.time) < until_s
        ]
        return sorted(changes, key=lambda change: change.time)

    def last_change(self) -> Change | None:
        """The one with the highest number, whatever the clock did."""
        return max(self._last_changes().values(), key=lambda change: change.number, default=None)

    def changes_after(self, number: int, most: int) -> list[Change]:
        """The latest `most` of those with a higher number, in the order of their numbers."""
        last_numbers = {path: change.number for path, change in self._last_changes().items()}
        number = max(number, max(last_numbers.values(), default=0) - most)
        paths = [path for path, last in last_numbers.items() if last > number]
        found = {c.number: c for path in paths for c in read_lines(path, decode_changes) if c.number > number}
        return [found[key] for key in sorted(found)]

    def states_at(self, time_s: float) -> dict[tuple[str, str], Change]:
        """By kind and subject, the last change before this time and since the service last started."""
        states: dict[tuple[str, str], Change] = {}
        months = {path.name[:7] for path in _listed(self.directory / "changes", MONTH_PATTERN)}
        until_s = time_s
        for month in sorted(months, reverse=True):
            if (month_s := _start_s(f"{month}-01")) >= until_s:
                continue
            for change in reversed(self.changes(month_s, until_s)):
                states.setdefault((change.kind, change.subject), change)
                if change.kind == "service":
                    return states
            until_s = month_s
        return states

    def pictures(self, from_s: float, until_s: float) -> list[KeptPicture]:
        """In time order. Only the files' names are read."""
        pictures = []
        for day_s, day in self._days(from_s, until_s):
            for path in _listed(day / "pictures", "*.jpg"):
                if name := _PICTURE_NAME.fullmatch(path.name):
                    time_s = day_s + 3600 * int(name[1]) + 60 * int(name[2]) + int(name[3])
                    if from_s <= time_s < until_s:
                        pictures.append(KeptPicture(time_s, unquote(name[5]), path, name[4] == "Z"))
        return pictures

    def acknowledge(self, change: Change, kept_months: int = 61) -> None:
        """For the display server, which needs the right to write in this one directory."""
        path = self._acknowledgements / f"{change.time:%Y-%m}.jsonl.gz"
        if path.exists() and path.stat().st_size > _MOST_ACKNOWLEDGEMENT_BYTES:
            raise OSError(f"{path} is full: no more acknowledgements are kept this month")
        append_member(path, pack_lines([change]))
        for old in self._acknowledgement_files()[:-kept_months]:
            old.unlink()

    def hours_s(self, from_s: float = float("-inf"), until_s: float = float("inf")) -> list[int]:
        """The hours that have messages and touch the period."""
        hours_s = {
            day_s + 3600 * int(path.name[:2])
            for day_s, day in self._days(from_s, until_s)
            for path in _listed(day, "[0-2][0-9].messages.*jsonl.gz")
        }
        return sorted(hour_s for hour_s in hours_s if from_s - 3600 < hour_s < until_s)

    def messages_path(self, time_s: float, clock_trusted: bool) -> Path:
        return self.directory / f"{utc(time_s):%Y-%m-%d/%H}.messages.{_ending(clock_trusted)}"

    def minutes_path(self, time_s: float) -> Path:
        return self.directory / f"{utc(time_s):%Y-%m-%d/%H}.minutes.jsonl.gz"

    def changes_path(self, time_s: float, clock_trusted: bool) -> Path:
        return self.directory / "changes" / f"{utc(time_s):%Y-%m}.{_ending(clock_trusted)}"

    def picture_path(self, time_s: float, direction: str, clock_trusted: bool) -> Path:
        name = f"{'Z' if clock_trusted else 'u'}_{quote(direction, safe='')}.jpg"
        return self.directory / f"{utc(time_s):%Y-%m-%d/pictures/%H%M%S}{name}"

    def _last_changes(self) -> dict[Path, Change]:
        last = {}
        for path in _listed(self.directory / "changes", MONTH_PATTERN):
            tail = list(read_lines(path, decode_changes, max(path.stat().st_size - _TAIL_BYTES, 0)))
            if changes := tail or list(read_lines(path, decode_changes)):
                last[path] = max(changes, key=lambda change: change.number)
        return last

    def _acknowledgement_files(self) -> list[Path]:
        return _listed(self._acknowledgements, MONTH_PATTERN)

    def _days(self, from_s: float, until_s: float) -> list[tuple[int, Path]]:
        days = [(_start_s(day.name), day) for day in _listed(self.directory, DAY_PATTERN)]
        return [(day_s, day) for day_s, day in days if from_s - 86_400 < day_s < until_s]

    def _hour(self, hour_s: int) -> list[Issued]:
        trusted = list(read_lines(self.messages_path(hour_s, True), decode_messages))
        covered = {issued.time_s // 60 for issued in trusted}
        others = read_lines(self.messages_path(hour_s, False), decode_messages)
        uncovered = (issued for issued in others if issued.time_s // 60 not in covered)
        return sorted(chain(uncovered, trusted), key=lambda issued: issued.time_s)


def _ending(clock_trusted: bool) -> str:
    return "jsonl.gz" if clock_trusted else "untrusted.jsonl.gz"


def _start_s(day: str) -> int:
    return int(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp())


def _listed(directory: Path, pattern: str) -> list[Path]:
    """Unlike `glob`, it does not take a directory that it may not read for an empty one."""
    try:
        return sorted(path for path in directory.iterdir() if path.match(pattern))
    except (FileNotFoundError, NotADirectoryError):
        return []
