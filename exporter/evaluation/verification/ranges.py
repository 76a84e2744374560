"""Does the visibility fall inside the 10 to 90 % range as often as it should?"""

import numpy as np
from msgspec import Struct

from edge.nowcast.features.resolution import CLEAR_M
from exporter.evaluation.hindcast import Hindcast

_DENSEST_M = 50


class RangeScores(Struct, frozen=True):
    """Over the forecasts whose range reaches under 10 km: the others would pad the scores with clear days."""

    lead_min: int
    cases: int
    below: float
    inside: float
    above: float
    error_factor: float  # the median forecast's mean error, as a ratio
    persistence_error_factor: float


def score_ranges(hindcast: Hindcast) -> list[RangeScores]:
    metres = np.clip(hindcast.history.column(hindcast.basis), _DENSEST_M, CLEAR_M)
    results = []
    for lead_min, (rows, later) in hindcast.later_rows.items():
        keep = rows >= hindcast.start
        rows, later = rows[keep], later[keep]
        lead = hindcast.predictions.leads_min.index(lead_min)
        quantiles_m = np.maximum(hindcast.predictions.quantiles_m[rows - hindcast.start, lead], _DENSEST_M)
        reduced = quantiles_m[:, 0] < CLEAR_M
        if not reduced.any():
            continue
        low_m, median_m, high_m = quantiles_m[reduced].T
        now_m, observed_m = metres[rows[reduced]], metres[later[reduced]]
        below, above = float(np.mean(observed_m < low_m)), float(np.mean(observed_m > high_m))
        ours, theirs = np.exp(np.abs(np.log([median_m, now_m] / observed_m)).mean(1)).tolist()
        results.append(RangeScores(lead_min, len(now_m), below, 1 - below - above, above, ours, theirs))
    return results
