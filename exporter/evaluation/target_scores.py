"""The scores of one event at one lead."""

import numpy as np
from msgspec import Struct

from edge.nowcast.history import Floats
from edge.nowcast.model.forecaster import RULE
from edge.nowcast.scores import Contingency, Flags, Tally, ratio
from exporter.dataset.scoring import brier_skill
from exporter.evaluation.baselines import climatology, issued_forecasts, markov_chain
from exporter.evaluation.bootstrap import DayBootstrap, Estimate, estimate
from exporter.evaluation.hindcast import Hindcast, Pairs

_RELIABILITY_EDGES = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85)
_CURVE_THRESHOLDS = np.array([0.01, 0.02, 0.035, *np.arange(1, 20) / 20])


class ForecasterScores(Struct, frozen=True):
    hits: int
    false_alarms: int
    misses: int
    correct_negatives: int
    pod: Estimate
    far: Estimate
    csi: Estimate
    f1: Estimate
    gss: Estimate
    tss: Estimate
    hss: Estimate
    onset: Estimate
    ending: Estimate
    brier: float
    brier_skill: Estimate  # over the Markov chain
    brier_skill_climatology: Estimate
    csi_gain: Estimate  # over persistence


class ReliabilityBin(Struct, frozen=True):
    cases: int
    probability: float
    frequency: Estimate


class CurvePoint(Struct, frozen=True):
    threshold: float
    pod: float
    far: float


class TargetScores(Struct, frozen=True):
    event: str
    lead_min: int
    cases: int
    events: int
    event_days: int
    threshold: float
    gated_cases: int
    gated_events: int
    # model, persistence, markov, climatology. On the cases that have a TREND: trend and model_beside_trend.
    # On those that have a TAF: taf, taf_worst (with its TEMPO and PROB groups) and model_beside_taf.
    scores: dict[str, ForecasterScores]
    reliability: list[ReliabilityBin]
    curve: list[CurvePoint]


def score_target(
    hindcast: Hindcast, event: str, lead_min: int, bootstrap: DayBootstrap
) -> TargetScores | None:
    """None if the period has no case."""
    pairs, past = hindcast.pairs(event, lead_min)
    if not len(pairs):
        return None
    probability = hindcast.probability(event, lead_min)[pairs.rows]
    forecasts = {
        "model": hindcast.forecast(event, lead_min, pairs),
        "persistence": (pairs.now.astype(float), pairs.now),
        "markov": markov_chain(pairs, past),
        "climatology": climatology(pairs, past),
    }
    scores = _score_together(hindcast, pairs, forecasts, bootstrap)

    for name, said in issued_forecasts(hindcast, event, pairs, lead_min).items():
        # The model is scored again on just the cases that the forecasters covered.
        if (covered := np.isfinite(said)).any():
            every = {**forecasts, name: (said, said == 1)}
            both = {key: (chance[covered], yes[covered]) for key, (chance, yes) in every.items()}
            beside = _score_together(hindcast, pairs.where(covered), both, bootstrap)
            scores[name] = beside[name]
            if name != "taf_worst":
                scores[f"model_beside_{name}"] = beside["model"]

    target = hindcast.target(event, lead_min)
    gated = hindcast.predictions.decided_by[pairs.rows, *target] == RULE
    return TargetScores(
        event=event,
        lead_min=lead_min,
        cases=len(pairs),
        events=int(pairs.observed.sum()),
        event_days=len(np.unique(hindcast.day[pairs.rows[pairs.observed]])),
        threshold=float(np.median(hindcast.predictions.thresholds[..., *target])),
        gated_cases=int(gated.sum()),
        gated_events=int((gated & pairs.observed).sum()),
        scores=scores,
        reliability=_reliability(hindcast, pairs, probability, bootstrap),
        curve=_curve(probability, pairs.observed),
    )


def _score_together(
    hindcast: Hindcast, pairs: Pairs, forecasts: dict[str, tuple[Floats, Flags]], bootstrap: DayBootstrap
) -> dict[str, ForecasterScores]:
    tallies = {name: hindcast.tally(pairs, forecast, bootstrap) for name, forecast in forecasts.items()}
    persistence_csi = tallies["persistence"].forecast.csi

    def scores(tally: Tally) -> ForecasterScores:
        table, brier = tally.forecast, tally.brier
        return ForecasterScores(
            hits=int(table.hits[0]),
            false_alarms=int(table.false_alarms[0]),
            misses=int(table.misses[0]),
            correct_negatives=int(table.correct_negatives[0]),
            **{
                name: estimate(getattr(table, name))
                for name in ("pod", "far", "csi", "f1", "gss", "tss", "hss")
            },
            onset=estimate(tally.onset),
            ending=estimate(tally.ending),
            brier=float(brier[0]),
            brier_skill=estimate(brier_skill(tally, tallies["markov"])),
            brier_skill_climatology=estimate(brier_skill(tally, tallies["climatology"])),
            csi_gain=estimate(table.csi - persistence_csi),
        )

    return {name: scores(tally) for name, tally in tallies.items()}


def _reliability(
    hindcast: Hindcast, pairs: Pairs, probability: Floats, bootstrap: DayBootstrap
) -> list[ReliabilityBin]:
    bins = len(_RELIABILITY_EDGES) + 1
    slots = hindcast.day[pairs.rows] * bins + np.searchsorted(_RELIABILITY_EDGES, probability)
    cases, events, expected = (
        bootstrap.totals(np.bincount(slots, weights, bootstrap.days * bins).reshape(-1, bins).astype(float))
        for weights in (None, pairs.observed, probability)
    )
    frequency = ratio(events, cases)
    return [
        ReliabilityBin(int(cases[0, i]), float(expected[0, i] / cases[0, i]), estimate(frequency[:, i]))
        for i in np.flatnonzero(cases[0])
    ]


def _curve(probability: Floats, observed: Flags) -> list[CurvePoint]:
    tables = ((float(t), Contingency.count(probability >= t, observed)) for t in _CURVE_THRESHOLDS)
    return [CurvePoint(threshold, float(table.pod), float(table.far)) for threshold, table in tables]
