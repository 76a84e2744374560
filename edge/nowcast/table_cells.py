"""Spells whole columns of a table at once.

A column becomes a few arrays of four-byte words, one word for each row, padded with NUL. Numbers are looked
up three digits at a time, which is many times as fast as formatting each.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.history import Floats, Times

Cells = list[NDArray[np.uint32]]


def _words(texts: Iterable[str]) -> NDArray[np.uint32]:
    return np.array(list(texts), "S4").view(np.uint32)


_NOTHING = 2000  # in _DIGITS
_DIGITS = _words([*map(str, range(1000)), *(f"{n:03}" for n in range(1000)), ""])
_DECIMALS = _words(f".{n:03}".rstrip("0").rstrip(".") for n in range(1000))
_COMMA = _words([",", ",-"])
_CLOCK = [_words(form.format(n) for n in range(60)) for form in ("T{:02}", ":{:02}", ":{:02}Z")]


def time_cells(time_s: Times) -> Cells:
    """The first column, so without a comma."""
    days, seconds = np.divmod(time_s, 86_400)
    distinct, places = np.unique(days, return_inverse=True)
    dates = text_cells(np.datetime_as_string(distinct.astype("datetime64[D]")).tolist(), places, before="")
    return [*dates, _CLOCK[0][seconds // 3600], _CLOCK[1][seconds // 60 % 60], _CLOCK[2][seconds % 60]]


def number_cells(values: Floats) -> Cells:
    """To three decimals, without trailing zeros. Unknown is empty."""
    unknown = np.isnan(values)
    scaled = np.rint(np.where(unknown, 0, values) * 1000)
    if np.abs(scaled).max() >= 1e9:  # or infinite
        distinct, places = np.unique(values.round(3) + 0.0, return_inverse=True)
        return text_cells(["" if v != v else repr(v).removesuffix(".0") for v in distinct.tolist()], places)
    size = np.abs(scaled).astype(np.int64)
    whole = size // 1000
    thousands = whole // 1000
    units = np.where(unknown, _NOTHING, whole - 1000 * (thousands - (thousands > 0)))
    cells = [_COMMA[(scaled < 0).astype(np.intp)]]
    if thousands.any():
        cells.append(_DIGITS[np.where(thousands, thousands, _NOTHING)])
    return [*cells, _DIGITS[units], _DECIMALS[size - 1000 * whole]]


def text_cells(texts: Sequence[str], places: NDArray[np.intp], before: str = ",") -> Cells:
    """Each row gets the text at its place."""
    encoded = [(before + text).encode() for text in texts]
    width = max(map(len, encoded)) // 4 + 1
    return list(np.array(encoded, f"S{4 * width}").view(np.uint32).reshape(-1, width).T[:, places])


def join_rows(cells: Cells) -> str:
    return np.array(cells).T.tobytes().translate(None, b"\0").decode()
