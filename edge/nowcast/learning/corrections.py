"""From the sums of evidence to corrections. With no evidence, each leaves the bundle's forecast as it is."""

from collections.abc import Sequence

import numpy as np

from edge.nowcast.events import event_parts
from edge.nowcast.history import Floats
from edge.nowcast.learning.situations import NEAR
from edge.nowcast.model.thresholds import Thresholds

# How much evidence each starting value is worth. Chosen on the development folds (docs/starter.md).
_SHARED_PRIOR = 25
_OWN_PRIOR = 16
_CHAIN_PRIOR = 2
_SHARE_PRIOR = 6
_THRESHOLD_PRIOR = 12

_LIMIT_REACH, _LEAD_REACH = 0.7, 1.5  # evidence fades by 1/e over these differences of logarithms
# [from, to]. What follows clear air says nothing of fog that is near or here.
_BETWEEN_SITUATIONS = np.array([[1, 0.7, 0, 0], [0.7, 1, 0, 0], [0.7, 0.7, 1, 0.5], [0.5, 0.5, 0.5, 1]])
_LEAST_SHARED_FACTOR = np.where(np.arange(len(_BETWEEN_SITUATIONS)) >= NEAR, 0.6, 0.2)
_LEAST_THRESHOLD_SHARE, _HIGHEST_THRESHOLD = 0.5, 0.5


def likeness(events: Thresholds, leads_min: Sequence[int]) -> Floats:
    """[target, target]: how much one target's evidence counts for another."""
    subjects = np.array([" ".join(part.subject for part in event_parts(name)) for name in events.names])

    def fading(values: Floats, reach: float) -> Floats:
        return np.asarray(np.exp(-np.abs(np.log(values[:, None] / values)) / reach))

    by_event = fading(events.thresholds_m, _LIMIT_REACH) * (subjects[:, None] == subjects)
    return np.asarray(np.kron(by_event, fading(np.maximum(leads_min, 1.0), _LEAD_REACH)), np.float64)


def odds_factor(surprises: Floats, alike: Floats, trust: float) -> Floats:
    """The Mantel-Haenszel odds ratio of outcomes to forecasts, drawn towards that of similar targets.

    `surprises` sums 1 − p over the events and p over the other cases. `trust` strengthens the priors.
    """
    too_low, too_high = alike @ surprises @ _BETWEEN_SITUATIONS + trust * _SHARED_PRIOR
    shared = np.sqrt(np.maximum(too_low / too_high, _LEAST_SHARED_FACTOR))
    prior = trust * _OWN_PRIOR
    return np.asarray((surprises[0] + prior * shared) / (surprises[1] + prior / shared))


def with_odds_factor(probability: Floats, factor: Floats) -> Floats:
    raised = probability * factor
    return np.asarray(raised / (1 - probability + raised))


def local_chain(events: Floats, cases: Floats, expected: Floats) -> Floats:
    """How often the event has followed this situation here."""
    return (events + _CHAIN_PRIOR * expected) / (cases + _CHAIN_PRIOR)


def chain_share(regression: Floats, trust: float) -> Floats:
    """The share of the local chain that would have given the lowest Brier score so far."""
    return np.asarray(np.clip(regression[0] / (regression[1] + trust * _SHARE_PRIOR), 0, 1))


def local_threshold(contingency: Floats, usual: Floats, trust: float) -> Floats:
    """CSI/(1+CSI), where CSI peaks for calibrated forecasts, from the hits and all that was said or seen."""
    hits, said_or_seen = contingency.sum(axis=-1, keepdims=True)
    prior = trust * _THRESHOLD_PRIOR
    threshold = (hits + prior * usual) / (hits + said_or_seen + prior)
    return np.asarray(
        np.clip(threshold, _LEAST_THRESHOLD_SHARE * usual, np.maximum(usual, _HIGHEST_THRESHOLD))
    )
