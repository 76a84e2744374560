"""All writing to disk, on a thread of its own, so that no failure of the disk stops nowcasts."""

import logging
import math
import shutil
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from edge import system
from edge.clock import utc
from edge.config.tables import Storage
from edge.core.history_buffer import KEPT_S, Row, pack_history
from edge.core.inputs import Started
from edge.errors import UserError
from edge.nowcast.history import History
from edge.storage.history_writer import HistoryWriter
from edge.storage.input_log import Checkpoint, InputLog
from edge.storage.instance_lock import InstanceLock
from edge.storage.record import data_directory
from edge.storage.record_writer import RecordWriter
from edge.storage.store import Correction, UntrustedRow

_LOW_DISK_MB = 50
_HUNG_S = 120
_MOST_EXTRA_WRITES = 6  # in a minute, for changes; further ones wait for the minute's own write
_UNTRUSTED_STATE = "untrusted_clock"

log = logging.getLogger("fogwatch")


class _Untrusted(msgspec.Struct):
    """What was written on an untrusted clock, so that it can be corrected after a restart too."""

    boot_id: str
    boot_time_s: int
    rows: int
    offsets: dict[str, int]


def started_from(time_s: float, clock_trusted: bool, history: History, state: dict[str, bytes]) -> Started:
    return Started(
        time=utc(time_s),
        clock_trusted=clock_trusted,
        history=pack_history(history),
        weather=[] if history.weather is None else history.weather.tolist(),
        state=state,
    )


