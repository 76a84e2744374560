"""One steady level from evidence that comes and goes.

A level rises at once and falls reluctantly: a standing watch or warning needs less evidence than a new one,
every level stays for `hold_min` after its evidence has gone, and none falls because an input is missing.
Everything is in clock time, never in rows, so the box's minutes and an archive's hours meet the same rules.
"""

import math
from typing import Literal, NamedTuple

from msgspec import Struct

from edge.nowcast.alerts.settings import AlertSettings
from edge.nowcast.scores import Number

Level = Literal["none", "watch", "warning", "active", "unknown"]
RANKS: dict[Level | None, int] = {None: -1, "unknown": -1, "none": 0, "watch": 1, "warning": 2, "active": 3}

RELEASE = 0.3  # the share of the probability that raised a level which keeps it standing
LONGEST_BLIND_S = 6 * 3600  # after this long without data, nobody can say that it is the same fog
_REJOIN_S = 3600  # an alert that returns sooner is the same episode


class Measured(NamedTuple):
    """What the measurements alone call for."""

    level: Level
    complete: bool = True  # all that the event is about is known
    lost_level: Level = "none"  # what a camera or a further sensor called for when it was last heard
    provisional: bool = False  # it rests on one frame that the next may refute, so it starts no hold


class LevelState(Struct):
    """All that a restart must not forget. Times are seconds since 1970."""

    level: Level | None = None
    since_s: int = 0
    raised_s: int | None = None
    known_level: Level | None = None
    known_s: float = 0
    supported_s: dict[Level, float] = {}  # when there was last evidence for each level
    episode_s: int | None = None
    ended_s: float | None = None

    def show(self, time_s: int, level: Level) -> None:
        """A spell of `unknown` is neither a rise nor a fall."""
        if level != self.level or time_s < self.since_s:
            self.level, self.since_s = level, time_s
        if level == "none":
            self.raised_s = None
        elif level != "unknown" and (
            RANKS[level] > RANKS[self.known_level]
            or self.raised_s is None
            or self.raised_s > time_s
            or time_s - self.known_s > LONGEST_BLIND_S
        ):
            self.raised_s = time_s
        if level != "unknown":
            self.known_level, self.known_s = level, time_s

    def shift(self, step_s: float) -> None:
        """Follow a step of the clock, so that a level is held for as long as it would have been."""
        self.known_s += step_s
        self.supported_s = {level: time_s + step_s for level, time_s in self.supported_s.items()}


class LevelTracker:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self.state = LevelState()
        self.held = False  # the level has outlived its evidence

    @property
    def episode_s(self) -> int | None:
        """When the standing episode began."""
        return self.state.episode_s if self.state.ended_s is None else None

    def advance(self, time_s: int, measured: Measured, highest_urgency: float) -> Level:
        """The decision without the words, which verification runs over years of rows. Unknown is NaN."""
        supported = self.forecast_level(highest_urgency)
        if RANKS[measured.level] > RANKS[supported]:
            supported = measured.level
        complete = measured.complete and not math.isnan(highest_urgency)
        level: Level = "unknown"
        if complete or RANKS[supported] >= RANKS["warning"]:
            level = self._held(time_s, supported, complete)
            if not measured.provisional:
                self.state.supported_s[supported] = time_s
        if RANKS[level] < RANKS[measured.lost_level]:
            level = "unknown"
        if level != "unknown":
            self._follow_episode(time_s, level)
        self.held = level not in (supported, "unknown")
        self.state.show(time_s, level)
        return level

    def forecast_level(self, highest_urgency: float) -> Level:
        standing = RANKS[self.state.known_level]
        if highest_urgency >= self._settings.warning_fraction * (RELEASE if standing >= 2 else 1):
            return "warning"
        if highest_urgency >= self._settings.watch_fraction * (RELEASE if standing >= 1 else 1):
            return "watch"
        return "none"

    def _held(self, time_s: int, supported: Level, complete: bool) -> Level:
        supported_s = self.state.supported_s
        for level in ("active", "warning", "watch"):
            if level == supported:
                break
            if level in supported_s:
                supported_s[level] = min(supported_s[level], time_s)  # the clock may have come back behind
                blind = not complete and level == self.state.known_level
                hold_s = LONGEST_BLIND_S if blind else 60 * self._settings.hold_min
                if time_s - supported_s[level] <= hold_s:
                    return level
        return supported

    def _follow_episode(self, time_s: int, level: Level) -> None:
        state = self.state
        lapsed = state.ended_s is not None and abs(time_s - state.ended_s) >= _REJOIN_S
        if lapsed or abs(time_s - state.known_s) > LONGEST_BLIND_S:
            state.episode_s = state.ended_s = None
        if level != "none":
            state.ended_s = None
            if state.episode_s is None:
                state.episode_s = time_s
        elif self.episode_s is not None:
            state.ended_s = time_s


def urgency(probability: Number, threshold: Number, predicted: Number) -> Number:
    """A probability as a multiple of the model's threshold, and 1 or more if predicted. Arrays work too."""
    multiple = probability / (threshold + 1e-12)
    return multiple + (multiple < 1) * predicted
