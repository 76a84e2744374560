"""What the tower was shown at each minute of a period, as arrays."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from edge.clock import epoch_s
from edge.nowcast.history import Floats
from edge.storage.record import Record

States = NDArray[np.object_]

NOT_RUNNING = "not_running"
VALUES = (
    "mor_1min_m",
    "mor_10min_m",
    "visibility_m",
    "rvr_m",
    "ceiling_m",
    "cloud_oktas",
    "camera_minimum_m",
)
_ENDS_OF_A_RUN = ("stopped", "interrupted")


class MinuteSeries:
    """Where the record keeps only its changes any more, there are states but no values."""

    def __init__(self, record: Record, from_s: float, until_s: float) -> None:
        self.time_s = np.arange(60 * math.ceil(from_s / 60), until_s, 60, dtype=np.int64)
        self.changes = [*record.states_at(from_s).values()][::-1] + record.changes(from_s, until_s)
        self.running = np.zeros(len(self), bool)
        self.clock_trusted = np.ones(len(self), bool)
        self.values: dict[str, Floats] = defaultdict(self._unknown)
        self.probabilities: dict[str, Floats] = defaultdict(self._unknown)
        self.levels: dict[str, States] = defaultdict(self._not_running)
        self.sensors: dict[str, States] = defaultdict(self._not_running)
        self.lvp, self.category = self._not_running(), self._not_running()
        span = record.span()
        self.detailed_from_s = span[0] if span else math.inf
        self._read_changes(min(self.detailed_from_s, until_s))
        self._read_minutes(record, from_s, until_s)

    def __len__(self) -> int:
        return len(self.time_s)

    def index(self, time_s: float) -> int:
        """Of the first minute at or after this time."""
        return int(self.time_s.searchsorted(time_s))

    def _unknown(self) -> Floats:
        return np.full(len(self), np.nan)

    def _not_running(self) -> States:
        return np.full(len(self), NOT_RUNNING, object)

    def _read_minutes(self, record: Record, from_s: float, until_s: float) -> None:
        first_s = 60 * math.ceil(from_s / 60)
        for minute in record.minutes(from_s, until_s):
            at = (minute.time_s - first_s) // 60
            self.running[at], self.clock_trusted[at] = True, minute.clock_trusted
            self.lvp[at], self.category[at] = minute.lvp, minute.category
            for name in minute.values.keys() & VALUES:
                self.values[name][at] = minute.values[name]
            for name, probability in minute.probabilities.items():
                self.probabilities[name][at] = probability
            for name, level in minute.levels.items():
                self.levels[name][at] = level
            for name, state in minute.sensors.items():
                self.sensors[name][at] = state

    def _read_changes(self, until_s: float) -> None:
        """A state lasts until its next change, or until the service ends."""
        states: dict[tuple[str, str], str] = {}
        earlier = [change for change in self.changes if epoch_s(change.time) < until_s]
        bounds = [*(self.index(epoch_s(change.time)) for change in earlier), self.index(until_s)]
        for change, (first, end) in zip(earlier, pairwise(bounds), strict=True):
            if change.kind == "service" and change.state in _ENDS_OF_A_RUN:
                states = {}
            elif change.kind in ("alert", "sensor") or (
                change.kind in ("lvp", "category") and not change.subject
            ):
                states[change.kind, change.subject] = change.state
            self.running[first:end] = bool(states)
            for (kind, subject), state in states.items():
                self._states(kind, subject)[first:end] = state

    def _states(self, kind: str, subject: str) -> States:
        if subject:
            return (self.levels if kind == "alert" else self.sensors)[subject]
        return self.lvp if kind == "lvp" else self.category


def runs(states: States | NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The first index and the end of each stretch of equal states."""
    edges = np.flatnonzero(states[1:] != states[:-1]) + 1
    return list(pairwise([0, *edges.tolist(), len(states)])) if len(states) else []


def among(states: States, wanted: Sequence[str]) -> NDArray[np.bool_]:
    return np.asarray(np.logical_or.reduce([states == state for state in wanted]))


def hours_by_state(states: States) -> dict[str, float]:
    minutes: dict[str, int] = defaultdict(int)
    for first, end in runs(states):
        minutes[states[first]] += end - first
    return {state: round(count / 60, 2) for state, count in minutes.items()}
