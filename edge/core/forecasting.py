"""From the box's history to its nowcast, alert, outlook, skill and trend messages."""

import logging
import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from edge.clock import utc
from edge.config.tables import Config
from edge.core.lifetimes import MINUTELY_LIFETIME_S
from edge.core.model import LoadedModel, fallback_model, objections
from edge.core.payloads import AlertPayload, Message, NowcastPayload, OutlookPayload, SkillPayload, Trend
from edge.core.quality.doubts import Backdated
from edge.errors import UserError
from edge.nowcast.alerts.site_alerts import SiteAlerts
from edge.nowcast.alerts.tracker import Alert
from edge.nowcast.alerts.wording import Surroundings
from edge.nowcast.events import event_parts
from edge.nowcast.forecasts import Nowcast
from edge.nowcast.history import Floats, History
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.learning.learner import Learner
from edge.nowcast.outlook.results import NO_LIBRARY, Outlook
from edge.nowcast.skill import SkillTracker

_OUTLOOK_EVERY_S = 3600
_SKILL_EVERY_S = 1800
_CHECKPOINTS_KEPT = 8  # copies of what the box has learned, one with each report of skill
_TREND_STEP_S = 300
_TREND_SPAN_S = 6 * 3600

log = logging.getLogger(__name__)


class Occasion(NamedTuple):
    """All that the messages of one moment are made from. None of it changes afterwards."""

    now_s: float
    inputs: ModelInputs
    clock_trusted: bool
    around: Surroundings
    with_nowcast: bool  # False: only the alerts are published
    minute: Literal["first", "later"] | None  # on the minute, the slower topics may be due too

    @property
    def reports_skill(self) -> bool:
        return self.minute == "first" or (self.minute is not None and self.now_s % _SKILL_EVERY_S == 0)


