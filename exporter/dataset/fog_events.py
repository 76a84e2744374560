"""Fog events in an archive."""

import numpy as np

from edge.nowcast.alerts.selection import observed_column
from edge.nowcast.events import Event, parse_event
from edge.nowcast.features.resolution import runway_range_m
from edge.nowcast.fog_events import find_fog_events
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import Floats, History
from exporter.dataset.resolution import BASES, basis_of

FOG = parse_event("vis_lt_1000")


def event_metres(history: History, event: Event, basis: Basis) -> Floats:
    """The visibility or RVR that the event is about, in every row."""
    column = observed_column(event, basis)
    if column == "rvr_m":
        return runway_range_m(history.column(column), history.column(basis))
    return history.column(column)


def describe_fog(history: History) -> str:
    """For the account of an import."""
    if not any(np.isfinite(history.column(basis)).any() for basis in BASES):
        return "unknown: it has no visibility, so cannot train a model"
    basis = basis_of(history)
    metres = history.column(basis)
    fog, known = FOG.holds(metres), np.isfinite(metres)
    count = len(find_fog_events(history.time_s, fog, known))
    return f"{count:,} ({basis} under {FOG.threshold_m}: {fog.sum() / known.sum():.1%} of the values)"
