"""Which later observation is the outcome of a forecast. Training, `verify` and `compare` all ask here."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.history import Times

Rows = NDArray[np.intp]

_LEAST_TOLERANCE_S = 59
_MOST_TOLERANCE_S = 300
_TOLERANCE_SHARE = 1 / 12  # of the lead
# Special reports give a few pairs at any lead, but only when the weather changes, so they would mislead.
_LEAST_PAIRED_SHARE = 0.2


class Pairing(NamedTuple):
    issues: Rows  # of the issue times, those that have an outcome
    outcomes: Rows  # of the observations


def pair_with_outcomes(issue_s: Times, observed_s: Times, lead_min: int) -> Pairing:
    """The observation nearest to each valid time, where it is near enough."""
    valid_s = issue_s + 60 * lead_min
    nearest = np.searchsorted((observed_s[1:] + observed_s[:-1]) / 2, valid_s)
    tolerance_s = np.clip(60 * lead_min * _TOLERANCE_SHARE, _LEAST_TOLERANCE_S, _MOST_TOLERANCE_S)
    issues = np.flatnonzero(np.abs(observed_s[nearest] - valid_s) <= tolerance_s)
    return Pairing(issues, nearest[issues])


def supports_lead(issue_s: Times, observed_s: Times, lead_min: int) -> bool:
    """Whether enough issue times have an outcome, and the typical outcome is one lead later to the minute.

    The tolerance is for report times that vary. It must not let hourly reports answer for 58 minutes.
    """
    issues, outcomes = pair_with_outcomes(issue_s, observed_s, lead_min)
    if len(issues) < max(_LEAST_PAIRED_SHARE * len(issue_s), 1):
        return False
    return bool(abs(np.median(observed_s[outcomes] - issue_s[issues]) - 60 * lead_min) <= _LEAST_TOLERANCE_S)
