"""The forecasts that a model has to beat. Each gives probabilities, and a yes or no, for the scored pairs."""

import numpy as np

from edge.nowcast.events import event_parts, event_state
from edge.nowcast.features.runs import taf_rows_in_force
from edge.nowcast.history import Floats, Times
from edge.nowcast.scores import Flags
from exporter.dataset.pairing import Rows
from exporter.dataset.scoring import markov_rates
from exporter.evaluation.hindcast import Hindcast, Pairs

_PRIOR_CASES = 30  # of the overall rate, in each month and hour
_TREND_VALID_MIN = 120


def markov_chain(scored: Pairs, past: Pairs) -> tuple[Floats, Flags]:
    """First order with two states, which is calibrated persistence."""
    rates = markov_rates(past.now, past.observed)
    return _look_up(rates, scored.now.astype(np.intp), past.now.astype(np.intp), past.observed)


def climatology(scored: Pairs, past: Pairs) -> tuple[Floats, Flags]:
    """The event's frequency by month and hour of the valid time, smoothed over the neighbouring ones."""
    slots = _month_and_hour(past.valid_s)
    counts = np.array([np.bincount(slots, weights, 12 * 24) for weights in (past.observed, None)], float)
    counts = counts.reshape(2, 12, 24)
    for axis in (1, 2):
        counts = counts + (np.roll(counts, 1, axis) + np.roll(counts, -1, axis)) / 2
    events, cases = counts.reshape(2, -1)
    rates = (events + _PRIOR_CASES * past.observed.mean()) / (cases + _PRIOR_CASES)
    return _look_up(rates, _month_and_hour(scored.valid_s), slots, past.observed)


def issued_forecasts(hindcast: Hindcast, event: str, scored: Pairs, lead_min: int) -> dict[str, Floats]:
    """What the forecasters' TREND and TAF said of each pair: 1 or 0, and NaN where they said nothing."""
    subjects, said = {part.subject for part in event_parts(event)}, {}
    if subjects == {"vis"} and 0 < lead_min <= _TREND_VALID_MIN:
        trend_m = hindcast.history.column("trend_visibility_m")[hindcast.period][scored.rows]
        said["trend"] = event_state(event, {"vis": trend_m})
    if hindcast.taf and lead_min and "rvr" not in subjects:  # a TAF has no RVR
        rows = taf_rows_in_force(hindcast.taf, hindcast.time_s[scored.rows], scored.valid_s)
        for name, prefix in (("taf", ""), ("taf_worst", "worst_")):
            metres = {
                subject: np.append(hindcast.taf.columns[prefix + column], np.nan)[rows]
                for subject, column in (("vis", "visibility_m"), ("ceiling", "ceiling_m"))
                if subject in subjects
            }
            said[name] = np.where(np.isnan(sum(metres.values())), np.nan, event_state(event, metres))
    return said


def _month_and_hour(time_s: Times) -> Rows:
    months = time_s.astype("datetime64[s]").astype("datetime64[M]").astype(np.intp) % 12
    return months * 24 + time_s // 3600 % 24


def _look_up(rates: Floats, slots: Rows, past_slots: Rows, past_observed: Flags) -> tuple[Floats, Flags]:
    """Says yes from the rate that would have given the best CSI in the past."""
    order = np.argsort(-rates)
    hits = np.bincount(past_slots, past_observed, len(rates))[order].cumsum()
    said = np.bincount(past_slots, minlength=len(rates))[order].cumsum()
    threshold = rates[order[np.argmax(hits / np.maximum(said + hits[-1] - hits, 1))]] if hits[-1] else 0.5
    return rates[slots], rates[slots] >= threshold
