"""Intervals from resampling whole days, because the rows of one fog are far from independent."""

import numpy as np
from msgspec import Struct

from edge.nowcast.history import Floats

RESAMPLES = 1000


class Estimate(Struct, frozen=True):
    """A score and its 95 % interval. Undefined is NaN here and null in JSON."""

    value: float
    low: float
    high: float


class DayBootstrap:
    """One set of resamples for all scores, so that differences between forecasts are paired."""

    def __init__(self, days: int) -> None:
        self.days = days
        drawn = np.random.default_rng(0).multinomial(days, np.full(days, 1 / days), RESAMPLES)
        self._weights = np.vstack([np.ones(days), drawn])

    def totals(self, by_day: Floats) -> Floats:
        """Sums over the first axis: of the days as they were, and then of each resample."""
        return np.asarray(self._weights @ by_day)


def estimate(scores: Floats) -> Estimate:
    """From a score of each of `DayBootstrap.totals`."""
    defined = np.sort(scores[1:][np.isfinite(scores[1:])])
    # With the events on so few days that many resamples have none, an interval would be false precision.
    if len(defined) < 0.9 * RESAMPLES:
        return Estimate(float(scores[0]), np.nan, np.nan)
    tail = len(defined) // 40
    return Estimate(float(scores[0]), float(defined[tail]), float(defined[-1 - tail]))