class Forecasting:
    def __init__(self, config: Config, simulated: bool, model: LoadedModel) -> None:
        self._config = config
        self._simulated = simulated
        self._alerts = SiteAlerts(config.alerts, config.operations)
        self._sent: dict[str, tuple[Alert, float]] = {}  # by topic, with its time
        self._skill = SkillTracker()
        self._learner = Learner()
        self._learned: deque[tuple[float, bytes]] = deque(maxlen=_CHECKPOINTS_KEPT)
        self.use(model)

    def use(self, model: LoadedModel) -> None:
        self._outlook: Outlook | None = None
        nowcaster = model.nowcaster
        if nowcaster and model.health.state == "ok" and (found := objections(self._config, nowcaster)):
            model = model._replace(health=replace(model.health, problem="; ".join(found)))
        self.model = model
        self.basis = nowcaster.basis if nowcaster else self._config.model.basis or "mor_m"
        parts = [part for event in (nowcaster.events if nowcaster else ()) for part in event_parts(event)]
        # An inclusive threshold is passed just above its value.
        self.thresholds_m = sorted(
            self._alerts.thresholds_m | {part.threshold_m + 0.01 * part.inclusive for part in parts}
        )

    def restore(self, state: dict[str, bytes], history: History) -> None:
        try:
            if "alerts" in state:
                self._alerts.restore(state["alerts"])
            elif "alert" in state:
                self._alerts.restore_single(state["alert"], history.time_s.item(-1) if len(history) else None)
        except (UserError, msgspec.DecodeError, UnicodeDecodeError) as error:
            log.warning("starting without the stored alerts: %s", error)
        try:
            self._skill = SkillTracker(state.get("skill"))
        except UserError as error:
            log.warning("starting without the stored scores: %s", error)
        try:
            self._learner = Learner(state.get("learning"))
        except UserError as error:
            log.warning("starting without what the box has learned: %s", error)

    def state(self, with_skill: bool) -> dict[str, bytes]:
        state = {"alerts": self._alerts.state()}
        return (
            state | {"skill": self._skill.state(), "learning": self._learner.state()} if with_skill else state
        )

    def shift(self, step_s: float) -> None:
        self._alerts.shift(step_s)
        self._learned = deque(
            ((time_s + step_s, state) for time_s, state in self._learned), _CHECKPOINTS_KEPT
        )

    def unlearn(self, now_s: float, verdicts: Sequence[Backdated]) -> None:
        """Go back to what was known before a sensor froze, as its values have passed for outcomes."""
        if span_s := max((verdict.span_s for verdict in verdicts if verdict.concerns_outcomes), default=0):
            while len(self._learned) > 1 and self._learned[-1][0] > now_s - span_s:
                self._learned.pop()
            if self._learned:
                self._learner = Learner(self._learned[-1][1])
            self._skill.forget_pending()

    def clock_stepped(self) -> None:
        self._skill.forget_pending()
        self._learner.forget_pending()
        self._sent.clear()

    def stamp(self, now_s: float, lifetime_s: float) -> dict[str, Any]:
        return {"time": utc(now_s), "expires": utc(now_s + lifetime_s), "simulated": self._simulated}

    def issue(self, stretches: Sequence[Sequence[Occasion]]) -> list[list[Message]]:
        """Each occasion's messages. A stretch's last history ends with one row for each of its occasions."""
        occasions = [occasion for stretch in stretches for occasion in stretch]
        ends = [(stretch[-1].inputs, len(stretch)) for stretch in stretches]
        nowcasts = self._nowcasts(ends, occasions[-1].clock_trusted)
        return [list(self._messages(*pair)) for pair in zip(occasions, nowcasts, strict=True)]

    def _messages(self, occasion: Occasion, nowcast: Nowcast) -> Iterator[Message]:
        now_s, history, around = occasion.now_s, occasion.inputs.site, occasion.around
        stamp = self.stamp(now_s, MINUTELY_LIFETIME_S)
        if around.at_least:
            nowcast = _within_range(nowcast, history.column("mor_1min_m").item(-1))
        if nowcast.forecasts and occasion.with_nowcast:
            yield Message("nowcast", NowcastPayload(**asdict(nowcast), model=self.model.health.name, **stamp))
        alerts, most_urgent = self._alerts.update(history, nowcast, around)
        for topic, alert in {"alert": most_urgent, **{f"alert/{a.name}": a for a in alerts}}.items():
            before, sent_s = self._sent.get(topic, (alert, -math.inf))
            if alert.level != before.level:
                self._outlook = None  # it started from weather that has gone
            if alert != before or now_s - sent_s > 30:
                self._sent[topic] = alert, now_s
                yield Message(topic, AlertPayload(**asdict(alert), **stamp))
        self._skill.add(history, nowcast)
        if occasion.minute:
            yield from self._summaries(now_s, history, occasion.clock_trusted, occasion.minute == "first")
        if occasion.reports_skill:
            self._learned.append((now_s, self._learner.state()))
            report = self._skill.report(now_s, self._learner.gains())
            yield Message("skill", SkillPayload(**asdict(report), **self.stamp(now_s, 2.5 * _SKILL_EVERY_S)))

    def _summaries(
        self, now_s: float, history: History, clock_trusted: bool, first: bool
    ) -> Iterator[Message]:
        if first or now_s % _TREND_STEP_S == 0:
            recent = history.between(now_s - _TREND_SPAN_S)
            mor_m, visibility_m = (
                _stepped(recent, recent.column(name)) for name in ("mor_m", "visibility_m")
            )
            stamp = self.stamp(now_s, 2.5 * _TREND_STEP_S)
            yield Message(
                "trend", Trend(step_min=_TREND_STEP_S // 60, mor_m=mor_m, visibility_m=visibility_m, **stamp)
            )
        due = first or now_s % _OUTLOOK_EVERY_S == 0
        if due or not (self._outlook and self._outlook.hours):
            before, self._outlook = self._outlook, self._look_ahead(history, clock_trusted)
            if due or self._outlook != before:
                stamp = self.stamp(now_s, 1.25 * _OUTLOOK_EVERY_S)
                yield Message("outlook", OutlookPayload(**asdict(self._outlook), **stamp))

    def _look_ahead(self, history: History, clock_trusted: bool) -> Outlook:
        if self.model.outlook_forecaster is None:
            return Outlook(reason=NO_LIBRARY if self.model.health.state == "ok" else "no model is loaded")
        try:
            return self.model.outlook_forecaster.issue(history, clock_trusted)
        except Exception as error:  # as for the nowcast
            return Outlook(reason=f"the model's past cases cannot be searched: {error}"[:200])

    def _nowcasts(self, ends: list[tuple[ModelInputs, int]], clock_trusted: bool) -> list[Nowcast]:
        if self.model.nowcaster is None:
            return [Nowcast(self.basis, [], [])] * sum(count for _, count in ends)
        try:
            correct = self._learner.correct if self._config.model.learn else None
            return self.model.nowcaster.issue_last(ends, clock_trusted, correct)
        except Exception as error:  # whatever is wrong with a model, observations and alerts must go on
            log.exception("the model failed")
            self.use(fallback_model(self.model.chain, f"the model failed while running: {error}"[:200]))
            return self._nowcasts(ends, clock_trusted)


def _within_range(nowcast: Nowcast, range_end_m: float) -> Nowcast:
    """Without the forecasts of events that a sensor at the end of its range would take to hold already."""
    forecasts = [
        replace(forecast, probability=None, predicted=None)
        if any(part.subject == "vis" and part.holds(range_end_m) for part in event_parts(forecast.event))
        else forecast
        for forecast in nowcast.forecasts
    ]
    return replace(nowcast, forecasts=forecasts)


def _stepped(history: History, metres: Floats) -> list[float | None]:
    steps: list[float | None] = [None] * (_TREND_SPAN_S // _TREND_STEP_S + 1)
    ages_s = history.time_s[-1] - history.time_s
    on_step = (ages_s % _TREND_STEP_S == 0) & (metres >= 0)
    for age_s, value in zip(ages_s[on_step].tolist(), metres[on_step].tolist(), strict=True):
        steps[-1 - age_s // _TREND_STEP_S] = round(value)
    return steps
