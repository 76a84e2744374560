"""A whole comparison: its jobs, run in parallel, and its result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from msgspec import Struct
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from edge.errors import UserError
from edge.nowcast.forecasts import Basis
from exporter.evaluation import JSON_NAMES
from exporter.evaluation.comparison.classes import ClassScores, score_classes
from exporter.evaluation.comparison.entries import Entry
from exporter.evaluation.comparison.estimates import EstimateScores, score_estimates
from exporter.evaluation.comparison.experiment import Experiment
from exporter.evaluation.comparison.protocols import OptimismBias, Protocol, measure_optimism_bias, run_split
from exporter.evaluation.comparison.ranking import PERSISTENCE, RankedMethod, rank
from exporter.evaluation.comparison.runs import Run, run_in_time_order
from exporter.methods.papers.predictors import choose_predictors
from exporter.methods.papers.settings import checked


class Comparison(Struct, frozen=True, kw_only=True, rename=JSON_NAMES):
    format_version: int = 1
    site: str
    basis: Basis
    cadence_min: int
    first: datetime
    split: datetime
    last: datetime
    training_rows: int
    test_rows: int
    seed: int
    events: tuple[str, ...]
    leads_min: tuple[int, ...]
    ranked_targets: int
    ranking: list[RankedMethod]
    classes: list[ClassScores]
    estimates: list[EstimateScores]
    protocols: list[OptimismBias]
    left_out: dict[str, str]  # and why


def unusable_entries(entries: Sequence[Entry], experiment: Experiment) -> dict[str, str]:
    """The entries whose predictors the archive cannot supply, and why."""
    reasons = {}
    for entry in entries:
        try:
            choose_predictors(checked(entry.settings), experiment.training.observed_features)
        except UserError as mistake:
            reasons[entry.name] = str(mistake)
    return reasons


def _job(work: Callable[..., Any], entry: Entry, *arguments: Any) -> Any:
    """A method that does not suit the archive gives its reason, and the others go on."""
    try:
        with threadpool_limits(1):
            return work(entry, *arguments)
    except UserError as failure:
        if entry.is_default:
            raise
        return str(failure)


def compare_entries(
    experiment: Experiment, entries: Sequence[Entry], protocols: Sequence[Protocol] = (), jobs: int = -1
) -> Comparison:
    """The first entry is the default."""
    left_out = unusable_entries(entries, experiment)
    entries = [entry for entry in entries if entry.name not in left_out]
    bare = replace(experiment)  # without what it has cached, which would travel to every job
    shuffles = {entry.name: protocols if entry.asked_for else () for entry in entries}
    work: list[tuple[Any, ...]] = [
        (run_in_time_order, entry, bare, bool(shuffles[entry.name]) or not entry.is_default)
        for entry in entries
    ]
    work += [
        (run_split, entry, bare, protocol, number)
        for entry in entries
        for protocol in shuffles[entry.name]
        for number in range(protocol.splits)
    ]
    finished = Parallel(jobs, return_as="generator")(delayed(_job)(*job) for job in work)
    results = iter(list(tqdm(finished, "Comparing", len(work), leave=False, disable=None)))

    runs: list[Run] = []
    optimism_bias = []
    for entry, run in zip(entries, [next(results) for _ in entries], strict=True):
        counts = [[next(results) for _ in range(protocol.splits)] for protocol in shuffles[entry.name]]
        if failures := [
            r for results_of_one in ([run], *counts) for r in results_of_one if isinstance(r, str)
        ]:
            left_out[entry.name] = failures[0]
            continue
        runs.append(run)
        optimism_bias += [
            measure_optimism_bias(entry.name, run.own, experiment, protocol, np.array(splits))
            for protocol, splits in zip(shuffles[entry.name], counts, strict=True)
        ]

    decisions = {
        PERSISTENCE: experiment.holds_now(experiment.test),
        entries[0].name: runs[0].bundle.predicted,
    }
    decisions |= {run.entry.name: run.own for run in runs[1:] if run.own is not None}
    first, last = experiment.cases.time_s[[0, -1]].tolist()
    return Comparison(
        site=experiment.past.name,
        basis=experiment.resolution.basis,
        cadence_min=experiment.resolution.cadence_min,
        first=datetime.fromtimestamp(first, UTC),
        split=datetime.fromtimestamp(experiment.split_s, UTC),
        last=datetime.fromtimestamp(last, UTC),
        training_rows=len(experiment.training),
        test_rows=len(experiment.test),
        seed=experiment.seed,
        events=experiment.events,
        leads_min=experiment.leads_min,
        ranked_targets=int(experiment.ranked.sum()),
        ranking=rank(experiment, runs),
        classes=score_classes(experiment, decisions),
        estimates=score_estimates(experiment, runs),
        protocols=optimism_bias,
        left_out=left_out,
    )
