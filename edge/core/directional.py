"""The camera's bounds and the further sensors as predictors: the lowest visibility, and where it lies."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from camera.results import DirectionResult, Sweep
from edge.core.quality.doubts import FOG_UNDER_M
from edge.met.reporting import is_reportable_minimum, reported_visibility_m

_CAMERA_SEES_CLEAR_M = 5000
_WIDEST_RATIO = 4  # the middle of such limits is within a factor of two of the truth
_COMPASS_POINT_DEG = 45


class Lowest(NamedTuple):
    metres: float
    bearing_deg: float | None


def lowest_in_sweep(sweep: Sweep) -> Lowest | None:
    """Only a hidden landmark is evidence. The distance of one in plain sight never passes for fog."""
    found = [Lowest(m, result.bearing_deg) for result in sweep.directions if (m := _value_m(result))]
    return min(found, key=lambda lowest: lowest.metres, default=None)


def camera_values(sweep: Sweep) -> dict[str, float | None]:
    if lowest := lowest_in_sweep(sweep):
        return {"camera_minimum_m": lowest.metres, "camera_minimum_direction_deg": lowest.bearing_deg}
    if sweep.minimum_bound == "at_least" and (sweep.minimum_m or 0) >= _CAMERA_SEES_CLEAR_M:
        return {"camera_minimum_m": sweep.minimum_m}
    return {}


def sees_fog_all_around(sweep: Sweep) -> bool:
    return (sweep.prevailing_upper_m or math.inf) <= FOG_UNDER_M


def minimum_visibility(prevailing_m: float, candidates: Iterable[Lowest]) -> dict[str, float | None]:
    """As an observer would add it to a METAR: in reporting steps, at one of eight points, or not at all."""
    lowest = min(candidates, key=lambda each: each.metres, default=None)
    if lowest is None or not is_reportable_minimum(lowest.metres, prevailing_m):
        return {}
    point = None if lowest.bearing_deg is None else round(lowest.bearing_deg / _COMPASS_POINT_DEG) % 8
    return {
        "minimum_visibility_m": reported_visibility_m(lowest.metres),
        "minimum_visibility_direction_deg": None if point is None else point * _COMPASS_POINT_DEG,
    }


def _value_m(result: DirectionResult) -> float | None:
    """One figure for a direction, unless its limits are too far apart to say whether there is fog."""
    lower_m, upper_m = result.limits_m
    if not result.obscured or upper_m == math.inf:
        return None
    if result.estimate_m and lower_m <= result.estimate_m <= upper_m:
        return round(result.estimate_m)
    if upper_m > FOG_UNDER_M and upper_m > _WIDEST_RATIO * lower_m:
        return None
    return round(math.sqrt(max(lower_m, upper_m / _WIDEST_RATIO) * upper_m))
