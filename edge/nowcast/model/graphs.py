"""Running a bundle's ONNX graphs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.features.catalogue import SITE_FEATURES, feature_columns
from edge.nowcast.features.resolution import Floats32
from edge.nowcast.history import Floats
from edge.nowcast.model.manifest import Graph

_LEAST_PROBABILITY = 1e-6
_ENOUGH_KNOWN = 0.7  # of the features from others' inputs, for them to have their full weight


def log_odds(probability: Floats) -> Floats:
    bounded = np.minimum(np.maximum(probability, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
    return np.asarray(np.log(bounded / (1 - bounded)))


def probability_of(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def open_graph(model: bytes) -> Callable[[Floats32], Any]:
    """A function from the graph's input to its last output. It uses one thread, which never spins."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4  # failures are raised, so they need not be printed as well
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    input_name, outputs = session.get_inputs()[0].name, [session.get_outputs()[-1].name]
    return lambda features: session.run(outputs, {input_name: features})[0]


class Scorer:
    """The weighted mean of several graphs' log-odds in each target; zero where no graph covers it.

    As neighbours, the TAF or guidance go missing, the weight moves to graphs that never leaned on them.
    """

    def __init__(
        self, graphs: Sequence[tuple[Graph, Callable[[Floats32], Any]]], targets: Sequence[tuple[str, int]]
    ) -> None:
        position = {target: index for index, target in enumerate(targets)}
        self._graphs = [
            (
                graph,
                run,
                feature_columns(graph.features),
                np.array([position[target] for target in graph.targets]),
            )
            for graph, run in graphs
        ]
        # [graph, 2]: with none of the others' inputs, and with enough of them.
        self._weights = np.reshape(
            [(g.weight, g.weight if g.informed_weight is None else g.informed_weight) for g, _ in graphs],
            (-1, 2),
        )
        self._covers = np.zeros((len(targets), len(graphs)), np.float32)
        for index, (_, _, _, covered) in enumerate(self._graphs):
            self._covers[covered, index] = 1
        self._totals = (self._covers @ self._weights).T
        self.covered = np.asarray(self._totals.any(axis=0))
        used = feature_columns({name for graph, _ in graphs for name in graph.features})
        self._others = used[used >= len(SITE_FEATURES)]

    def __call__(
        self, features: Floats32, settled: NDArray[np.bool_] | None = None, singly: bool = False
    ) -> Floats:
        """[row, target] from all the features. A graph skips rows where its targets are all settled.

        A graph's last digits depend on how many rows it is given. `singly` gives it one, as the box does.
        """
        known = (~np.isnan(features[:, self._others])).sum(axis=1)
        informed = np.minimum(known / max(_ENOUGH_KNOWN * len(self._others), 1), 1)
        shares = np.array((1 - informed, informed)).T
        weights = shares @ self._weights.T  # [row, graph]
        if settled is not None:
            weights *= (~settled @ self._covers) > 0
        total = np.zeros((len(features), len(self.covered)))
        for index in weights.any(axis=0).nonzero()[0].tolist():
            graph, run, columns, covered = self._graphs[index]
            rows = weights[:, index].nonzero()[0]
            given = features[rows].take(columns, axis=1)
            output = np.asarray([run(row) for row in given[:, None]] if singly else run(given), np.float64)
            output = output.reshape(len(rows), -1)[:, -len(covered) :]
            scores = output if graph.output == "log_odds" else log_odds(output)
            total[rows[:, None], covered] += weights[rows, index, None] * scores
        return np.asarray(total / np.maximum(shares @ self._totals, 1e-12))
