"""The next twelve hours from similar past days, from `outlook`."""

import math
from collections.abc import Sequence

from edge.display.panels.cells import UNKNOWN_CELL, Cell, Tone
from edge.display.panels.hours import HOUR_S, HourlyRows
from edge.display.words import CeilingUnit, height, sentence
from edge.met.reporting import reported_visibility_m
from edge.nowcast.outlook.results import CATEGORIES, NO_LIBRARY, FlyingCategory, Outlook, OutlookHour

_LABELS: dict[FlyingCategory, tuple[str, Tone]] = {
    "vfr": ("VFR", "plain"),
    "alternate": ("ALT", "caution"),
    "below_alternate": ("< ALT", "danger"),
}
_KEY = (
    "The outlook comes from similar days in the past. ALT is below VFR, and < ALT below the alternate limits."
)


def outlook_panel(outlook: Outlook, unit: CeilingUnit = "ft") -> HourlyRows | None:
    """None where the model can never give one."""
    if outlook.reason == NO_LIBRARY:
        return None
    with_ceiling = any(hour.ceiling_m is not None for hour in outlook.hours)
    labels = ["Outlook" if with_ceiling else "Outlook, visibility only", "Outlook visibility, m"]
    labels += [f"Outlook ceiling, {unit}"] * with_ceiling
    cells = {}
    for hour_s, around in _by_whole_hour(outlook.hours).items():
        categories = [hour.category if with_ceiling else hour.visibility_category for hour in around]
        known = [category for category in categories if category]
        visibility_m = _lowest([hour.visibility_m for hour in around])
        ceiling_m = _lowest([hour.ceiling_m for hour in around])
        cells[hour_s] = [
            Cell(*_LABELS[min(known, key=CATEGORIES.index)]) if all(categories) else UNKNOWN_CELL,
            UNKNOWN_CELL
            if visibility_m is None
            else Cell(
                "≥" * (visibility_m == outlook.visibility_cap_m) + str(reported_visibility_m(visibility_m))
            ),
            UNKNOWN_CELL
            if ceiling_m is None
            else Cell("≥" * (ceiling_m == outlook.ceiling_cap_m) + str(height(ceiling_m, unit))),
        ][: len(labels)]
    notes = [_KEY, *([sentence(f"the outlook is incomplete: {outlook.reason}")] if outlook.reason else [])]
    return HourlyRows(labels, cells, notes)


def _by_whole_hour(hours: Sequence[OutlookHour]) -> dict[int, list[OutlookHour]]:
    """An outlook that was issued between the hours gives each whole hour the worse of the two around it."""
    around: dict[int, list[OutlookHour]] = {}
    for hour in hours:
        for whole in {math.floor(hour.time.timestamp() / HOUR_S), math.ceil(hour.time.timestamp() / HOUR_S)}:
            around.setdefault(whole * HOUR_S, []).append(hour)
    return around


def _lowest(values: Sequence[int | None]) -> int | None:
    known = [value for value in values if value is not None]
    return min(known) if len(known) == len(values) else None
