"""All writing to disk, on a thread of its own, so that no failure of the disk stops nowcasts."""

import itertools
import math
import shutil
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable

import numpy as np

from edge.config.tables import Storage
from edge.core.history_buffer import KEPT_S, Row
from edge.core.inputs import Input
from edge.nowcast.history import History
from edge.storage.input_log import InputLog
from edge.storage.record import data_directory
from edge.storage.store import STORE_NAME, NewerStoreError, Shift, Store

_MOST_WAITING_ROWS = 3 * 1440
_MOST_WAITING_INPUTS = 20_000
_LOW_DISK_MB = 50
_HUNG_S = 120
_TELL_OF_DAMAGE_S = 7 * 86_400
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")  # the last: a table is missing
_FAILURES = (sqlite3.Error, OSError, NewerStoreError)


class StorageWriter:
    """`report` is told the problem, if any, and the free megabytes after each write."""

    def __init__(
        self, storage: Storage, simulated: bool, report: Callable[[str | None, int | None], None]
    ) -> None:
        self._directory = data_directory(storage, simulated)
        self._most_rows = storage.history_days * 1440
        self._report = report
        self._store: Store | None = None
        self._log = InputLog(self._directory, storage.input_log_mb)
        self._set_aside: str | None = None
        self._set_aside_s = 0.0
        self._writing_since_s = math.inf
        self._lock = threading.Lock()  # over what waits to be written
        self._changes: list[Row | Shift] = []
        self._state: dict[str, bytes] = {}
        self._unset_clock_rows = 0
        self._inputs: deque[Input] = deque(maxlen=_MOST_WAITING_INPUTS)
        self._work = threading.Event()
        self._stopping = False
        self.thread = threading.Thread(target=self._run, name="storage", daemon=True)

    def inherit(self, stopped: "StorageWriter") -> None:
        """Take over, at a reload, what the other could not write."""
        with stopped._lock:
            self._changes, stopped._changes = stopped._changes, []
            self._state = dict(stopped._state)
        if self._directory == stopped._directory:
            self._unset_clock_rows = stopped._unset_clock_rows

    def restore(self, now_s: float) -> tuple[History, dict[str, bytes]]:
        """The last day and the saved state, or nothing if unreadable. Call it before the thread starts."""
        if self._changes:
            self._write_history()
        try:
            store = self._open()
            self._report(None, shutil.disk_usage(self._directory).free // 10**6)
            return store.last_day(now_s), store.state()
        except _FAILURES as error:
            self._report(self._recover(error), None)
            return History(np.empty(0, np.int64), {}), {}

    def log_input(self, item: Input) -> None:
        self._inputs.append(item)

    def save(self, row: Row | None, state: dict[str, bytes], clock_trusted: bool) -> None:
        with self._lock:
            if row and row.values:
                self._changes.append(row)
                del self._changes[:-_MOST_WAITING_ROWS]
                self._unset_clock_rows = 0 if clock_trusted else min(self._unset_clock_rows + 1, KEPT_S // 60)
            self._state |= state
        if time.monotonic() - self._writing_since_s > _HUNG_S:
            self._report(f"the disk under {self._directory} does not answer: replace the card", None)
        self._work.set()

    def clock_stepped(self, step_s: float) -> None:
        """Up to a day of rows from before the clock was set get their true times."""
        with self._lock:
            if self._unset_clock_rows:
                self._changes.append(Shift(self._unset_clock_rows, 60 * round(step_s / 60)))

    def stop(self) -> None:
        self._stopping = True
        self._work.set()
        self.thread.join(10)

    def _run(self) -> None:
        last = False
        while not last:
            self._work.wait()
            self._work.clear()
            last = self._stopping
            self._writing_since_s = time.monotonic()
            self.flush()
            self._writing_since_s = math.inf
        self._close()

    def flush(self) -> None:
        problem = self._write_history()
        free_mb = None
        try:
            items = [self._inputs.popleft() for _ in range(len(self._inputs))]
            free_mb = shutil.disk_usage(self._directory).free // 10**6
            if free_mb >= _LOW_DISK_MB:
                self._log.append(items)
            else:  # the history matters more
                problem = (
                    problem or f"under {_LOW_DISK_MB} MB free in {self._directory}: inputs are not logged"
                )
        except OSError as error:
            problem = problem or f"cannot log inputs in {self._directory}: {error.strerror}"
        if time.monotonic() - self._set_aside_s > _TELL_OF_DAMAGE_S:
            self._set_aside = None
        self._report(problem or self._set_aside, free_mb)

    def _write_history(self) -> str | None:
        with self._lock:
            changes, state, self._changes, self._state = self._changes, self._state, [], {}
        try:
            self._open().write(changes, state, self._most_rows)
        except _FAILURES as error:
            with self._lock:
                self._changes[:0] = changes
                self._state = state | self._state
            return self._recover(error)
        return None

    def _open(self) -> Store:
        path = self._directory / STORE_NAME
        if self._store and not path.exists():  # deleted under us, so writes would go nowhere
            self._close()
        if self._store is None:
            self._directory.mkdir(parents=True, exist_ok=True)
            self._store = Store(path)
        return self._store

    def _close(self) -> None:
        if self._store:
            self._store.close()
            self._store = None

    def _recover(self, error: Exception) -> str:
        """The next write opens the store afresh, and so finds a disk that has been mended."""
        self._close()
        if str(getattr(error, "sqlite_errorname", "")).startswith(_DAMAGE):
            try:
                self._set_aside = (
                    f"the history was damaged ({error}) and is set aside as {self._move_aside()}"
                )
                self._set_aside_s = time.monotonic()
                return self._set_aside
            except OSError as failure:
                error = failure
        cause = getattr(error, "strerror", None) or error
        return f"cannot write the history in {self._directory} ({cause}); up to three days wait in memory"

    def _move_aside(self) -> str:
        names = (f"damaged-{number}.sqlite3" for number in itertools.count(1))
        name = next(name for name in names if not (self._directory / name).exists())
        for suffix in ("-wal", "-shm", ""):
            if (part := self._directory / (STORE_NAME + suffix)).exists():
                part.rename(self._directory / (name + suffix))
        return name
