"""Forecasts that wait for their outcomes, and running sums of the outcomes that have come."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.history import Floats, Times
from edge.nowcast.learning.situations import SITUATIONS

CASE_STEP_S = 600  # the values are 10-minute means, so closer rows add nothing
UPDATE_STEP_S = 3600

_MEMORY_UPDATES = 2 * 8766  # two years of running: counted so, a wrong clock cannot erase the record
_INDEPENDENT_S = 1800  # forecasts closer than this, or than their lead, mostly repeat each other
_LONGEST_SHARE_S = 3600  # a row after an outage stands for no more than this
_TOLERANCE_SHARE, _LEAST_TOLERANCE_S, _MOST_TOLERANCE_S = 1 / 12, 59, 300

Indexes = NDArray[np.intp]
Target = tuple[str, int]
Stored = dict[Target, list[float]]


class RunningSums:
    """Two sums for each target and situation, which slowly forget."""

    def __init__(self, targets: Sequence[Target], stored: Stored) -> None:
        self._targets, self._stored = targets, stored
        nothing = [0.0] * (2 * SITUATIONS)
        by_target = np.reshape([stored.get(target, nothing) for target in targets], (-1, 2, SITUATIONS))
        self._closed = by_target.transpose(1, 0, 2)
        self._open = np.zeros_like(self._closed)  # the present hour's, which count from the next

    def add(self, hours: int, cells: Indexes, first: Floats, second: Floats) -> Floats:
        """[2, hour, target, situation]: the sums as they stood when each hour began.

        Hour 0 is the one that the last call ended in. `cells` are flat indexes into the last three axes.
        """
        shape = hours, *self._closed.shape[1:]
        added = np.array([np.bincount(cells, terms, np.prod(shape)) for terms in (first, second)], np.float64)
        added = added.reshape(2, *shape)
        added[:, 0] += self._open
        growth = np.exp(np.arange(hours) / _MEMORY_UPDATES)[:, None, None]
        sums = np.empty_like(added)
        sums[:, 0], sums[:, 1:] = self._closed, added[:, :-1] * growth[1:]
        np.cumsum(sums, axis=1, out=sums)
        sums /= growth
        self._closed, self._open = sums[:, -1].copy(), added[:, -1].copy()
        return sums

    def store(self) -> None:
        """Write the sums back to where they came from."""
        by_target = (self._closed + self._open).transpose(1, 0, 2).reshape(len(self._targets), -1)
        self._stored.update(zip(self._targets, by_target.tolist(), strict=True))


class Verified(NamedTuple):
    """One entry for each forecast whose outcome has just been observed."""

    issued: Indexes  # flat, into [case, event, lead] of the waiting cases followed by the new ones
    case: Indexes  # the new case that gave the outcome
    outcome: Floats
    weight: Floats  # 1 for a forecast that is independent of the others


def verify(waiting_s: Times, new_s: Times, outcomes: Floats, leads_min: Sequence[int]) -> Verified:
    """Pair each new case with the forecasts issued one lead before it. `outcomes` is [new case, event]."""
    all_s, leads_s = np.concatenate((waiting_s, new_s)), 60 * np.array(leads_min)
    wanted_s = new_s[:, None] - leads_s
    nearest = np.searchsorted((all_s[1:] + all_s[:-1]) / 2, wanted_s)
    tolerance_s = np.clip(leads_s * _TOLERANCE_SHARE, _LEAST_TOLERANCE_S, _MOST_TOLERANCE_S)
    paired = (np.abs(all_s[nearest] - wanted_s) <= tolerance_s) & (all_s[nearest] < new_s[:, None])
    case, event, lead = np.nonzero(paired[:, None] & ~np.isnan(outcomes)[..., None])
    share_s = np.minimum(np.diff(all_s, prepend=all_s[0])[len(waiting_s) :], _LONGEST_SHARE_S)
    weight = np.minimum(share_s[:, None] / np.maximum(leads_s, _INDEPENDENT_S), 1)
    issued = (nearest[case, lead] * outcomes.shape[1] + event) * len(leads_s) + lead
    return Verified(issued, case, outcomes[case, event], weight[case, lead])
