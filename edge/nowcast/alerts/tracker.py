"""Turns forecasts and observations into one steady alert level.

A level rises at once and falls reluctantly: a standing watch or warning needs less evidence than a new one,
and every level stays for `hold_min` after its evidence has gone. Everything is in clock time, never in rows,
so the box's minutes and an archive's hours go through the same rules.
"""

import math
from datetime import UTC, datetime
from typing import Literal

import numpy as np
from msgspec import Struct

from edge.nowcast.alerts.clearing import Clearing, ClearingTracker
from edge.nowcast.alerts.reasons import (
    capitalised,
    chance_words,
    duration_words,
    metres_words,
    signs_of_fog,
    value_at,
)
from edge.nowcast.alerts.selection import QUANTITY_WORDS, choose_target, event_words, observed_column
from edge.nowcast.alerts.settings import AlertSettings as AlertSettings
from edge.nowcast.events import parse_event
from edge.nowcast.forecasts import Basis, Forecast, Nowcast
from edge.nowcast.history import History
from edge.nowcast.scores import Number

Level = Literal["none", "watch", "warning", "active", "unknown"]

_RAISED: tuple[Level, ...] = ("active", "warning", "watch")
_RELEASE = 0.7  # the share of the probability that raised a level which keeps it standing
_REJOIN_S = 3600  # an alert that returns sooner is the same episode
_LONGEST_BLIND_S = 6 * 3600  # after this long without data, nobody can say that it is the same fog
_MOST_REASONS = 4


class CameraEvidence(Struct, frozen=True):
    """The worst direction of a fresh sweep in which a landmark is hidden, or another visibility sensor."""

    minimum_m: float
    direction: str  # or the sensor's name
    closing_in: bool = False
    by_sensor: bool = False

    @property
    def effective_m(self) -> float:
        """Fog that is closing in counts as twice as near."""
        return self.minimum_m / 2 if self.closing_in else self.minimum_m


class Alert(Struct, frozen=True, kw_only=True):
    name: str = "fog"
    level: Level
    event: str
    basis: Basis
    since: datetime  # when this level began
    raised_since: datetime | None = None  # when the level last rose; null at none
    headline: str
    doubted: bool = False  # the level rests on a reading that quality control doubts
    reasons: list[str] = []
    episode_id: str | None = None
    episode_since: datetime | None = None
    last_known_level: Level | None = None  # only while the level is unknown
    probability: float | None = None  # of the forecast that is nearest to a warning, or farthest past it
    lead_min: int | None = None
    clearing: Clearing | None = None  # only while the event holds
    note: str | None = None  # set if the model lacks the configured event or leads


