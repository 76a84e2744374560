"""Numbers as people and spreadsheets spell them, and the units that they come in."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

from edge.errors import UserError
from edge.met.units import FOOT_M, INCH_HG_HPA, KNOT_MS, STATUTE_MILE_M

MISSING = frozenset(["", "M", "NA", "N/A", "#N/A", "NAN", "NULL", "NONE", "UNKNOWN", "MISSING", "\\N", "?"])


class Unit(NamedTuple):
    factor: float = 1.0
    offset: float = 0.0  # added after the factor


_KNOTS, _MILES = Unit(KNOT_MS), Unit(STATUTE_MILE_M)
# By the ending of the quantity's name. The table's own unit comes first.
_UNITS = {
    "_m": {"m": Unit(), "km": Unit(1000), "dam": Unit(10), "hm": Unit(100), "mi": _MILES, "sm": _MILES}
    | {"ft": Unit(FOOT_M), "100ft": Unit(100 * FOOT_M)},
    "_c": {"C": Unit(), "F": Unit(5 / 9, -160 / 9), "K": Unit(1, -273.15), "0.1C": Unit(0.1)},
    "_ms": {"m/s": Unit(), "kt": _KNOTS, "knots": _KNOTS, "km/h": Unit(1 / 3.6)}
    | {"mph": Unit(STATUTE_MILE_M / 3600), "0.1m/s": Unit(0.1)},
    "_hpa": {"hPa": Unit(), "mb": Unit(), "kPa": Unit(10), "Pa": Unit(0.01), "inHg": Unit(INCH_HG_HPA)}
    | {"mmHg": Unit(INCH_HG_HPA / 25.4), "0.1hPa": Unit(0.1)},
    "_mm_h": {"mm/h": Unit(), "in/h": Unit(25.4)},
    "_deg": {"deg": Unit(), "10deg": Unit(10)},
    "_pct": {"%": Unit(), "fraction": Unit(100)},
    "_oktas": {"oktas": Unit(), "tenths": Unit(0.8), "%": Unit(0.08)},
    "_w_m2": {"W/m2": Unit()},
}

_MAX_CHARS = 40
_SIMPLE = re.compile(r"-?\d{1,9}(?:\.\d\d?|\.\d{4,})?", re.ASCII)
_ACCOUNTANTS_MINUS = re.compile(r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$")
_PLAIN = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:E[-+]?\d{1,2})?", re.ASCII)
_DOUBTFUL = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' \u2019])(?:\d{3}\1)*\d{3}(?:(?!\1)[.,]\d+)?", re.ASCII)


def units_of(quantity: str) -> dict[str, Unit]:
    return next(units for ending, units in _UNITS.items() if quantity.endswith(ending))


def find_unit(quantity: str, name: str) -> Unit:
    units = units_of(quantity)
    for known, unit in units.items():
        if known.lower() == name.lower().replace("°", "").replace(" ", ""):
            return unit
    raise UserError(f"{name!r} is not a unit of {quantity}: use one of {', '.join(units)}")


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that these cells prove to be decimal ones, as 0,5 does and 1,500 does not."""
    marked = (text.strip() for text in texts if len(text) <= _MAX_CHARS and ("." in text or "," in text))
    plain = (text for text in marked if _PLAIN.fullmatch(text) and not _DOUBTFUL.fullmatch(text))
    return {mark for text in plain for mark in ".," if mark in text}


def read_number(text: str, unit: str, decimal_mark: Callable[[], str | None]) -> float | None:
    """NaN for a missing value and None for something else. `decimal_mark` is asked about 1,500."""
    if _SIMPLE.fullmatch(text):
        return float(text)
    text = " ".join(unicodedata.normalize("NFKC", text).upper().replace("−", "-").split()).lstrip("'")
    if text in MISSING or not text.strip("/-–—*."):
        return math.nan
    if len(text) > _MAX_CHARS:
        return None
    # A value at the end of the instrument's range is kept as that end.
    text = text.lstrip("<>=≤≥P ").removesuffix(unit.upper()).rstrip(" °\ufffd")
    text = _ACCOUNTANTS_MINUS.sub(r"-\1\2", text)
    if doubtful := _DOUBTFUL.fullmatch(text):
        if (decimal := decimal_mark()) is None:
            raise UserError(
                f"{text} could hold a decimal or a thousands mark: save it without thousands marks"
            )
        return float(text.replace(doubtful[1], "." if doubtful[1] == decimal else ""))
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    return float(text.replace(",", ".")) if _PLAIN.fullmatch(text) else None
