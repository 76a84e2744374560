"""Where a replay differs from what the record says was issued."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from edge.clock import epoch_s, utc
from edge.core.changes import Change, ChangeDetector
from edge.core.inputs import ClockChanged, Input, Started
from edge.core.payloads import AlertPayload, Message
from edge.storage.record import Record

_KINDS = {"alert": "the alert {}", "category": "the category {}", "lvp": "the LVP state"}
_SAME_TIME_S = 2
_SAME_PROBABILITY = 0.02
_SETTLING_S = 600  # a replay that begins in the middle of a run lacks the frames of the 10-minute means
_MOST_LISTED = 10


@dataclass
class _Run:
    """A stretch without a restart or a step of the clock."""

    from_s: float
    until_s: float
    changes: list[Change] = field(default_factory=list)
    probabilities: dict[tuple[float, str], float] = field(default_factory=dict)


class _Difference(NamedTuple):
    from_s: float
    until_s: float
    what: str
    issued: str
    replayed: str


class Comparison:
    def __init__(self) -> None:
        self._runs: list[_Run] = []
        self._detector = ChangeDetector()
        self._clock_trusted = True

    def begin(self, started: Started, from_a_start: bool) -> None:
        self._detector, self._clock_trusted = ChangeDetector(), started.clock_trusted
        time_s = epoch_s(started.time)
        self._runs.append(_Run(time_s if from_a_start else time_s + _SETTLING_S, time_s))

    def follow(self, item: Input) -> None:
        time_s = epoch_s(item.time)
        if isinstance(item, ClockChanged):
            if item.step_s:
                if not self._clock_trusted:  # the record has that stretch under other times
                    self._runs.pop()
                self._detector = ChangeDetector()
                self._runs.append(_Run(time_s, time_s))
            self._clock_trusted = item.trusted
        self._runs[-1].until_s = time_s

    def read(self, message: Message) -> None:
        run = self._runs[-1]
        run.changes += [change for change in self._detector.read(message) if change.kind in _KINDS]
        topic, payload = message
        if isinstance(payload, AlertPayload) and topic != "alert" and payload.probability is not None:
            run.probabilities[payload.time.timestamp(), topic.removeprefix("alert/")] = payload.probability

    def verdict(self, record: Record) -> list[str]:
        """Sentences for the user."""
        differences: list[_Difference] = []
        gaps: list[tuple[float, int]] = []
        compared = False
        for run in (run for run in self._runs if run.from_s < run.until_s):
            issued = [*record.states_at(run.from_s).values(), *record.changes(run.from_s, run.until_s)]
            if issued := [change for change in issued if change.kind in _KINDS]:
                compared = True
                differences += _differences(run, issued)
            gaps += [
                (abs(probability - run.probabilities.get((minute.time_s, name), probability)), minute.time_s)
                for minute in record.minutes(run.from_s, run.until_s)
                for name, probability in minute.probabilities.items()
            ]
        if not compared:
            return [
                "The record does not hold this period, so the replay was not compared with what was issued."
            ]
        lines = [
            f"  {utc(from_s):%Y-%m-%d %H:%M:%S} to {utc(until_s):%H:%M:%S} UTC: {what} "
            f"was issued as {issued_state}, and is {replayed_state} in the replay"
            for from_s, until_s, what, issued_state, replayed_state in sorted(differences)[:_MOST_LISTED]
        ]
        if len(differences) > _MOST_LISTED:
            lines.append(f"  and {len(differences) - _MOST_LISTED} more")
        gap, gap_s = max(gaps, default=(0, 0))
        if gap > _SAME_PROBABILITY:
            lines.append(
                f"  an alert's probability differs by up to {gap:.2f}, at {utc(gap_s):%Y-%m-%d %H:%M} UTC"
            )
        if lines:
            return ["This replay differs from what was issued:", *lines]
        return ["The alerts, categories and LVP states of this replay agree with what was issued."]


def _differences(run: _Run, issued: list[Change]) -> Iterator[_Difference]:
    for key in {(change.kind, change.subject) for change in (*issued, *run.changes)}:
        steps = [
            (max(epoch_s(change.time), run.from_s), side, change.state)
            for side, changes in enumerate((issued, run.changes))
            for change in changes
            if (change.kind, change.subject) == key
        ]
        steps.sort(key=lambda step: step[0])
        ends_s = [*(step[0] for step in steps[1:]), run.until_s]
        states = ["unknown", "unknown"]
        # Until its first frame, a run that has just started leaves the last run's state on the broker.
        if steps[0][:2] == (run.from_s, 0) and any(side for _, side, _ in steps):
            states[1] = steps[0][2]
        for (from_s, side, state), until_s in zip(steps, ends_s, strict=True):
            states[side] = state
            if states[0] != states[1] and until_s - from_s > _SAME_TIME_S:
                yield _Difference(from_s, until_s, _KINDS[key[0]].format(key[1]).strip(), *states)
