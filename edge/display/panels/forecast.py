"""The hours behind and ahead, from `trend` and `nowcast`."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from edge.core.payloads import AlertPayload, NowcastPayload, Trend
from edge.core.quality.doubts import FOG_UNDER_M
from edge.display.panels.cells import FALLBACK_MARK, UNKNOWN_CELL, Cell, Row, chance_cell
from edge.display.words import BASIS_WORDS, CeilingUnit, limit_words
from edge.errors import UserError
from edge.nowcast.alerts.reasons import capitalised, duration_words
from edge.nowcast.alerts.settings import LVP
from edge.nowcast.events import SUBJECTS, canonical_event, event_parts, involves
from edge.nowcast.forecasts import Forecast, VisibilityRange

_RVR_PRIORITY = 10_000


class Chances(Struct, frozen=True):
    leads: list[str]
    events: list[str]  # of each row
    rows: list[Row]
    key: str
    notes: list[str]


class ChartForecast(Struct, frozen=True):
    time_s: float
    basis: str
    visibility_limits_m: list[int]
    ranges: list[VisibilityRange]


class Forecasts(Struct, frozen=True):
    chart: ChartForecast
    chances: Chances


class ChartTrend(Struct):
    time_s: float  # of the last value
    step_s: int
    metres_by_basis: dict[str, list[float | None]]


def forecast_panel(nowcast: NowcastPayload, unit: CeilingUnit = "ft") -> Forecasts:
    by_target = {(canonical_event(f.event), f.lead_min): f for f in nowcast.forecasts}
    events = sorted({event for event, _ in by_target}, key=_place)
    leads_min = sorted({lead_min for _, lead_min in by_target})
    if len(events) * len(leads_min) > 4 * len(by_target):
        raise UserError("its forecasts do not make a table of events by leads")
    by_fallback = {f.decided_by == "fallback" for f in nowcast.forecasts if f.probability is not None}
    mark = FALLBACK_MARK if len(by_fallback) > 1 else ""
    rows = []
    for event in events:
        label = capitalised(limit_words(event, nowcast.basis, unit))
        cells = [_cell(by_target.get((event, lead_min)), mark) for lead_min in leads_min]
        rows.append(Row(label, cells, label, priority=_priority(event)))
    key = "underlined: forecast"
    notes = [
        "An underlined chance has reached the threshold from which the model forecasts the event.",
        f"The forecasts of visibility are for {BASIS_WORDS[nowcast.basis]}.",
    ]
    if True in by_fallback:
        key = f"{mark} by the fallback model".strip()
        notes.append(f"Chances {f'marked {mark} ' if mark else ''}come from the simple fallback model.")
    chart = ChartForecast(
        time_s=nowcast.time.timestamp(),
        basis=nowcast.basis,
        visibility_limits_m=[p.threshold_m for e in events for p in event_parts(e) if p.subject == "vis"],
        ranges=nowcast.ranges,
    )
    return Forecasts(chart, Chances([*map(duration_words, leads_min)], events, rows, key, notes))


def with_alerts(chances: Chances, alerts: Sequence[AlertPayload]) -> Chances:
    """The events that the alerts follow are always shown."""
    names = {canonical_event(alert.event): alert.name for alert in alerts}
    rows = [
        replace(row, alerted=True, priority=-1, label="LVP conditions" if names[event] == LVP else row.label)
        if event in names
        else row
        for event, row in zip(chances.events, chances.rows, strict=True)
    ]
    return replace(chances, rows=rows)


def without_ceiling(chances: Chances) -> Chances:
    """For a site with no source of cloud, where these rows would always be unknown."""
    kept = {
        event: row
        for event, row in zip(chances.events, chances.rows, strict=True)
        if row.alerted or not involves(event, "ceiling")
    }
    return replace(chances, events=list(kept), rows=list(kept.values()))


def _place(event: str) -> tuple[int, int, int, str]:
    """Visibility comes first, with the lowest limit at the bottom as on the chart."""
    parts = event_parts(event)
    return len(parts), SUBJECTS.index(parts[0].subject), -parts[0].threshold_m, event


def _priority(event: str) -> int:
    """Fog comes first, then the lowest limits. Most RVR events repeat the row of LVP conditions."""
    first = event_parts(event)[0]
    if first.subject == "rvr":
        return _RVR_PRIORITY
    return 0 if first.threshold_m == FOG_UNDER_M else first.threshold_m


def _cell(forecast: Forecast | None, mark: str) -> Cell:
    if forecast is None or forecast.probability is None:
        return UNKNOWN_CELL
    return chance_cell(
        forecast.probability, bool(forecast.predicted), mark * (forecast.decided_by == "fallback")
    )


def trend_panel(trend: Trend) -> ChartTrend:
    series = {"mor_m": trend.mor_m, "visibility_m": trend.visibility_m}
    return ChartTrend(trend.time.timestamp(), 60 * trend.step_min, series)
