"""Fog as a tower counts it: fog_events, in which breaks of under an hour do not count as endings."""

from dataclasses import dataclass

import numpy as np

from edge.nowcast.history import Times
from edge.nowcast.scores import Flags
from exporter.evaluation.hindcast import Rows

_LONGEST_BREAK_S = 3600


@dataclass(frozen=True)
class FogEvents:
    first: Rows
    last: Rows
    onset_seen: Flags  # the observation just before exists, and is clear
    ending_seen: Flags


def find_fog_events(time_s: Times, fog: Flags, known: Flags, longest_gap_s: float) -> FogEvents:
    rows = np.flatnonzero(fog)
    # On hourly reports a whole hour lies between two rows of unbroken fog.
    limit_s = np.where(np.diff(rows) == 1, longest_gap_s, _LONGEST_BREAK_S)
    breaks = np.flatnonzero(np.diff(time_s[rows]) > limit_s)
    first, last = np.append(rows[:1], rows[breaks + 1]), np.append(rows[breaks], rows[-1:])
    linked = np.concatenate(([False], (np.diff(time_s) <= longest_gap_s) & known[:-1] & known[1:], [False]))
    return FogEvents(first, last, linked[first], linked[last + 1])
