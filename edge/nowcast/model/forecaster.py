"""From features and the graphs' scores to forecasts: chain, calibration, gate, order and ranges."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.features.resolution import Singles
from edge.nowcast.history import Floats, Times
from edge.nowcast.model.gate import Gate
from edge.nowcast.model.graphs import probability_of
from edge.nowcast.model.manifest import Manifest
from edge.nowcast.model.markov import Chain
from edge.nowcast.model.thresholds import Thresholds

DECIDERS: tuple[Literal["rule", "model", "fallback"], ...] = ("rule", "model", "fallback")
RULE, MODEL, FALLBACK = range(3)

# From features, and the [row, target] that the gate has settled, to the graphs' [row, target] log-odds.
Score = Callable[[Singles, NDArray[np.bool_]], Floats]


@dataclass(frozen=True)
class Predictions:
    time_s: Times
    events: tuple[str, ...]
    leads_min: tuple[int, ...]
    probability: Floats  # [row, event, lead]; NaN while the event's subject is unknown
    predicted: NDArray[np.bool_]
    decided_by: NDArray[np.int8]  # an index into DECIDERS
    thresholds: Floats  # [event, lead]
    quantiles_m: Floats  # [row, lead, 3]: 10 %, median and 90 %; 10,000 m means that or more


class Forecaster:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._all_events = Thresholds(target.event for target in manifest.targets)
        self._published_events = Thresholds(manifest.events)
        self._published = np.array([self._all_events.names.index(event) for event in manifest.events])
        self._shape = shape = len(self._all_events), len(manifest.leads_min)
        self._chain = Chain(self._all_events, [target.chain for target in manifest.targets])
        self._gate = Gate([target.gate for target in manifest.targets])
        self._calibration = np.array([target.calibration for target in manifest.targets]).T.reshape(3, *shape)
        self._decision_thresholds = np.array([target.threshold for target in manifest.targets]).reshape(
            shape
        )[self._published]
        self._decider = np.where(self._calibration[0] == 0, FALLBACK, MODEL).astype(np.int8)

    def __call__(self, time_s: Times, features: Singles, score: Score | None) -> Predictions:
        """Without a way to score, the chain alone decides."""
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
            probability = np.where(settled, self._gate.rates.reshape(self._shape), probability)
            decided_by = np.where(settled, RULE, np.where(broken, FALLBACK, self._decider))
        probability[np.isnan(present_m)] = np.nan

        published = self._published_events.in_order(probability[:, self._published]).round(6)
        return Predictions(
            time_s,
            self._manifest.events,
            self._manifest.leads_min,
            published,
            # Each event has its own threshold, but to predict dense fog is to predict fog.
            self._published_events.in_order((published >= self._decision_thresholds).astype(np.float64)) > 0,
            decided_by[:, self._published],
            self._decision_thresholds,
            self._all_events.quantiles_m(self._all_events.in_order(probability)),
        )
