"""The conditions that are forecast, named like `vis_le_300` or `rvr_lt_550`."""

import re
from functools import cache
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from edge.errors import UserError

DEFAULT_EVENTS = ("vis_le_300", "vis_lt_550", "vis_lt_1000", "vis_lt_2000", "vis_lt_5000")
DEFAULT_LEADS_MIN = (10, 30, 60, 120, 180, 360)


class Event(NamedTuple):
    name: str
    subject: str  # "vis" or "rvr"
    inclusive: bool
    threshold_m: int

    @overload
    def holds(self, metres: float) -> bool: ...
    @overload
    def holds(self, metres: NDArray[np.float64]) -> NDArray[np.bool_]: ...
    def holds(self, metres: float | NDArray[np.float64]) -> bool | NDArray[np.bool_]:
        """False for NaN, so callers must deal with unknown values first."""
        return metres <= self.threshold_m if self.inclusive else metres < self.threshold_m


@cache
def parse_event(name: str) -> Event:
    match = re.fullmatch(r"(vis|rvr)_(le|lt)_([1-9][0-9]{0,4})", name)
    if not match:
        raise UserError(f"{name!r} is not an event: write it like vis_le_300, vis_lt_1000 or rvr_lt_550")
    return Event(name, match[1], match[2] == "le", int(match[3]))
