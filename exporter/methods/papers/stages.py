"""Pipeline stages that run in Python and also write themselves as ONNX, so that a method is one graph."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from exporter.methods.compiling import Array as Array
from exporter.methods.compiling import ToOnnx


@dataclass(frozen=True)
class Stage:
    """One function from float32 [row, column] to the same, in numpy and in ONNX."""

    run: Callable[[Array], Array]
    to_onnx: ToOnnx


def sequential(*stages: Stage) -> Stage:
    return Stage(
        lambda values: reduce(lambda result, stage: stage.run(result), stages, values),
        lambda graph, value: reduce(lambda result, stage: stage.to_onnx(graph, result), stages, value),
    )


def concatenated(stages: Sequence[Stage]) -> Stage:
    return Stage(
        lambda values: np.hstack([stage.run(values) for stage in stages]),
        lambda graph, value: graph("Concat", *(stage.to_onnx(graph, value) for stage in stages), axis=1),
    )


def column_selector(available: Sequence[str], wanted: Sequence[str]) -> Stage:
    columns = np.array([*map(available.index, wanted)], np.int64)
    return Stage(
        lambda values: values[:, columns], lambda graph, value: graph("Gather", value, columns, axis=1)
    )


def linear(weights: Array, bias: Array) -> Stage:
    """In double precision, so that numpy and ONNX round alike, and a tree after it finds the same leaf."""
    weights, bias = weights.astype(np.float64), bias.astype(np.float64)
    return Stage(
        lambda values: (values @ weights + bias).astype(np.float32),
        lambda graph, value: graph.single(graph.affine(graph.double(value), weights, bias)),
    )
