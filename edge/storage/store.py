"""The history on disk: SQLite, one row a minute."""

import sqlite3
import zlib
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.core.history_buffer import KEPT_S, Row
from edge.errors import UserError
from edge.met.quantities import QUALITY_FLAGS, STORED
from edge.nowcast.history import UNKNOWN_WEATHER, History
from edge.storage.store_pages import PAGE_BYTES, Rows

STORE_NAME = "history.sqlite3"
UNTRUSTED = "clock_untrusted"  # 1 in a row that was written while the clock was not known to be right

# Step n leads from format n to n + 1; the format's version is SQLite's user_version. Only ever append.
# Rows are keyed by order of arrival, not by time, because a clock can run twice through the same minute.
# A new quantity needs no step: its column is added when the store is opened, and older releases ignore it.
MIGRATIONS = [
    """CREATE TABLE history (id INTEGER PRIMARY KEY, time_s INTEGER NOT NULL, weather TEXT);
        CREATE TABLE state (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;"""
]

# Every store begins with these, in this order, so they can be salvaged even if the schema is lost.
FIRST_COLUMNS = (
    "id", "time_s", "weather", "mor_m", "mor_1min_m", "visibility_m", "rvr_m", "camera_minimum_m",
    "camera_minimum_direction_deg", "temperature_c", "dewpoint_c", "humidity_pct", "wind_speed_ms",
    "wind_direction_deg", "wind_gust_ms", "pressure_hpa", "station_pressure_hpa", "cloud_oktas",
    "cloud_base_m", "ceiling_m", "precipitation_mm_h", "solar_w_m2", "temperature_850_c",
    "wind_speed_850_ms",
    UNTRUSTED, "quality_flags",
)  # fmt: skip

_FIELDS = f"time_s, weather, {UNTRUSTED}, {', '.join(STORED)}"
_INSERT = f"INSERT INTO history ({_FIELDS}) VALUES (?, ?, ?{', ?' * len(STORED)})"
_CORRECT = (
    f"UPDATE history SET time_s = time_s + ?, {UNTRUSTED} = ? "
    f"WHERE id > (SELECT max(id) FROM history) - ? AND {UNTRUSTED}"
)
_BACKDATE = (  # by id as well, so that it reads only the latest rows
    f"UPDATE history SET {QUALITY_FLAGS} = CAST(coalesce({QUALITY_FLAGS}, 0) AS INTEGER) | ?1 "
    "WHERE id > (SELECT max(id) FROM history) - ?3 / 60 - 1 AND time_s BETWEEN ?2 - ?3 AND ?2"
)
_RECORD = np.dtype([("time_s", "i8"), ("weather", "O"), *((name, "f8") for name in STORED), ("rank", "i8")])
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")  # the last: a table is missing
_PACKED = b"\0zlib"
_PLAIN_STATES = ("alert", "skill")  # release 0.1.0 reads these


class UntrustedRow(Row):
    """A row whose time may be wrong."""


class Correction(NamedTuple):
    """To the times of the latest rows, which were written before the clock was set."""

    rows: int
    step_s: int
    now_trusted: bool


class NewerStoreError(UserError):
    pass


def is_damage(error: Exception) -> bool:
    return str(getattr(error, "sqlite_errorname", "")).startswith(_DAMAGE)


def _packed(name: str, value: bytes) -> bytes:
    """A long value needs pages of its own, and each page that a minute's commit writes costs 6 MB a day."""
    return value if len(value) < 400 or name in _PLAIN_STATES else _PACKED + zlib.compress(value)


