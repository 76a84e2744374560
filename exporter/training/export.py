"""Compiling models into a bundle's members, and proving that they compute what the training library does."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from edge.errors import UserError
from edge.nowcast.bundle import REFERENCE_MEMBER, Reference
from edge.nowcast.features.catalogue import FEATURES, feature_columns
from edge.nowcast.features.resolution import Floats32
from edge.nowcast.model.batches import batches
from edge.nowcast.model.graphs import Scorer, open_graph, probability_of
from edge.nowcast.model.manifest import Graph
from exporter.dataset.cases import Cases
from exporter.dataset.outages import outage_masks
from exporter.methods.method import Model, reference_scorer
from exporter.parallel import in_parallel

PARITY_TOLERANCE = 1e-4
_ROWS_WITH_GAPS = 1500
_MOST_ROWS = 8000
_ROWS_AT_ONCE = 2048
_REFERENCE_ROWS = 12


def export_models(models: Sequence[Model], cases: Cases) -> tuple[tuple[Graph, ...], dict[str, bytes]]:
    features = _test_rows(cases)
    inputs = [features, *batches(cases.features[:: -(-len(cases) // _MOST_ROWS)], _ROWS_AT_ONCE)]
    graphs = [model.entry(f"graphs/{number}.onnx") for number, model in enumerate(models)]
    members = {
        graph.member: model.compile().SerializeToString(deterministic=True)
        for graph, model in zip(graphs, models, strict=True)
    }
    exports = [(model, graph, members[graph.member]) for graph, model in zip(graphs, models, strict=True)]
    in_parallel(lambda export: _check_parity(*export, inputs), exports, "Checking the export")

    names = list(dict.fromkeys(name for model in models for name in model.features))
    examples = features[:: -(-len(features) // _REFERENCE_ROWS)]
    expected = reference_scorer(models, cases.targets)(examples).round(4)
    members[REFERENCE_MEMBER] = msgspec.json.encode(
        Reference(names, examples[:, feature_columns(names)].tolist(), expected.tolist())
    )
    return tuple(graphs), members


def _check_parity(model: Model, graph: Graph, onnx: bytes, inputs: list[Floats32]) -> None:
    graph, model = (
        msgspec.structs.replace(graph, weight=1, informed_weight=1),
        replace(model, weight=1, informed_weight=1),
    )
    compiled, fitted = (
        Scorer([(graph, open_graph(onnx))], model.targets),
        reference_scorer([model], model.targets),
    )
    for batch in inputs:
        errors = np.abs(probability_of(compiled(batch)) - probability_of(fitted(batch))).max(axis=0)
        if not errors.max() <= PARITY_TOLERANCE:
            event, lead_min = model.targets[errors.argmax()]
            raise UserError(
                f"ONNX and scikit-learn differ by {errors.max():.2g} for {event} at {lead_min} min, so the "
                "model was not written: try another method, or other versions of skl2onnx and onnxruntime"
            )


def _test_rows(cases: Cases) -> Floats32:
    """Training rows from the foggiest to the clearest, and the same again with values missing."""
    rng = np.random.default_rng(0)
    rows = rng.choice(
        len(cases), min(_ROWS_WITH_GAPS, len(cases)), False, cases.interest / cases.interest.sum()
    )
    whole = cases.features[rows[np.argsort(cases.rows(rows).columns(["visibility_m"])[:, 0], kind="stable")]]
    present = outage_masks([feature.name for feature in FEATURES[: whole.shape[1]]], len(rows), 1, rng)
    return np.vstack((whole, np.where(present, whole, np.float32("nan"))))
