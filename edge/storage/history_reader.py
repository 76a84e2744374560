"""The whole history in time order, from a store that may be in use, damaged or on a read-only disk."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from edge.met.quantities import STORED
from edge.nowcast.history import UNKNOWN_WEATHER, History
from edge.storage.store import FIRST_COLUMNS, UNTRUSTED, Store, is_damage
from edge.storage.store_pages import Rows, StorePages

_PAGES_IN_A_PIECE = 256


class HistoryReader(ExitStack):
    """Use it in a `with` block. It holds only a piece at a time. Raises OSError and NewerStoreError."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.damage: str | None = None
        with ExitStack() as opened:
            expected_rows = self._hold_still(path, opened)
            self._pages = opened.enter_context(closing(StorePages(path, FIRST_COLUMNS)))
            self._survey()
            self.push(opened.pop_all())
        if expected_rows is not None and self.row_count < expected_rows:
            self.damage = f"{expected_rows - self.row_count:,} rows are malformed"

    def between(self, from_s: float, until_s: float) -> Iterator[History]:
        """In pieces, with only the columns that hold something, the same in each."""
        numbers, first_s, last_s = self._spans
        edges_s = np.sort(first_s[(first_s > from_s) & (first_s < until_s)])[::_PAGES_IN_A_PIECE].tolist()
        for begin_s, end_s in zip([from_s, *edges_s[1:]], [*edges_s[1:], until_s], strict=True):
            rows = self._pages.rows(numbers[(first_s < end_s) & (last_s >= begin_s)].tolist())
            if len(piece := self._as_history(rows, begin_s, end_s)):
                yield piece

    def _hold_still(self, path: Path, opened: ExitStack) -> int | None:
        """While SQLite has a read under way, the service leaves the file's pages as they are."""
        if not path.stat().st_size:  # SQLite would take it for a new store, and delete its write-ahead log
            self.damage = "the file is empty"
            return None
        try:
            return opened.enter_context(closing(Store(path, read_only=True))).begin_reading()
        except sqlite3.Error as error:
            if is_damage(error):
                self.damage = str(error)
            return None  # otherwise the disk is read-only, and so no service is writing

    def _survey(self) -> None:
        self.row_count = 0
        self._filled: set[str] = set()
        spans = [np.empty((3, 0), np.int64)]
        for group in self._pages.page_groups():
            rows = self._pages.rows(group, wanted=())
            self.row_count += len(rows.ids)
            self._filled |= rows.filled
            numbers, starts = np.unique(rows.pages, return_index=True)
            extremes = (extreme.reduceat(rows.time_s, starts) for extreme in (np.minimum, np.maximum))
            spans.append(np.stack([numbers, *extremes]))
        self._spans = np.concatenate(spans, axis=1)

    def _as_history(self, rows: Rows, from_s: float, until_s: float) -> History:
        unknown = np.full(len(rows.ids), np.nan)
        untrusted = rows.columns.get(UNTRUSTED, unknown) == 1
        order = np.lexsort((np.where(untrusted, rows.ids, -rows.ids), rows.time_s))  # as in `Store.last_day`
        time_s = rows.time_s[order]
        chosen = order[(np.diff(time_s, prepend=-1) > 0) & (time_s >= from_s) & (time_s < until_s)]
        weather = None
        if "weather" in self._filled:
            weather = rows.columns.get("weather", np.full(len(unknown), None))[chosen]
            weather[np.equal(weather, np.array(None))] = UNKNOWN_WEATHER
        columns = {name: rows.columns.get(name, unknown)[chosen] for name in STORED if name in self._filled}
        return History(rows.time_s[chosen], columns, weather)
