"""Each fog with its notice, and each false alert, scored on what was issued."""

from datetime import datetime
from typing import Literal

import numpy as np
from msgspec import Struct

from edge.clock import epoch_s, utc
from edge.nowcast.events import event_parts, event_state
from edge.nowcast.fog_events import LEAST_NOTICE_MIN, find_fog_events, minutes_of_notice
from edge.nowcast.history import Floats
from edge.nowcast.table import MOST_OKTAS_WITHOUT_CEILING
from edge.reporting.series import MinuteSeries, among, hours_by_state

_RAISED = ("watch", "warning", "active")
_LEAST_OBSERVED_SHARE = 0.9  # of an alert's minutes, to call it false


class Fog(Struct, frozen=True):
    """A period in which the alert's event held."""

    onset: datetime
    duration_min: int
    lowest_mor_m: float | None
    watch_notice_min: int | None  # null: nothing was observed just before the onset
    warning_notice_min: int | None
    outcome: Literal["announced", "missed", "onset_not_seen"]
    broker_lost: bool  # at the onset or in the minutes before it, so the tower may have had no notice


class AlertWithoutEvent(Struct, frozen=True):
    since: datetime
    duration_min: int
    highest_level: str
    lowest_mor_m: float | None
    outcome: Literal["false", "not_observed", "still_raised"]


class AlertSummary(Struct, frozen=True):
    name: str
    events: list[str]  # more than one if the configuration changed
    hours_by_level: dict[str, float]
    fogs: list[Fog]
    alerts_without_event: list[AlertWithoutEvent]


def score_alert(series: MinuteSeries, name: str, period: slice) -> AlertSummary:
    """Of what began in the period. The series reaches beyond it, to see earlier notice and later outcomes."""
    time_s, levels = series.time_s, series.levels[name]
    state, events = _event_state(series, name)
    fog, known, raised = state == 1, np.isfinite(state), among(levels, _RAISED)

    def lowest_m(rows: slice) -> float | None:
        mor_m = series.worst("mor_1min_m", rows)
        return float(np.nanmin(mor_m)) if np.isfinite(mor_m).any() else None

    found = find_fog_events(time_s, fog, known)
    notices = [
        minutes_of_notice(time_s, standing & ~fog, found.first)
        for standing in (raised, among(levels, _RAISED[1:]))
    ]
    fogs = [
        Fog(
            utc(time_s[first]),
            int(last + 1 - first),
            lowest_m(slice(first, last + 1)),
            int(watch_min) if seen else None,
            int(warning_min) if seen else None,
            "onset_not_seen" if not seen else "announced" if watch_min >= LEAST_NOTICE_MIN else "missed",
            bool(series.problems["broker"][max(first - LEAST_NOTICE_MIN, 0) : first + 1].any()),
        )
        for first, last, seen, watch_min, warning_min in zip(
            found.first, found.last, found.onset_seen, *notices, strict=True
        )
        if period.start <= first < period.stop
    ]

    # Alerts are joined over short breaks by the same rule as fog is.
    episodes = find_fog_events(time_s, raised, np.ones(len(series), bool))
    last_running = np.flatnonzero(series.running)[-1:]
    without_event = [
        AlertWithoutEvent(
            utc(time_s[rows.start]),
            rows.stop - rows.start,
            max(set(levels[rows]) & set(_RAISED), key=_RAISED.index),
            lowest_m(rows),
            "still_raised"
            if rows.stop - 1 in last_running
            else "false"
            if known[rows.start : rows.stop + 1].mean() >= _LEAST_OBSERVED_SHARE
            else "not_observed",
        )
        for rows in map(slice, episodes.first.tolist(), (episodes.last + 1).tolist())
        if period.start <= rows.start < period.stop and not fog[rows].any()
    ]
    return AlertSummary(name, events, hours_by_state(levels[period]), fogs, without_event)


def _event_state(series: MinuteSeries, name: str) -> tuple[Floats, list[str]]:
    """1, 0 or NaN at each minute, from the values shown and by the alert's definition at that time."""
    values, levels = series.values, series.levels[name]
    # Without the values, the level itself tells whether the event held.
    state = np.select([levels == "active", among(levels, ("none", "watch", "warning"))], [1.0, 0.0], np.nan)
    ceiling_m = values["ceiling_m"]
    no_ceiling = np.isnan(ceiling_m) & (values["cloud_oktas"] <= MOST_OKTAS_WITHOUT_CEILING)
    metres = {"rvr": values["rvr_m"], "ceiling": np.where(no_ceiling, np.inf, ceiling_m)}
    from_level = state.copy()
    definitions: list[tuple[str, str]] = []
    for change in series.changes:
        if (change.kind, change.subject) != ("alert", name):
            continue
        definition = change.details["event"], change.details["basis"]
        if definitions[-1:] != [definition]:
            definitions.append(definition)
            event, basis = definition
            metres["vis"] = values["visibility_m" if basis == "visibility_m" else "mor_10min_m"]
            subjects = {part.subject for part in event_parts(event)}
            measured = event_state(event, {subject: metres[subject] for subject in subjects})
            if "rvr" in subjects or basis == "visibility_m":
                # These are shown as 1-minute values, but the event is about their 10-minute means.
                measured = np.where(from_level == 0, 0, measured)
            since = slice(series.index(epoch_s(change.time)), None)
            state[since] = np.where(np.isnan(measured), from_level, measured)[since]
    # The box knows more than these values, such as its other runways and its LVP limits.
    state[1:][(from_level[1:] == 1) & (from_level[:-1] == 0)] = 1
    return state, list(dict.fromkeys(event for event, _ in definitions))
