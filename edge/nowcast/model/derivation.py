"""Forecasts of events that a bundle has not learned, from those that it has."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.events import SUBJECTS, Event, event_parts
from edge.nowcast.features.resolution import Floats32
from edge.nowcast.forecasts import FALLBACK, MODEL, RULE, Basis
from edge.nowcast.history import Floats
from edge.nowcast.model.graphs import log_odds, probability_of
from edge.nowcast.model.rvr_limits import Lighting, RvrLimit
from edge.nowcast.model.thresholds import PRESENT_COLUMNS, Thresholds

USUAL_THRESHOLD = 0.3
# Low visibility and a low ceiling mostly come together. This is how much the less likely part of a joined
# event adds, as a share of what it would add if they were independent.
_INDEPENDENCE = 0.4


class Chances(NamedTuple):
    probability: Floats  # [row, lead], or [row, event, lead] for all of a bundle's events
    decided_by: NDArray[np.int8]


class _Part:
    """One limit, read between the bundle's thresholds on its subject. RVR is read from the visibility."""

    def __init__(self, part: Event, source: "DerivationSource") -> None:
        self._present = PRESENT_COLUMNS[SUBJECTS.index(part.subject)]
        self._leads_min = np.array(source.leads_min)
        self._rungs = source.rungs("vis" if part.subject == "rvr" else part.subject)
        self._knots = np.log([source.events.events[rung].boundary_m for rung in self._rungs])
        self._log_limit = typical = np.log(part.boundary_m)
        self._rvr = None
        if part.subject == "rvr":
            self._rvr = RvrLimit(part.boundary_m, source.leads_min, source.lighting, source.basis)
            typical = self._rvr.typical
        self._beyond = not len(self._rungs) or typical > self._knots[-1]
        self.threshold = np.array(
            [
                USUAL_THRESHOLD if self._beyond else np.interp(typical, self._knots, at_lead[self._rungs])
                for at_lead in source.decision_thresholds.T
            ]
        )

    def __call__(self, features: Floats32, known: Chances) -> Chances:
        present_m = features[:, self._present, None]
        if self._beyond:
            probability = self._by_persistence(present_m)
            if len(self._rungs):
                probability = np.maximum(probability, known.probability[:, self._rungs[-1]])
            return Chances(probability, np.full(probability.shape, FALLBACK, np.int8))
        limit = self._rvr.log_visibility(features) if self._rvr else self._log_limit
        place = np.interp(np.nan_to_num(limit), self._knots, np.arange(len(self._knots)))
        rows, leads = np.arange(len(features))[:, None], np.arange(len(self._leads_min))
        below, above = ((rows, self._rungs[side(place).astype(int)], leads) for side in (np.floor, np.ceil))
        low, high = log_odds(known.probability[below]), log_odds(known.probability[above])
        probability = probability_of(low + place % 1 * (high - low))
        return Chances(np.where(np.isnan(present_m), np.nan, probability), known.decided_by[above])

    def _by_persistence(self, present_m: Floats32) -> Floats:
        """A logistic fit to the ceilings of four airports, for a subject that the bundle never saw."""
        margin = np.arcsinh(2 * (self._log_limit - np.log(np.maximum(present_m, 10))))
        hours = np.maximum(self._leads_min, 5) / 60
        return probability_of(1.8 * hours**-0.43 * margin - 1 - 0.4 * np.log(hours))


class DerivationSource(NamedTuple):
    """What a bundle offers to derive from."""

    events: Thresholds
    leads_min: tuple[int, ...]
    learned: NDArray[np.bool_]  # [event, lead]
    decision_thresholds: Floats  # [event, lead]
    basis: Basis
    lighting: Lighting

    def rungs(self, subject: str) -> NDArray[np.intp]:
        """The simple events on a subject that were learned at the most leads."""
        own = (self.events.subjects == SUBJECTS.index(subject)) & ~self.events.joined
        leads = self.learned.sum(axis=1)
        return np.flatnonzero(own & (leads == leads[own].max(initial=0)))


class DerivedEvent:
    def __init__(self, name: str, source: DerivationSource) -> None:
        self._parts = [_Part(part, source) for part in event_parts(name)]
        self.threshold: Floats = np.max([part.threshold for part in self._parts], axis=0).round(3)

    def __call__(self, features: Floats32, known: Chances) -> Chances:
        """With one part unknown, the others give the least that the chance can be."""
        (probability, decided_by), *others = (part(features, known) for part in self._parts)
        for other, other_decided_by in others:
            likelier = np.where((other > probability) | np.isnan(probability), other_decided_by, decided_by)
            by_rule = (decided_by == RULE) & (other_decided_by == RULE)
            decided_by = np.where(by_rule, RULE, np.maximum(likelier, MODEL)).astype(np.int8)
            most, least = np.fmax(probability, other), np.nan_to_num(np.minimum(probability, other))
            probability = most + _INDEPENDENCE * least * (1 - most)
        return Chances(probability, decided_by)
