"""Fitting a network: AdamW on the log loss of all observed targets, with dropout of units and instruments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.events import event_parts
from edge.nowcast.features.catalogue import FEATURE_INDEX, FEATURES
from edge.nowcast.features.resolution import Floats32
from edge.nowcast.history import Floats
from edge.nowcast.model.batches import batches
from edge.nowcast.model.thresholds import PRESENT
from exporter.dataset.cases import AIR, Cases
from exporter.dataset.outages import outage_masks
from exporter.methods.adam import Adam
from exporter.methods.network import UNITS, Network

_WARM_UP_STEPS = 30
_PATTERNS = 4096  # dropout masks are drawn once and reused, since drawing them costs more than a step
_SAMPLE = 8000
_ROWS_AT_ONCE = 2048
_MOST_CASES = 45_000
_NEW_INPUT_RATE_FACTOR = 6  # inputs that the starter lacks, such as wind direction, start from zero
_COMMON_ABOVE_M = {"vis": 2000, "rvr": 2000, "ceiling": 200}
_COMMON_WEIGHT = 0.3  # or haze, which is most of the loss, would take most of the units
# Forecasting the air as well is an auxiliary task: it trains the hidden layer on hours without fog too.
_AIR_WEIGHT = 0.1
_AIR_CENTRE = np.array([9, 1, 7, 1.5], np.float32)
_AIR_SCALE = np.array([0.7, 0.5, 1, 0.4], np.float32)


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float
    weight_decay: float
    dropout: float
    outages: float  # the share of cases shown with instruments or history missing
    batch: int = 256
    feature_dropout: float = 0.1

    def learning_rate_at(self, step: int) -> float:
        """It warms up and then falls to zero. Steps count from 0."""
        return self.learning_rate * min((step + 1) / _WARM_UP_STEPS, 1) * (1 - step / self.steps)


def is_common(event: str) -> bool:
    return any(part.threshold_m > _COMMON_ABOVE_M[part.subject] for part in event_parts(event))


def network_template(
    cases: Cases,
    features: Sequence[str],
    targets: Sequence[tuple[str, int]],
    rng: np.random.Generator,
    pretrained: Network | None = None,
) -> Network:
    """No units yet, only the scaling: that of `pretrained` for its features, else from the cases."""
    names = tuple(dict.fromkeys((*(pretrained.features if pretrained else ()), *PRESENT, *features)))
    chance = cases.interest / cases.interest.sum()
    sample = np.ma.masked_invalid(cases.rows(rng.choice(len(cases), _SAMPLE, p=chance)).columns(names))
    centre = sample.mean(0).filled(0).astype(np.float32)
    scale = np.maximum(sample.std(0), sample.ptp(0) / 12).filled(0).astype(np.float32)
    scale[scale < 1e-3] = 1
    if pretrained:
        centre[: len(pretrained.features)], scale[: len(pretrained.features)] = (
            pretrained.centre,
            pretrained.scale,
        )
    hidden, output = np.zeros((2 * len(names), 0), np.float32), np.zeros((0, len(targets)), np.float32)
    return Network(names, tuple(targets), centre, scale, hidden, hidden[0], output, output.sum(0))


def transfer_weights(template: Network, pretrained: Network) -> Network:
    """`pretrained`, laid out for the features and targets of a template that was made from it."""
    known = np.arange(len(pretrained.features))
    weights = np.zeros((2 * len(template.features), len(pretrained.hidden_bias)), np.float32)
    weights[np.r_[known, len(template.features) + known]] = pretrained.hidden_weights
    laid_out = replace(pretrained, features=template.features, centre=template.centre, scale=template.scale)
    return replace(laid_out, hidden_weights=weights).for_targets(template.targets)


class TrainingSet:
    """Cases as a network's inputs and outcomes. Those near fog are drawn more often and weigh less."""

    def __init__(
        self,
        template: Network,
        cases: Cases,
        rng: np.random.Generator,
        site_weights: Floats | None = None,
        most_cases: int = _MOST_CASES,
    ) -> None:
        self._template, self._rng = template, rng
        chance = cases.interest * (1 if site_weights is None else site_weights)
        self._chance = chance / chance.sum()
        self._used = self._inputs_to_learn(set(cases.observed_features))
        weight = 1 / cases.interest
        weight /= weight @ self._chance
        drawn = np.flatnonzero(chance)
        if len(drawn) > most_cases:
            kept = _chance_to_keep(self._chance, most_cases)
            drawn = np.flatnonzero(rng.random(len(cases)) < kept)
            chance = chance / np.where(kept > 0, kept, 1)
        self._chance = chance[drawn] / chance[drawn].sum()

        common = np.where([is_common(event) for event, _ in template.targets], _COMMON_WEIGHT, 1)
        by_output = np.r_[common, np.full(cases.future_air[0].size, _AIR_WEIGHT)]
        self._inputs = np.empty((len(drawn), len(self._used)), np.float32)
        self._baseline = np.empty((len(drawn), len(template.targets)), np.float32)
        self._observed, self._weights = np.empty((2, len(drawn), len(by_output)), np.float32)
        for rows in batches(np.arange(len(drawn)), _ROWS_AT_ONCE):
            part = cases.rows(drawn[rows])
            features = part.columns(template.features)
            self._inputs[rows] = template.inputs(features).take(self._used, axis=1)
            self._baseline[rows] = template.baseline(features)
            air_now = np.nan_to_num(part.columns(AIR) - _AIR_CENTRE)[:, None]
            air = ((part.future_air - _AIR_CENTRE - air_now / 2) / _AIR_SCALE).reshape(len(part), -1)
            observed = np.hstack((part.outcomes_of(template.targets), air))
            self._weights[rows] = np.isfinite(observed) * weight[drawn[rows], None] * by_output
            self._observed[rows] = np.nan_to_num(observed)

    def _inputs_to_learn(self, observed: set[str]) -> NDArray[np.intp]:
        """The observed features' values, and one flag for each instrument and each depth of history."""
        values = []
        flags: dict[tuple[str, int, int | None], int] = {}
        for index, name in enumerate(self._template.features):
            if name in observed and name not in PRESENT:
                feature = FEATURES[FEATURE_INDEX[name]]
                values.append(index)
                depth = feature.memory_min if feature.instrument in ("visibility", "minimum") else 0
                flags.setdefault(
                    (feature.instrument, depth, feature.lead_min), len(self._template.features) + index
                )
        return np.array([*values, *flags.values()], np.intp)

    def initial_network(self) -> Network:
        """Random weights, and outputs that give each event its frequency."""
        targets = len(self._template.targets)
        hidden = np.zeros((2 * len(self._template.features), UNITS), np.float32)
        hidden[self._used] = self._rng.normal(0, max(len(self._used), 1) ** -0.5, (len(self._used), UNITS))
        output = self._rng.normal(0, 0.3 * UNITS**-0.5, (UNITS, targets)).astype(np.float32)
        rows = self._rng.choice(len(self._chance), _SAMPLE, p=self._chance)
        bias, weights = np.full(targets, -2, np.float32), self._weights[rows, :targets]
        for _ in range(6):
            chance = _sigmoid(self._baseline[rows] + bias)
            excess = ((self._observed[rows, :targets] - chance) * weights).sum(0)
            bias += np.clip(excess / ((chance * (1 - chance) * weights).sum(0) + 1), -2, 2)
        zeros = np.zeros(UNITS, np.float32)
        return replace(
            self._template, hidden_weights=hidden, hidden_bias=zeros, output_weights=output, output_bias=bias
        )

    def fit(self, start: Network, schedule: Schedule) -> Network:
        rng, targets, batch = self._rng, len(start.targets), schedule.batch
        air = self._observed.shape[1] - targets
        layers = [
            start.hidden_weights[self._used],
            start.hidden_bias.copy(),
            np.pad(start.output_weights, ((0, 0), (0, air))),
            np.pad(start.output_bias, (0, air)),
        ]
        hidden_weights, hidden_bias, output_weights, output_bias = layers
        factor = np.where(hidden_weights.any(axis=1, keepdims=True), 1, _NEW_INPUT_RATE_FACTOR).astype(
            np.float32
        )
        optimiser = Adam(layers, 0.99, 1e-3, schedule.weight_decay, rate_factors=(factor, 1, 1, 1))
        input_masks = self._input_masks(schedule)
        kept = rng.random((_PATTERNS, len(hidden_bias))) >= schedule.dropout
        unit_masks = (kept / (1 - schedule.dropout)).astype(np.float32)

        for step, rows in enumerate(rng.choice(len(self._chance), (schedule.steps, batch), p=self._chance)):
            first_input, first_unit = rng.integers(_PATTERNS - batch, size=2)
            inputs = self._inputs[rows] * input_masks[first_input : first_input + batch]
            hidden = inputs @ hidden_weights + hidden_bias
            slope = (hidden > 0) * unit_masks[first_unit : first_unit + batch]
            hidden *= slope
            outputs = hidden @ output_weights + output_bias
            outputs[:, :targets] = _sigmoid(outputs[:, :targets] + self._baseline[rows])
            error = (outputs - self._observed[rows]) * self._weights[rows]
            hidden_error = error @ output_weights.T * slope
            gradients = inputs.T @ hidden_error, hidden_error.sum(0), hidden.T @ error, error.sum(0)
            optimiser.step(gradients, schedule.learning_rate_at(step))

        # What this archive never showed must have no effect when a box supplies it.
        all_weights = np.zeros_like(start.hidden_weights)
        all_weights[self._used] = hidden_weights
        return replace(
            start,
            hidden_weights=all_weights,
            hidden_bias=hidden_bias,
            output_weights=output_weights[:, :targets],
            output_bias=output_bias[:targets],
        )

    def _input_masks(self, schedule: Schedule) -> Floats32:
        names = self._template.features
        present = self._rng.permutation(outage_masks(names, _PATTERNS, schedule.outages, self._rng))
        kept = (self._rng.random(present.shape) >= schedule.feature_dropout) / (1 - schedule.feature_dropout)
        return np.hstack((present * kept, present), dtype=np.float32).take(self._used, axis=1)


def _chance_to_keep(chance: Floats, count: int) -> Floats:
    """In proportion to `chance`, but at most 1, so that about `count` cases are kept."""
    kept = chance
    for _ in range(8):
        kept = np.minimum(kept * count / kept.sum(), 1)
    return kept


def _sigmoid(log_odds: Floats32) -> Floats32:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds))
