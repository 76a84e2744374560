"""The conditions that are forecast, named like `vis_le_300` or `rvr_lt_550_or_ceiling_lt_60`."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from edge.errors import UserError

SUBJECTS = ("vis", "rvr", "ceiling")
DEFAULT_EVENTS = ("vis_le_300", "vis_lt_550", "vis_lt_1000", "vis_lt_2000", "vis_lt_5000")
# The usual limits for low-visibility procedures, and for preparing them. They need cloud data.
LVP_EVENTS = ("vis_lt_800_or_ceiling_lt_60", "vis_lt_1500_or_ceiling_lt_90")
DEFAULT_LEADS_MIN = (10, 30, 60, 120, 180, 360, 720)


class Event(NamedTuple):
    name: str
    subject: str  # one of SUBJECTS
    inclusive: bool
    threshold_m: int

    @property
    def boundary_m(self) -> float:
        """Half a metre to one side, so that a value exactly on the threshold is on the right side of it."""
        return self.threshold_m + (0.5 if self.inclusive else -0.5)

    @overload
    def holds(self, metres: float) -> bool: ...
    @overload
    def holds(self, metres: NDArray[np.float64]) -> NDArray[np.bool_]: ...
    def holds(self, metres: float | NDArray[np.float64]) -> bool | NDArray[np.bool_]:
        """False for NaN, so callers must deal with unknown values first."""
        return metres <= self.threshold_m if self.inclusive else metres < self.threshold_m


@cache
def parse_event(name: str) -> Event:
    """One limit on one subject. For a name that may join several, use `event_parts`."""
    match = re.fullmatch(r"(vis|rvr|ceiling)_(le|lt)_([1-9][0-9]{0,4})", name)
    if not match:
        raise UserError(
            f"{name!r} is not an event: write it like vis_le_300, ceiling_lt_60 or "
            "rvr_lt_550_or_ceiling_lt_60"
        )
    return Event(name, match[1], match[2] == "le", int(match[3]))


@cache
def event_parts(name: str) -> tuple[Event, ...]:
    """The limits that an event joins with `_or_`, in the order of SUBJECTS."""
    parts = sorted(map(parse_event, name.split("_or_")), key=lambda part: SUBJECTS.index(part.subject))
    if len({part.subject for part in parts}) < len(parts):
        raise UserError(f"{name!r} has two limits on the same quantity: keep the higher one")
    return tuple(parts)


def canonical_event(name: str) -> str:
    return "_or_".join(part.name for part in event_parts(name))


def implies(name: str, other: str) -> bool:
    """Whether `other` holds whenever the first event does."""
    limits_m = {part.subject: part.boundary_m for part in event_parts(other)}
    return all(part.boundary_m <= limits_m.get(part.subject, 0) for part in event_parts(name))


def involves(name: str, subject: str) -> bool:
    return any(part.subject == subject for part in event_parts(name))


def event_state(name: str, metres: Mapping[str, Any]) -> Any:
    """1 if any part holds, 0 if all are known not to, and NaN otherwise. `metres` is by subject."""
    holds, unknown = False, False
    for part in event_parts(name):
        holds = holds | part.holds(metres[part.subject])
        unknown = unknown | np.isnan(metres[part.subject])
    return np.where(holds, 1.0, np.where(unknown, np.nan, 0.0))[()]
