"""Everything that a report says about a period. `Report` is the JSON that `fogwatch report` writes."""

from bisect import bisect_right
from collections import defaultdict
from datetime import datetime

from msgspec import Struct

from edge.clock import epoch_s, utc
from edge.config.tables import SiteSettings
from edge.core.changes import Change
from edge.errors import UserError
from edge.reporting.alert_scores import AlertSummary, score_alert
from edge.reporting.series import NOT_RUNNING, MinuteSeries, States, among, hours_by_state, runs
from edge.storage.record import Record

LONGEST_PERIOD_DAYS = 3660
_MARGIN_S = 86_400  # read on either side, for the notice of the first fog and the outcome of the last alert
_WORKING = ("ok", "warning")


class Interruption(Struct, frozen=True):
    since: datetime
    duration_min: int
    state: str
    cause: str = ""


class SensorSummary(Struct, frozen=True):
    name: str
    availability: (
        float  # the share of the period in which it gave values; a stopped service counts against it
    )
    hours_by_state: dict[str, float]
    outages: list[Interruption]


class PartSummary(Struct, frozen=True):
    """A part other than a sensor that had a problem, such as the camera or the broker."""

    name: str
    problem_min: int
    outages: list[Interruption]


class Report(Struct, frozen=True, kw_only=True):
    format_version: int = 1
    site: str
    site_name: str | None
    simulated: bool
    start: datetime
    end: datetime
    values_since: datetime | None  # set if the record has only changes for the time before this
    values_missing_min: int  # after that time, as when the disk was full
    untrusted_clock_min: int
    service_availability: float
    service_outages: list[Interruption]
    hours_by_lvp_state: dict[str, float]
    hours_by_category: dict[str, float]
    sensors: list[SensorSummary]
    problems: list[PartSummary]
    maintenance: list[Change]
    alerts: list[AlertSummary]
    states_at_start: list[Change]
    changes: list[Change]


def summarise(
    record: Record, site: SiteSettings, from_s: float, until_s: float, now_s: float, simulated: bool
) -> tuple[Report, MinuteSeries]:
    """The period is cut to the part that has passed since the record began."""
    if from_s >= until_s:
        raise UserError("--from must be earlier than --until")
    if until_s - from_s > LONGEST_PERIOD_DAYS * 86_400:
        raise UserError(f"a report covers at most {LONGEST_PERIOD_DAYS} days: choose a shorter period")
    span = record.span()
    last_s = span[1] + 1 if span else now_s
    ended_s = last_s if simulated else max(now_s, last_s)
    series = MinuteSeries(record, from_s - _MARGIN_S, min(until_s + _MARGIN_S, ended_s))
    if not record.states_at(from_s) and series.running.any():
        from_s = max(from_s, series.time_s[series.running.argmax()] - 59)
    until_s = min(until_s, ended_s)
    period = slice(series.index(from_s), series.index(until_s))
    if not series.running[period].any():
        kept = (
            f"; it runs from {utc(span[0]):%Y-%m-%d %H:%M} to {utc(span[1]):%Y-%m-%d %H:%M}" if span else ""
        )
        raise UserError(f"the record in {record.directory} has nothing from that period{kept}")

    changes = [change for change in series.changes if from_s <= epoch_s(change.time) < until_s]
    running = series.running[period]
    values_s = series.detailed_from_s
    report = Report(
        site=site.id,
        site_name=site.name,
        simulated=simulated,
        start=utc(from_s),
        end=utc(until_s),
        values_since=utc(min(values_s, until_s))
        if series.time_s[period][running][0] < values_s - 60
        else None,
        values_missing_min=int(
            ((series.time_s[period] > values_s) & running & ~series.detailed[period]).sum()
        ),
        untrusted_clock_min=int((~series.clock_trusted[period]).sum()),
        service_availability=round(float(running.mean()), 4),
        service_outages=[
            Interruption(utc(series.time_s[period][first]), end - first, NOT_RUNNING)
            for first, end in runs(running)
            if not running[first]
        ],
        hours_by_lvp_state=hours_by_state(series.lvp[period]),
        hours_by_category=hours_by_state(series.category[period]),
        sensors=[_sensor(series, name, period) for name in _present(series.sensors, period)],
        problems=[
            _part(series, name, period)
            for name in sorted(series.problems)
            if series.problems[name][period].any()
        ],
        maintenance=[change for change in changes if change.kind == "maintenance"],
        alerts=[score_alert(series, name, period) for name in _present(series.levels, period)],
        states_at_start=[*record.states_at(from_s).values()][::-1],
        changes=changes,
    )
    return report, series


def _present(states: dict[str, States], period: slice) -> list[str]:
    return sorted(name for name, each in states.items() if (each[period] != NOT_RUNNING).any())


def _interruptions(
    series: MinuteSeries, kind: str, name: str, period: slice, stretches: list[tuple[int, int, str]]
) -> list[Interruption]:
    """The cause is that of the last change to this state, which may lie before the period."""
    changes: defaultdict[str, list[Change]] = defaultdict(list)
    for change in series.changes:
        if (change.kind, change.subject) == (kind, name):
            changes[change.state].append(change)
    interruptions = []
    for first, end, state in stretches:
        since = utc(series.time_s[period][first])
        count = bisect_right(changes[state], since, key=lambda change: change.time)
        interruptions.append(
            Interruption(since, end - first, state, changes[state][count - 1].text if count else "")
        )
    return interruptions


def _part(series: MinuteSeries, name: str, period: slice) -> PartSummary:
    troubled = series.problems[name][period]
    stretches = [(first, end, "problem") for first, end in runs(troubled) if troubled[first]]
    return PartSummary(name, int(troubled.sum()), _interruptions(series, "problem", name, period, stretches))


def _sensor(series: MinuteSeries, name: str, period: slice) -> SensorSummary:
    states = series.sensors[name][period]
    stretches = [
        (first, end, states[first])
        for first, end in runs(states)
        if states[first] not in (*_WORKING, NOT_RUNNING)
    ]
    outages = _interruptions(series, "sensor", name, period, stretches)
    return SensorSummary(
        name, round(float(among(states, _WORKING).mean()), 4), hours_by_state(states), outages
    )
