"""What quality control says about a value."""

from typing import NamedTuple

from msgspec import Struct

from edge.met.quantities import VERDICTS, Check

FOG_UNDER_M = 1000
_OUTCOMES = frozenset({"mor_m", "rvr_m", "ceiling_m"})
_EARLIEST_TRUE_TIME_S = 1_262_304_000  # 2010: a clock that has lost its time starts in 1970, 1980 or 2000


class Doubt(Struct, frozen=True):
    """A value that fails a check. It may still show bad weather, but never good weather."""

    sensor: str
    quantity: str
    check: Check
    reason: str  # follows the sensor's name, and stays the same while the doubt lasts


class Backdated(NamedTuple):
    """A verdict takes time, so it also holds for the rows that were stored while the evidence grew."""

    span_s: int  # before the row that carries it
    flags: int

    @property
    def concerns_outcomes(self) -> bool:
        """Whether forecasts are scored against a value that it doubts."""
        return any(self.flags & bit and not _OUTCOMES.isdisjoint(v.columns) for bit, v in VERDICTS.items())


class SensorVisibility(NamedTuple):
    """What one visibility sensor says now."""

    sensor: str
    mor_m: float | None  # over 1 minute; None if it is missing, or doubted and not fog
    doubt: Doubt | None
    at_least: bool  # the sensor is at the end of its range, so the true value may be any higher one


def is_plausible_time(time_s: float) -> bool:
    return time_s >= _EARLIEST_TRUE_TIME_S
