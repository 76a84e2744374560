"""From features and the graphs' scores to forecasts: chain, calibration, gate, order and ranges."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.events import event_parts, implies
from edge.nowcast.features.resolution import Floats32
from edge.nowcast.forecasts import DECIDERS as DECIDERS
from edge.nowcast.forecasts import FALLBACK as FALLBACK
from edge.nowcast.forecasts import MODEL as MODEL
from edge.nowcast.forecasts import RULE as RULE
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import Floats, Times
from edge.nowcast.model.derivation import Chances, DerivationSource, DerivedEvent
from edge.nowcast.model.gate import Gate
from edge.nowcast.model.graphs import probability_of
from edge.nowcast.model.manifest import Manifest
from edge.nowcast.model.markov import Chain
from edge.nowcast.model.rvr_limits import Lighting
from edge.nowcast.model.thresholds import PRESENT_COLUMNS, Thresholds

# In reports, a low ceiling in good visibility is often a slip, and the graphs learn to doubt it.
# While a low ceiling is measured, its chance stays above this share of the chain's.
_LEAST_SHARE, _LEAST_SHARE_FADES_MIN = 0.8, 120

# From features, and the [row, target] that the gate has settled, to the graphs' [row, target] log-odds.
Score = Callable[[Floats32, NDArray[np.bool_]], Floats]


@dataclass(frozen=True)
class Predictions:
    time_s: Times
    events: tuple[str, ...]
    leads_min: tuple[int, ...]
    probability: Floats  # [row, event, lead]; NaN while the event's subject is unknown
    predicted: NDArray[np.bool_]
    decided_by: NDArray[np.int8]  # an index into DECIDERS
    thresholds: Floats  # [event, lead], or [row, event, lead] once corrected by the box's learning
    quantiles_m: Floats  # [row, lead, 3]: 10 %, median and 90 %; 10,000 m means that or more

    @staticmethod
    def join(parts: Sequence["Predictions"]) -> "Predictions":
        """Batches of rows by one forecaster, as one."""
        if len(parts) == 1:
            return parts[0]
        by_row = ["time_s", "probability", "predicted", "decided_by", "quantiles_m"]
        by_row += ["thresholds"] if parts[0].thresholds.ndim == 3 else []
        joined: dict[str, Any] = {name: np.concatenate([getattr(p, name) for p in parts]) for name in by_row}
        return replace(parts[0], **joined)


class Forecaster:
    """`events` are wanted beside the bundle's own, whose probabilities they never change."""

    def __init__(
        self,
        manifest: Manifest,
        events: Iterable[str] = (),
        lighting: Lighting | None = None,
        basis: Basis | None = None,
    ) -> None:
        targets, self._leads_min = manifest.targets, manifest.leads_min
        self._all_events = every = Thresholds(target.event for target in targets)
        self._published_events = Thresholds((*manifest.events, *events))
        self.events = names = self._published_events.names
        self._shape = shape = len(every), len(self._leads_min)
        self._chain = Chain(every, [target.chain for target in targets])
        self._gate = Gate([target.gate for target in targets])
        self._ceiling_limits_m = np.array(
            [
                max((part.boundary_m for part in event_parts(name) if part.subject == "ceiling"), default=0)
                for name in self._all_events.names
            ]
        )
        self._least_shares = _LEAST_SHARE * np.exp(-np.array(manifest.leads_min) / _LEAST_SHARE_FADES_MIN)
        self._calibration = np.array([target.calibration for target in targets]).T.reshape(3, *shape)
        self._decider = np.where(self._calibration[0] == 0, FALLBACK, MODEL).astype(np.int8)

        learned = np.reshape([manifest.has_learned(target) for target in targets], shape)
        thresholds = np.reshape([target.threshold for target in targets], shape)
        source = DerivationSource(
            every, self._leads_min, learned, thresholds, basis or manifest.basis, lighting or Lighting()
        )
        self._places = np.array([every.names.index(name) if name in every.names else 0 for name in names])
        self._unlearned = ~learned[self._places] | np.array([[name not in every.names] for name in names])
        self._decision_thresholds = thresholds[self._places]
        self._derived = {
            index: DerivedEvent(name, source)
            for index, name in enumerate(names)
            if self._unlearned[index].any() or self._published_events.joined[index]
        }
        for index, derived in self._derived.items():
            np.copyto(self._decision_thresholds[index], derived.threshold, where=self._unlearned[index])
        self._own_events = Thresholds(manifest.events)
        self._own = np.array([names.index(name) for name in manifest.events])
        self._commoner = [
            (index, commoner)
            for index, name in enumerate(names)
            if name not in manifest.events
            and (commoner := [own for own in self._own if implies(name, names[own])])
        ]

    def __call__(self, time_s: Times, features: Floats32, score: Score | None) -> Predictions:
        """Without a way to score, the chain alone decides."""
        every = self._chances(features, score)
        ordered = Chances(self._all_events.in_order(every.probability), every.decided_by)
        probability, decided_by = every.probability[:, self._places], every.decided_by[:, self._places]
        unknown = np.isnan(self._published_events.present_m(features))[:, :, None]
        for index, derived in self._derived.items():
            if (wanted := self._unlearned[index] | unknown[:, index]).any():
                chances = derived(features, ordered)
                # With a part unknown, the other parts can say yes, but never no.
                unsure = unknown[:, index] & (chances.probability < self._decision_thresholds[index])
                np.copyto(probability[:, index], np.where(unsure, np.nan, chances.probability), where=wanted)
                np.copyto(decided_by[:, index], chances.decided_by, where=wanted)

        probability = self._in_order(probability).round(6)
        # Each event has its own threshold, but to predict dense fog is to predict fog.
        said_yes = np.where(np.isnan(probability), np.nan, probability >= self._decision_thresholds)
        return Predictions(
            time_s,
            self.events,
            self._leads_min,
            probability,
            self._published_events.in_order(said_yes) > 0,
            decided_by,
            self._decision_thresholds,
            self._all_events.quantiles_m(ordered.probability),
        )

    def _in_order(self, probability: Floats) -> Floats:
        if len(self._own) < len(self.events):
            probability[:, self._own] = self._own_events.in_order(probability[:, self._own])
            for index, commoner in self._commoner:
                most = np.fmin.reduce(probability[:, commoner], axis=1)
                np.copyto(probability[:, index], most, where=most < probability[:, index])
        return self._published_events.in_order(probability)

    def _chances(self, features: Floats32, score: Score | None) -> Chances:
        """For every event in the bundle, published or not."""
        present_m = self._all_events.present_m(features)
        chain = self._chain.log_odds(present_m)
        if score is None:
            probability, decided_by = probability_of(chain), np.full(chain.shape, FALLBACK, np.int8)
        else:
            settled = self._gate.settles(features)
            scores, settled = score(features, settled).reshape(chain.shape), settled.reshape(chain.shape)
            broken = ~np.isfinite(scores)
            of_graphs, of_chain, constant = self._calibration
            calibrated = of_graphs * np.where(broken, 0, scores) + of_chain * chain + constant
            probability = probability_of(np.where(broken, chain, calibrated))
            low_cloud = features[:, PRESENT_COLUMNS[2], None] < self._ceiling_limits_m
            least = low_cloud[..., None] * self._least_shares * probability_of(chain)
            probability = np.maximum(probability, least)
            probability = np.where(settled, self._gate.rates.reshape(self._shape), probability)
            decided_by = np.where(settled, RULE, np.where(broken, FALLBACK, self._decider))
        # Every forecast leans on the visibility, which is the first subject.
        probability[np.isnan(present_m + features[:, PRESENT_COLUMNS[:1]])] = np.nan
        return Chances(probability, decided_by)
