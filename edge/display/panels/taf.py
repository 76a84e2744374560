"""The forecaster's TAF by the hour, from `taf`."""

from collections.abc import Callable

from edge.core.external_payloads import TafHour, TafPayload
from edge.core.quality.doubts import FOG_UNDER_M
from edge.display.panels.cells import UNKNOWN_CELL, Cell, Tone
from edge.display.panels.hours import HourlyRows
from edge.display.words import CeilingUnit, height
from edge.met.reporting import visibility_group

_LOW_CEILING_M = 90
_KEY = (
    "The TAF rows give the lowest value in the hour that begins then. "
    "A value in brackets is from a TEMPO, PROB or BECMG group."
)


def taf_panel(taf: TafPayload, unit: CeilingUnit = "ft") -> HourlyRows:
    if not taf.hours:
        return HourlyRows([], {}, ["The TAF has been cancelled or has run out."])
    cells = {int(hour.time.timestamp()): _cells(hour, unit) for hour in taf.hours}
    return HourlyRows(["TAF visibility, m", f"TAF ceiling, {unit}"], cells, [_KEY])


def _cells(hour: TafHour, unit: CeilingUnit) -> list[Cell]:
    def visibility(metres: float) -> str:
        return str(int(visibility_group(metres)))

    def ceiling(metres: float) -> str:
        return str(height(metres, unit))

    return [
        _cell(hour.visibility_m, hour.worst_visibility_m, visibility, FOG_UNDER_M, None),
        _cell(
            hour.ceiling_m, hour.worst_ceiling_m, ceiling, _LOW_CEILING_M, "none" if hour.no_ceiling else None
        ),
    ]


def _cell(
    prevailing_m: float | None,
    worst_m: float | None,
    words: Callable[[float], str],
    low_m: int,
    absent: str | None,
) -> Cell:
    if prevailing_m is None and worst_m is None:
        return Cell(absent) if absent else UNKNOWN_CELL
    text = (absent or UNKNOWN_CELL.words) if prevailing_m is None else words(prevailing_m)
    tone: Tone = "plain"
    if worst_m is not None and words(worst_m) != text:
        text += f" ({words(worst_m)})"
        tone = "caution" if worst_m < low_m else tone
    return Cell(text, "danger" if prevailing_m is not None and prevailing_m < low_m else tone)
