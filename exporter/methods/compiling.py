"""scikit-learn estimators as ONNX graphs, with arithmetic of our own before and after them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper, parser
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import is_classifier

# Fixed, so that a newer exporter still writes graphs that the oldest supported onnxruntime runs.
OPSETS = {"": 17, "ai.onnx.ml": 3}
_IR_VERSION = 8


def convert(estimator: Any, width: int, options: Mapping[str, Any] | None = None) -> ModelProto:
    """The graph's input is named `inputs`. A classifier's last output is a plain tensor of probabilities."""
    chosen = {**({"zipmap": False} if is_classifier(estimator) else {}), **(options or {})}
    model: ModelProto = convert_sklearn(
        estimator,
        "fogwatch",
        [("inputs", FloatTensorType([None, width]))],
        target_opset=OPSETS,
        options=chosen or None,
    )
    return model


def surround(
    core: ModelProto,
    width: int,
    before: Sequence[str],
    after: Sequence[str],
    constants: Mapping[str, NDArray[Any]],
) -> ModelProto:
    """Nodes in ONNX text: `before` leads from `features` to `inputs`, `after` from `outputs` to `scores`."""
    nodes = [
        *map(parser.parse_node, before),
        *core.graph.node,
        helper.make_node("Identity", [core.graph.output[-1].name], ["outputs"]),
        *map(parser.parse_node, after),
    ]
    graph = helper.make_graph(
        nodes,
        "fogwatch",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, width])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, [None, None])],
        [*core.graph.initializer, *(numpy_helper.from_array(np.asarray(v), k) for k, v in constants.items())],
    )
    opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
