"""The neighbours' weather and the TAF, as people read them."""

import math

import numpy as np

from edge.clock import utc
from edge.core.external_payloads import TafHour
from edge.nowcast.alerts.reasons import metres_words
from edge.nowcast.events import event_parts
from edge.nowcast.history import Floats
from edge.nowcast.inputs import Guidance, Neighbour

_FOG_M = 1000
_CURRENT_S = 75 * 60  # a report describes the weather until the next hourly one is overdue
_MOST_HOURS = 36


def neighbour_reason(name: str, neighbour: Neighbour, event: str, now_s: float) -> str | None:
    history = neighbour.history
    if now_s - history.time_s[-1] > _CURRENT_S:
        return None
    visibility_m, ceiling_m = history.column("visibility_m"), history.column("ceiling_m")
    conditions = []
    for part in event_parts(event):
        if part.subject == "ceiling":
            conditions.append((part.holds(ceiling_m), "a low ceiling"))
        else:
            foggy = history.weather is not None and "FG" in history.weather[-1]
            conditions.append((visibility_m < _FOG_M, "fog" if foggy else "low visibility"))
            conditions.append((part.holds(visibility_m), "low visibility"))
    for holds, words in conditions:
        if holds[-1]:
            broken = ~holds[:-1] | (np.diff(history.time_s) > _CURRENT_S)
            first = np.flatnonzero(broken)[-1] + 1 if broken.any() else 0
            minutes = int(now_s - history.time_s[first]) // 600 * 10
            if minutes < 10:
                return f"{name} now reports {words}"
            duration = f"{minutes} minutes" if minutes < 120 else f"{minutes // 60} hours"
            return f"{name} has had {words} for {duration}"
    return None


def taf_in_force(tafs: Guidance | None, now_s: float) -> Guidance | None:
    """The latest TAF, after the rows of the one before it if its validity has not begun."""
    if not tafs:
        return None
    begins = (np.diff(tafs.available_s) != 0) | (np.diff(tafs.run_s) != 0) | (np.diff(tafs.valid_s) <= 0)
    place = np.cumsum([0, *begins])
    chosen = place == place[-1]
    if chosen.sum() > 1 and (from_s := tafs.valid_s[chosen][0]) > now_s:
        chosen |= (place == place[-1] - 1) & (tafs.valid_s < from_s)
    return tafs.rows(chosen)


def taf_reason(taf: Guidance, event: str, now_s: float, lead_s: float) -> str | None:
    rows = _rows_between(taf, now_s, now_s + lead_s + 1)
    for prefix, verb in (("", "forecasts"), ("worst_", "allows for")):
        for part in event_parts(event):
            subject = "ceiling" if part.subject == "ceiling" else "visibility"
            metres = taf.columns[f"{prefix}{subject}_m"][rows]
            low = part.holds(metres) if subject == "ceiling" else part.holds(metres) | (metres < _FOG_M)
            if low.any():
                first = int(low.argmax())
                from_s = int(taf.valid_s[rows][first])
                when = f" from {utc(from_s):%H:%M} UTC" if from_s > now_s else ""
                return f"The TAF {verb} a {subject} of {metres_words(metres[first])}{when}"
    return None


def taf_hours(taf: Guidance, now_s: float) -> list[TafHour]:
    """From the present hour to the end of one TAF."""
    first_s = int(max(now_s, taf.valid_s[0])) // 3600 * 3600
    hours: list[TafHour] = []
    if len(taf) < 2 or taf.valid_s[-1] <= now_s:  # cancelled, or run out
        return hours
    for start_s in range(first_s, int(taf.valid_s[-1]), 3600)[:_MOST_HOURS]:
        hour = taf.rows(_rows_between(taf, start_s, start_s + 3600)).columns
        worst = np.lexsort((hour["worst_ceiling_m"], hour["worst_visibility_m"]))[:1]
        hours.append(
            TafHour(
                utc(start_s),
                _lowest(hour["visibility_m"]),
                _lowest(hour["ceiling_m"]),
                bool(np.isinf(hour["ceiling_m"]).all()),
                _lowest(hour["worst_visibility_m"]),
                _lowest(hour["worst_ceiling_m"]),
                _lowest(hour["worst_probability"][worst], 2),
                bool((hour["fog"] == 1).any()),
            )
        )
    return hours


def _rows_between(taf: Guidance, from_s: float, until_s: float) -> slice:
    """A row holds until the next one, and the last only marks the end."""
    first = max(int(taf.valid_s.searchsorted(from_s, "right")) - 1, 0)
    return slice(first, min(int(taf.valid_s.searchsorted(until_s)), len(taf) - 1))


def _lowest(values: Floats, decimals: int = 0) -> float | None:
    lowest = float(np.fmin.reduce(values, initial=math.inf))
    return round(lowest, decimals) if math.isfinite(lowest) else None
