"""What one view and the sensor's value say about each landmark's worth."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from camera.results import Light, State

Weather = Literal["fog", "clear"]

FOG_UNDER_M = 1000
CLEAR_FROM_M = 5000
_CLEAR_MULTIPLE = 2  # of a landmark's distance
_BEYOND_SIGHT = {"day": 2, "night": 3}  # multiples of the MOR; lamps carry farther than outlines


class Trial(NamedTuple):
    """A landmark in fog that should hide it, or in clear air that should show it."""

    landmark: int
    weather: Weather
    failed: bool
    # The sensor measures at one spot. Only the view's other landmarks can say that its air is the same.
    confirmed: bool
    alone: bool  # no other landmark contradicts the sensor


def trials(landmarks: Sequence[tuple[float, State]], light: Light | None, mor_m: float) -> Iterator[Trial]:
    """From distances and states. Twilight, haze and distances near the MOR prove nothing."""
    if light not in _BEYOND_SIGHT or FOG_UNDER_M <= mor_m < CLEAR_FROM_M:
        return
    weather: Weather = "fog" if mor_m < FOG_UNDER_M else "clear"
    tried = {
        index: state == ("visible" if weather == "fog" else "hidden")
        for index, (distance_m, state) in enumerate(landmarks)
        if state != "unknown"
        and (
            distance_m > _BEYOND_SIGHT[light] * mor_m
            if weather == "fog"
            else _CLEAR_MULTIPLE * distance_m <= mor_m
        )
    }
    hidden_m = [distance_m for distance_m, state in landmarks if state == "hidden"]
    seen_m = max((distance_m for distance_m, state in landmarks if state == "visible"), default=0)
    alone = sum(tried.values()) == 1
    for index, failed in tried.items():
        distance_m = landmarks[index][0]
        confirmed = (
            min(hidden_m, default=distance_m) < distance_m if weather == "fog" else distance_m < seen_m
        )
        yield Trial(index, weather, failed, confirmed, alone)
