"""Valladolid's Markov chains, and its vote of persistence, chain, ELM and SVM."""

from collections.abc import Sequence

import numpy as np
from onnx import TensorProto

from edge.nowcast.events import parse_event
from exporter.methods.compiling import Array, GraphBuilder
from exporter.methods.method import Model, Target, Task
from exporter.methods.papers.classifiers import elm, learn_targets, svm
from exporter.methods.papers.fitted import Submodel, learnable, margin_submodel, paper_model
from exporter.methods.papers.predictors import earlier, prepare
from exporter.methods.papers.settings import checked
from exporter.methods.papers.stages import Stage, column_selector, concatenated, linear, sequential

_SERIES = {"vis": "log_visibility", "rvr": "log_rvr"}
_EXPERTS = 4


def _series(targets: Sequence[Target], steps: int) -> list[str]:
    return [earlier(_SERIES[parse_event(event).subject], steps) for event, _ in targets]


def _features(targets: Sequence[Target], order: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for steps in range(order) for name in _series(targets, steps)))


def _states(features: Sequence[str], targets: Sequence[Target], order: int) -> Stage:
    """[row, target]: whether the event held at each step, as the bits of a number, the present lowest.

    An unknown step is taken to be like the one after it.
    """
    events = [parse_event(event) for event, _ in targets]
    limits = np.log([event.threshold_m + event.inclusive - 0.5 for event in events]).astype(np.float32)
    steps = [column_selector(features, _series(targets, step)) for step in range(order)]

    def run(values: Array) -> Array:
        state, later = np.zeros((len(values), len(targets)), np.float32), steps[0].run(values)
        for bit, step in enumerate(steps):
            later = np.where(np.isnan(then := step.run(values)), later, then)
            state += 2**bit * (later < limits)
        return state

    def to_onnx(graph: GraphBuilder, value: str) -> str:
        bits, later = [], steps[0].to_onnx(graph, value)
        for bit, step in enumerate(steps):
            later = graph("Where", graph("IsNaN", then := step.to_onnx(graph, value)), later, then)
            bits.append(
                graph("Mul", graph.single(graph("Less", later, limits)), np.array(2**bit, np.float32))
            )
        return graph("Sum", *bits)

    return Stage(run, to_onnx)


def _chain(task: Task, features: Sequence[str], targets: Sequence[Target], order: int) -> Stage:
    """The frequency of each event after each state."""
    states = _states(features, targets, order)
    starts = 2**order * np.arange(len(targets))
    outcomes = task.cases.outcomes_of(targets)
    slots = states.run(task.cases.columns(features)).astype(np.intp) + starts
    events, seen = (
        np.bincount(slots[counted], minlength=2**order * len(targets))
        for counted in (outcomes == 1, outcomes >= 0)
    )
    # One more case that mostly persists, for the states that were never seen.
    table = ((events + np.resize([0.1, 0.7], len(seen))) / (seen + 1)).astype(np.float32)
    look_up = Stage(
        lambda values: table[values.astype(np.intp) + starts],
        lambda graph, value: graph(
            "Gather", table, graph("Add", graph("Cast", value, to=TensorProto.INT64), starts)
        ),
    )
    return sequential(states, look_up)


def fit_markov(task: Task) -> list[Model]:
    order, targets = checked(task.settings).order, learnable(task)
    if not targets:
        return []
    features, rng = _features(targets, order), np.random.default_rng(task.seed)
    chain = _chain(task, features, targets, order)
    # The paper's forecast is a random draw, not the likelier state.
    submodel = Submodel(
        tuple(targets),
        "probability",
        chain,
        lambda values: rng.random((len(values), len(targets))) < chain.run(values),
    )
    return [paper_model(features, submodel)]


def _above(limit: float) -> Stage:
    bound = np.array(limit, np.float32)
    return Stage(
        lambda values: (values > bound).astype(np.float32),
        lambda graph, value: graph.single(graph("Greater", value, bound)),
    )


def fit_experts(task: Task) -> list[Model]:
    settings = checked(task.settings)
    inputs = prepare(task.cases, settings)
    machines = [
        submodel for learner in (elm, svm) if (submodel := learn_targets(learner, task, settings, inputs))
    ]
    if not machines:
        return []
    targets, order = machines[0].targets, min(settings.window, 4)
    features = tuple(dict.fromkeys((*inputs.features, *_features(targets, order))))
    margins = sequential(
        column_selector(features, inputs.features),
        inputs.stage,
        concatenated([submodel.stage for submodel in machines]),
    )
    votes = concatenated(
        [
            _states(features, targets, 1),
            sequential(_chain(task, features, targets, order), _above(0.5)),
            sequential(margins, _above(0)),
        ]
    )
    # A tie is a yes. Were it a no, persistence and the chain together would veto every onset.
    majority = linear(np.tile(np.eye(len(targets)), (_EXPERTS, 1)), np.array((1 - _EXPERTS) / 2))
    return [paper_model(features, margin_submodel(targets, sequential(votes, majority)))]
