"""Fog events in an archive."""

import numpy as np

from edge.nowcast.events import parse_event
from edge.nowcast.fog_events import find_fog_events
from edge.nowcast.history import History
from exporter.dataset.resolution import BASES, basis_of

FOG = parse_event("vis_lt_1000")


def describe_fog(history: History) -> str:
    """For the account of an import."""
    if not any(np.isfinite(history.column(basis)).any() for basis in BASES):
        return "unknown: it has no visibility, so cannot train a model"
    basis = basis_of(history)
    metres = history.column(basis)
    fog, known = FOG.holds(metres), np.isfinite(metres)
    count = len(find_fog_events(history.time_s, fog, known))
    return f"{count:,} ({basis} under {FOG.threshold_m}: {fog.sum() / known.sum():.1%} of the values)"
