"""The level that measurements call for, whatever the forecast says."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from edge.met.operations import Lvp, OperationsSettings
from edge.nowcast.alerts.levels import RANKS, Level, Measured
from edge.nowcast.alerts.settings import LVP, AlertSettings
from edge.nowcast.alerts.sightings import Sighting
from edge.nowcast.events import Event, event_parts

FOG_M = 1000


class Measurements(NamedTuple):
    """Unknown is NaN."""

    metres: Mapping[str, float]  # by subject: the 10-minute visibility and RVR, and the ceiling
    mor_1min_m: float = math.nan
    sightings: Sequence[Sighting] = ()
    lvp: Lvp | None = None  # None where there is no LVP state to follow
    at_least: bool = False  # the site's sensor is at the end of its range
    provisional: bool = False
    doubted: bool = False  # the site's sensor may show bad weather, but not good weather

    def value_m(self, part: Event) -> float:
        """A sensor whose range ends at 2000 m says nothing about 5000 m."""
        metres = self.metres[part.subject]
        capped = self.at_least and part.subject != "ceiling" and metres >= self.mor_1min_m
        return math.nan if capped and part.holds(metres) else metres + 0.01 * capped


class AlertRules:
    """One of a site's alerts, as a rule `lvp`, answers for all measured fog with a watch at least.

    If `fog` did, then it would often be raised for thin fog that never comes near its own limit.
    """

    def __init__(
        self, name: str, settings: AlertSettings, limits: OperationsSettings, answers_for_fog: str = LVP
    ) -> None:
        self.parts = event_parts(settings.event)
        self.follows_lvp = name == LVP
        visual = [part for part in self.parts if part.subject != "ceiling"]
        # MOR is never above visibility or RVR, so it is the cautious value to hold against their limits.
        self.limit_m = max((part.threshold_m for part in visual), default=-1)
        self.fog_m = FOG_M if name == answers_for_fog else 0
        self.needs_visibility = bool(visual or self.fog_m)
        watches_nearby = self.needs_visibility and settings.camera_watch_m
        self._camera_m = max(settings.camera_watch_m, self.limit_m) if watches_nearby else 0
        self._sensor_m: float = max(self.fog_m, self._camera_m)
        if self.follows_lvp and any(part.subject == "vis" for part in visual):
            self._sensor_m = max(self._sensor_m, limits.prepare_visibility_m)

    @property
    def thresholds_m(self) -> set[float]:
        """The values from which on the answer is another. An inclusive limit is passed just above itself."""
        limits_m = {part.threshold_m + above_m for part in self.parts for above_m in (0, 0.01)}
        return limits_m | {self.fog_m, self._sensor_m}

    def measure(self, now: Measurements) -> Measured:
        level: Level = "none" if now.at_least else self.sensor_level(now.mor_1min_m)
        if level == "none" and now.metres["vis"] < self.fog_m:
            level = "watch"
        complete = not (self.needs_visibility and math.isnan(now.metres["vis"]))
        for part in self.parts:
            metres = now.value_m(part)
            complete &= not math.isnan(metres)
            if metres <= part.threshold_m:
                level = _higher(level, "active" if part.holds(metres) else "warning")
        if self.follows_lvp and now.lvp:
            complete &= now.lvp != "unknown"
            level = _higher(level, _LVP_LEVELS[now.lvp])
        lost_level: Level = "watch" if now.doubted and self.needs_visibility else "none"
        for seen in now.sightings:
            if seen.lost:
                lost_level = _higher(lost_level, self.sighting_level(seen))
            else:
                level = _higher(level, self.sighting_level(seen))
        return Measured(level, complete, lost_level, now.provisional)

    def sensor_level(self, mor_m: float) -> Level:
        return "warning" if mor_m <= self.limit_m else "watch" if mor_m < self.fog_m else "none"

    def sighting_level(self, seen: Sighting) -> Level:
        if seen.upper_m is None:
            return "none"
        if seen.by_camera:
            # Fog that is closing in counts as twice as near.
            return "watch" if seen.likely_m / (2 if seen.closing_from else 1) < self._camera_m else "none"
        return _higher(self.sensor_level(seen.lower_m), "watch" if seen.lower_m < self._sensor_m else "none")


_LVP_LEVELS: dict[Lvp, Level] = {"off": "none", "unknown": "none", "prepare": "watch", "in_force": "active"}


def _higher(level: Level, other: Level) -> Level:
    return other if RANKS[other] > RANKS[level] else level
