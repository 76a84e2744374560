"""The contents of an outlook, and the `[outlook]` table."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.errors import UserError
from edge.nowcast.forecasts import Basis

HOURS = 12
NO_LIBRARY = "the model has no past cases: train one on this site's archive"

FlyingCategory = Literal["below_alternate", "alternate", "vfr"]
CATEGORIES: tuple[FlyingCategory, ...] = ("below_alternate", "alternate", "vfr")

Ceiling = Annotated[float, Meta(ge=1, le=3000)]
Visibility = Annotated[float, Meta(ge=1, le=10_000)]


class OutlookSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A category needs at least its ceiling and its visibility. The defaults are 600 ft and 2 miles, and
    1000 ft and 3 miles, as metric reports write them."""

    alternate_ceiling_m: Ceiling = 180
    alternate_visibility_m: Visibility = 3200
    vfr_ceiling_m: Ceiling = 300
    vfr_visibility_m: Visibility = 4800
    cases: Annotated[int, Meta(ge=10, le=500)] = 100
    percentile: Annotated[int, Meta(ge=10, le=50)] = 30

    def __post_init__(self) -> None:
        if (
            self.alternate_ceiling_m > self.vfr_ceiling_m
            or self.alternate_visibility_m > self.vfr_visibility_m
        ):
            raise UserError("the alternate limits must not be above the VFR limits")


class OutlookHour(Struct, frozen=True, kw_only=True):
    """Low and high are the 10th and 90th percentiles. Null is unknown."""

    time: datetime
    lead_h: int
    category: FlyingCategory | None
    visibility_category: FlyingCategory | None  # by the visibility alone: the category is no better
    visibility_m: int | None
    visibility_low_m: int | None
    visibility_high_m: int | None
    ceiling_m: int | None
    ceiling_low_m: int | None
    ceiling_high_m: int | None
    below_alternate_probability: float | None
    below_vfr_probability: float | None


class Analog(Struct, frozen=True, kw_only=True):
    time: datetime
    similarity: float  # 1 is identical


class Outlook(Struct, frozen=True, kw_only=True):
    hours: list[OutlookHour] = []  # empty when there is no outlook
    reason: str | None = None  # why the outlook, or a part of it, is unknown
    basis: Basis | None = None
    visibility_cap_m: int | None = None  # a visibility of this means "or more"
    ceiling_cap_m: int | None = None  # a ceiling of this means "or higher, or none"
    closest: list[Analog] = []  # each from another day
    wind_hints: bool = False  # whether a forecast of the wind helped to choose the cases
