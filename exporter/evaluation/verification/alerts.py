"""What the tower would have seen: the box's own alert tracker, run over the period and scored by episode."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from edge.errors import UserError
from edge.met.operations import LVP_STATES, Lvp, OperationsSettings
from edge.nowcast.alerts.levels import LevelTracker, Measured, urgency
from edge.nowcast.alerts.rules import AlertRules, Measurements
from edge.nowcast.alerts.selection import AlertTarget, choose_target
from edge.nowcast.alerts.settings import FOG, AlertSettings
from edge.nowcast.alerts.sightings import Sighting
from edge.nowcast.fog_events import LEAST_NOTICE_MIN, FogEvents, find_fog_events, minutes_of_notice
from edge.nowcast.history import Floats, Times
from edge.nowcast.scores import ratio
from exporter.dataset.scoring import DAY_S
from exporter.evaluation import JSON_NAMES
from exporter.evaluation.bootstrap import DayBootstrap, Estimate, estimate
from exporter.evaluation.hindcast import Hindcast

RANKS = {"unknown": -1, "none": 0, "watch": 1, "warning": 2, "active": 3}
_MONTH_S = 30.44 * DAY_S
_WATCH_FRACTIONS = (0.05, 0.1, 0.2, 0.4)
_MIST_LIMITS_M = (1000, 2000, 5000)
_MOST_MISSES = 6


class TierScores(Struct, frozen=True, rename=JSON_NAMES):
    """A tier is an alert level together with the levels above it."""

    announced: int
    announced_share: Estimate
    median_notice_min: float  # of the announced onsets
    episodes: int
    false_episodes: int
    false_episodes_a_month: Estimate
    time_in_force_share: float  # of the time without fog
    onset: float  # by row, at the alert's longest lead


class Miss(Struct, frozen=True):
    onset: datetime
    duration_min: int
    lowest_m: float


class AlertScores(Struct, frozen=True):
    settings: AlertSettings
    note: str | None
    months: float
    onsets: int
    watch: TierScores
    warning: TierScores
    by_watch_fraction: dict[float, TierScores]
    by_mist_limit_m: dict[int, TierScores]  # a watch whenever the visibility is under a limit, with no model
    worst_misses: list[Miss]
    name: str
    time_shares: dict[str, float]  # by level


@dataclass(frozen=True)
class AlertLevels:
    rank: NDArray[np.int8]
    episode_s: Times  # the start of the current episode, or 0


class AlertHindcast:
    """`name` and `limits` matter for the alert `lvp`, which also follows the measured LVP state."""

    def __init__(
        self,
        hindcast: Hindcast,
        settings: AlertSettings,
        name: str = FOG,
        limits: OperationsSettings | None = None,
    ) -> None:
        self.hindcast, self.settings, self.name = hindcast, settings, name
        self.limits = limits or OperationsSettings()
        self._history = hindcast.history.rows(hindcast.period)
        self._rules = AlertRules(name, settings, self.limits)
        for part in self._rules.parts:
            if np.isnan(hindcast.metres(part)).all():
                raise UserError(
                    f"the archive has no {'RVR' if part.subject == 'rvr' else part.subject}: give one with "
                    f"the column {part.subject}_m, or an --event on visibility"
                )
        self.event = self._rules.parts[0]  # the part that `metres` is about
        predictions = hindcast.predictions
        self.target: AlertTarget = choose_target(
            settings.event, settings.max_lead_min, predictions.events, predictions.leads_min
        )
        leads = [predictions.leads_min.index(lead_min) for lead_min in self.target.leads_min]
        urgencies = [
            urgency(
                predictions.probability[:, event, leads],
                predictions.thresholds[..., event, leads],
                predictions.predicted[:, event, leads],
            )
            for event in map(predictions.events.index, self.target.events)
        ]
        self.urgency: Floats = np.fmax.reduce(np.hstack(urgencies), 1)
        self.metres = hindcast.metres(self.event)[hindcast.period]
        state = hindcast.state(settings.event)[hindcast.period]
        self.fog, known = state == 1, np.isfinite(state)
        self.fog_events: FogEvents = find_fog_events(hindcast.time_s, self.fog, known)
        self.onsets = self.fog_events.first[self.fog_events.onset_seen]
        self._gaps_s = np.diff(hindcast.time_s, append=hindcast.time_s[-1] + hindcast.cadence_s)
        self.row_s = np.where(self._gaps_s > hindcast.longest_gap_s, hindcast.cadence_s, self._gaps_s)
        self._duration_s = self.row_s * known
        self._measured = self._measure()
        self.levels = self.run(settings, self.urgency)

    def _measure(self) -> list[Measured]:
        """An archive's camera value is one figure, and stands for both bounds."""
        history = self._history
        basis = "mor_m" if self.hindcast.basis == "rvr_m" else self.hindcast.basis
        names = basis, "rvr_m", "ceiling_m", "mor_1min_m", "camera_minimum_m"
        columns = [history.column(name).tolist() for name in names]
        return [
            self._rules.measure(
                Measurements(
                    {"vis": visibility_m, "rvr": rvr_m, "ceiling": ceiling_m},
                    mor_1min_m,
                    () if math.isnan(camera_m) else (Sighting("", camera_m, camera_m, by_camera=True),),
                    lvp,
                )
            )
            for visibility_m, rvr_m, ceiling_m, mor_1min_m, camera_m, lvp in zip(
                *columns, self._lvp_states(), strict=True
            )
        ]

    def _lvp_states(self) -> Iterable[Lvp | None]:
        """By the quantities that the event names. The alert's own hold stands in for that of the state."""
        if not self._rules.follows_lvp:
            return [None] * len(self._history)
        metres = {
            part.subject: self.hindcast.metres(part)[self.hindcast.period] for part in self._rules.parts
        }
        if "vis" in metres:
            reported_m = self._history.column("visibility_m")
            metres["vis"] = np.where(np.isnan(reported_m), metres["vis"], reported_m)
        unused = np.full(len(self._history), np.inf)
        columns = [metres.get(subject, unused).tolist() for subject in ("rvr", "vis", "ceiling")]
        return [LVP_STATES[level] for level in map(self.limits.lvp_level, *columns)]

    def run(self, settings: AlertSettings, urgencies: Floats) -> AlertLevels:
        tracker, ranks, episodes_s = LevelTracker(settings), [], []
        for level in map(tracker.advance, self._history.time_s.tolist(), self._measured, urgencies.tolist()):
            ranks.append(RANKS[level])
            episodes_s.append(tracker.episode_s or 0)
        return AlertLevels(np.array(ranks, np.int8), np.array(episodes_s))

    def time_shares(self) -> dict[str, float]:
        """The share of the period at each level."""
        return {
            level: float(self.row_s @ (self.levels.rank == rank) / self.row_s.sum())
            for level, rank in RANKS.items()
        }

    def notice_min(self, levels: AlertLevels, tier: str) -> Floats:
        """For each onset, how long the tier had been in force without a break, since the last fog at most."""
        time_s = self.hindcast.time_s
        broken = (levels.rank < RANKS[tier]) | self.fog | (self._gaps_s > self.hindcast.longest_gap_s)
        return minutes_of_notice(time_s, ~broken, self.onsets)

    def score_tier(self, levels: AlertLevels, tier: str, bootstrap: DayBootstrap) -> TierScores:
        notice_min = self.notice_min(levels, tier)
        announced = notice_min >= LEAST_NOTICE_MIN
        in_force = levels.rank >= RANKS[tier]
        episodes_s = np.unique(levels.episode_s[in_force])
        false_s = np.setdiff1d(episodes_s, levels.episode_s[self.fog])
        day = self.hindcast.day
        by_day = [
            np.bincount(day[self.onsets], announced, bootstrap.days),
            np.bincount(day[self.onsets], None, bootstrap.days),
            np.bincount(day[np.searchsorted(self.hindcast.time_s, false_s)], None, bootstrap.days),
            np.bincount(day, self._duration_s / _MONTH_S, bootstrap.days),
        ]
        caught, onsets, false, months = bootstrap.totals(np.array(by_day, float).T).T
        clear_s = self._duration_s * ~self.fog
        return TierScores(
            announced=int(announced.sum()),
            announced_share=estimate(ratio(caught, onsets)),
            median_notice_min=float(np.median(notice_min[announced])) if announced.any() else math.nan,
            episodes=len(episodes_s),
            false_episodes=len(false_s),
            false_episodes_a_month=estimate(ratio(false, months)),
            time_in_force_share=float(ratio(clear_s @ in_force, clear_s.sum())),
            onset=self._onset_score(in_force),
        )

    def _onset_score(self, in_force: NDArray[np.bool_]) -> float:
        lead_min = self.target.leads_min[-1]
        if lead_min not in self.hindcast.later_rows or self.settings.event not in self.target.events:
            return math.nan
        pairs, _ = self.hindcast.pairs(self.settings.event, lead_min)
        rows = pairs.rows[pairs.observed & ~pairs.now]
        return float(ratio(in_force[rows].sum(), len(rows)))

    def score(self, bootstrap: DayBootstrap) -> AlertScores:
        watch = self.score_tier(self.levels, "watch", bootstrap)
        by_fraction = {self.settings.watch_fraction: watch}
        for fraction in set(_WATCH_FRACTIONS) - set(by_fraction):
            levels = self.run(structs.replace(self.settings, watch_fraction=fraction), self.urgency)
            by_fraction[fraction] = self.score_tier(levels, "watch", bootstrap)
        by_limit = {
            limit_m: self.score_tier(
                self.run(self.settings, (self.metres < limit_m).astype(float)),
                "watch",
                bootstrap,
            )
            for limit_m in _MIST_LIMITS_M
            if limit_m > self.event.threshold_m and self.event.subject != "ceiling"
        }
        return AlertScores(
            settings=self.settings,
            note=self.target.note,
            months=float(self._duration_s.sum() / _MONTH_S),
            onsets=len(self.onsets),
            watch=watch,
            warning=self.score_tier(self.levels, "warning", bootstrap),
            by_watch_fraction=dict(sorted(by_fraction.items())),
            by_mist_limit_m=by_limit,
            worst_misses=self._worst_misses(),
            name=self.name,
            time_shares=self.time_shares(),
        )

    def _worst_misses(self) -> list[Miss]:
        """The longest fogs that came without a watch."""
        missed = self.notice_min(self.levels, "watch") < LEAST_NOTICE_MIN
        time_s, lasts = self.hindcast.time_s, self.fog_events.last[self.fog_events.onset_seen]
        misses = [
            Miss(
                datetime.fromtimestamp(time_s[first], UTC),
                round((time_s[last] - time_s[first] + self.hindcast.cadence_s) / 60),
                float(np.nanmin(self.metres[first : last + 1])),
            )
            for first, last in zip(self.onsets[missed], lasts[missed], strict=True)
        ]
        return sorted(misses, key=lambda miss: (-miss.duration_min, miss.lowest_m))[:_MOST_MISSES]
