"""Deciding how each event at each lead is forecast, from scores on cases that the models did not learn."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec.structs import replace

from edge.nowcast.features.resolution import Floats32
from edge.nowcast.model.derivation import USUAL_THRESHOLD
from edge.nowcast.model.forecaster import Predictions
from edge.nowcast.model.gate import GateRule
from edge.nowcast.model.graphs import probability_of
from edge.nowcast.model.manifest import TargetModel
from edge.nowcast.scores import brier_score
from exporter.dataset.cases import Cases
from exporter.training import calibration
from exporter.training.chain_fitting import fit_chain, out_of_fold_chain, translated_chain
from exporter.training.gate_fitting import MOST_LOST, for_event, learn_rule, measure_rule
from exporter.training.pretrained import Starter

GateChoice = GateRule | Literal["learned", "none"]

_FEWEST_EVENT_DAYS = 12  # with fewer, a target's own scores are mostly chance


@dataclass(frozen=True)
class CrossValidation:
    cases: Cases
    scores: Floats32  # [row, target], out of fold; NaN where no model gave one
    nearly_calibrated: bool
    starter: Starter | None


def decide_targets(
    validation: CrossValidation, events: Collection[str], gate: GateChoice
) -> tuple[TargetModel, ...]:
    cases, starter = validation.cases, validation.starter
    prior = translated_chain(starter.manifest, cases.thresholds, cases.leads_min) if starter else None
    chain = fit_chain(cases, prior).reshape(len(cases.targets), -1)
    chain_scores = out_of_fold_chain(cases, prior)
    starter_targets = starter.targets if starter else {}
    targets = []
    for index, key in enumerate(cases.targets):
        outcome, pretrained = cases.outcomes[:, index], starter_targets.get(key)
        target = TargetModel(
            *key,
            "chain",
            tuple(chain[index].tolist()),
            threshold=pretrained.threshold if pretrained else USUAL_THRESHOLD,
        )
        if not np.isnan(outcome).all():
            target = _calibrated(target, validation, index, chain_scores[:, index])
        elif pretrained and pretrained.source == "starter":
            target = replace(pretrained, chain=target.chain)
        rule = (
            choose_rule(gate, target.event, cases.features, outcome, pretrained)
            if target.event in events
            else None
        )
        targets.append(replace(target, gate=rule))
    return tuple(targets)


def _calibrated(
    target: TargetModel, validation: CrossValidation, index: int, by_chain: Floats32
) -> TargetModel:
    """The chain, or the calibrated model if that is better, with a threshold for whichever it is."""
    outcome, all_scores = validation.cases.outcomes[:, index], validation.scores[:, index]
    modelled = not np.isnan(outcome + all_scores).all()
    rows = ~np.isnan(outcome + all_scores if modelled else outcome)
    time_s, observed, scores, chain = (
        validation.cases.time_s[rows],
        outcome[rows] == 1,
        all_scores[rows].astype(float),
        by_chain[rows].astype(float),
    )
    enough_events = len(np.unique(time_s[observed] // 86_400)) >= _FEWEST_EVENT_DAYS
    probability = probability_of(chain)
    # A model that is mostly the starter has been tested elsewhere. One fitted from nothing to hardly any fog
    # would score well here, and then call fog clear.
    trusted = validation.nearly_calibrated and validation.starter is not None and not enough_events
    if modelled and (enough_events or trusted or (observed.any() and not validation.nearly_calibrated)):
        hours = len(np.unique(time_s // 3600))
        weights = calibration.calibrate(
            scores, chain, observed, validation.nearly_calibrated, hours / len(time_s)
        )
        calibrated = probability_of(weights[0] * scores + weights[1] * chain + weights[2])
        if weights[0] > 0 and (
            trusted or brier_score(calibrated, observed) < brier_score(probability, observed)
        ):
            target, probability = replace(target, source="site", calibration=weights), calibrated
    return (
        replace(target, threshold=calibration.decision_threshold(probability, observed))
        if enough_events
        else target
    )


def choose_rule(
    choice: GateChoice, event: str, features: Floats32, outcome: Floats32, starter: TargetModel | None = None
) -> GateRule | None:
    if choice == "none":
        return None
    if isinstance(choice, GateRule):
        return measure_rule(for_event(choice, event), features, outcome)[0]
    if rule := learn_rule(event, features, outcome):
        return measure_rule(rule, features, outcome)[0]
    if starter and starter.gate and measure_rule(starter.gate, features, outcome)[1] < MOST_LOST:
        return starter.gate
    return None


def with_skill(
    targets: tuple[TargetModel, ...], cases: Cases, predictions: Predictions
) -> tuple[TargetModel, ...]:
    """The targets with the scores of these predictions, which are for the cases' rows."""
    measured = []
    for index, target in enumerate(targets):
        if target.event in predictions.events:
            rows = ~np.isnan(cases.outcomes[:, index])
            at = rows, predictions.events.index(target.event), predictions.leads_min.index(target.lead_min)
            now, observed = cases.holds_now[rows, index], cases.outcomes[rows, index] == 1
            skill = calibration.measure_skill(
                predictions.probability[at], predictions.predicted[at], now, observed
            )
            target = replace(target, skill=skill)
        measured.append(target)
    return tuple(measured)
