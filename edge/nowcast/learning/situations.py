"""What was observed of each event, and the situations that are learned apart."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.events import SUBJECTS, involves
from edge.nowcast.features.resolution import known_ceiling_m, latest_visibility_m, runway_range_m
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import Floats, History
from edge.nowcast.model.thresholds import Thresholds
from edge.nowcast.scores import Flags

# The event is far and not expected; far, but the bundle sees a chance; measured to be near; or it holds.
QUIET, POSSIBLE, NEAR, HOLDING = range(4)
SITUATIONS = 4

_POSSIBLE_FROM = 0.05
_NEAR_FACTOR = 3
_NEAR_WITHIN_M = 2000


class Observed(NamedTuple):
    """Each is [row, event, 1]."""

    known: Flags
    holds: Flags
    near: Flags
    arriving: Flags  # only the last minute's value is under the limit


class EventObserver:
    def __init__(self, events: Thresholds, basis: Basis) -> None:
        self._events, self._basis = events, basis
        self._near_m = np.minimum(_NEAR_FACTOR * events.thresholds_m, events.thresholds_m + _NEAR_WITHIN_M)
        self._involved = np.array(
            [[involves(name, subject) for name in events.names] for subject in SUBJECTS]
        )

    def outcomes(self, history: History) -> Floats:
        """[row, event]: 1 or 0, and NaN where any part of the event is unknown or doubted.

        One part that holds would settle a joined event, but then only its occurrences would be counted.
        """
        by_subject = observed_m(history.trusted(), self._basis)
        holds = self._events.holds(self._events.values_m(by_subject))
        return np.where(np.isnan(by_subject) @ self._involved, np.nan, holds)

    def observe(self, history: History) -> Observed:
        by_subject = observed_m(history, self._basis)
        visibility_m = np.maximum(by_subject[:, 0], 1)
        latest_m = latest_visibility_m(visibility_m, history.column("mor_m"), history.column("mor_1min_m"))
        around_m = np.fmin(history.column("minimum_visibility_m"), history.column("camera_minimum_m"))
        versions = np.array([by_subject] * 3)
        versions[1:, :, :2] *= (np.array((latest_m, np.fmin(latest_m, around_m))) / visibility_m)[..., None]
        values_m = self._events.values_m(versions)[..., None]
        holds, latest_holds = self._events.holds(values_m[:2, ..., 0])[..., None]
        known = ~(np.isnan(by_subject) @ self._involved)[..., None]
        return Observed(known, holds, values_m[2] < self._near_m[:, None], latest_holds & ~holds)


def observed_m(history: History, basis: Basis) -> NDArray[np.float32]:
    """[row, subject]"""
    visibility_m, rvr_m = history.column(basis), history.column("rvr_m")
    if basis != "mor_m" and "rvr_m" in history.columns:  # only reports leave RVR out in good visibility
        rvr_m = runway_range_m(rvr_m, visibility_m)
    ceiling_m = known_ceiling_m(history.column("ceiling_m"), history.column("cloud_oktas"))
    return np.array((visibility_m, rvr_m, ceiling_m), np.float32).T


def situations(observed: Observed, probability: Floats) -> NDArray[np.intp]:
    """[row, event, lead]"""
    far = np.where(probability >= _POSSIBLE_FROM, POSSIBLE, QUIET)
    return np.where(observed.holds, HOLDING, np.where(observed.near, NEAR, far))
