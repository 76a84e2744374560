"""When fog that is here now will lift."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime

from msgspec import Struct

_STEP_S = 300  # a finer time would claim more than the forecast knows, and would change every minute
_SMOOTHING_S = 600
_TOLERATED_SHARE = 0.2  # of the time left: a smaller change is not worth announcing


class ClearingChance(Struct, frozen=True, gc=False):
    """The chance that the event no longer holds one lead from now."""

    lead_min: int
    probability: float


class Clearing(Struct, frozen=True):
    chances: list[ClearingChance]
    likely_time: datetime | None  # null: fog is likelier than not at every lead


def minutes_to_clearing(fog_chances: Iterable[tuple[int, float]]) -> float | None:
    """When the chance of fog, given by rising lead in minutes and certain now, first falls to a half."""
    earlier_min, earlier = 0, 1.0
    for lead_min, chance in fog_chances:
        if chance <= 0.5:
            return earlier_min + (lead_min - earlier_min) * (earlier - 0.5) / (earlier - chance)
        earlier_min, earlier = lead_min, chance
    return None


class ClearingTracker:
    """Steadies the likely time. Where the chance of fog falls slowly, a few percent move it by hours."""

    def __init__(self) -> None:
        self._time_s = -math.inf
        self._smoothed: dict[int, float] = {}
        self._likely_s: float | None = None

    def update(self, time_s: int, fog_chances: dict[int, float]) -> Clearing:
        """`fog_chances` is by rising lead in minutes. Call it only in fog."""
        chances = [ClearingChance(lead_min, round(1 - chance, 2)) for lead_min, chance in fog_chances.items()]
        memory = math.exp(-abs(time_s - self._time_s) / _SMOOTHING_S)
        self._time_s = time_s
        self._smoothed = {
            lead_min: chance + memory * (self._smoothed.get(lead_min, chance) - chance)
            for lead_min, chance in fog_chances.items()
        }
        minutes = minutes_to_clearing(self._smoothed.items())
        if minutes is None:
            self._likely_s = None
            return Clearing(chances, None)
        likely_s = time_s + 60 * minutes
        if self._likely_s is None or abs(likely_s - self._likely_s) > _TOLERATED_SHARE * 60 * minutes:
            self._likely_s = math.ceil(likely_s / _STEP_S) * _STEP_S
        return Clearing(chances, datetime.fromtimestamp(self._likely_s, UTC))
