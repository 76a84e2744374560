"""From what followed the closest cases to a ceiling, a visibility and a flying category for each hour."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.features.resolution import Singles
from edge.nowcast.history import Floats
from edge.nowcast.outlook.results import HOURS, OutlookSettings
from edge.nowcast.outlook.search import Hours
from edge.nowcast.outlook.series import UNKNOWN_M, Hourly, Metres
from edge.nowcast.scores import ratio

Grades = NDArray[np.int8]  # indexes into CATEGORIES

NO_CATEGORY = -1
LEADS_H = np.arange(1, HOURS + 1)
_START_MATTERS_H = 3
_LEAST_KNOWN_SHARE = 0.3
_FEWEST_PRECEDENTS = 3


@dataclass(frozen=True)
class AnalogForecast:
    """Arrays by lead hour, from 1."""

    metres: Metres  # [visibility and ceiling, lead]
    low_m: Metres
    high_m: Metres
    below: Floats  # [alternate and VFR, lead]: the chance of not reaching it; NaN is unknown


def grades(metres: Metres, settings: OutlookSettings) -> Grades:
    """The category by visibility alone and by ceiling alone, along the first axis."""
    limits_m = (
        (settings.alternate_visibility_m, settings.vfr_visibility_m),
        (settings.alternate_ceiling_m, settings.vfr_ceiling_m),
    )
    # Rounded as the values are, so that 500 ft meets a limit of 152.4 m.
    reached = [
        np.searchsorted(np.rint(limits), values, "right")
        for limits, values in zip(limits_m, metres, strict=True)
    ]
    return np.where(metres == UNKNOWN_M, NO_CATEGORY, reached).astype(np.int8)


def categories(metres: Metres, settings: OutlookSettings) -> Grades:
    """The worse of the two grades. With one of them unknown, only the worst category is certain."""
    both = grades(metres, settings)
    return np.where((both == 0).any(axis=0), 0, both.min(axis=0)).astype(np.int8)


def best_categories(metres: Metres, settings: OutlookSettings) -> Grades:
    """The category if an unknown ceiling is high. It serves to compare cases, and is never published."""
    both = grades(metres, settings)
    return np.asarray(np.where(both == NO_CATEGORY, both[0], both).min(axis=0))


def adapt(
    library: Hourly, cases: Hours, distance: Singles, now_m: Metres, settings: OutlookSettings
) -> AnalogForecast:
    """Percentiles of what followed the cases. The first hour is persistence."""
    later_m = library.metres[:, cases + LEADS_H[:, None]]  # [quantity, lead, case]
    weights = _weights(library.metres[:, cases], distance, now_m)
    order = np.argsort(later_m, axis=-1, kind="stable")
    ranked_m = np.take_along_axis(later_m, order, axis=-1)
    mass = (weights[LEADS_H[:, None] - 1, order] * (ranked_m != UNKNOWN_M)).cumsum(axis=-1)
    shares = np.array([settings.percentile / 100, 0.1, 0.9])[:, None]
    places = (mass[..., None, :] < shares * mass[..., None, -1:]).sum(axis=-1)
    picked_m = np.take_along_axis(ranked_m, places, axis=-1)
    picked_m[mass[..., -1] < _LEAST_KNOWN_SHARE] = UNKNOWN_M

    later = categories(later_m, settings)
    known, worst, middle = (np.vecdot(weights, x) for x in (later != NO_CATEGORY, later == 0, later == 1))
    below = ratio([worst, worst + middle], np.where((picked_m != UNKNOWN_M).all(axis=(0, 2)), known, 0))

    metres, low_m, high_m = np.moveaxis(picked_m, -1, 0)
    metres[:, 0] = np.where(now_m == UNKNOWN_M, metres[:, 0], now_m)
    np.minimum(low_m, metres, out=low_m, where=low_m != UNKNOWN_M)
    return AnalogForecast(metres, low_m, np.maximum(high_m, metres), below)


def has_precedent(then_m: Metres, now_m: Metres, settings: OutlookSettings) -> bool:
    """Whether some of the cases began as badly. Fine days say nothing of how long a fog will last."""
    as_bad = best_categories(then_m, settings) <= best_categories(now_m, settings)
    return bool(as_bad.sum() >= _FEWEST_PRECEDENTS)


def _weights(then_m: Metres, distance: Singles, now_m: Metres) -> Floats:
    """[lead, case], summing to 1. The nearer the hour, the more it matters that a case began as now."""
    logs = np.log(np.maximum(then_m, 30) / np.maximum(now_m, 30)[:, None])
    apart = np.abs(logs).sum(axis=0, where=(then_m != UNKNOWN_M) & (now_m != UNKNOWN_M)[:, None])
    total_distance = distance / 2 + _START_MATTERS_H / LEADS_H[:, None] * apart
    weights = np.exp(total_distance.min(axis=1, keepdims=True) - total_distance)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
