"""The forecasts that a model has to beat. Each gives probabilities, and a yes or no, for the scored pairs."""

import numpy as np

from edge.nowcast.history import Floats, Times
from edge.nowcast.scores import Flags
from exporter.dataset.pairing import Rows
from exporter.dataset.scoring import markov_rates
from exporter.evaluation.hindcast import Pairs

_PRIOR_CASES = 30  # of the overall rate, in each month and hour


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
