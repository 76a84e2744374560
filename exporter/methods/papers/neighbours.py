"""Forecasts by what followed the most similar cases: nearest neighbours, and Halifax's fuzzy analogs."""

from collections.abc import Sequence

import numpy as np
from onnx import TensorProto, helper
from sklearn.neighbors import NearestNeighbors

from edge.errors import UserError
from exporter.methods.compiling import Array, GraphBuilder
from exporter.methods.method import Model, Target, Task
from exporter.methods.outlook.widths import fit_sharpness
from exporter.methods.papers.fitted import Submodel, learnable, paper_model
from exporter.methods.papers.predictors import prepare
from exporter.methods.papers.sampling import candidate_rows, draw
from exporter.methods.papers.settings import Settings, checked
from exporter.methods.papers.stages import Stage, linear, sequential

_TIE_BREAK = 1e-3  # reports are coarse, so ties are common, and each library breaks them in its own way
_PRIOR_CASES = 0.3  # at the event's frequency, so that no share is 0, 1 or undefined
_QUERIES, _CANDIDATES = 800, 200
_EPISODE_S = 2 * 86_400


def fit_knn(task: Task) -> list[Model]:
    settings, rng = checked(task.settings), np.random.default_rng(task.seed)
    if settings.balance == "smote":
        raise UserError(
            "knn keeps one set of cases for all events, which SMOTE cannot balance: use gate or none"
        )
    inputs, targets = prepare(task.cases, settings), learnable(task)
    if not targets:
        return []
    rows = rng.permutation(candidate_rows(task.cases, settings, rng))[: settings.rows]
    outcomes = task.cases.outcomes_of(targets)[rows]
    submodel = _share_of_nearest(
        targets, inputs.values[rows], outcomes, np.ones(len(rows)), settings, rng, fuzzy=False
    )
    return [paper_model(inputs.features, submodel.after(inputs.stage))]


def fit_analog(task: Task) -> list[Model]:
    settings, rng = checked(task.settings), np.random.default_rng(task.seed)
    inputs, targets = prepare(task.cases, settings), learnable(task)
    if not targets:
        return []
    outcomes = task.cases.outcomes_of(targets)
    rows, weights = draw((outcomes == 1).any(1), settings.rows, rng)
    points, outcomes = inputs.values[rows], outcomes[rows]
    prior = np.where(np.array(inputs.predictors) == "log_visibility", 1, 0.3)
    inverse_widths = _inverse_widths(points, outcomes, task.cases.time_s[rows], prior, rng)
    scaling = linear(np.diag(inverse_widths), np.zeros(1))
    submodel = _share_of_nearest(targets, scaling.run(points), outcomes, weights, settings, rng, fuzzy=True)
    return [paper_model(inputs.features, submodel.after(sequential(inputs.stage, scaling)))]


def _inverse_widths(
    points: Array, outcomes: Array, time_s: Array, prior: Array, rng: np.random.Generator
) -> Array:
    """1/width of each predictor, from cases that are forecast by those of other episodes."""
    queries = rng.permutation(len(points))[:_QUERIES]
    search = NearestNeighbors(n_neighbors=min(_CANDIDATES, len(points)), metric="manhattan").fit(
        points * prior
    )
    candidates = search.kneighbors(points[queries] * prior, return_distance=False)
    differences = np.abs(points[candidates] - points[queries, None])
    same_episode = np.abs(time_s[candidates] - time_s[queries, None]) < _EPISODE_S
    differences[same_episode] = 1000
    return fit_sharpness(
        differences, outcomes[queries], outcomes[candidates], ~same_episode.all(1) * 1.0, prior
    )


def _share_of_nearest(
    targets: Sequence[Target],
    points: Array,
    outcomes: Array,
    weights: Array,
    settings: Settings,
    rng: np.random.Generator,
    fuzzy: bool,
) -> Submodel:
    """Fuzzy similarity is the product of memberships exp(-|difference| / width). Else all count alike."""
    points = (points + rng.normal(0, _TIE_BREAK, points.shape)).astype(np.float32)
    count = min(settings.neighbours, len(points))
    search = NearestNeighbors(n_neighbors=count, p=1 if fuzzy else 2).fit(points.astype(np.float64))
    counts = (np.hstack((outcomes == 1, outcomes >= 0)) * weights[:, None]).astype(np.float32)
    events, seen = np.split(counts.sum(0), 2)
    prior = (_PRIOR_CASES * np.r_[(events + 0.5) / (seen + 1), np.ones(len(targets))]).astype(np.float32)

    def run(values: Array) -> Array:
        distances, nearest = search.kneighbors(values.astype(np.float64))
        similarity = np.exp(fuzzy * (distances[:, :1] - distances)).astype(np.float32)
        events, seen = np.split((similarity[:, None] @ counts[nearest])[:, 0] + prior, 2, axis=1)
        return np.asarray(events / seen)

    def to_onnx(graph: GraphBuilder, value: str) -> str:
        distances, nearest = _search_to_onnx(graph, value, points, count, fuzzy)
        closer = graph("Sub", graph("ReduceMin", distances, axes=[2]), distances)
        similarity = graph("Exp", graph("Mul", graph.single(closer), np.array(fuzzy, np.float32)))
        followed = graph("Gather", counts, graph("Squeeze", nearest, np.array([1])))
        sums = graph("Squeeze", graph.affine(similarity, followed, prior), np.array([1]))
        return graph("Div", *graph.node(2, "Split", sums, axis=1))

    return Submodel(
        tuple(targets), "probability", Stage(run, to_onnx), lambda v: run(v) > settings.percentile / 100
    )


def _search_to_onnx(graph: GraphBuilder, value: str, points: Array, count: int, manhattan: bool) -> list[str]:
    """Distances and indices, [row, 1, neighbour]. A row at a time, so memory does not grow with the batch."""
    body = GraphBuilder("search")
    if manhattan:
        differences = body(
            "Abs", body("Sub", graph.double(points.T), body("Unsqueeze", "row", np.array([1])))
        )
        distances = body("MatMul", np.ones((1, points.shape[1])), differences)
    else:  # the square, less a term that is the same for every point
        columns = graph.double(points.T)
        doubled = body("Mul", body("Unsqueeze", "row", np.array([0])), np.array(-2.0))
        distances = body.affine(doubled, columns, graph("ReduceSumSquare", columns, axes=[0]))
    found = body.node(2, "TopK", distances, np.array([count]), largest=0)
    typed = [
        helper.make_tensor_value_info(name, kind, None)
        for name, kind in zip(("row", *found), (TensorProto.DOUBLE,) * 2 + (TensorProto.INT64,), strict=True)
    ]
    search = helper.make_graph(body.nodes, "search", typed[:1], typed[1:], body.constants)
    return graph.node(2, "Scan", graph.double(value), body=search, num_scan_inputs=1)
