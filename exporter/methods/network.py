"""A network with one hidden layer that forecasts every threshold at every lead.

It corrects a persistence baseline, so rare dense fog starts from persistence and borrows the rest from common
mist. It is the form of the starter model, and a part of the default method.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, numpy_helper
from sklearn.neural_network import MLPRegressor

from edge.nowcast.events import event_parts
from edge.nowcast.features.resolution import CLEAR_M, DENSEST_M, Floats32
from edge.nowcast.model.manifest import Graph
from edge.nowcast.model.thresholds import PRESENT, SUBJECTS
from exporter.methods.compiling import GraphBuilder, compile_model

UNITS = 160  # in each network that is fitted; an average has those of all its members
_MOST_DEVIATIONS = 5
_LEAST_M = np.array([DENSEST_M, DENSEST_M, 15], np.float32)  # by subject


@dataclass(frozen=True)
class Network:
    """Each feature gives two inputs: its standard score, zero if unknown, and whether it is known."""

    features: tuple[str, ...]  # among them thresholds.PRESENT, which feed only the baseline
    targets: tuple[tuple[str, int], ...]
    centre: Floats32
    scale: Floats32
    hidden_weights: Floats32  # [input, unit]
    hidden_bias: Floats32
    output_weights: Floats32  # [unit, target]
    output_bias: Floats32

    @property
    def _inputs_used(self) -> NDArray[np.int64]:
        return np.flatnonzero(self.hidden_weights.any(axis=1))

    def inputs(self, features: Floats32) -> Floats32:
        scores = np.clip((features - self.centre) / self.scale, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        known = ~np.isnan(features)
        return np.hstack((np.where(known, scores, 0), known), dtype=np.float32)

    def _baseline_terms(self) -> tuple[NDArray[np.int64], Floats32, Floats32, Floats32]:
        """For the subjects in use: their columns, least values and [subject, target] limits, or else 0."""
        limits_m = np.zeros((len(SUBJECTS), len(self.targets)), np.float32)
        for index, (event, _) in enumerate(self.targets):
            for part in event_parts(event):
                limits_m[SUBJECTS.index(part.subject), index] = part.boundary_m
        used = np.flatnonzero(limits_m.any(axis=1))
        columns = np.array([self.features.index(PRESENT[subject]) for subject in used], np.int64)
        strength = [(60 / max(lead_min, 5)) ** 0.6 for _, lead_min in self.targets]
        return columns, _LEAST_M[used], limits_m[used], np.array(strength, np.float32)

    def baseline(self, features: Floats32) -> Floats32:
        """[row, target] log-odds, up to a constant, by how far the nearest part is from its threshold."""
        columns, least_m, limits_m, strength = self._baseline_terms()
        present_m = np.clip(np.nan_to_num(features[:, columns], nan=CLEAR_M), least_m, CLEAR_M)
        margin = 2 * np.log(reduce(np.maximum, map(np.divide, limits_m, present_m.T[:, :, None])))
        return np.asarray((0.6 * np.arcsinh(margin) + 0.25 * np.sign(margin)) * strength, np.float32)

    def _estimator(self) -> MLPRegressor:
        """scikit-learn cannot fit to outcomes with gaps, but it runs and compiles the fitted weights."""
        estimator = MLPRegressor(hidden_layer_sizes=(len(self.hidden_bias),))
        estimator.coefs_ = [self.hidden_weights[self._inputs_used], self.output_weights]
        estimator.intercepts_ = [self.hidden_bias, self.output_bias]
        estimator.n_features_in_, estimator.n_outputs_ = len(self._inputs_used), len(self.targets)
        estimator.n_layers_, estimator.out_activation_ = 3, "identity"
        return estimator

    def predict(self, features: Floats32) -> Floats32:
        correction = self._estimator().predict(self.inputs(features)[:, self._inputs_used])
        return np.asarray(self.baseline(features) + correction.reshape(len(features), -1))

    def compile(self) -> ModelProto:
        return compile_model(self._to_onnx, len(self.features))

    def _to_onnx(self, graph: GraphBuilder, features: str) -> str:
        """The constants' names are part of the starter's format, since `from_graph` reads them."""
        zero, two, least, most, clear_m = (
            np.array(number, np.float32) for number in (0, 2, -_MOST_DEVIATIONS, _MOST_DEVIATIONS, CLEAR_M)
        )
        unknown = graph("IsNaN", features)
        centred = graph("Sub", features, graph.constant(self.centre, "centre"))
        scaled = graph("Div", centred, graph.constant(self.scale, "scale"))
        scores = graph("Clip", graph("Where", unknown, zero, scaled), least, most)
        inputs = graph("Concat", scores, graph.single(graph("Not", unknown)), axis=1)
        used = graph("Gather", inputs, graph.constant(self._inputs_used, "inputs_used"), axis=1)
        outputs = graph.estimator(self._estimator(), used, keep_names=True)

        columns, least_m, limits_m, strength = self._baseline_terms()
        present_m = graph("Gather", graph("Where", unknown, clear_m, features), columns[:, None], axis=1)
        present_m = graph("Min", graph("Max", present_m, least_m[:, None]), clear_m)
        ratio = graph("ReduceMax", graph("Div", limits_m, present_m), axes=[1], keepdims=0)
        margin = graph("Mul", graph("Log", ratio), two)
        return graph(
            "Sum",
            graph("Reshape", outputs, np.array([-1, len(self.targets)])),
            graph("Mul", graph("Asinh", margin), 0.6 * strength),
            graph("Mul", graph("Sign", margin), 0.25 * strength),
        )

    @classmethod
    def from_graph(cls, entry: Graph, model: ModelProto) -> "Network":
        """The inverse of `compile`."""
        stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
        hidden_weights = np.zeros((2 * len(entry.features), stored["coefficient"].shape[1]), np.float32)
        hidden_weights[stored["inputs_used"]] = stored["coefficient"]
        rest = stored["intercepts"].ravel(), stored["coefficient1"], stored["intercepts1"].ravel()
        return cls(entry.features, entry.targets, stored["centre"], stored["scale"], hidden_weights, *rest)

    def for_targets(self, targets: Sequence[tuple[str, int]]) -> "Network":
        """A target that this network lacks takes the weights of the most similar one."""

        def place(target: tuple[str, int]) -> list[float]:
            """A ceiling is about as rare as a visibility of ten times as many metres."""
            parts = event_parts(target[0])
            limit_m = max(part.threshold_m * (10 if part.subject == "ceiling" else 1) for part in parts)
            on_ceiling = sum(part.subject == "ceiling" for part in parts) / len(parts)
            return [np.log(limit_m), np.log(target[1] + 5), 2 * on_ceiling]

        distances = np.abs(np.array([*map(place, targets)])[:, None] - np.array([*map(place, self.targets)]))
        nearest = distances.sum(axis=2).argmin(axis=1)
        return replace(
            self,
            targets=tuple(targets),
            output_weights=self.output_weights[:, nearest],
            output_bias=self.output_bias[nearest],
        )


def average(networks: Sequence[Network], weights: Sequence[float]) -> Network:
    """One wider network with the weighted mean of their log-odds. They share inputs and targets."""
    shares = (np.array(weights) / sum(weights)).astype(np.float32)

    def half_precision(values: Floats32) -> Floats32:
        return values.astype(np.float16).astype(np.float32)  # halves the file, far within the fit's own noise

    return replace(
        networks[0],
        hidden_weights=half_precision(np.hstack([network.hidden_weights for network in networks])),
        hidden_bias=np.hstack([network.hidden_bias for network in networks]),
        output_weights=half_precision(
            np.vstack(
                [share * network.output_weights for share, network in zip(shares, networks, strict=True)]
            )
        ),
        output_bias=shares @ np.array([network.output_bias for network in networks]),
    )


def ensemble_members(network: Network) -> list[Network]:
    """The inverse of `average` with equal weights, except that the members keep their mean output bias."""
    count = len(network.hidden_bias) // UNITS
    return [
        replace(
            network,
            hidden_weights=network.hidden_weights[:, units],
            hidden_bias=network.hidden_bias[units],
            output_weights=count * network.output_weights[units],
        )
        for units in (slice(first, first + UNITS) for first in range(0, count * UNITS, UNITS))
    ]
