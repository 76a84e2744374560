"""The next twelve whole hours: the chance of LVP conditions or the outlook, beside the TAF."""

from itertools import pairwise

from msgspec import Struct

from edge.clock import utc
from edge.core.payloads import NowcastPayload
from edge.display.panels.cells import FALLBACK_MARK, UNKNOWN_CELL, Cell, Row, chance_cell
from edge.nowcast.events import canonical_event
from edge.nowcast.forecasts import Forecast

HOUR_S = 3600
_HOUR_COUNT = 12
_CHANCE_NOTE = "The chance is for the full hour. It is interpolated between the leads of the table below."
_ABSENT = Cell("")


class HourlyRows(Struct, frozen=True):
    labels: list[str]
    cells_by_hour_s: dict[int, list[Cell]]  # one for each label
    notes: list[str]

    def rows(self, hours_s: range, on_screen: bool, absent: Cell) -> list[Row]:
        columns = [self.cells_by_hour_s.get(hour_s, [absent] * len(self.labels)) for hour_s in hours_s]
        return [
            Row(label, [column[index] for column in columns], on_screen=on_screen)
            for index, label in enumerate(self.labels)
        ]


class Hours(Struct, frozen=True):
    times: list[str]
    rows: list[Row]
    notes: list[str]
    taf: str | None


def hours_panel(
    now_s: float,
    nowcast: NowcastPayload | None,
    lvp_event: str | None,
    outlook: HourlyRows | None,
    taf: HourlyRows | None,
    taf_text: str | None,
) -> Hours | None:
    """The chance takes the outlook's place on the screen, unless only the fallback model gives it."""
    first_s = (int(now_s) // HOUR_S + 1) * HOUR_S
    hours_s = range(first_s, first_s + _HOUR_COUNT * HOUR_S, HOUR_S)
    rows, notes, chance_shown = [], [], False
    if nowcast and lvp_event and (forecasts := _forecasts_of(nowcast, lvp_event)):
        by_model = all(f.decided_by != "fallback" for f in forecasts if f.probability is not None)
        chance_shown = by_model or not (outlook and outlook.cells_by_hour_s)
        cells = [_chance(forecasts, (hour_s - nowcast.time.timestamp()) / 60) for hour_s in hours_s]
        rows.append(Row("Chance of LVP, %", cells, alerted=True, on_screen=chance_shown))
        notes.append(_CHANCE_NOTE)
    if outlook:
        rows += outlook.rows(hours_s, not chance_shown, UNKNOWN_CELL)
        notes += outlook.notes
    if taf:
        rows += taf.rows(hours_s, True, _ABSENT)
        notes += taf.notes
    if not rows:
        return None
    return Hours([f"{utc(hour_s):%H:%M}" for hour_s in hours_s], rows, notes, taf_text)


def _forecasts_of(nowcast: NowcastPayload, event: str) -> list[Forecast]:
    wanted = canonical_event(event)
    found = {f.lead_min: f for f in nowcast.forecasts if canonical_event(f.event) == wanted}
    return [found[lead_min] for lead_min in sorted(found)]


def _chance(forecasts: list[Forecast], lead_min: float) -> Cell:
    """Nothing is said beyond the longest lead."""
    lead_min = max(lead_min, forecasts[0].lead_min)
    for before, after in pairwise([forecasts[0], *forecasts]):
        if lead_min <= after.lead_min:
            if before.probability is None or after.probability is None:
                return UNKNOWN_CELL
            share = (lead_min - before.lead_min) / max(after.lead_min - before.lead_min, 1)
            probability = before.probability + share * (after.probability - before.probability)
            threshold = before.threshold + share * (after.threshold - before.threshold)
            mark = FALLBACK_MARK * ("fallback" in (before.decided_by, after.decided_by))
            return chance_cell(min(max(probability, 0), 1), probability >= threshold, mark)
    return _ABSENT
