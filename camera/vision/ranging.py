"""From landmarks seen and hidden to the limits of the visibility in one direction."""

import math
from collections.abc import Iterable

from msgspec.structs import replace

from camera.results import LandmarkResult, State
from camera.settings import Rule


def visibility_limits_m(landmarks: Iterable[LandmarkResult], rule: Rule) -> tuple[float, float]:
    """The last landmark seen (or 0) and the next one hidden (or infinity).

    `first_hidden` stops at the first hidden landmark, but passes over one whose next neighbour is visible.
    `farthest_visible` passes over any number.
    """
    known = sorted(
        (landmark.distance_m, landmark.state == "hidden")
        for landmark in landmarks
        if landmark.state != "unknown"
    )
    may_pass = 1 if rule == "first_hidden" else len(known)
    seen_m = 0.0
    hidden_m: list[float] = []
    for distance_m, hidden in known:
        if not hidden:
            may_pass -= len(hidden_m)
            if may_pass < 0:
                break
            seen_m, hidden_m = distance_m, []
        elif distance_m > seen_m:
            hidden_m.append(distance_m)
    return seen_m, min(hidden_m, default=math.inf)


def cautious_limits_m(
    landmarks: list[LandmarkResult], as_found: list[State], rule: Rule
) -> tuple[float, float]:
    """Distrust of one hidden landmark must not let the rule pass over another, which is believed."""
    if any(state != landmark.state for landmark, state in zip(landmarks, as_found, strict=True)):
        found = [
            replace(landmark, state="hidden") if state == "hidden" else landmark
            for landmark, state in zip(landmarks, as_found, strict=True)
        ]
        _, stop_m = visibility_limits_m(found, rule)
        hidden_m = [
            mark.distance_m for mark in landmarks if mark.state == "hidden" and mark.distance_m >= stop_m
        ]
        landmarks = [mark for mark in landmarks if mark.distance_m <= min(hidden_m, default=math.inf)]
    return visibility_limits_m(landmarks, rule)
