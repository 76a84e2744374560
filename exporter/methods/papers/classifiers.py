"""Classifiers that learn one event at one lead, or all the events at a lead as classes of visibility."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from edge.errors import UserError
from edge.nowcast.events import parse_event
from exporter.methods.compiling import Array, GraphBuilder, ToOnnx
from exporter.methods.method import Model, Target, Task
from exporter.methods.papers.fitted import Submodel, join_submodels, learnable, margin_submodel, paper_model
from exporter.methods.papers.predictors import Inputs, prepare
from exporter.methods.papers.sampling import Sample, candidate_rows, seed_from, take_sample
from exporter.methods.papers.settings import Settings, checked
from exporter.methods.papers.stages import Stage, linear, sequential

# A label is the number of the targets' events that hold.
Learner = Callable[[Sample, Sequence[Target], Settings, int], Submodel]

_LEAST_PROBABILITY = 1e-3  # a pure leaf is no certainty
_ELM_INPUT_SCALE = 1 / 3  # from standard scores to about -1..1

# The paper stops its network at a number of iterations too.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.neural_network")


def classifier(learner: Learner) -> Callable[[Task], list[Model]]:
    def fit(task: Task) -> list[Model]:
        settings = checked(task.settings)
        inputs = prepare(task.cases, settings)
        submodel = learn_targets(learner, task, settings, inputs)
        return [paper_model(inputs.features, submodel.after(inputs.stage))] if submodel else []

    return fit


def learn_targets(learner: Learner, task: Task, settings: Settings, inputs: Inputs) -> Submodel | None:
    rng = np.random.default_rng(task.seed)
    rows = candidate_rows(task.cases, settings, rng)
    groups: dict[object, list[Target]] = {}
    for target in learnable(task, task.cases.outcomes_of(task.targets)[rows]):
        groups.setdefault(
            (parse_event(target[0]).subject, target[1]) if settings.classes else target, []
        ).append(target)

    submodels = []
    for targets in groups.values():
        labels = task.cases.outcomes_of(targets).sum(1)
        known = rows[~np.isnan(labels[rows])]
        sample = take_sample(inputs.values[known], labels[known].astype(np.intp), settings, rng)
        submodels.append(learner(sample, targets, settings, seed_from(rng)))
    return join_submodels(submodels) if submodels else None


def _by_likeliest_class(fitted: Any, targets: Sequence[Target], to_onnx: ToOnnx | None = None) -> Submodel:
    """The targets run from the rarest event up. An event's probability is that of the classes within it."""
    within = fitted.classes_[:, None] >= np.arange(len(targets), 0, -1)
    stage = sequential(
        Stage(fitted.predict_proba, to_onnx or (lambda graph, value: graph.estimator(fitted, value))),
        linear(within * (1 - 2 * _LEAST_PROBABILITY), np.array(_LEAST_PROBABILITY)),
    )
    return Submodel(
        tuple(targets), "probability", stage, lambda values: within[fitted.predict_proba(values).argmax(1)]
    )


def tree(sample: Sample, targets: Sequence[Target], settings: Settings, seed: int) -> Submodel:
    fitted = DecisionTreeClassifier(
        max_leaf_nodes=settings.splits + 1, min_samples_leaf=settings.leaf, random_state=seed
    )
    return _by_likeliest_class(fitted.fit(sample.inputs, sample.labels, sample.weights), targets)


def lda(sample: Sample, targets: Sequence[Target], settings: Settings, seed: int) -> Submodel:
    if not any(np.ptp(sample.inputs[sample.labels == label], axis=0).any() for label in set(sample.labels)):
        raise UserError(
            "lda needs a predictor that varies within a class, and this archive has none: try another method"
        )
    fitted = LinearDiscriminantAnalysis().fit(sample.inputs.astype(np.float64), sample.labels)
    # Written out, since skl2onnx 1.20 doubles the log-odds of two classes. The first of those scores zero.
    first = len(fitted.classes_) - len(fitted.coef_), 0
    scores = linear(np.pad(fitted.coef_.T, ((0, 0), first)), np.pad(fitted.intercept_, first))
    return _by_likeliest_class(
        fitted, targets, lambda graph, value: graph("Softmax", scores.to_onnx(graph, value))
    )


