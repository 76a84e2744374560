"""Sets a damaged store aside, and copies all that can still be read from it into a new one."""

import itertools
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from edge.storage.store import FIRST_COLUMNS, Store
from edge.storage.store_pages import StorePages

SALVAGE_STATE = "salvage"  # names the damaged file until all of it is copied, so that a restart carries on
DAMAGED_PATTERN = "damaged-*.sqlite3"

_PAGES_AT_ONCE = 256  # over a day, at any width of row
_MOST_ID_GAP = 1440


def set_aside(path: Path) -> Path:
    """The new store gets the saved state and the latest rows at once. `Salvage` brings the rest."""
    names = (path.with_name(DAMAGED_PATTERN.replace("*", str(number))) for number in itertools.count(1))
    damaged = next(name for name in names if not name.exists())
    draft = Store.new_draft(path)
    with closing(Store(draft)) as store, closing(Salvage(path)) as salvage:
        salvage.copy_some(store)
        store.write([], _readable_state(path) | {SALVAGE_STATE: damaged.name.encode()}, None)
    Path(f"{path}-shm").unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        Path(f"{path}-wal").rename(f"{damaged}-wal")
    path.rename(damaged)
    draft.rename(path)
    return damaged


def salvage_into(new: Path, damaged: Path) -> int:
    """All at once, leaving the damaged store as it is. Returns the number of rows."""
    with closing(Store(new)) as store, closing(Salvage(damaged)) as salvage:
        while not salvage.copy_some(store):
            pass
        store.write([], _readable_state(damaged), None)
        return salvage.row_count


class Salvage:
    """Rows keep their ids, so copying one twice does no harm."""

    def __init__(self, damaged: Path) -> None:
        self._pages = StorePages(damaged, FIRST_COLUMNS)
        self.row_count = 0
        middle_ids: dict[int, int] = {}
        for group in self._pages.page_groups():
            rows = self._pages.rows(group, wanted=())
            numbers, starts, counts = np.unique(rows.pages, return_index=True, return_counts=True)
            middles = rows.ids[np.lexsort((rows.ids, rows.pages))][starts + (counts - 1) // 2]
            middle_ids.update(zip(numbers.tolist(), middles.tolist(), strict=True))
            self.row_count += len(rows.ids)
        self._waiting = sorted(middle_ids, key=middle_ids.__getitem__)
        # Retention counts back from the highest id, so a damaged one would erase the history.
        self._highest_id = max(middle_ids.values(), default=0) + _MOST_ID_GAP

    def copy_some(self, store: Store) -> bool:
        """The newest first. True when nothing is left."""
        store.adopt(self._pages.rows(self._waiting[-_PAGES_AT_ONCE:]), self._highest_id)
        del self._waiting[-_PAGES_AT_ONCE:]
        return not self._waiting

    def close(self) -> None:
        self._pages.close()


def _readable_state(path: Path) -> dict[str, bytes]:
    if path.stat().st_size:
        with suppress(sqlite3.Error), closing(Store(path, read_only=True)) as store:
            return store.readable_state()
    return {}
