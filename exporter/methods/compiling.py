"""Writing ONNX graphs: scikit-learn's estimators, and arithmetic of our own before and after them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, compose, helper, numpy_helper
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import is_classifier

Array = NDArray[Any]

# Fixed, so that a newer exporter still writes graphs that the oldest supported onnxruntime runs.
_OPSETS = {"": 17, "ai.onnx.ml": 3}


def convert(estimator: Any, width: int) -> ModelProto:
    """A classifier's last output is a plain tensor of probabilities."""
    model: ModelProto = convert_sklearn(
        estimator,
        "fogwatch",
        [("inputs", FloatTensorType([None, width]))],
        target_opset=_OPSETS,
        options={"zipmap": False} if is_classifier(estimator) else None,
    )
    return model


class GraphBuilder:
    """Collects a graph's nodes and constants. Each method returns the names of the tensors that it adds."""

    def __init__(self, prefix: str = "value") -> None:
        self._prefix = prefix
        self._names = 0
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def _new_name(self) -> str:
        self._names += 1
        return f"{self._prefix}{self._names}"

    def node(self, outputs: int, operator: str, *inputs: str | Array, **attributes: Any) -> list[str]:
        """An operator with that many outputs. An array among its inputs becomes a constant."""
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        results = [self._new_name() for _ in range(outputs)]
        self.nodes.append(helper.make_node(operator, names, results, **attributes))
        return results

    def __call__(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """An operator with one output."""
        return self.node(1, operator, *inputs, **attributes)[0]

    def constant(self, values: Array, name: str = "") -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values), name or self._new_name()))
        return self.constants[-1].name

    def double(self, value: str | Array) -> str:
        return self("Cast", value, to=TensorProto.DOUBLE)

    def single(self, value: str) -> str:
        return self("Cast", value, to=TensorProto.FLOAT)

    def affine(self, value: str, weights: str | Array, bias: str | Array) -> str:
        return self("Add", self("MatMul", value, weights), bias)

    def estimator(self, fitted: Any, value: str, keep_names: bool = False) -> str:
        """A scikit-learn estimator's prediction, or a classifier's probabilities.

        Only one estimator in a graph may keep the names that skl2onnx gives its tensors.
        """
        graph: GraphProto = convert(fitted, fitted.n_features_in_).graph
        if not keep_names:
            compose.add_prefix_graph(graph, f"{self._new_name()}_", inplace=True)
        self.nodes += [helper.make_node("Identity", [value], [graph.input[0].name]), *graph.node]
        self.constants += graph.initializer
        return str(graph.output[-1].name)


# Adds nodes that start from the named tensor, and returns the name of their result.
ToOnnx = Callable[[GraphBuilder, str], str]


def compile_model(to_onnx: ToOnnx, width: int) -> ModelProto:
    """A whole model, from float `features` [row, width] to float `scores` [row, target]."""
    graph = GraphBuilder()
    result = to_onnx(graph, "features")
    nodes = [*graph.nodes, helper.make_node("Identity", [result], ["scores"])]
    features = helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, width])
    scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, [None, None])
    return helper.make_model_gen_version(
        helper.make_graph(nodes, "fogwatch", [features], [scores], graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
    )
