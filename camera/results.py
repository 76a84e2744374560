"""What the camera says about a landmark, a direction and a whole sweep."""

import math
from typing import Literal

from msgspec import Struct

from camera.settings import View

Bound = Literal["at_least", "below", "between", "unknown"]
State = Literal["visible", "hidden", "unknown"]
Light = Literal["day", "twilight", "night"]


class LandmarkResult(Struct, frozen=True):
    name: str
    distance_m: float
    state: State
    contrast: float | None = None  # the share of its clear-air contrast (or light) that survives
    reason: str | None = None  # why it is unknown


class DirectionResult(Struct, frozen=True, kw_only=True):
    """`between` means from `visibility_m`, the last landmark seen, to `upper_m`, the next one hidden."""

    direction: str
    bearing_deg: float
    visibility_m: float | None
    bound: Bound
    upper_m: float | None = None
    estimate_m: float | None = None  # MOR from contrast against distance
    reason: str | None = None  # why it is unknown, as "keyword: explanation"
    light: Light | None = None
    shift_px: tuple[float, float] | None = None  # of the scene, right and down from the reference
    landmarks: list[LandmarkResult] = []

    @property
    def obscured(self) -> bool:
        """Whether a hidden landmark limits the visibility. Nothing else is evidence of fog."""
        return self.bound in ("below", "between")

    @property
    def limits_m(self) -> tuple[float, float]:
        if self.visibility_m is None:
            return 0, math.inf
        if self.bound == "below":
            return 0, self.visibility_m
        return self.visibility_m, self.upper_m or math.inf


class Sweep(Struct, frozen=True, kw_only=True):
    minimum_m: float | None
    minimum_bound: Bound
    minimum_direction: str | None  # only where a landmark is hidden
    minimum_upper_m: float | None = None
    minimum_reportable: bool = False  # whether a METAR would add it to the prevailing visibility
    prevailing_m: float | None
    prevailing_bound: Bound
    prevailing_upper_m: float | None = None
    unknown_directions: list[str]
    closing_in: bool = False
    closing_from: str | None = None
    closing_age_sweeps: int = 0  # since the fog last came nearer
    directions: list[DirectionResult]


def unknown_direction(view: View, reason: str) -> DirectionResult:
    return DirectionResult(
        direction=view.direction,
        bearing_deg=view.bearing_deg,
        visibility_m=None,
        bound="unknown",
        reason=reason,
        landmarks=[
            LandmarkResult(landmark.name, landmark.distance_m, "unknown") for landmark in view.landmark
        ],
    )
