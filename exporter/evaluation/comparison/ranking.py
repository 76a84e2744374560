"""Scores of every entry on the test period, beside persistence and the Markov chain, in order of merit."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from edge.nowcast.history import Floats
from edge.nowcast.scores import Flags, Tally, ratio
from exporter.dataset.scoring import brier_skill
from exporter.evaluation import JSON_NAMES
from exporter.evaluation.baselines import markov_chain
from exporter.evaluation.bootstrap import DayBootstrap, Estimate, estimate
from exporter.evaluation.comparison.experiment import Experiment
from exporter.evaluation.comparison.runs import Forecasts, Run
from exporter.evaluation.hindcast import Pairs

PERSISTENCE, CHAIN = "persistence", "fallback chain"


class MethodScores(Struct, frozen=True):
    csi: float
    pod: float
    far: float
    f1: float
    gss: float
    tss: float
    onset: float
    ending: float
    accuracy: float
    tnr: float


class RankedTarget(Struct, frozen=True):
    event: str
    lead_min: int
    cases: int
    events: int
    brier_skill: float
    scores: MethodScores
    own: MethodScores | None


class RankedMethod(Struct, frozen=True, kw_only=True, rename=JSON_NAMES):
    """Means over the ranked targets. `own` is by the paper's rule, and the rest are the bundle's."""

    name: str
    role: Literal["default", "method", "reference"]
    csi: Estimate
    csi_less_default: Estimate
    csi_less_persistence: Estimate
    brier_skill: Estimate  # over a two-state Markov chain
    scores: MethodScores
    own: MethodScores | None
    targets: list[RankedTarget]
    settings: dict[str, Any] = {}
    modelled_targets: int | None = None  # in the others the method did not beat the chain in training
    bundle_mb: float | None = None
    cpu_s: float | None = None


def mean_over(targets: Flags, scores: Floats) -> Floats:
    """Over those of the last axis' targets in which the score is defined."""
    defined = targets & ~np.isnan(scores)
    return np.asarray(ratio(np.where(defined, scores, 0).sum(-1), defined.sum(-1)))


def summarise(tally: Tally, targets: Flags) -> MethodScores:
    table = tally.forecast
    accuracy = ratio(table.hits + table.correct_negatives, table.cases)
    scores = table.csi, table.pod, table.far, table.f1, table.gss, table.tss, tally.onset, tally.ending
    return MethodScores(*mean_over(targets, np.array((*scores, accuracy, 1 - table.pofd))).tolist())


def _two_state_chain(experiment: Experiment) -> Forecasts:
    now, past_now = experiment.holds_now(experiment.test), experiment.holds_now(experiment.training)
    columns = []
    for target, outcome in enumerate(experiment.training.outcomes_of(experiment.targets).T):
        rows = np.flatnonzero(~np.isnan(outcome))
        past = Pairs(rows, rows, past_now[rows, target], outcome[rows] == 1)
        columns.append(markov_chain(Pairs(rows, rows, now[:, target], now[:, target]), past))
    return Forecasts(*map(np.column_stack, zip(*columns, strict=True)))


def rank(experiment: Experiment, runs: Sequence[Run]) -> list[RankedMethod]:
    """By mean CSI. The first run is the default's."""
    days = DayBootstrap(int(experiment.test_day[-1]) + 1)
    ranked, each_target = experiment.ranked, np.eye(len(experiment.targets), dtype=bool)

    def resampled(forecasts: Forecasts) -> Tally:
        """[the days as they were and then each resample, target]"""
        by_day = experiment.count(
            experiment.test, forecasts.probability, forecasts.predicted, experiment.test_day, days.days
        )
        return Tally(days.totals(by_day.reshape(days.days, -1)).reshape(-1, *by_day.shape[1:]))

    reference = resampled(_two_state_chain(experiment))
    default_csi = mean_over(ranked, resampled(runs[0].bundle).forecast.csi)

    def score_method(name: str, forecasts: Forecasts, own: Flags | None = None, **facts: Any) -> RankedMethod:
        tally = resampled(forecasts)
        csi, skill = mean_over(ranked, tally.forecast.csi), brier_skill(tally, reference)
        actual = Tally(tally.sums[0])
        as_paper = None if own is None else Tally(resampled(Forecasts(own.astype(float), own)).sums[0])
        cases, events = actual.forecast.cases, actual.forecast.events
        targets = [
            RankedTarget(
                *target,
                int(cases[index]),
                int(events[index]),
                float(skill[0, index]),
                summarise(actual, only),
                summarise(as_paper, only) if as_paper else None,
            )
            for index, (target, only) in enumerate(zip(experiment.targets, each_target, strict=True))
        ]
        return RankedMethod(
            name=name,
            csi=estimate(csi),
            csi_less_default=estimate(csi - default_csi),
            csi_less_persistence=estimate(csi - mean_over(ranked, tally.persistence.csi)),
            brier_skill=estimate(mean_over(ranked, skill)),
            scores=summarise(actual, ranked),
            own=summarise(as_paper, ranked) if as_paper else None,
            targets=targets,
            **facts,
        )

    now = experiment.holds_now(experiment.test)
    methods = [
        score_method(PERSISTENCE, Forecasts(now.astype(float), now), role="reference"),
        score_method(CHAIN, runs[0].chain, role="reference"),
        *(
            score_method(
                run.entry.name,
                run.bundle,
                None if run.entry.is_default else run.own,
                role="default" if run.entry.is_default else "method",
                settings={**run.entry.settings, "gate": run.entry.gate},
                modelled_targets=run.modelled_targets,
                bundle_mb=round(run.bundle_bytes / 1e6, 2),
                cpu_s=round(run.cpu_s, 1),
            )
            for run in runs
        ),
    ]
    return sorted(methods, key=lambda method: -method.csi.value)
