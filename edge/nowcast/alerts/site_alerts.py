"""All of a site's alerts, the most urgent of them, and what they keep through a restart."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from edge.met.operations import OperationsSettings
from edge.nowcast.alerts.levels import LONGEST_BLIND_S, RANKS, LevelState
from edge.nowcast.alerts.settings import FOG, LVP, AlertSettings
from edge.nowcast.alerts.sightings import Sighting, SightingMemory
from edge.nowcast.alerts.tracker import Alert, AlertTracker, moment
from edge.nowcast.alerts.wording import Surroundings
from edge.nowcast.forecasts import Nowcast
from edge.nowcast.history import History


class _Stored(Struct):
    alerts: dict[str, LevelState]
    overall: LevelState
    sightings: list[Sighting]


class SiteAlerts:
    def __init__(self, alerts: Mapping[str, AlertSettings], limits: OperationsSettings) -> None:
        answers_for_fog = LVP if LVP in alerts else FOG
        self._trackers = {
            name: AlertTracker(settings, name, limits, answers_for_fog) for name, settings in alerts.items()
        }
        self._overall = LevelState()
        self._sightings = SightingMemory()
        self.thresholds_m = {m for tracker in self._trackers.values() for m in tracker.rules.thresholds_m}

    def update(self, history: History, nowcast: Nowcast, around: Surroundings) -> tuple[list[Alert], Alert]:
        """Each alert, and the most urgent one with the times of the site's overall level."""
        time_s = history.time_s.item(-1)
        around = around._replace(sightings=tuple(self._sightings.with_lost(time_s, list(around.sightings))))
        alerts = [tracker.update(history, nowcast, around) for tracker in self._trackers.values()]
        first = max(alerts, key=lambda alert: self._precedence(alert.name, time_s))
        overall = self._overall
        if first.level == "unknown":
            overall.known_level = max(overall.known_level, first.last_known_level, key=RANKS.__getitem__)
        overall.show(time_s, first.level)
        return alerts, replace(first, since=moment(overall.since_s), raised_since=moment(overall.raised_s))

    def _precedence(self, name: str, time_s: int) -> float:
        """An unknown alert may be hiding the level that it last had, so a lower one must not replace it.

        Only a warning that is raised afterwards does, since that is news.
        """
        state = self._trackers[name].levels.state
        if state.level != "unknown":
            return RANKS[state.level]
        if time_s - state.known_s > LONGEST_BLIND_S:
            return 0.5
        others = (tracker.levels.state for tracker in self._trackers.values())
        news = any(other.level == "warning" and (other.raised_s or 0) >= state.since_s for other in others)
        return min(max(RANKS[state.known_level], 0), 1 if news else 2) + 0.5

    def shift(self, step_s: float) -> None:
        for state in (self._overall, *(tracker.levels.state for tracker in self._trackers.values())):
            state.shift(step_s)
        self._sightings.shift(step_s)

    def state(self) -> bytes:
        states = {name: tracker.levels.state for name, tracker in self._trackers.items()}
        return msgspec.json.encode(_Stored(states, self._overall, self._sightings.last))

    def restore(self, state: bytes) -> None:
        """An alert whose event was changed keeps its level too, until the new event's evidence lowers it."""
        stored = msgspec.json.decode(state, type=_Stored)
        for name in stored.alerts.keys() & self._trackers.keys():
            self._trackers[name].levels.state = stored.alerts[name]
        self._overall, self._sightings = stored.overall, SightingMemory(stored.sightings)

    def restore_single(self, payload: bytes, last_observed_s: float | None) -> None:
        """Release 0.1.0 had one alert, and stored its last payload."""
        alert = msgspec.json.decode(payload, type=Alert)
        since_s = int(alert.since.timestamp())
        known_level = alert.last_known_level if alert.level == "unknown" else alert.level
        known_s = since_s if alert.level == "unknown" else max(since_s, last_observed_s or 0)
        self._overall = LevelState(alert.level, since_s, since_s, known_level, known_s)
        self._trackers[FOG].levels.state = replace(
            self._overall,
            supported_s={known_level: known_s} if known_level else {},
            episode_s=int(alert.episode_since.timestamp()) if alert.episode_since else None,
        )
