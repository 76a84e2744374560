"""Writes the record. The core's thread only hands things over; encoding and writing happen in `flush`."""

import errno
import math
import os
import shutil
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from edge.config.tables import Storage
from edge.core.changes import Change
from edge.core.payloads import AlertPayload, Message, Observation, Picture
from edge.files import write_state_file
from edge.storage.copies import keep_copy
from edge.storage.gzip_log import append_member, pack_lines, read_lines
from edge.storage.minutes import Issued
from edge.storage.picture_selection import PictureSelection, Shot
from edge.storage.record import DAY_PATTERN, MONTH_PATTERN, Record, decode_changes, decode_messages

_OBSERVATION_EVERY_S = 5  # of a faster sensor's observations, the last in each such period is kept
_NOTABLE_RATIO = 1.1  # and so is each one in which a distance has crossed a step of this size
_NOTABLE_UNDER_M = 5000
_MOST_UNPACKED = 120  # batches, while the disk hangs
_MOST_WAITING_BYTES = 5 * 10**6  # over a day of messages, while the disk fails
_MOST_WAITING_CHANGES = 10_000
_MOST_MONTH_BYTES = 10**7  # of changes; past it, those of sensors and problems are left out
_MOST_UNTRUSTED_FILES = 30
_MOST_SUMMARIES_AT_ONCE = 30


class _Batch(NamedTuple):
    messages: list[Message]
    changes: list[Change]
    clock_trusted: bool


class _ClockSet(NamedTuple):
    step_s: float
    trusted: bool


class _Stop(NamedTuple):
    clock_trusted: bool


class _Job(NamedTuple):
    run: Callable[[], object]
    size_bytes: int = 0  # zero for what is written even on a disk that is nearly full


