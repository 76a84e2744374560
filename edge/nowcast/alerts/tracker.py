"""One alert: from forecasts and observations to its level and its words."""

import math
from datetime import UTC, datetime

from msgspec import Struct

from edge.met.operations import OperationsSettings
from edge.nowcast.alerts.clearing import Clearing, ClearingTracker
from edge.nowcast.alerts.levels import Level as Level
from edge.nowcast.alerts.levels import LevelTracker, urgency
from edge.nowcast.alerts.reasons import value_at
from edge.nowcast.alerts.rules import AlertRules, Measurements
from edge.nowcast.alerts.selection import choose_target, observed_column
from edge.nowcast.alerts.settings import FOG, LVP
from edge.nowcast.alerts.settings import AlertSettings as AlertSettings
from edge.nowcast.alerts.wording import Surroundings, Wording
from edge.nowcast.forecasts import Basis, Forecast, Nowcast
from edge.nowcast.history import History

_USUAL_LIMITS = OperationsSettings()
_NOTHING_AROUND = Surroundings()


class Alert(Struct, frozen=True, kw_only=True):
    name: str = FOG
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
    def __init__(
        self,
        settings: AlertSettings,
        name: str = FOG,
        limits: OperationsSettings = _USUAL_LIMITS,
        answers_for_fog: str = LVP,
    ) -> None:
        self._name, self._settings = name, settings
        self.rules = AlertRules(name, settings, limits, answers_for_fog)
        self.levels = LevelTracker(settings)
        self._clearing = ClearingTracker()

    @property
    def episode_s(self) -> int | None:
        return self.levels.episode_s

    def update(self, history: History, nowcast: Nowcast, around: Surroundings = _NOTHING_AROUND) -> Alert:
        """The alert for the history's last row."""
        time_s, state = history.time_s.item(-1), self.levels.state
        basis = "mor_m" if nowcast.basis == "rvr_m" else nowcast.basis
        now = _measurements(history, basis, around)
        target = choose_target(
            self._settings.event,
            self._settings.max_lead_min,
            {forecast.event for forecast in nowcast.forecasts},
            {forecast.lead_min for forecast in nowcast.forecasts},
        )
        known = [forecast for forecast in nowcast.forecasts if forecast.probability is not None]
        followed = [forecast for forecast in known if forecast.event in target.events]
        if not followed:  # with one part unknown, the others can still warn
            followed = [f for f in known if any(f.event == part.name for part in self.rules.parts)]
        strongest = max((f for f in followed if f.lead_min in target.leads_min), key=_urgency, default=None)
        highest_urgency = _urgency(strongest) if strongest else math.nan
        telling = strongest if self.levels.forecast_level(highest_urgency) != "none" else None
        measured = self.rules.measure(now)
        level = self.levels.advance(time_s, measured, highest_urgency)
        outside = []
        if around.outside_reasons and level in ("watch", "warning", "unknown"):
            outside = around.outside_reasons(self._settings.event, self._settings.max_lead_min)
        words = Wording(self.rules, self.levels, history, basis, now, measured, around, telling, outside)
        episode = moment(self.episode_s)
        return Alert(
            name=self._name,
            level=level,
            event=self._settings.event,
            basis=observed_column(self.rules.parts[0], basis),
            since=datetime.fromtimestamp(state.since_s, UTC),
            raised_since=moment(state.raised_s),
            headline=words.headline(target.leads_min[-1]),
            doubted=words.doubted,
            reasons=words.reasons(),
            episode_id=None if episode is None else f"{episode:%Y%m%dT%H%MZ}",
            episode_since=episode,
            last_known_level=state.known_level if level == "unknown" else None,
            probability=round(strongest.probability or 0, 2) if strongest else None,
            lead_min=strongest.lead_min if strongest else None,
            clearing=self._clear(time_s, now, followed),
            note=target.note,
        )

    def _clear(self, time_s: int, now: Measurements, followed: list[Forecast]) -> Clearing | None:
        """A forecast of visibility says nothing about when a low ceiling will lift."""
        holding = [part for part in self.rules.parts if part.holds(now.value_m(part))]
        low_cloud = any(part.subject == "ceiling" for part in holding)
        if not (holding and followed) or (low_cloud and not any("ceiling" in f.event for f in followed)):
            return None
        chances: dict[int, float] = {}
        for forecast in followed:
            chances[forecast.lead_min] = max(chances.get(forecast.lead_min, 0), forecast.probability or 0)
        return self._clearing.update(time_s, chances)


def moment(time_s: int | None) -> datetime | None:
    return None if time_s is None else datetime.fromtimestamp(time_s, UTC)


def _measurements(history: History, basis: Basis, around: Surroundings) -> Measurements:
    columns = {"vis": basis, "rvr": "rvr_m", "ceiling": "ceiling_m"}
    metres = {subject: value_at(history, column) for subject, column in columns.items()}
    return Measurements(
        metres if around.ceiling_m is None else metres | {"ceiling": around.ceiling_m},
        value_at(history, "mor_1min_m"),
        around.sightings,
        around.aviation.lvp if around.aviation else None,
        around.at_least,
        around.provisional,
        around.doubt is not None,
    )


def _urgency(forecast: Forecast) -> float:
    return float(urgency(forecast.probability, forecast.threshold, forecast.predicted))
