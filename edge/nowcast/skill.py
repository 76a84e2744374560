"""The box scores its own forecasts as their times arrive, beside persistence."""

import math
import zlib
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from operator import add

import msgspec
import numpy as np
from msgspec import Struct

from edge.errors import UserError
from edge.nowcast.forecasts import Basis, Nowcast
from edge.nowcast.history import History
from edge.nowcast.learning.learner import LearningGain
from edge.nowcast.learning.situations import EventObserver
from edge.nowcast.model.thresholds import Thresholds
from edge.nowcast.scores import SQUARED_ERROR, TALLY_SIZE, Contingency, Tally, outcome_slot, skill_score

WINDOW_DAYS = 30
_FORMAT_VERSION = 1
_DAY_S = 86_400

_Target = tuple[str, int]  # event and lead
_Sums = dict[_Target, list[float]]


class RunningScores(Struct, frozen=True):
    """Null where the cases so far leave a score undefined."""

    pod: float | None
    far: float | None
    csi: float | None
    brier: float | None


class TargetSkill(Struct, frozen=True):
    event: str
    lead_min: int
    cases: int  # minutes, so one fog gives many
    events: int
    forecast: RunningScores
    persistence: RunningScores
    brier_skill: float | None  # over persistence; null until the event has occurred
    onset: float | None
    ending: float | None


class SkillReport(Struct, frozen=True):
    window_days: int
    recent: list[TargetSkill]
    since: datetime | None
    overall: list[TargetSkill]
    learning: list[LearningGain] = []  # what the box's corrections have gained over its bundle


class _Issued(Struct, gc=False):
    event: str
    lead_min: int
    now: bool
    predicted: bool
    probability: float


class _State(Struct):
    format_version: int = _FORMAT_VERSION
    since_s: int | None = None
    days: dict[int, _Sums] = {}
    earlier: _Sums = {}  # the days that have left the window


class SkillTracker:
    def __init__(self, state: bytes | None = None) -> None:
        """Raises UserError if `state` is damaged or from a newer release."""
        self._state = _decode(state) if state else _State()
        self._pending: dict[int, list[_Issued]] = {}
        self._last_s = 0
        self._basis: Basis | None = None

    def state(self) -> bytes:
        """The scores so far. Forecasts that are not yet due are left out."""
        return zlib.compress(msgspec.msgpack.encode(self._state))

    def forget_pending(self) -> None:
        self._pending.clear()

    def add(self, history: History, nowcast: Nowcast) -> None:
        time_s = history.time_s.item(-1)
        # Nowcasts between the minutes are set off by a change, so they would be a biased sample.
        if time_s % 60 or time_s == self._last_s:
            return
        if time_s < self._last_s or (nowcast.forecasts and nowcast.basis != self._basis):
            self._basis = nowcast.basis
            self.forget_pending()
        elif time_s > self._last_s + 60:
            self._pending = {due_s: issued for due_s, issued in self._pending.items() if due_s >= time_s}
        self._last_s = time_s
        events = {item.event for item in (*nowcast.forecasts, *self._pending.get(time_s, ()))}
        if not events:
            return
        names, observer = _observer(frozenset(events), self._basis or nowcast.basis)
        (states,) = observer.outcomes(history.rows(slice(-1, None))).tolist()
        holds = {name: bool(state) for name, state in zip(names, states, strict=True) if state == state}
        for forecast in nowcast.forecasts:
            event, lead_min, probability = forecast.event, forecast.lead_min, forecast.probability
            if probability is not None and event in holds:
                self._pending.setdefault(time_s + 60 * lead_min, []).append(
                    _Issued(event, lead_min, holds[event], bool(forecast.predicted), probability)
                )
        self._score(time_s, holds)  # last, because a forecast with a lead of 0 is due at once

    def report(self, time_s: float, learning: Iterable[LearningGain] = ()) -> SkillReport:
        state, today = self._state, int(time_s // _DAY_S)
        recent = [sums for day, sums in state.days.items() if today - WINDOW_DAYS < day <= today]
        since = None if state.since_s is None else datetime.fromtimestamp(state.since_s, UTC)
        overall = _summarise([state.earlier, *state.days.values()])
        return SkillReport(WINDOW_DAYS, _summarise(recent), since, overall, list(learning))

    def _score(self, time_s: int, holds: dict[str, bool]) -> None:
        due = [issued for issued in self._pending.pop(time_s, ()) if issued.event in holds]
        if not due:
            return
        today = self._day(time_s)
        for issued in due:
            observed, target = holds[issued.event], (issued.event, issued.lead_min)
            sums = today.get(target) or today.setdefault(target, [0.0] * TALLY_SIZE)
            sums[outcome_slot(issued.now, issued.predicted, observed)] += 1
            sums[SQUARED_ERROR] += (issued.probability - observed) ** 2

    def _day(self, time_s: int) -> _Sums:
        state, day = self._state, time_s // _DAY_S
        if day not in state.days:
            if len(state.days) >= WINDOW_DAYS:
                state.earlier = _total([state.earlier, state.days.pop(next(iter(state.days)))])
            state.days[day] = {}
            state.since_s = state.since_s or time_s
        return state.days[day]


_thresholds = lru_cache(maxsize=4)(Thresholds)


@lru_cache(maxsize=4)
def _observer(events: frozenset[str], basis: Basis) -> tuple[tuple[str, ...], EventObserver]:
    thresholds = _thresholds(events)
    return thresholds.names, EventObserver(thresholds, basis)


def _decode(data: bytes) -> _State:
    try:
        state = msgspec.msgpack.decode(zlib.decompress(data), type=_State)
    except (zlib.error, UnicodeDecodeError, msgspec.DecodeError) as damage:
        raise UserError(f"the stored forecast scores are damaged: {damage}") from damage
    if state.format_version > _FORMAT_VERSION:
        raise UserError("the stored forecast scores are from a newer Fogwatch: upgrade to read them")
    return state


def _total(periods: list[_Sums]) -> _Sums:
    total: _Sums = {}
    for period in periods:
        for target, sums in period.items():
            total[target] = list(map(add, total[target], sums)) if target in total else sums.copy()
    return total


def _summarise(periods: list[_Sums]) -> list[TargetSkill]:
    total = _total(periods)
    events = _thresholds(frozenset(event for event, _ in total)).names if total else ()
    targets = sorted(total, key=lambda target: (events.index(target[0]), target[1]))
    tally = Tally(np.array([total[target] for target in targets]).reshape(-1, TALLY_SIZE))
    table = tally.forecast
    columns = zip(
        [event for event, _ in targets],
        [lead_min for _, lead_min in targets],
        table.cases.astype(int).tolist(),
        table.events.astype(int).tolist(),
        _scores(table, tally.brier),
        _scores(tally.persistence, tally.persistence_brier),
        _rounded(np.where(table.events > 0, skill_score(tally.brier, tally.persistence_brier), np.nan)),
        _rounded(tally.onset),
        _rounded(tally.ending),
        strict=True,
    )
    return [TargetSkill(*row) for row in columns]


def _scores(table: Contingency, brier: np.ndarray) -> list[RunningScores]:
    columns = (_rounded(table.pod), _rounded(table.far), _rounded(table.csi), _rounded(brier, 6))
    return [RunningScores(*row) for row in zip(*columns, strict=True)]


def _rounded(values: np.ndarray, digits: int = 3) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.round(digits).tolist()]
