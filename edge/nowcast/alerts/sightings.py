"""What the camera's views and further visibility sensors see, and what they saw before they went blind."""

import math
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

# Few fogs last longer. A part that stays dead must not keep the alerts unknown until it is repaired.
REMEMBERED_S = 12 * 3600


class Sighting(Struct, frozen=True, omit_defaults=True):
    """The visibility at a further sensor or in one view. A camera knows it only between two landmarks."""

    name: str  # of the sensor, or the view's direction
    lower_m: float
    upper_m: float | None  # null: nothing is hidden, or the sensor is at the end of its range
    by_camera: bool = False
    estimate_m: float | None = None
    closing_from: str | None = None
    doubt: str | None = None
    seen_s: float = 0
    lost: bool = False  # this is the last that was heard of it

    @property
    def likely_m(self) -> float:
        """Where the visibility probably lies. It decides whether there is fog, and is never quoted."""
        if self.upper_m is None:
            return math.inf
        if self.estimate_m is not None and self.lower_m <= self.estimate_m < self.upper_m:
            return self.estimate_m
        return (self.lower_m + self.upper_m) / 2

    def replaces(self, earlier: "Sighting") -> bool:
        """Not if the landmark that the fog had hidden can no longer be judged."""
        hidden_m = earlier.upper_m or 0
        return (
            not self.by_camera
            or self.lower_m >= hidden_m
            or (self.upper_m or math.inf) <= hidden_m
            or self.likely_m <= earlier.likely_m
        )


class SightingMemory:
    def __init__(self, last: Iterable[Sighting] = ()) -> None:
        self._last = {(seen.by_camera, seen.name): seen for seen in last}

    @property
    def last(self) -> list[Sighting]:
        return list(self._last.values())

    def shift(self, step_s: float) -> None:
        self._last = {key: replace(seen, seen_s=seen.seen_s + step_s) for key, seen in self._last.items()}

    def with_lost(self, time_s: float, current: list[Sighting]) -> list[Sighting]:
        """The current sightings, and then the last one of each source that has since gone blind."""
        lost = {key: seen for key, seen in self._last.items() if time_s - seen.seen_s < REMEMBERED_S}
        self._last = {}
        for seen in current:
            key = seen.by_camera, seen.name
            if key not in lost or seen.replaces(lost[key]):
                lost.pop(key, None)
                if seen.upper_m is not None:
                    self._last[key] = replace(seen, seen_s=time_s)
        # The clock may have come back behind.
        lost = {key: replace(seen, seen_s=min(seen.seen_s, time_s), lost=True) for key, seen in lost.items()}
        self._last |= lost
        return [*current, *lost.values()]
