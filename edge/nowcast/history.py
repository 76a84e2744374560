"""Observations over time, as arrays. An archive and the box's last day both take this form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.met.quantities import QUALITY_FLAGS, VERDICTS

UNKNOWN_WEATHER = "//"  # as in a METAR

Floats = NDArray[np.float64]
Times = NDArray[np.int64]


@dataclass(frozen=True)
class History:
    """Rows at strictly increasing UTC times, at any spacing.

    Columns are named as in `edge.met.quantities`. NaN is unknown, and an infinite `ceiling_m` is no ceiling.
    `weather` holds METAR present-weather text, empty for none and `//` for unknown.
    """

    time_s: Times
    columns: dict[str, Floats]
    weather: NDArray[np.object_] | None = None

    @staticmethod
    def join(parts: Sequence["History"]) -> "History":
        """One after the other. They have the same columns, and their weather is left out."""
        columns = {name: np.concatenate([p.columns[name] for p in parts]) for name in parts[0].columns}
        return History(np.concatenate([part.time_s for part in parts]), columns)

    def __len__(self) -> int:
        return len(self.time_s)

    def column(self, name: str) -> Floats:
        """The named column, all unknown if there is none."""
        values = self.columns.get(name)
        return np.full(len(self), np.nan) if values is None else values

    def doubted(self, name: str) -> NDArray[np.bool_]:
        """The rows in which quality control doubted the named column."""
        bits = sum(bit for bit, verdict in VERDICTS.items() if name in verdict.columns)
        return np.asarray(np.nan_to_num(self.column(QUALITY_FLAGS)).astype(np.int64) & bits, bool)

    def trusted(self) -> "History":
        """With every doubted value unknown: what may be learned from and scored."""
        if QUALITY_FLAGS not in self.columns:
            return self
        columns = {name: np.where(self.doubted(name), np.nan, v) for name, v in self.columns.items()}
        return History(self.time_s, columns, self.weather)

    def rows(self, selection: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "History":
        return History(
            self.time_s[selection],
            {name: values[selection] for name, values in self.columns.items()},
            None if self.weather is None else self.weather[selection],
        )

    def between(self, from_s: float | None = None, until_s: float | None = None) -> "History":
        """The rows from `from_s` up to, but not including, `until_s`."""
        first = None if from_s is None else int(np.searchsorted(self.time_s, from_s))
        last = None if until_s is None else int(np.searchsorted(self.time_s, until_s))
        return self.rows(slice(first, last))
