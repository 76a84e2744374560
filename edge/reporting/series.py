"""What the tower was shown at each minute of a period, as arrays."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from sys import intern

import numpy as np
from numpy.typing import NDArray

from edge.clock import epoch_s
from edge.core.changes import Change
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


class MinuteSeries:
    """Where the record has only its changes, from age or a full disk, there are states but no values."""

    def __init__(self, record: Record, from_s: float, until_s: float) -> None:
        self.time_s = np.arange(60 * math.ceil(from_s / 60), until_s, 60, dtype=np.int64)
        self.changes = [*record.states_at(from_s).values()][::-1] + record.changes(from_s, until_s)
        self.running = np.zeros(len(self), bool)
        self.detailed = np.zeros(len(self), bool)
        self.clock_trusted = np.ones(len(self), bool)
        self.values: dict[str, Floats] = defaultdict(self._unknown)
        self.lowest: dict[str, Floats] = defaultdict(self._unknown)  # also between the whole minutes
        self.problems: dict[str, NDArray[np.bool_]] = defaultdict(lambda: np.zeros(len(self), bool))
        self.probabilities: dict[str, Floats] = defaultdict(self._unknown)
        self.levels: dict[str, States] = defaultdict(self._not_running)
        self.sensors: dict[str, States] = defaultdict(self._not_running)
        self.lvp, self.category = self._not_running(), self._not_running()
        span = record.span()
        self.detailed_from_s = span[0] if span else math.inf
        last = record.last_change()  # the service may have died since, with nobody to note it
        self._read_changes(record.last_heard_s(epoch_s(last.time)) if last else from_s)
        self._read_minutes(record, from_s, until_s)

    def __len__(self) -> int:
        return len(self.time_s)

    def index(self, time_s: float) -> int:
        """Of the first minute at or after this time."""
        return int(self.time_s.searchsorted(time_s))

    def worst(self, name: str, rows: slice) -> Floats:
        """The lowest value that was shown in each minute."""
        values = self.values[name][rows]
        return np.asarray(np.fmin(values, self.lowest[name][rows])) if name in self.lowest else values

    def _unknown(self) -> Floats:
        return np.full(len(self), np.nan)

    def _not_running(self) -> States:
        states = np.empty(len(self), object)
        states.fill(NOT_RUNNING)  # np.full would make a new string for each minute
        return states

    def _read_minutes(self, record: Record, from_s: float, until_s: float) -> None:
        first_s = 60 * math.ceil(from_s / 60)
        for minute in record.minutes(from_s, until_s):
            at = (minute.time_s - first_s) // 60
            self.running[at] = self.detailed[at] = True
            self.clock_trusted[at] = minute.clock_trusted
            self.lvp[at], self.category[at] = intern(minute.lvp), intern(minute.category)
            for name in minute.values.keys() & VALUES:
                self.values[name][at] = minute.values[name]
            for name, metres in minute.lowest.items():
                self.lowest[name][at] = metres
            for part in minute.problems:
                if not part.startswith("sensor "):
                    self.problems[part][at] = True
            for name, probability in minute.probabilities.items():
                self.probabilities[name][at] = probability
            for name, level in minute.levels.items():
                self.levels[name][at] = intern(level)
            for name, state in minute.sensors.items():
                self.sensors[name][at] = intern(state)

    def _read_changes(self, until_s: float) -> None:
        """A state lasts until its next change, or until the service ends or starts again."""
        states: dict[tuple[str, str], str] = {}
        changes = [change for change in self.changes if change.kind != "acknowledgement"]
        ends_s = [*map(_reached_s, changes[1:]), until_s]
        for change, end_s in zip(changes, ends_s, strict=False):
            if change.kind == "service":
                states = {}
            elif change.kind in ("alert", "sensor", "problem") or (
                change.kind in ("lvp", "category") and not change.subject
            ):
                states[change.kind, change.subject] = change.state
            rows = slice(self.index(epoch_s(change.time)), self.index(end_s))
            self.running[rows] = bool(states)
            for (kind, subject), state in states.items():
                if kind == "problem":
                    self.problems[subject][rows] = state != "ok"
                else:
                    self._states(kind, subject)[rows] = state

    def _states(self, kind: str, subject: str) -> States:
        if subject:
            return (self.levels if kind == "alert" else self.sensors)[subject]
        return self.lvp if kind == "lvp" else self.category


def _reached_s(change: Change) -> float:
    """How far the clock had run before this change. Nothing was issued in the time that it leapt over."""
    return epoch_s(change.time) - max(float(change.details.get("step_s", 0)), 0)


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
