"""The visibility by direction, from `camera`."""

from msgspec import Struct

from camera.results import Bound, DirectionResult
from edge.core.payloads import CameraPayload
from edge.display.words import sentence
from edge.nowcast.alerts.reasons import bounds_words, metres_words

_MOST_NAMED = 5
_STATE_WORDS = {"visible": "is visible", "hidden": "is hidden", "unknown": "cannot be judged"}


class Sector(Struct):
    direction: str
    bearing_deg: float
    bound: Bound
    metres: float | None
    words: str
    worst: bool
    detail: str
    landmarks: list[str]


class Compass(Struct):
    distance: str
    where: str
    swept: str
    sectors: list[Sector]


def compass_panel(sweep: CameraPayload) -> Compass:
    worst = _worst(sweep)
    if len(worst) == len(sweep.directions) > 1:
        where, worst = ["in every view"], []
    elif worst:
        where = [f"worst: {_listed(worst)}"]
    else:
        where = [] if sweep.unknown_directions else ["in every view"]
    if sweep.closing_in and sweep.closing_from:
        where.append(f"closing in from {sweep.closing_from}")
    if sweep.unknown_directions:
        where.append(f"cannot judge {_listed(sweep.unknown_directions)}")
    return Compass(
        distance=_distance(sweep.minimum_bound, sweep.minimum_m, sweep.minimum_upper_m),
        where="; ".join(where),
        swept=f"{sweep.time:%H:%M}",
        sectors=[_sector(result, worst) for result in sweep.directions],
    )


def _listed(directions: list[str]) -> str:
    return ", ".join(directions) if len(directions) <= _MOST_NAMED else f"{len(directions)} views"


def _worst(sweep: CameraPayload) -> list[str]:
    """The minimum's direction and those that are just as bad."""
    limits_m = {result.direction: result.limits_m for result in sweep.directions if result.obscured}
    lowest_m = limits_m.get(sweep.minimum_direction or "")
    return [direction for direction, limits in limits_m.items() if limits == lowest_m]


def _sector(result: DirectionResult, worst: list[str]) -> Sector:
    hidden = [landmark for landmark in result.landmarks if landmark.state == "hidden"]
    nearest = min(hidden, key=lambda landmark: landmark.distance_m, default=None)
    lost = nearest and f"the nearest hidden landmark is {nearest.name} ({nearest.distance_m:.0f} m)"
    return Sector(
        direction=result.direction,
        bearing_deg=result.bearing_deg,
        bound=result.bound,
        metres=result.visibility_m,
        words=_distance(result.bound, result.visibility_m, result.upper_m),
        worst=result.direction in worst,
        detail=sentence(result.reason or lost or "no landmark is hidden"),
        landmarks=[
            sentence(f"{mark.name} ({mark.distance_m:.0f} m) {_STATE_WORDS[mark.state]}")
            for mark in sorted(result.landmarks, key=lambda mark: mark.distance_m)
        ],
    )


def _distance(bound: Bound, metres: float | None, upper_m: float | None) -> str:
    if metres is None or bound == "unknown":
        return "unknown"
    if bound == "below":
        return bounds_words(0, metres)
    return bounds_words(metres, upper_m) if bound == "between" and upper_m else f"≥ {metres_words(metres)}"
