"""Learning the gate's limits from the events that came out of clear air."""

import math

import msgspec
import numpy as np

from edge.nowcast.events import event_parts
from edge.nowcast.features.resolution import CLEAR_M, Floats32
from edge.nowcast.model.gate import CEILING_COLUMN, FAST_FALL, GATE_COLUMNS, Gate, GateRule

MOST_LOST = 0.01
_LOST_BY_EACH_LIMIT = 0.002
_FEWEST_EVENTS = 100
# However clean an archive's record, saturated or still air is never safe.
_GOOD_VISIBILITY_M = 5000
_DAMPEST_PCT = 85
_CALMEST_MS = 7
_GOOD_CEILING_M = 1000


def for_event(rule: GateRule, event: str) -> GateRule:
    """Neither good visibility nor wind rules out a low ceiling: that takes a high one, and dry air."""
    for part in event_parts(event):
        if part.subject == "ceiling":
            min_ceiling_m = max(_GOOD_CEILING_M, 5 * part.threshold_m)
            return msgspec.structs.replace(rule, min_ceiling_m=min_ceiling_m, min_wind_ms=None, outside=())
    return rule


def learn_rule(event: str, features: Floats32, outcome: Floats32) -> GateRule | None:
    """None where the events are too few to show a limit."""
    min_visibility_m = max(_GOOD_VISIBILITY_M, *(2 * part.threshold_m for part in event_parts(event)))
    events = features[outcome == 1]
    if len(events) < _FEWEST_EVENTS or min_visibility_m > CLEAR_M:
        return None
    lowest_m, fall, humidity_pct, wind_ms = events[:, GATE_COLUMNS].T
    from_clear = (lowest_m >= min_visibility_m) & (fall < FAST_FALL)
    if min_ceiling_m := for_event(GateRule(min_visibility_m, None, None), event).min_ceiling_m:
        from_clear &= events[:, CEILING_COLUMN] >= min_ceiling_m
    outliers = int(_LOST_BY_EACH_LIMIT * len(events))

    def extreme(values: Floats32, bound: float) -> float:
        """The highest value once the outliers are set aside, and at least `bound`."""
        highest = np.sort(values[from_clear & ~np.isnan(values)])[::-1]
        return float(highest[outliers:].max(initial=bound))

    rule = GateRule(
        min_visibility_m,
        None
        if np.isnan(humidity_pct).mean() > 0.5
        else math.ceil(-extreme(-humidity_pct, -_DAMPEST_PCT - 1)) - 1,
        None if np.isnan(wind_ms).mean() > 0.5 else math.floor(extreme(wind_ms, _CALMEST_MS - 1)) + 1,
    )
    return for_event(rule, event)


def measure_rule(rule: GateRule, features: Floats32, outcome: Floats32) -> tuple[GateRule | None, float]:
    """The rule with the event's rate among the cases that it settles, and the share of events it loses."""
    settled = Gate([rule]).settles(features)[:, 0] & ~np.isnan(outcome)
    if not settled.any():
        return None, 0
    lost = float(outcome[settled].sum())
    # Half an event more: none seen does not mean that none is possible.
    rate = float(f"{(lost + 0.5) / (settled.sum() + 1):.3g}")
    return msgspec.structs.replace(rule, rate=rate), lost / max(float(np.nansum(outcome)), 1)
