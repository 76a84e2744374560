"""The one definition of a fog event, and of its notice: foggy observations, joined over short breaks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.history import Floats, Times
from edge.nowcast.scores import Flags

Rows = NDArray[np.intp]

LEAST_NOTICE_MIN = 10  # with less, an onset does not count as announced
_LONGEST_BREAK_S = 3600
_BRIDGED_GAP_S = 7200  # one missing hourly report does not cut a fog in two


@dataclass(frozen=True)
class FogEvents:
    first: Rows
    last: Rows
    onset_seen: Flags  # the observation just before exists, and is clear
    ending_seen: Flags

    def __len__(self) -> int:
        return len(self.first)


def longest_step_s(time_s: Times) -> float:
    """Observations farther apart than this do not show when the weather changed between them."""
    usual_s = np.quantile(np.diff(time_s), 0.9, method="lower") if len(time_s) > 1 else 0
    return max(1.5 * float(usual_s), _LONGEST_BREAK_S)


def longest_gap_s(time_s: Times) -> float:
    """Up to this far apart, two foggy observations with none between them belong to one fog."""
    return max(longest_step_s(time_s), _BRIDGED_GAP_S)


def find_fog_events(time_s: Times, fog: Flags, known: Flags) -> FogEvents:
    rows = np.flatnonzero(fog)
    unbroken = np.diff(np.cumsum(known)[rows]) == 1
    limit_s = np.where(unbroken, longest_gap_s(time_s[known]), _LONGEST_BREAK_S)
    breaks = np.flatnonzero(np.diff(time_s[rows]) > limit_s)
    first, last = np.append(rows[:1], rows[breaks + 1]), np.append(rows[breaks], rows[-1:])
    near = np.diff(time_s) <= longest_step_s(time_s[known])
    linked = np.concatenate(([False], near & known[:-1] & known[1:], [False]))
    return FogEvents(first, last, linked[first], linked[last + 1])


def minutes_of_notice(time_s: Times, standing: Flags, onsets: Rows) -> Floats:
    """For each onset, how long an alert had been `standing` without a break just before it."""
    start = np.maximum.accumulate(np.where(standing, 0, np.arange(len(time_s)) + 1))
    return np.asarray((time_s[onsets] - time_s[np.append(0, start)[onsets]]) / 60, np.float64)
