"""The one definition of a fog event: foggy observations, joined over short breaks and short gaps."""

from dataclasses import dataclass

import numpy as np

from edge.nowcast.alerts.selection import observed_column
from edge.nowcast.events import Event, parse_event
from edge.nowcast.features.resolution import runway_range_m
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import Floats, History, Times
from edge.nowcast.scores import Flags
from exporter.dataset.pairing import Rows
from exporter.dataset.resolution import BASES, basis_of

FOG = parse_event("vis_lt_1000")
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


def event_metres(history: History, event: Event, basis: Basis) -> Floats:
    """The visibility or RVR that the event is about, in every row."""
    column = observed_column(event, basis)
    if column == "rvr_m":
        return runway_range_m(history.column(column), history.column(basis))
    return history.column(column)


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


def describe_fog(history: History) -> str:
    """For the account of an import."""
    if not any(np.isfinite(history.column(basis)).any() for basis in BASES):
        return "unknown: it has no visibility, so cannot train a model"
    basis = basis_of(history)
    metres = history.column(basis)
    fog, known = FOG.holds(metres), np.isfinite(metres)
    count = len(find_fog_events(history.time_s, fog, known))
    return f"{count:,} ({basis} under {FOG.threshold_m}: {fog.sum() / known.sum():.1%} of the values)"
