"""The box's last day, one row a minute, in the form that the nowcast takes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.core.inputs import Started
from edge.core.quality.doubts import FOG_UNDER_M, Backdated
from edge.met.quantities import BUFFERED, QUALITY_FLAGS
from edge.nowcast.history import UNKNOWN_WEATHER, History

KEPT_S = 26 * 3600
_CAPACITY = KEPT_S // 60 + 240


class Row(NamedTuple):
    """The 10-minute means at one time. What is unknown is left out."""

    time_s: int
    values: dict[str, float]
    weather: str | None
    withheld: Mapping[str, float] = {}  # doubted values that are stored, but never used
    backdated: tuple[Backdated, ...] = ()


class HistoryBuffer:
    """A history that it has given out never changes: before a row is replaced, all rows are moved."""

    def __init__(self) -> None:
        self.restore(History(np.zeros(0, np.int64), {}))

    def _fill(self, history: History) -> None:
        self._count = self._given = len(history)
        self._time_s = _padded(history.time_s, 0)
        self._columns = {n: _padded(history.columns[n], np.nan) for n in BUFFERED if n in history.columns}
        self._weather = None if history.weather is None else _padded(history.weather, UNKNOWN_WEATHER)

    def restore(self, history: History) -> None:
        self._fill(_without_withheld(history.rows(slice(-KEPT_S // 60, None))))

    def shift(self, since_s: float, step_s: float) -> None:
        """The clock was wrong by `step_s` from `since_s` on. Earlier rows that are now in the way go."""
        kept = self._rows(0, self._count)
        wrong = kept.time_s >= since_s
        keep = wrong | (kept.time_s < since_s + step_s - 30)
        times_s = kept.time_s + wrong * 60 * round(step_s / 60)
        self.restore(History(times_s, kept.columns, kept.weather).rows(keep))

    def backdate(self, row: Row) -> None:
        """Apply the row's verdicts on the rows before it, as the store does."""
        kept = self._rows(0, self._count)
        flags = np.nan_to_num(kept.column(QUALITY_FLAGS)).astype(np.int64)
        for span_s, bits in row.backdated:
            flags[kept.time_s >= row.time_s - span_s] |= bits
        columns = kept.columns | {QUALITY_FLAGS: np.where(flags, flags, np.nan)}
        self.restore(History(kept.time_s, columns, kept.weather))

    def ending_with(self, row: Row) -> History:
        """The history up to this row. It keeps the rows that the store does."""
        if self._count == _CAPACITY:
            self.restore(self._rows(0, self._count))
        self._count = last = int(self._time_s[: self._count].searchsorted(row.time_s))
        if last < self._given:
            self._fill(self._rows(0, last))
        self._time_s[last] = row.time_s
        for name, value in row.values.items():
            if name not in self._columns:
                self._columns[name] = np.full(_CAPACITY, np.nan)
            self._columns[name][last] = value
        if row.weather is not None:
            if self._weather is None:
                self._weather = np.full(_CAPACITY, UNKNOWN_WEATHER, object)
            self._weather[last] = row.weather
        self._given = last + 1
        self._count += row.time_s % 60 == 0 and bool(row.values)
        return self._rows(int(self._time_s[:last].searchsorted(row.time_s - KEPT_S)), last + 1)

    def _rows(self, first: int, end: int) -> History:
        return History(self._time_s, self._columns, self._weather).rows(slice(first, end))


def _padded(values: NDArray[Any], filler: object) -> NDArray[Any]:
    return np.concatenate((values, np.full(_CAPACITY - len(values), filler, values.dtype)))


def _without_withheld(history: History) -> History:
    """Of the doubted values in the store, only fog is used."""
    if QUALITY_FLAGS not in history.columns:
        return history
    columns = history.trusted().columns
    fog = history.column("mor_1min_m") < FOG_UNDER_M
    for name in columns.keys() & {"mor_1min_m", "mor_m", "visibility_m", "rvr_m"}:
        columns[name] = np.where(fog, history.columns[name], columns[name])
    return History(history.time_s, columns, history.weather)


def pack_history(history: History) -> dict[str, bytes]:
    columns = {"time_s": history.time_s, **history.columns}
    return {name: values.astype("<f8").tobytes() for name, values in columns.items()}


def unpack_history(started: Started) -> History:
    columns = {name: np.frombuffer(packed, "<f8") for name, packed in started.history.items()}
    time_s = columns.pop("time_s", np.empty(0)).astype(np.int64)
    return History(time_s, columns, np.array(started.weather, object) if started.weather else None)
