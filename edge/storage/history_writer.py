"""Writes the history, through a full, dead or damaged disk."""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from edge.core.history_buffer import Row
from edge.nowcast.history import History
from edge.storage.salvage import SALVAGE_STATE, Salvage, set_aside
from edge.storage.store import STORE_NAME, Correction, NewerStoreError, Store, is_damage

_MOST_WAITING_ROWS = 3 * 1440
_WEEK_S = 7 * 86_400
_FAILURES = (sqlite3.Error, OSError, NewerStoreError)


class _DamageError(sqlite3.DatabaseError):
    sqlite_errorname = "SQLITE_CORRUPT"


class HistoryWriter:
    """Any thread may add; one thread does the rest."""

    def __init__(self, directory: Path, most_rows: int) -> None:
        self._path = directory / STORE_NAME
        self._most_rows = most_rows
        self._store: Store | None = None
        self._salvage: Salvage | None = None
        self._failure: str | None = None
        self._damage: str | None = None
        self._damage_s = 0.0
        self._next_check_s = 0.0
        self._lock = threading.Lock()  # over what waits to be written
        self._changes: list[Row | Correction] = []
        self._state: dict[str, bytes] = {}
        self._rows_in_writing = 0

    @property
    def problem(self) -> str | None:
        return self._failure or (self._damage if time.monotonic() - self._damage_s < _WEEK_S else None)

    @property
    def waiting_rows(self) -> int:
        with self._lock:
            return self._rows_in_writing + sum(isinstance(change, Row) for change in self._changes)

    def add(self, change: Row | Correction | None, state: dict[str, bytes]) -> None:
        with self._lock:
            if change:
                self._changes.append(change)
                del self._changes[:-_MOST_WAITING_ROWS]
            self._state |= state

    def inherit(self, stopped: "HistoryWriter") -> None:
        with stopped._lock:
            self._changes, stopped._changes = stopped._changes, []
            self._state = dict(stopped._state)
        self._damage, self._damage_s = stopped._damage, stopped._damage_s

    def read(self, now_s: float) -> tuple[History, dict[str, bytes]] | None:
        """The last day and the saved state. State that could not be written yet is newer than the disk's."""
        self.write()
        for _ in range(2):  # the second time from what was salvaged
            try:
                store = self._open()
                return store.last_day(now_s), store.state() | self.waiting_state()
            except _FAILURES as error:
                self._recover(error)
        return None

    def waiting_state(self) -> dict[str, bytes]:
        with self._lock:
            return dict(self._state)

    def write(self) -> None:
        with self._lock:
            changes, state, self._changes, self._state = self._changes, self._state, [], {}
            self._rows_in_writing = sum(isinstance(change, Row) for change in changes)
        for _ in range(2):  # the second time into a new store
            try:
                self._open().write(changes, state, self._most_rows)
                self._failure, changes, state = None, [], {}
                break
            except _FAILURES as error:
                if not self._recover(error):
                    break
        with self._lock:
            self._changes[:0], self._state, self._rows_in_writing = changes, state | self._state, 0

    def maintain(self, give_up: Callable[[], bool]) -> bool:
        """Look for damage, after a start and weekly, or salvage a little more. True if more is to do."""
        if self._failure or not self._store:
            return False
        try:
            if self._salvage:
                if self._salvage.copy_some(self._store):
                    self._store.write([], {SALVAGE_STATE: b""}, None)
                    self._salvage.close()
                    self._salvage = None
            elif time.monotonic() >= self._next_check_s:
                self._next_check_s = time.monotonic() + _WEEK_S
                if damage := self._store.damage(give_up):
                    raise _DamageError(damage)
        except _FAILURES as error:
            if self._recover(error):
                self.write()
        return self._salvage is not None

    def close(self) -> None:
        if self._store:
            self._store.close()
        if self._salvage:
            self._salvage.close()
        self._store = self._salvage = None

    def _open(self) -> Store:
        path = self._path
        if self._store and not path.exists():  # deleted under us, so writes would go nowhere
            self.close()
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._create()
        if not path.stat().st_size:
            raise _DamageError("its file was empty")
        if self._store is None:
            self._store = Store(path)
            name = self._store.state().get(SALVAGE_STATE, b"").decode(errors="replace")
            if name and (damaged := path.with_name(Path(name).name)).exists():
                self._salvage = Salvage(damaged)
                self._tell_of_damage(self._damage or f"the history is being salvaged from {name}")
        return self._store

    def _create(self) -> None:
        draft = self._path.with_suffix(".partial")
        if draft.exists() and not Path(f"{draft}-wal").exists():  # a salvage was cut off at its last step
            try:
                with closing(Store(draft)) as store:
                    salvaged = bool(store.state())
            except sqlite3.Error:
                salvaged = False
            if salvaged:
                draft.rename(self._path)
                return
        Store(Store.new_draft(self._path)).close()
        draft.rename(self._path)

    def _recover(self, error: Exception) -> bool:
        """True if there is a new store. The next write opens it afresh, and so finds a mended disk."""
        self.close()
        if is_damage(error):
            try:
                name = set_aside(self._path).name
                self._tell_of_damage(
                    f"the history was damaged ({error}) and is set aside as {name}; "
                    "all that can be read from it is kept"
                )
                return True
            except _FAILURES as failure:
                error = failure
        cause = getattr(error, "strerror", None) or error
        self._failure = (
            f"cannot write the history in {self._path.parent} ({cause}); up to three days wait in memory"
        )
        return False

    def _tell_of_damage(self, text: str) -> None:
        self._damage, self._damage_s = text, time.monotonic()
