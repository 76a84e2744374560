"""What a nowcast says."""

from typing import Literal

from msgspec import Struct

# The column that the events are about: 10-minute MOR, reported (aeronautical) visibility, or RVR.
Basis = Literal["mor_m", "visibility_m", "rvr_m"]
Decider = Literal["rule", "model", "fallback"]
DECIDERS: tuple[Decider, ...] = ("rule", "model", "fallback")
RULE, MODEL, FALLBACK = range(3)


class Forecast(Struct, frozen=True, gc=False):
    """The chance that an event holds one lead from now. Null while the visibility is unknown."""

    event: str
    lead_min: int
    probability: float | None
    predicted: bool | None
    decided_by: Decider
    threshold: float  # the probability from which `predicted` is true


class VisibilityRange(Struct, frozen=True, gc=False):
    """The median visibility one lead from now, and its 10 to 90 % range."""

    lead_min: int
    low_m: float
    median_m: float
    high_m: float


class Nowcast(Struct, frozen=True):
    basis: Basis
    forecasts: list[Forecast]
    ranges: list[VisibilityRange]
