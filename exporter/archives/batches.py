"""What a format's reader is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.history import Floats
from exporter.archives.account import Account
from exporter.archives.column_map import ColumnMap
from exporter.archives.options import ReadOptions

ROWS_AT_ONCE = 20_000


class Rank(IntEnum):
    """Decides between rows for one time. Each correction ranks one above the report that it corrects."""

    SYNOPTIC = -1
    MEASUREMENT = 0
    REPORT = 1


@dataclass(frozen=True)
class Context:
    options: ReadOptions
    column_map: ColumnMap | None
    account: Account


@dataclass
class Batch:
    """Rows in the file's order, in the table's units. A row whose time is NaN is dropped."""

    time_s: Floats
    columns: dict[str, Floats]
    weather: Sequence[str] | None = None
    stations: Sequence[str] | str = ""  # of each row, or of all
    latitude: Floats | float = np.nan
    longitude: Floats | float = np.nan
    ranks: NDArray[np.int8] | Rank = Rank.MEASUREMENT
    rebuilt: NDArray[np.bool_] | None = None  # see `Metar.rebuilt`


class _Converted(dict[str, float]):
    def __init__(self, convert: Callable[[str], float]) -> None:
        self._convert = convert

    def __missing__(self, text: str) -> float:
        self[text] = value = self._convert(text)
        return value


def map_distinct(convert: Callable[[str], float], texts: Sequence[str]) -> Floats:
    """Convert each distinct text once: a column of observations repeats itself."""
    return np.fromiter(map(_Converted(convert).__getitem__, texts), np.float64, len(texts))
