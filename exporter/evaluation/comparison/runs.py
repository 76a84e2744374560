"""Training one entry and collecting its forecasts. Each of these is one parallel job."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from edge.nowcast.history import Floats
from edge.nowcast.model.batches import in_batches
from edge.nowcast.model.forecaster import Forecaster
from edge.nowcast.model.gate import Gate, GateRule
from edge.nowcast.model.graphs import probability_of
from edge.nowcast.scores import Flags
from exporter.dataset.cases import Cases
from exporter.evaluation.comparison.entries import Entry
from exporter.evaluation.comparison.experiment import Experiment
from exporter.methods.method import Model, Task, reference_scorer
from exporter.methods.papers.fitted import PaperModel
from exporter.methods.papers.stages import Array
from exporter.methods.table import DEFAULT_METHOD, METHODS
from exporter.training.choices import parse_gate
from exporter.training.pretrained import find_starter
from exporter.training.trainer import train_site

_BATCH_ROWS = 2048
_UNTUNED_THRESHOLD = 0.25


@dataclass(frozen=True)
class Forecasts:
    """For the test period's [row, target]."""

    probability: Floats
    predicted: Flags


@dataclass(frozen=True)
class Estimates:
    """A regression's visibility for the test period's rows."""

    subject: str
    lead_min: int
    raw_m: Array
    corrected_m: Array
    importance: dict[str, float]


@dataclass(frozen=True)
class Run:
    entry: Entry
    bundle: Forecasts
    chain: Forecasts  # the bundle without its graphs
    median_m: Floats  # [row, lead]
    modelled_targets: int
    bundle_bytes: int
    cpu_s: float  # to train and export
    own: Flags | None = None  # the method's own yes or no
    estimates: list[Estimates] = field(default_factory=list)


def run_in_time_order(entry: Entry, experiment: Experiment, with_own: bool) -> Run:
    """As `train` and `hindcast` would: the forecasts come from the exported bundle."""
    started_s = time.process_time()
    options = entry.training_options(
        events=experiment.events,
        leads_min=experiment.leads_min,
        basis=experiment.resolution.basis,
        seed=experiment.seed,
    )
    bundle = train_site(experiment.past, options).bundle()
    cpu_s = time.process_time() - started_s

    test, forecaster = experiment.test, Forecaster(bundle.manifest)
    scorer = bundle.scorer
    assert scorer
    scores = in_batches(scorer, test.features, _BATCH_ROWS)
    deployed, chain = (forecaster(test.time_s, test.features, score) for score in (lambda *_: scores, None))
    forecasts, chain_alone = (
        Forecasts(p.probability.reshape(len(test), -1), p.predicted.reshape(len(test), -1))
        for p in (deployed, chain)
    )
    modelled = sum(
        target.source == "site" for target in bundle.manifest.targets if target.event in experiment.events
    )

    models = fit_once(entry, experiment, experiment.training, 0) if with_own else []
    estimates = [
        Estimates(
            e.subject, e.lead_min, raw_m := e.raw_m(test.columns(m.features)), e.correct(raw_m), e.importance
        )
        for m in models
        if isinstance(m, PaperModel)
        for e in m.estimators
    ]
    own = own_decisions(entry, experiment, models, test) if with_own else None
    median_m = deployed.quantiles_m[..., 1]
    return Run(entry, forecasts, chain_alone, median_m, modelled, bundle.size_bytes, cpu_s, own, estimates)


def fit_once(entry: Entry, experiment: Experiment, cases: Cases, number: int) -> list[Model]:
    """The bare method, without folds, calibration or export."""
    starter = (
        find_starter(experiment.past.latitude, experiment.past.longitude)
        if entry.method == DEFAULT_METHOD
        else None
    )
    seed = 1000 * experiment.seed + number
    task = Task(cases, tuple(experiment.targets), seed, entry.settings, starter.network if starter else None)
    return METHODS[entry.method].fit(task)


def own_decisions(entry: Entry, experiment: Experiment, models: Sequence[Model], cases: Cases) -> Flags:
    """[row, target] by the paper's rule, such as the likeliest class, behind the gate if that is fixed."""
    decisions = np.zeros((len(cases), len(experiment.targets)), bool)
    for model in models:
        if isinstance(model, PaperModel):
            decisions[:, [*map(experiment.targets.index, model.targets)]] = in_batches(
                model.decide, cases.columns(model.features), _BATCH_ROWS
            )
    if others := [model for model in models if not isinstance(model, PaperModel)]:
        scores = in_batches(reference_scorer(others, cases.targets), cases.features, _BATCH_ROWS)
        decisions = (
            probability_of(scores[:, [*map(cases.targets.index, experiment.targets)]]) >= _UNTUNED_THRESHOLD
        )
    if isinstance(gate := parse_gate(entry.gate), GateRule):
        decisions &= ~Gate([gate]).settles(cases.features)
    return decisions
