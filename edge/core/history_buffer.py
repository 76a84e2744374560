"""The box's last day, one row a minute, in the form that the nowcast takes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from edge.core.inputs import Started
from edge.core.quality.doubts import FOG_UNDER_M
from edge.met.quantities import BUFFERED, QUALITY_FLAGS
from edge.nowcast.history import UNKNOWN_WEATHER, History

KEPT_S = 26 * 3600
_CAPACITY = KEPT_S // 60 + 240
_PLACES = {name: place for place, name in enumerate(BUFFERED)}


class Row(NamedTuple):
    """The 10-minute means at one time. What is unknown is left out."""

    time_s: int
    values: dict[str, float]
    weather: str | None
    withheld: Mapping[str, float] = {}  # doubted values that are stored, but never used


class HistoryBuffer:
    def __init__(self) -> None:
        self._time_s = np.zeros(_CAPACITY, np.int64)
        self._values = np.full((len(_PLACES), _CAPACITY), np.nan)
        self._weather = np.full(_CAPACITY, UNKNOWN_WEATHER, object)
        self._columns: dict[str, int] = {}  # those that this site has
        self._has_weather = False
        self._count = 0

    def restore(self, history: History) -> None:
        recent = _without_withheld(history.rows(slice(-KEPT_S // 60, None)))
        self._count = count = len(recent)
        self._time_s[:count] = recent.time_s
        self._values[:, :count] = [recent.column(name) for name in _PLACES]
        self._columns = {name: place for name, place in _PLACES.items() if name in recent.columns}
        self._has_weather = recent.weather is not None
        self._weather[:count] = UNKNOWN_WEATHER if recent.weather is None else recent.weather

    def shift(self, since_s: float, step_s: float) -> None:
        """The clock was wrong by `step_s` from `since_s` on. Earlier rows that are now in the way go."""
        times_s = self._time_s[: self._count]
        wrong = times_s >= since_s
        keep = wrong | (times_s < since_s + step_s - 30)
        times_s[wrong] += 60 * round(step_s / 60)
        self.restore(self._rows(0, self._count).rows(keep))

    def ending_with(self, row: Row) -> History:
        """The history up to this row, valid until the next call. It keeps the rows that the store does."""
        if self._count == _CAPACITY:
            self.restore(self._rows(0, self._count))
        self._count = last = int(self._time_s[: self._count].searchsorted(row.time_s))
        self._time_s[last] = row.time_s
        self._values[:, last] = [row.values.get(name, np.nan) for name in _PLACES]
        self._weather[last] = UNKNOWN_WEATHER if row.weather is None else row.weather
        self._has_weather |= row.weather is not None
        for name in row.values.keys() - self._columns.keys():
            self._columns[name] = _PLACES[name]
        self._count += row.time_s % 60 == 0 and bool(row.values)
        return self._rows(int(self._time_s[:last].searchsorted(row.time_s - KEPT_S)), last + 1)

    def _rows(self, first: int, end: int) -> History:
        values = self._values[:, first:end]
        return History(
            self._time_s[first:end],
            {name: values[place] for name, place in self._columns.items()},
            self._weather[first:end] if self._has_weather else None,
        )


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