def _unpacked(records: Iterable[tuple[str, bytes]]) -> dict[str, bytes]:
    state = {}
    for name, value in records:
        with suppress(zlib.error):  # a damaged value is left out
            state[name] = zlib.decompress(value[len(_PACKED) :]) if value.startswith(_PACKED) else value
    return state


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

    @staticmethod
    def new_draft(path: Path) -> Path:
        """Where to build a store, so that a kill never leaves an empty file under the real name."""
        draft = path.with_suffix(".partial")
        for ending in ("", "-wal", "-shm", "-journal"):
            Path(f"{draft}{ending}").unlink(missing_ok=True)
        return draft

    def _prepare(self, version: int) -> None:
        self._database.executescript(
            f"PRAGMA page_size={PAGE_BYTES}; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
            "PRAGMA cache_size=-256; PRAGMA wal_autocheckpoint=200; PRAGMA journal_size_limit=2000000"
        )
        for reached, step in enumerate(MIGRATIONS[version:], version + 1):
            self._database.executescript(f"BEGIN; {step}; PRAGMA user_version={reached}; COMMIT")
        present = self._present_columns()
        missing = [name for name in dict.fromkeys((*FIRST_COLUMNS, *STORED)) if name not in present]
        if steps := [f"ALTER TABLE history ADD COLUMN {name} REAL" for name in missing]:
            self._database.executescript(f"BEGIN; {'; '.join(steps)}; COMMIT")

    def _present_columns(self) -> set[str]:
        return {name for _, name, *_ in self._database.execute("PRAGMA table_info(history)")}

    def close(self) -> None:
        self._database.close()

    def write(
        self, changes: Iterable[Row | Correction], state: dict[str, bytes], most_rows: int | None
    ) -> None:
        """Retention counts rows, so that a clock that leaps ahead cannot wipe the history."""
        with self._database as database:
            for change in changes:
                if isinstance(change, Correction):
                    database.execute(
                        _CORRECT, (change.step_s, None if change.now_trusted else 1, change.rows)
                    )
                else:
                    for span_s, flags in change.backdated:
                        database.execute(_BACKDATE, (flags, change.time_s, span_s))
                    untrusted = 1 if isinstance(change, UntrustedRow) else None
                    values = map({**change.withheld, **change.values}.get, STORED)
                    database.execute(_INSERT, (change.time_s, change.weather, untrusted, *values))
            database.executemany(
                "INSERT INTO state VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2 WHERE value != ?2",
                [(name, _packed(name, value)) for name, value in state.items()],
            )
            # A day at a time, to spare the card a second page in every commit.
            database.execute(
                "DELETE FROM history WHERE id <= ((SELECT max(id) FROM history) - ?) / 1440 * 1440",
                (most_rows,),
            )

    def adopt(self, rows: Rows, highest_id: int) -> None:
        """Rows from another store. SQLite stores NaN as unknown."""
        present = self._present_columns()
        columns = {"id": rows.ids, "time_s": rows.time_s}
        columns |= {name: values for name, values in rows.columns.items() if name in present - {"id"}}
        order = rows.ids.argsort()
        order = order[rows.ids[order] <= highest_id]
        marks = ",".join("?" * len(columns))
        insert = f"INSERT OR IGNORE INTO history ({','.join(columns)}) VALUES ({marks})"
        with self._database as database:
            for first in range(0, len(order), 1000):
                part = [values[order[first : first + 1000]].tolist() for values in columns.values()]
                database.executemany(insert, zip(*part, strict=True))

    def state(self) -> dict[str, bytes]:
        return _unpacked(self._database.execute("SELECT name, value FROM state WHERE typeof(value) = 'blob'"))

    def readable_state(self) -> dict[str, bytes]:
        """One damaged value does not cost the others."""
        state: dict[str, bytes] = {}
        for (name,) in self._database.execute("SELECT name FROM state").fetchall():
            with suppress(sqlite3.Error):
                query = "SELECT name, value FROM state WHERE name = ? AND typeof(value) = 'blob'"
                state |= _unpacked(self._database.execute(query, (name,)))
        return state

    def begin_reading(self) -> int:
        """The number of rows. Until the store is closed, no writer changes the main file past this point."""
        self._database.execute("BEGIN")
        count: int = self._database.execute("SELECT count(*) FROM history").fetchone()[0]
        return count

    def copy_to(self, path: Path) -> None:
        """As it is at one instant, with what is still in the write-ahead log."""
        with closing(sqlite3.connect(path)) as copy:
            self._database.backup(copy)
        with closing(Store(path)) as store:
            if damage := store.damage():
                raise sqlite3.DatabaseError(damage)

    def damage(self, give_up: Callable[[], bool] = lambda: False) -> str | None:
        """Reads every page."""
        self._database.set_progress_handler(give_up, 10_000)
        try:
            (verdict,) = self._database.execute("PRAGMA quick_check(1)").fetchone()
        except sqlite3.Error as error:
            if not (is_damage(error) or give_up()):
                raise
            verdict = str(error) if is_damage(error) else "ok"
        finally:
            self._database.set_progress_handler(None, 0)
        return None if verdict == "ok" else str(verdict).splitlines()[-1]

    def last_day(self, now_s: float) -> History:
        """Of rows with the same time, the last trusted one counts, or else the first."""
        # SQLite does not notice a flipped bit that changes a cell's type. Such a cell is unknown.
        values = ", ".join(f"iif(typeof({name}) = 'real', {name}, NULL)" for name in STORED)
        records = self._database.execute(  # SQLite takes the other columns from the row of the max()
            f"SELECT time_s, iif(typeof(weather) = 'text', weather, NULL), {values}, "
            f"max(iif({UNTRUSTED}, -id, id)) FROM history WHERE id > (SELECT max(id) FROM history) - ? "
            "AND time_s >= ? AND time_s < ? GROUP BY +time_s ORDER BY +time_s",
            (2 * KEPT_S // 60, now_s - KEPT_S, now_s),
        )
        table = np.fromiter(records, _RECORD)
        weather = table["weather"].tolist()
        return History(
            table["time_s"],
            {name: table[name] for name in STORED if not np.isnan(table[name]).all()},
            np.array([UNKNOWN_WEATHER if text is None else text for text in weather], object)
            if any(text is not None for text in weather)
            else None,
        )