class RecordWriter:
    def __init__(self, directory: Path, storage: Storage, view_count: int = 0) -> None:
        self.reader = Record(directory)
        self.clock_trusted = True
        # Where this boot's lines begin in each file, for as long as their times may need correcting.
        self.untrusted_offsets: dict[str, int] = {}
        self._directory = directory
        self._storage = storage
        self._messages: dict[tuple[str, float], Message] = {}
        self._weather: tuple[object, ...] = ()
        self._changes: list[Change] = []
        self._incoming: deque[_Batch | _ClockSet | _Stop | _Job] = deque(maxlen=_MOST_WAITING_CHANGES)
        self._jobs: deque[_Job] = deque(maxlen=2 * _MOST_WAITING_CHANGES)
        self._refused: list[_Job] = []  # by one file, on a disk that otherwise works
        self._pictures = PictureSelection(view_count)
        self._hour_s = self._tidied_hour_s = -1
        self._day_bytes: dict[Path, int] = {}

    def inherit(self, stopped: "RecordWriter") -> None:
        if self._directory == stopped._directory:
            self._jobs, self._pictures = stopped._jobs.copy(), stopped._pictures
            self._refused, self.untrusted_offsets = stopped._refused, stopped.untrusted_offsets

    def add_message(self, message: Message) -> None:
        time = message.payload.time
        assert time
        period_s = 1
        if isinstance(message.payload, Observation):
            before, self._weather = self._weather, _coarse_weather(message.payload)
            period_s = _OBSERVATION_EVERY_S if self._weather == before else 1
        # A period ends with its whole second, so that what was current on the minute is always kept.
        self._messages[message.topic, -time.timestamp() // period_s * period_s] = message

    def add_change(self, change: Change) -> None:
        self._changes.append(change)

    def add_copy(self, content: bytes, suffix: str) -> None:
        most_bytes = self._storage.record_mb * 10**6 // 10
        self._incoming.append(_Job(partial(keep_copy, self._directory, content, suffix, most_bytes)))

    def keep_held_pictures(self) -> None:
        """Before a stop, since an alert may rise soon after the next start."""
        self.hand_over()
        self._incoming.append(_Stop(self.clock_trusted))

    def clock_set(self, step_s: float, trusted: bool) -> None:
        self.hand_over()
        self._incoming.append(_ClockSet(step_s, trusted))
        self.clock_trusted = trusted

    def hand_over(self) -> None:
        """What has been added so far goes to disk with the next `flush`."""
        messages = list(self._messages.values()) if len(self._incoming) < _MOST_UNPACKED else []
        if messages or self._changes:
            self._incoming.append(_Batch(messages, self._changes, self.clock_trusted))
        self._messages, self._changes = {}, []

    def flush(self, disk_is_low: bool = False) -> None:
        """For the storage thread. Raises OSError, and then keeps what it could not write."""
        while self._incoming:
            item = self._incoming.popleft()
            jobs: Iterator[_Job] | list[_Job]
            if isinstance(item, _Batch):
                jobs = self._batch_jobs(item)
            elif isinstance(item, _ClockSet):
                self._pictures.shift(item.step_s)
                jobs = [_Job(partial(self._correct_times, item))]
            elif isinstance(item, _Stop):
                jobs = self._picture_jobs(self._pictures.release(), item.clock_trusted)
            else:
                jobs = [item]
            room_bytes = 0 if disk_is_low else _MOST_WAITING_BYTES - sum(job.size_bytes for job in self._jobs)
            self._jobs += [job for job in jobs if job.size_bytes <= max(room_bytes, 0)]
        failure = self._run_jobs()
        if self._hour_s != self._tidied_hour_s:
            self._drop_oldest()
            self._summarise()
            self._tidied_hour_s = self._hour_s
        if failure:
            raise failure

    def _run_jobs(self) -> OSError | None:
        """If the whole disk fails, all waits in its order. One bad file holds up only its own lines."""
        self._jobs.extendleft(reversed(self._refused))
        self._refused, failure, room_bytes = [], None, _MOST_WAITING_BYTES
        while self._jobs:
            job = self._jobs.popleft()
            try:
                job.run()
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.EDQUOT) or not (failure or self._disk_works()):
                    self._jobs.appendleft(job)
                    raise
                failure = OSError(error.errno, error.strerror, error.filename)  # without its frames
                if job.size_bytes <= room_bytes and error.errno != errno.ENAMETOOLONG:  # that never mends
                    room_bytes -= job.size_bytes
                    self._refused.append(job)
        del self._refused[_MOST_WAITING_CHANGES:]
        return failure

    def _disk_works(self) -> bool:
        try:
            write_state_file(probe := self.reader.directory / "probe", b"\n")
            probe.unlink()
        except OSError:
            return False
        return True

    def _batch_jobs(self, batch: _Batch) -> Iterator[_Job]:
        lines, shots = [], []
        for topic, payload in batch.messages:
            assert payload.time
            time_s = payload.time.timestamp()
            if isinstance(payload, Picture):
                shots += self._pictures.take(Shot(time_s, payload.direction, payload.jpeg))
                payload = replace(payload, jpeg=b"")
            elif isinstance(payload, AlertPayload):
                shots += self._pictures.follow(time_s, payload)
            lines.append(
                Issued(time_s, topic, msgspec.Raw(msgspec.json.encode(payload)), batch.clock_trusted)
            )
        yield from self._change_jobs(batch.changes)
        yield from self._message_jobs(lines, batch.clock_trusted)
        yield from self._picture_jobs(shots, batch.clock_trusted)

    def _picture_jobs(self, shots: list[Shot], trusted: bool) -> Iterator[_Job]:
        for shot in shots:
            path = self.reader.picture_path(shot.time_s, shot.direction, trusted)
            yield _Job(partial(write_state_file, path, shot.jpeg), len(shot.jpeg))

    def _change_jobs(self, changes: list[Change]) -> Iterator[_Job]:
        for path, group in groupby(
            changes, lambda c: self.reader.changes_path(c.time.timestamp(), c.clock_trusted)
        ):
            kept = list(group)
            with suppress(OSError):
                if path.stat().st_size > _MOST_MONTH_BYTES:
                    kept = [change for change in kept if change.kind not in ("sensor", "problem")]
            if kept:
                yield _Job(partial(self._append, path, pack_lines(kept), kept[0].clock_trusted))

    def _message_jobs(self, lines: list[Issued], trusted: bool) -> Iterator[_Job]:
        by_hour: defaultdict[int, list[Issued]] = defaultdict(list)
        for line in lines:
            by_hour[int(line.time_s // 3600 * 3600)].append(line)
        for hour_s, group in by_hour.items():
            member = pack_lines(group)
            yield _Job(partial(self._append_messages, hour_s, member, trusted), len(member))

    def _append_messages(self, hour_s: int, member: bytes, trusted: bool) -> None:
        self.reader.minutes_path(hour_s).unlink(missing_ok=True)  # it would be out of date
        self._append(self.reader.messages_path(hour_s, trusted), member, trusted)
        self._hour_s = hour_s

    def _append(self, path: Path, member: bytes, trusted: bool) -> None:
        offset = append_member(path, member)
        name = str(path.relative_to(self.reader.directory))
        if not trusted and name not in self.untrusted_offsets:
            recent = list(self.untrusted_offsets.items())[-_MOST_UNTRUSTED_FILES:]
            self.untrusted_offsets = dict([*recent, (name, offset)])

    def _correct_times(self, clock: _ClockSet) -> None:
        """What this boot has issued on an untrusted clock is filed anew, under its true times."""
        if not (clock.step_s or clock.trusted):
            return
        additions: list[_Job] = []
        removals: list[_Job] = []
        for name, offset in self.untrusted_offsets.items():
            path = self.reader.directory / name
            removals.append(_Job(partial(_cut, path, offset)))
            if path.parent.name == "changes":
                step = timedelta(seconds=clock.step_s)
                changes = [
                    replace(change, time=change.time + step, clock_trusted=clock.trusted)
                    for change in read_lines(path, decode_changes, offset)
                ]
                additions += self._change_jobs(changes)
            else:
                additions += self._corrected_messages(list(read_lines(path, decode_messages, offset)), clock)
        self.untrusted_offsets = {}
        # Untrusted lines may go back into the file that they came from.
        self._jobs.extendleft(reversed(additions + removals if clock.trusted else removals + additions))

    def _corrected_messages(self, lines: list[Issued], clock: _ClockSet) -> Iterator[_Job]:
        step_s, trusted = clock
        yield from self._message_jobs(
            [Issued(m.time_s + step_s, m.topic, m.payload, trusted, m.correction_s + step_s) for m in lines],
            trusted,
        )
        for line in lines:
            if line.topic.startswith("picture/"):
                direction = line.fields()["direction"]
                old = self.reader.picture_path(line.time_s, direction, False)
                new = self.reader.picture_path(line.time_s + step_s, direction, trusted)
                if old.exists():
                    yield _Job(partial(_move, old, new))

    def _summarise(self) -> None:
        """The hours that are over get their minutes worked out once, so that a report need not."""
        hours_s = self.reader.hours_s(self._hour_s - 86_400, self._hour_s)
        lacking_s = [hour_s for hour_s in hours_s if not self.reader.minutes_path(hour_s).exists()]
        for hour_s in lacking_s[-_MOST_SUMMARIES_AT_ONCE:]:
            write_state_file(self.reader.minutes_path(hour_s), pack_lines(self.reader.summarise(hour_s)))

    def _drop_oldest(self) -> None:
        """Days and months are counted, so that a clock that leaps ahead cannot wipe the record."""
        today = self.reader.minutes_path(self._hour_s).parent
        days = sorted(set(self.reader.directory.glob(DAY_PATTERN)) - {today}, reverse=True)
        self._day_bytes = {day: self._day_bytes.get(day) or _size_bytes(day) for day in days}
        room_bytes = 0.8 * self._storage.record_mb * 10**6 - _size_bytes(today)  # the rest is for copies
        for place, day in enumerate(days):
            room_bytes -= self._day_bytes[day]
            if place >= self._storage.record_days or room_bytes < 0:
                shutil.rmtree(day)
        if room_bytes < 0 and _size_bytes(today) > 0.8 * self._storage.record_mb * 10**6:
            shutil.rmtree(today / "pictures", ignore_errors=True)
        files = list((self.reader.directory / "changes").glob(MONTH_PATTERN))
        months = sorted({path.name[:7] for path in files} - {today.name[:7]})
        kept = {today.name[:7], *months[-(self._storage.history_days // 30 + 1) :]}
        for path in files:
            if path.name[:7] not in kept:
                path.unlink()


def _coarse_weather(now: Observation) -> tuple[object, ...]:
    steps = [
        metres and math.log(min(max(metres, 1), _NOTABLE_UNDER_M), _NOTABLE_RATIO) // 1
        for metres in (now.mor_1min_m, now.rvr_m, now.ceiling_m)
    ]
    return *steps, now.aviation.lvp, now.aviation.category, bool(now.doubted)


def _size_bytes(directory: Path) -> int:
    return sum(
        os.lstat(f"{folder}/{name}").st_blocks * 512
        for folder, _, names in os.walk(directory)
        for name in names
    )


def _move(old: Path, new: Path) -> None:
    new.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        old.rename(new)


def _cut(path: Path, offset: int) -> None:
    path.with_name(f"{path.name[:2]}.minutes.jsonl.gz").unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        if offset:
            os.truncate(path, min(offset, path.stat().st_size))
        else:
            path.unlink()
    for folder in (path.parent / "pictures", path.parent):
        with suppress(OSError):  # unless it is empty
            folder.rmdir()
