"""What a site says about its views and their landmarks."""

import re
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from camera.errors import CameraError

COMPASS_POINTS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split()  # noqa: SIM905
MIN_BOX_PX = 4

Box = tuple[float, float, float, float]
Point = tuple[Annotated[float, Meta(ge=-90, le=90)], Annotated[float, Meta(ge=-180, le=180)]]  # north, east
Rule = Literal["first_hidden", "farthest_visible"]


class Landmark(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    distance_m: Annotated[float, Meta(gt=0, le=300_000)]
    box: Box  # x0, y0, x1, y1 in the first reference's pixels
    day: bool = True
    night: bool | None = None  # whether a lamp is in the box; left out, as the night references show
    position: Point | None = None  # from which the editor computed distance_m

    def __post_init__(self) -> None:
        x0, y0, x1, y1 = self.box
        if not (x0 >= 0 and y0 >= 0 and x1 - x0 >= MIN_BOX_PX and y1 - y0 >= MIN_BOX_PX):
            raise CameraError(
                f"the box of landmark {self.name!r} must be [x0, y0, x1, y1], from the top left corner to "
                f"the bottom right, and at least {MIN_BOX_PX} pixels each way"
            )
        if not self.day and self.night is False:
            raise CameraError(f"landmark {self.name!r} is never used: set day or night to true")


class View(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    direction: str  # a compass point, degrees from true north, or any name beside azimuth_deg
    reference: Annotated[list[Path], Meta(min_length=1, max_length=12)]
    landmark: Annotated[list[Landmark], Meta(max_length=200)] = []
    azimuth_deg: Annotated[float, Meta(ge=0, le=360)] | None = None
    preset: int | str | None = None
    pan_deg: Annotated[float, Meta(ge=-360, le=360)] | None = None
    tilt_deg: Annotated[float, Meta(ge=-90, le=90)] | None = None
    zoom: Annotated[float, Meta(ge=0)] | None = None
    source: str | None = None  # a fixed camera of this view's own
    camera_position: Point | None = None  # for the editor; left out, the site's

    def __post_init__(self) -> None:
        # The direction becomes part of a topic and of a file name.
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}", self.direction):
            raise CameraError(f"direction {self.direction!r} must be 1 to 32 letters, digits, - or _")
        if self.azimuth_deg is None and _named_bearing_deg(self.direction) is None:
            raise CameraError(
                f"direction {self.direction!r} is neither a compass point (N, NNE, NE, ...) nor degrees "
                "from 0 to 360: rename it or add azimuth_deg"
            )

    @property
    def bearing_deg(self) -> float:
        bearing_deg = self.azimuth_deg if self.azimuth_deg is not None else _named_bearing_deg(self.direction)
        assert bearing_deg is not None
        return bearing_deg % 360


class VisionSettings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    rule: Rule = "first_hidden"
    learn_references: bool = True


def _named_bearing_deg(direction: str) -> float | None:
    if direction.upper() in COMPASS_POINTS:
        return COMPASS_POINTS.index(direction.upper()) * 22.5
    return float(direction) if direction.isdigit() and int(direction) <= 360 else None
