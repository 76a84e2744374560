"""From what followed the closest cases to a ceiling, a visibility and a flying category for each hour."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.features.resolution import Floats32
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
    """Arrays by lead hour, from 1. Several forecasts have one more axis, before the lead."""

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
    reached = np.array(
        [
            np.add(values >= round(alternate_m), values >= round(vfr_m), dtype=np.int8)
            for (alternate_m, vfr_m), values in zip(limits_m, metres, strict=True)
        ]
    )
    reached[metres == UNKNOWN_M] = NO_CATEGORY
    return reached


def categories(metres: Metres, settings: OutlookSettings) -> Grades:
    """The worse of the two grades. With one of them unknown, only the worst category is certain."""
    both = grades(metres, settings)
    return np.where((both == 0).any(axis=0), 0, both.min(axis=0)).astype(np.int8)


def best_categories(metres: Metres, settings: OutlookSettings) -> Grades:
    """The category if an unknown ceiling is high. It serves to compare cases, and is never published."""
    both = grades(metres, settings)
    return np.asarray(np.where(both == NO_CATEGORY, both[0], both).min(axis=0))


def adapt(
    library: Hourly, cases: Hours, distance: Floats32, now_m: Metres, settings: OutlookSettings
) -> AnalogForecast:
    """Percentiles of what followed the cases. The first hour is persistence.

    For several forecasts at once, `cases` and `distance` are [forecast, case] and `now_m` is [2, forecast].
    """
    later_m = library.metres.take(cases[..., None, :] + LEADS_H[:, None], axis=1)  # [quantity, lead, case]
    weights = _weights(library.metres.take(cases, axis=1), distance, now_m)
    picked_m = _weighted_quantiles(later_m, weights, (settings.percentile / 100, 0.1, 0.9))

    later = categories(later_m, settings)
    known, worst, middle = (np.vecdot(weights, x) for x in (later != NO_CATEGORY, later == 0, later == 1))
    below = ratio([worst, worst + middle], np.where((picked_m != UNKNOWN_M).all(axis=(0, -1)), known, 0))

    metres, low_m, high_m = np.moveaxis(picked_m, -1, 0)
    metres[..., 0] = np.where(now_m == UNKNOWN_M, metres[..., 0], now_m)
    np.minimum(low_m, metres, out=low_m, where=low_m != UNKNOWN_M)
    return AnalogForecast(metres, low_m, np.maximum(high_m, metres), below)


def has_precedent(then_m: Metres, now_m: Metres, settings: OutlookSettings) -> NDArray[np.bool_]:
    """Whether some of the cases began as badly. Fine days say nothing of how long a fog will last."""
    as_bad = best_categories(then_m, settings) <= best_categories(now_m, settings)[..., None]
    return np.asarray(as_bad.sum(axis=-1) >= _FEWEST_PRECEDENTS)


def _weighted_quantiles(metres: Metres, weights: Floats, shares: tuple[float, ...]) -> Metres:
    """Over the last axis, where the known values have enough of the weight."""
    # Sorting each value together with its position is several times as fast as a stable argsort.
    count = metres.shape[-1]
    keys = np.sort(metres.astype(np.uint32) << 16 | np.arange(count, dtype=np.uint32))
    ranked_m, order = (keys >> 16).astype(np.uint16), keys & 0xFFFF
    starts = np.arange(0, weights.size, count).reshape(*weights.shape[:-1], 1)
    mass = (weights.take(starts + order) * (ranked_m != UNKNOWN_M)).cumsum(axis=-1)
    places = np.stack([(mass >= share * mass[..., -1:]).argmax(axis=-1) for share in shares], axis=-1)
    picked_m = np.take_along_axis(ranked_m, places, axis=-1)
    picked_m[mass[..., -1] < _LEAST_KNOWN_SHARE] = UNKNOWN_M
    return picked_m


def _weights(then_m: Metres, distance: Floats32, now_m: Metres) -> Floats:
    """[lead, case], summing to 1. The nearer the hour, the more it matters that a case began as now."""
    now_m = now_m[..., None]
    logs = np.log(np.maximum(then_m, 30) / np.maximum(now_m, 30))
    apart = np.abs(logs).sum(axis=0, where=(then_m != UNKNOWN_M) & (now_m != UNKNOWN_M))
    total_distance = distance[..., None, :] / 2 + _START_MATTERS_H / LEADS_H[:, None] * apart[..., None, :]
    weights = np.exp(total_distance.min(axis=-1, keepdims=True) - total_distance)
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
