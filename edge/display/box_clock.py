"""What time it is on a box, judged from its messages.

`expires` is on the box's clock, which may be wrong or simulated, and ours may be wrong too. Arrival proves
little: brokers and bridges hand over old messages. But old messages come in a burst or repeat themselves,
and only a running box sends times that advance in step with their arrivals. Two such messages tie its clock
to our time since boot, which nobody can set.
"""

import time
from typing import NamedTuple

_STEADY_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_LEAST_GAP_S = 1.0
_JITTER_SHARE = 0.25  # of the gap between two messages
_MOST_JITTER_S = 1.0


class Instant(NamedTuple):
    steady_s: float  # since boot, sleep included
    wall_s: float

    @classmethod
    def now(cls) -> "Instant":
        return cls(time.clock_gettime(_STEADY_CLOCK), time.time())


class _ClockSample(NamedTuple):
    steady_s: float
    lead_s: float  # of the box's clock over ours, in real seconds


class BoxClock:
    def __init__(self, simulated_speed: float | None = None) -> None:
        self.simulated_speed = simulated_speed
        self.speed = simulated_speed or 1
        self._previous: _ClockSample | None = None
        self._lead_s: float | None = None
        self._status_lead_s = -float("inf")

    @property
    def confirmed(self) -> bool:
        return self._lead_s is not None

    def add_sample(self, time_s: float, at: Instant, is_status: bool) -> None:
        """Take the `time` of a message that was not retained."""
        sample = _ClockSample(at.steady_s, time_s / self.speed - at.steady_s)
        if is_status:  # an observation from a feed may bear an earlier time than the box's; this never does
            self._status_lead_s = sample.lead_s
        previous = self._previous or sample
        gap_s = sample.steady_s - previous.steady_s
        if gap_s < _LEAST_GAP_S:
            self._previous = sample if sample.lead_s > previous.lead_s + _MOST_JITTER_S else previous
            return
        if abs(sample.lead_s - previous.lead_s) <= min(_JITTER_SHARE * gap_s, _MOST_JITTER_S):
            self._lead_s = max(sample.lead_s, previous.lead_s)
        self._previous = sample

    def now_s(self, at: Instant, both_synchronised: bool) -> float | None:
        """None while a simulated clock has not been seen running."""
        if self._lead_s is None:
            return None if self.simulated_speed else at.wall_s
        now_s = (at.steady_s + max(self._lead_s, self._status_lead_s)) * self.speed
        # Between two right clocks, a steady difference is delay on the way.
        return max(now_s, at.wall_s) if both_synchronised and not self.simulated_speed else now_s
