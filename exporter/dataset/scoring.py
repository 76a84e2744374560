"""The rules of scoring that training, `verify` and `compare` share. Each counts its cases in a `Tally`."""

import numpy as np

from edge.nowcast.history import Floats, Times
from edge.nowcast.scores import Flags, Tally, skill_score
from exporter.dataset.pairing import Rows

DAY_S = 86_400


def markov_rates(now: Flags, observed: Flags) -> Floats:
    """How often the event followed where it did not hold, and where it did. An unseen state persists."""
    cases = np.bincount(now, minlength=2)
    return np.where(cases, np.bincount(now, observed, 2) / np.maximum(cases, 1), (0.0, 1.0))


def brier_skill(forecasts: Tally, reference: Tally) -> Floats:
    """NaN without an event, where a lower Brier score only shows who rounds closer to zero."""
    brier = np.where(forecasts.forecast.events > 0, forecasts.brier, np.nan)
    return np.asarray(skill_score(brier, reference.brier))


def solar_days(time_s: Times, longitude: float) -> Rows:
    """Each time's day among those with data. Days start at solar noon, so that no night is cut in two."""
    days = (time_s + round(240 * longitude) + DAY_S // 2) // DAY_S
    return np.unique(days, return_inverse=True)[1]
