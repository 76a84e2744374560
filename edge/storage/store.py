"""The history on disk: SQLite, one row a minute."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.core.history_buffer import KEPT_S, Row
from edge.errors import UserError
from edge.met.quantities import STORED
from edge.nowcast.history import History

STORE_NAME = "history.sqlite3"

# Step n leads from format n to n + 1; the format's version is SQLite's user_version. Only ever append.
# Rows are keyed by order of arrival, not by time, because a clock can run twice through the same minute.
# A new quantity needs no step: its column is added when the store is opened, and older releases ignore it.
MIGRATIONS = [
    """CREATE TABLE history (id INTEGER PRIMARY KEY, time_s INTEGER NOT NULL, weather TEXT);
        CREATE TABLE state (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;"""
]

_FIELDS = f"time_s, weather, {', '.join(STORED)}"
_INSERT = f"INSERT INTO history ({_FIELDS}) VALUES (?, ?{', ?' * len(STORED)})"
_SHIFT = "UPDATE history SET time_s = time_s + ? WHERE id > (SELECT max(id) FROM history) - ?"
_RECORD = np.dtype([("time_s", "i8"), ("weather", "O"), *((name, "f8") for name in STORED), ("id", "i8")])
_EXPORT_ROWS = 20_000


class Shift(NamedTuple):
    """A correction to the times of the latest rows, which were written before the clock was set."""

    rows: int
    step_s: int


class NewerStoreError(UserError):
    pass


class Store:
    """Raises sqlite3.Error. Use it from one thread at a time."""

    def __init__(self, path: Path, read_only: bool = False) -> None:
        uri = f"{path.absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}"
        self._database = sqlite3.connect(uri, uri=True, check_same_thread=False)
        try:
            (version,) = self._database.execute("PRAGMA user_version").fetchone()
            if version > len(MIGRATIONS):
                raise NewerStoreError(
                    f"{path} has format {version}, from a newer Fogwatch: upgrade to open it"
                )
            if not read_only:
                self._prepare(version)
        except (sqlite3.Error, NewerStoreError):
            self.close()
            raise

    def _prepare(self, version: int) -> None:
        self._database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-256"
        )
        for reached, step in enumerate(MIGRATIONS[version:], version + 1):
            self._database.executescript(f"BEGIN; {step}; PRAGMA user_version={reached}; COMMIT")
        present = self._present_columns()
        if steps := [f"ALTER TABLE history ADD COLUMN {name} REAL" for name in STORED if name not in present]:
            self._database.executescript(f"BEGIN; {'; '.join(steps)}; COMMIT")

    def _present_columns(self) -> set[str]:
        """A store that is opened read-only may lack the newest quantities."""
        return {name for _, name, *_ in self._database.execute("PRAGMA table_info(history)")}

    def close(self) -> None:
        self._database.close()

    def write(self, changes: Iterable[Row | Shift], state: dict[str, bytes], most_rows: int) -> None:
        """Retention counts rows, so that a clock that leaps ahead cannot wipe the history."""
        with self._database as database:
            for change in changes:
                if isinstance(change, Shift):
                    database.execute(_SHIFT, (change.step_s, change.rows))
                else:
                    database.execute(
                        _INSERT, (change.time_s, change.weather, *map(change.values.get, STORED))
                    )
            database.executemany(
                "INSERT INTO state VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2 WHERE value != ?2",
                state.items(),
            )
            # A day at a time, to spare the card a second page in every commit.
            database.execute(
                "DELETE FROM history WHERE id <= ((SELECT max(id) FROM history) - ?) / 1440 * 1440",
                (most_rows,),
            )

    def state(self) -> dict[str, bytes]:
        return dict(self._database.execute("SELECT name, value FROM state WHERE typeof(value) = 'blob'"))

    def last_day(self, now_s: float) -> History:
        recent = f"id > (SELECT max(id) FROM history) - {2 * KEPT_S // 60}"
        history = _as_history(self._select(now_s - KEPT_S, now_s, recent))
        known = {name: values for name, values in history.columns.items() if not np.isnan(values).all()}
        return History(history.time_s, known, history.weather)

    def between(self, from_s: float, until_s: float) -> Iterator[History]:
        """In pieces, with only the columns that hold something, the same in each."""
        present = self._present_columns()
        counts = ", ".join(f"count({name})" if name in present else "0" for name in ("weather", *STORED))
        has_weather, *filled = self._database.execute(f"SELECT {counts} FROM history").fetchone()
        cursor = self._select(from_s, until_s, "1")
        while len(history := _as_history(islice(cursor, _EXPORT_ROWS), has_weather)):
            columns = {
                name: history.columns[name] for name, count in zip(STORED, filled, strict=True) if count
            }
            yield History(history.time_s, columns, history.weather)

    def _select(self, from_s: float, until_s: float, condition: str) -> sqlite3.Cursor:
        """Of rows with the same time the latest counts: SQLite takes the other columns from the max() row."""
        present = self._present_columns()
        # SQLite does not notice a flipped bit that changes a cell's type. Such a cell is unknown.
        values = ", ".join(
            f"iif(typeof({name}) = 'real', {name}, NULL)" if name in present else "NULL" for name in STORED
        )
        return self._database.execute(
            f"SELECT time_s, iif(typeof(weather) = 'text', weather, NULL), {values}, max(id) "
            f"FROM history WHERE {condition} AND time_s >= ? AND time_s < ? "
            "GROUP BY +time_s ORDER BY +time_s",
            (from_s, until_s),
        )


def _as_history(records: Iterable[tuple[object, ...]], has_weather: bool = False) -> History:
    table = np.fromiter(records, _RECORD)
    weather = table["weather"].tolist()
    has_weather = has_weather or any(text is not None for text in weather)
    return History(
        table["time_s"],
        {name: table[name] for name in STORED},
        np.array([text or "" for text in weather], object) if has_weather else None,
    )