class AlertTracker:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self._event = parse_event(settings.event)
        self._clearing = ClearingTracker()
        self._level: Level | None = None
        self._known_level: Level | None = None
        self._since_s = 0
        self._known_s: float | None = -math.inf  # None: restored, and the history will tell
        self._supported_s: dict[Level, float] = {}
        self._ended_s: float | None = None
        self._episode_s: int | None = None

    @property
    def episode_s(self) -> int | None:
        """When the standing episode began."""
        return self._episode_s if self._ended_s is None else None

    def restore(self, alert: Alert) -> None:
        """Carry on after a restart from the last alert that was published."""
        if alert.event != self._event.name:
            return
        self._level, self._since_s = alert.level, int(alert.since.timestamp())
        self._known_level = alert.last_known_level if alert.level == "unknown" else alert.level
        self._episode_s = int(alert.episode_since.timestamp()) if alert.episode_since else None
        self._known_s = None

    def shift(self, step_s: float) -> None:
        """Follow a step of the clock, so that a level is held for as long as it would have been."""
        self._supported_s = {level: time_s + step_s for level, time_s in self._supported_s.items()}

    def update(self, history: History, nowcast: Nowcast, camera: CameraEvidence | None = None) -> Alert:
        """The alert for the history's last row."""
        time_s, column = history.time_s.item(-1), observed_column(self._event, nowcast.basis)
        if self._known_s is None:
            self._resume(history, column)
        target = choose_target(
            self._event,
            self._settings.max_lead_min,
            {forecast.event for forecast in nowcast.forecasts},
            {forecast.lead_min for forecast in nowcast.forecasts},
        )
        followed = [f for f in nowcast.forecasts if f.event == target.event and f.probability is not None]
        near = [forecast for forecast in followed if forecast.lead_min in target.leads_min]
        strongest = max(near, key=_urgency, default=None)
        metres = value_at(history, column)
        level = self.advance(
            time_s,
            metres,
            value_at(history, "mor_1min_m"),
            _urgency(strongest) if strongest else math.nan,
            camera,
        )
        clearing = None
        if followed and self._event.holds(metres):
            clearing = self._clearing.update(time_s, {f.lead_min: f.probability or 0 for f in followed})
        episode = None if self.episode_s is None else datetime.fromtimestamp(self.episode_s, UTC)
        return Alert(
            level=level,
            event=self._event.name,
            basis=column,
            since=datetime.fromtimestamp(self._since_s, UTC),
            headline=self._headline(level, column, metres, target.leads_min[-1]),
            reasons=[] if level == "none" else self._reasons(history, column, strongest, camera),
            episode_id=None if episode is None else f"{episode:%Y%m%dT%H%MZ}",
            episode_since=episode,
            last_known_level=self._known_level if level == "unknown" else None,
            probability=round(strongest.probability or 0, 2) if strongest else None,
            lead_min=strongest.lead_min if strongest else None,
            clearing=clearing,
            note=target.note,
        )

    def advance(
        self,
        time_s: int,
        metres: float,
        mor_1min_m: float,
        highest_urgency: float,
        camera: CameraEvidence | None,
    ) -> Level:
        """The decision without the words, which verification runs over years of rows. Unknown is NaN."""
        level = self._supported(metres, mor_1min_m, highest_urgency, camera)
        if level != "unknown":
            level = self._held(time_s, level)
            self._follow_episode(time_s, level)
            self._known_level, self._known_s = level, time_s
        if level != self._level or time_s < self._since_s:
            self._level, self._since_s = level, time_s
        return level

    def _supported(
        self, metres: float, mor_1min_m: float, highest_urgency: float, camera: CameraEvidence | None
    ) -> Level:
        if self._event.holds(metres):
            return "active"
        if mor_1min_m <= self._event.threshold_m:
            return "warning"
        if math.isnan(metres) or math.isnan(highest_urgency):
            return "unknown"
        standing = self._known_level
        if highest_urgency >= self._settings.warning_fraction * (
            _RELEASE if standing in ("warning", "active") else 1
        ):
            return "warning"
        if highest_urgency >= self._settings.watch_fraction * (_RELEASE if standing in _RAISED else 1):
            return "watch"
        return "watch" if camera and self._is_near(camera) else "none"

    def _is_near(self, camera: CameraEvidence) -> bool:
        reach_m = self._settings.camera_watch_m and max(
            self._settings.camera_watch_m, self._event.threshold_m
        )
        return camera.effective_m < reach_m

    def _held(self, time_s: int, supported: Level) -> Level:
        self._supported_s[supported] = time_s
        for level in _RAISED:
            age_s = time_s - self._supported_s.get(level, -math.inf)
            if level == supported or 0 <= age_s <= 60 * self._settings.hold_min:
                return level
        return "none"

    def _follow_episode(self, time_s: int, level: Level) -> None:
        lapsed = self._ended_s is not None and abs(time_s - self._ended_s) >= _REJOIN_S
        if lapsed or abs(time_s - (self._known_s or 0)) > _LONGEST_BLIND_S:
            self._episode_s = self._ended_s = None
        if level != "none":
            self._ended_s = None
            if self._episode_s is None:
                self._episode_s = time_s
        elif self.episode_s is not None:
            self._ended_s = time_s

    def _resume(self, history: History, column: Basis) -> None:
        known_s = history.time_s[:-1][np.isfinite(history.column(column)[:-1])]
        self._known_s = known_s.item(-1) if len(known_s) else self._since_s
        if self._known_level:  # the clock may have come back behind
            self._supported_s[self._known_level] = min(self._known_s, history.time_s.item(-1))

    def _headline(self, level: Level, column: Basis, metres: float, lead_min: int) -> str:
        words, within = capitalised(event_words(self._event, column)), f"within {duration_words(lead_min)}"
        match level:
            case "active":
                return words if self._event.holds(metres) else f"{words} until a few minutes ago"
            case "warning":
                return f"{words} threatens {within}"
            case "watch":
                return f"{words} is possible {within}"
            case "none":
                return f"{words} is not expected {within}"
        if not math.isnan(metres):
            return "The forecast is unavailable"
        return "RVR is unknown" if column == "rvr_m" else "Visibility is unknown"

    def _reasons(
        self, history: History, column: Basis, strongest: Forecast | None, camera: CameraEvidence | None
    ) -> list[str]:
        name = capitalised(QUANTITY_WORDS[column])
        metres, mor_1min_m = value_at(history, column), value_at(history, "mor_1min_m")
        reasons = []
        if self._level == "unknown":
            reasons.append(_why_unknown(history, column))
            if self._known_level in _RAISED:
                reasons.append(f"The level was {self._known_level} when the data stopped")
        elif self._event.holds(metres):
            reasons.append(f"{name} is {metres_words(metres)}")
        elif mor_1min_m <= self._event.threshold_m:
            reasons.append(f"The sensor's 1-minute MOR is down to {metres_words(mor_1min_m)}")
        elif self._level and self._supported_s.get(self._level) != history.time_s.item(-1):
            reasons.append(
                f"{name} is {metres_words(metres)}; the level stays until the improvement has lasted"
            )
        elif (
            strongest
            and _urgency(strongest)
            >= min(self._settings.watch_fraction, self._settings.warning_fraction) * _RELEASE
        ):
            chance, words = (
                chance_words(strongest.probability or 0),
                event_words(parse_event(strongest.event), column),
            )
            reasons.append(f"{chance} chance of {words} in {duration_words(strongest.lead_min)}")
        if camera and self._is_near(camera):
            reasons.append(_nearby_words(camera))
        if self._level != "unknown":
            reasons += signs_of_fog(history, column)
        return reasons[:_MOST_REASONS]


def urgency(probability: Number, threshold: Number, predicted: Number) -> Number:
    """A probability as a multiple of the model's threshold, and 1 or more if predicted. Arrays work too."""
    multiple = probability / (threshold + 1e-12)
    return multiple + (multiple < 1) * predicted


def _urgency(forecast: Forecast) -> float:
    return float(urgency(forecast.probability, forecast.threshold, forecast.predicted))


def _nearby_words(evidence: CameraEvidence) -> str:
    metres = metres_words(evidence.minimum_m)
    if evidence.by_sensor:
        return f"The {evidence.direction} sensor reads {metres}"
    return f"The camera sees fog to the {evidence.direction}: {metres}{', closing in' * evidence.closing_in}"


def _why_unknown(history: History, column: Basis) -> str:
    if not math.isnan(value_at(history, column)):
        return "No model has given a forecast yet"
    if column == "rvr_m":
        return "There is no current RVR from a runway's touchdown sensor"
    return "There is no current reading from the visibility sensor"