class StorageWriter:
    """`report` is told the problem, if any, and the free megabytes after each write."""

    def __init__(
        self,
        storage: Storage,
        simulated: bool,
        report: Callable[[str | None, int | None], None],
        main_sensors: Collection[str] = (),
        view_count: int = 0,
    ) -> None:
        self.directory = directory = data_directory(storage, simulated)
        self._lock = InstanceLock(directory)
        self.record = RecordWriter(directory, storage, view_count)
        self.inputs = InputLog(directory, storage.input_log_mb, main_sensors)
        self._history = HistoryWriter(directory, storage.history_days * 1440)
        self._report = report
        self._boot_id, self._boot_time_s = system.boot_id(), system.boot_time_s()
        self._untrusted_rows = 0
        self._midnight_s: int | None = None
        self._extra_writes = 0
        self._writing_since_s = math.inf
        self._work = threading.Event()
        self._minute_due = self._stopping = False
        self.thread = threading.Thread(target=self._run, name="storage", daemon=True)

    def claim(self, running: "StorageWriter | None" = None) -> None:
        """Raises UserError if another process uses the directory. A reload shares the `running` claim."""
        if running and running.directory.resolve() == self.directory.resolve():
            self._lock = running._lock
        with suppress(OSError):  # the writes will say what is wrong
            self._lock.acquire()

    def inherit(self, stopped: "StorageWriter") -> None:
        """Take over, at a reload, what the other could not write."""
        self._history.inherit(stopped._history)
        self.record.inherit(stopped.record)
        if self._lock is not stopped._lock:
            self._history.add(None, {_UNTRUSTED_STATE: b""})
            stopped._lock.release()

    def restore(self, now_s: float, clock_trusted: bool = True) -> tuple[History, dict[str, bytes]]:
        """The last day and the saved state, or nothing if unreadable. Call it before the thread starts."""
        found = self._history.read(now_s)
        if found and self._resume_untrusted(found[1].get(_UNTRUSTED_STATE, b""), clock_trusted):
            found = self._history.read(now_s)
        self.record.clock_trusted = clock_trusted
        self._report(self._history.problem, self._free_mb())
        history, state = found or (History(np.empty(0, np.int64), {}), self._history.waiting_state())
        return history, {name: value for name, value in state.items() if name != _UNTRUSTED_STATE and value}

    def save(self, row: Row | None, state: dict[str, bytes]) -> None:
        """Write all that waits. The daemon calls it every minute."""
        if row and row.time_s % 86_400 == 0:
            self._midnight_s = row.time_s
        if row and row.values:
            trusted = self.record.clock_trusted
            self._untrusted_rows = 0 if trusted else min(self._untrusted_rows + 1, KEPT_S // 60)
            self._history.add(row if trusted else UntrustedRow(*row), state | self._untrusted_state())
        else:
            self._history.add(None, state | self._untrusted_state())
        if time.monotonic() - self._writing_since_s > _HUNG_S:
            self._report(f"the disk under {self.directory} does not answer: replace the card", None)
        self.record.hand_over()
        self._extra_writes, self._minute_due = 0, True
        self._work.set()

    def save_changes(self, state: dict[str, bytes], urgent: bool) -> None:
        """Write the record and the state now, so that a kill cannot lose a change that the tower has seen."""
        self._history.add(None, state)
        self._extra_writes += not urgent
        if urgent or self._extra_writes <= _MOST_EXTRA_WRITES:
            self.record.hand_over()
            self._work.set()

    def clock_changed(self, step_s: float, trusted: bool) -> None:
        """Up to a day of what was written before the clock was set gets its true times."""
        self.record.clock_set(step_s, trusted)
        self._boot_time_s = system.boot_time_s()
        rows, self._untrusted_rows = self._untrusted_rows, 0 if trusted else self._untrusted_rows
        correction = Correction(rows, 60 * round(step_s / 60), trusted) if rows else None
        self._history.add(correction, self._untrusted_state())

    def stop(self) -> None:
        self.record.keep_held_pictures()
        self._stopping = True
        self._work.set()
        self.thread.join(10)

    def tell_of_loss(self) -> None:
        """After the last `stop`."""
        if rows := self._history.waiting_rows:
            cause = self._history.problem or "the disk does not answer"
            log.error("storage: %d rows of history are dropped at this stop (%s)", rows, cause.split(";")[0])

    def flush(self, whole: bool = True) -> None:
        try:
            self.claim()
        except UserError as clash:  # the directory was out of reach at the start
            self._report(str(clash), None)
            return
        free_mb = self._free_mb()
        low = free_mb is not None and free_mb < _LOW_DISK_MB  # then the history and the changes matter more
        problem = None
        lines = self.inputs.take_waiting() if whole else []
        self._history.write()
        if whole:
            self._take_checkpoint()
        try:
            self.record.flush(low)
        except OSError as error:
            problem = f"cannot write the record in {self.directory}: {error.strerror}"
            problem += f" ({Path(error.filename).name})" if error.filename else ""
        if not whole:
            return
        try:
            if not low:
                self.inputs.append(lines)
        except OSError as error:
            problem = problem or f"cannot log inputs in {self.directory}: {error.strerror}"
        if low:
            problem = f"under {_LOW_DISK_MB} MB free in {self.directory}: only history and changes are kept"
        self._report(self._history.problem or problem, free_mb)

    def _run(self) -> None:
        last = busy = False
        while not last:
            woken = self._work.wait(0.02 if busy else None)
            self._work.clear()
            last = self._stopping
            whole, self._minute_due = self._minute_due or last, False
            self._writing_since_s = time.monotonic()
            if woken or whole:
                self.flush(whole)
            self._writing_since_s = math.inf
            if not last and (whole or busy):
                busy = self._history.maintain(lambda: self._stopping)
        self._history.close()

    def _free_mb(self) -> int | None:
        try:
            return shutil.disk_usage(self.directory).free // 10**6
        except OSError:
            return None

    def _take_checkpoint(self) -> None:
        midnight_s, self._midnight_s = self._midnight_s, None
        if midnight_s is not None and (found := self._history.read(midnight_s + 1)):
            start = started_from(midnight_s, self.record.clock_trusted, *found)
            self.inputs.checkpoint = Checkpoint(start.time, start)

    def _untrusted_state(self) -> dict[str, bytes]:
        offsets = self.record.untrusted_offsets
        untrusted = _Untrusted(self._boot_id, round(self._boot_time_s), self._untrusted_rows, offsets)
        return {_UNTRUSTED_STATE: b"" if self.record.clock_trusted else msgspec.json.encode(untrusted)}

    def _resume_untrusted(self, saved: bytes, trusted: bool) -> bool:
        """Within one boot, any setting of the clock shows in the time at which the boot seems to lie."""
        try:
            untrusted = msgspec.json.decode(saved, type=_Untrusted)
        except msgspec.DecodeError:
            return False
        if not self._boot_id or untrusted.boot_id != self._boot_id:
            return False
        self._untrusted_rows = untrusted.rows
        self.record.untrusted_offsets = untrusted.offsets | self.record.untrusted_offsets
        step_s = self._boot_time_s - untrusted.boot_time_s
        self.clock_changed(step_s if abs(step_s) >= system.STEP_S else 0, trusted)
        return True
