"""Arithmetic that runs in Python and can write itself as ONNX, so that a whole method becomes one graph."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, compose, helper, numpy_helper

from exporter.methods.compiling import OPSETS, convert

Array = NDArray[Any]


class Wiring:
    """A graph in the making. Values are known by the names that it hands out."""

    def __init__(self, prefix: str = "value") -> None:
        self._prefix = prefix
        self._names = 0
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def name(self) -> str:
        self._names += 1
        return f"{self._prefix}{self._names}"

    def several(self, outputs: int, operator: str, *inputs: str | Array, **attributes: Any) -> list[str]:
        """An operator's outputs. An array among its inputs becomes a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        results = [self.name() for _ in range(outputs)]
        self.nodes.append(helper.make_node(operator, names, results, **attributes))
        return results

    def __call__(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def _constant(self, values: Array) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values), self.name()))
        return self.constants[-1].name

    def double(self, value: str | Array) -> str:
        return self("Cast", value, to=TensorProto.DOUBLE)

    def single(self, value: str) -> str:
        return self("Cast", value, to=TensorProto.FLOAT)

    def affine(self, value: str, weights: str | Array, bias: str | Array) -> str:
        return self("Add", self("MatMul", value, weights), bias)

    def estimator(self, fitted: Any, value: str) -> str:
        """A scikit-learn estimator's prediction, or a classifier's probabilities."""
        graph: GraphProto = compose.add_prefix_graph(
            convert(fitted, fitted.n_features_in_).graph, f"{self.name()}_"
        )
        self.nodes += [helper.make_node("Identity", [value], [graph.input[0].name]), *graph.node]
        self.constants += graph.initializer
        return str(graph.output[-1].name)


@dataclass(frozen=True)
class Stage:
    """From float32 [row, column] to the same, by either road."""

    run: Callable[[Array], Array]
    wire: Callable[[Wiring, str], str]

    def compile(self, width: int) -> ModelProto:
        graph = Wiring()
        graph.nodes.append(helper.make_node("Identity", [self.wire(graph, "features")], ["scores"]))
        features = helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, width])
        scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, [None, None])
        return helper.make_model_gen_version(
            helper.make_graph(graph.nodes, "fogwatch", [features], [scores], graph.constants),
            opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        )


def in_turn(*stages: Stage) -> Stage:
    return Stage(
        lambda values: reduce(lambda result, stage: stage.run(result), stages, values),
        lambda graph, value: reduce(lambda result, stage: stage.wire(graph, result), stages, value),
    )


def side_by_side(stages: Sequence[Stage]) -> Stage:
    return Stage(
        lambda values: np.hstack([stage.run(values) for stage in stages]),
        lambda graph, value: graph("Concat", *(stage.wire(graph, value) for stage in stages), axis=1),
    )


def picking(available: Sequence[str], wanted: Sequence[str]) -> Stage:
    columns = np.array([*map(available.index, wanted)], np.int64)
    return Stage(
        lambda values: values[:, columns], lambda graph, value: graph("Gather", value, columns, axis=1)
    )


def linear(weights: Array, bias: Array) -> Stage:
    """In double precision, so that both roads round alike, and a tree after it finds the same leaf."""
    weights, bias = weights.astype(np.float64), bias.astype(np.float64)
    return Stage(
        lambda values: (values @ weights + bias).astype(np.float32),
        lambda graph, value: graph.single(graph.affine(graph.double(value), weights, bias)),
    )