def naive_bayes(sample: Sample, targets: Sequence[Target], settings: Settings, seed: int) -> Submodel:
    # Every report of fog may have the same humidity, and a variance of zero would make any other impossible.
    fitted = GaussianNB(var_smoothing=0.01).fit(sample.inputs.astype(np.float64), sample.labels)
    return _by_likeliest_class(fitted, targets)


def mlp(sample: Sample, targets: Sequence[Target], settings: Settings, seed: int) -> Submodel:
    fitted = MLPClassifier(
        (settings.units, settings.units),
        solver="lbfgs",
        alpha=1,
        max_iter=settings.iterations,
        random_state=seed,
    )
    return _by_likeliest_class(fitted.fit(sample.inputs, sample.labels, sample.weights), targets)


def linear_svm(sample: Sample, targets: Sequence[Target], settings: Settings, seed: int) -> Submodel:
    fitted = LinearSVC(C=settings.cost, dual=False).fit(sample.inputs, sample.labels, sample.weights)
    return margin_submodel(targets, linear(fitted.coef_.T, fitted.intercept_))


def svm(sample: Sample, targets: Sequence[Target], settings: Settings, seed: int) -> Submodel:
    """Fitted unweighted, since a margin overrun by one class ranks nothing, and then moved to fit."""
    fitted = SVC(C=settings.cost, gamma=1 / sample.inputs.shape[1]).fit(sample.inputs, sample.labels)
    stage = kernel_margin(fitted)
    if np.ptp(sample.weights) == 0:
        return margin_submodel(targets, stage)
    margins = stage.run(sample.inputs)[:, 0]
    order = np.argsort(-margins)
    gains = np.cumsum(((2 * sample.labels - 1) * sample.weights)[order])
    fewest_errors_at = margins[order[gains.argmax()]] if gains.max() > 0 else margins.max() + 1
    return margin_submodel(targets, sequential(stage, linear(np.ones((1, 1)), np.array(-fewest_errors_at))))


def kernel_margin(fitted: SVC) -> Stage:
    """`decision_function` by matrix products, which is several times as fast, in double precision."""
    vectors, weights, gamma = fitted.support_vectors_, fitted.dual_coef_.T, np.array(fitted.gamma)

    def run(values: Array) -> Array:
        kernel = rbf_kernel(values.astype(np.float64), vectors, fitted.gamma)
        return np.asarray(kernel @ weights + fitted.intercept_, np.float32)

    def to_onnx(graph: GraphBuilder, value: str) -> str:
        value = graph.double(value)
        products = graph("MatMul", graph("Mul", value, 2 * gamma), graph.double(vectors.T.astype(np.float32)))
        own = graph("Mul", graph("ReduceSumSquare", value, axes=[1]), gamma)
        kernel = graph("Exp", graph("Sub", graph("Sub", products, gamma * (vectors**2).sum(1)), own))
        return graph.single(graph.affine(kernel, weights, fitted.intercept_))

    return Stage(run, to_onnx)


def elm(sample: Sample, targets: Sequence[Target], settings: Settings, seed: int) -> Submodel:
    """A random hidden layer, and output weights by least squares (Huang et al. 2006)."""
    random = np.random.default_rng(seed).uniform(-1, 1, (sample.inputs.shape[1] + 1, settings.units))
    random = random.astype(np.float16).astype(np.float64)  # packs smaller, and is as random
    weights, bias = random[:-1] * _ELM_INPUT_SCALE, random[-1]
    hidden = expit(sample.inputs @ weights + bias)
    weighted = hidden.T * sample.weights
    # The ridge stands in for the pseudo-inverse's cut-off.
    output = np.linalg.solve(
        weighted @ hidden + 1e-3 * np.eye(settings.units), weighted @ (2 * sample.labels - 1)
    )

    def to_onnx(graph: GraphBuilder, value: str) -> str:
        units = graph("Sigmoid", graph.affine(graph.double(value), weights, bias))
        return graph.single(graph("MatMul", units, output[:, None]))

    return margin_submodel(
        targets,
        Stage(lambda values: (expit(values @ weights + bias) @ output[:, None]).astype(np.float32), to_onnx),
    )
