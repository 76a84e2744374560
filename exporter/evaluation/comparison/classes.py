"""Forecasts as classes of visibility, with the detection of each class beside the accuracy that hides it."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from edge.nowcast.events import parse_event
from edge.nowcast.scores import Flags, ratio
from exporter.evaluation.comparison.experiment import Experiment


class Confusion(Struct, frozen=True):
    classes: list[str]  # from the lowest visibility up
    counts: list[list[int]]  # [observed, forecast]
    accuracy: float
    detection: list[float]


class ClassScores(Struct, frozen=True):
    name: str
    lead_min: int
    confusion: Confusion


def confusion(events: Sequence[str], predicted: Flags, observed: Flags) -> Confusion:
    """From [row, event], rarest first. A row's class is its rarest event, or the class above them all."""
    limits = [parse_event(event) for event in events]
    names = [
        f"{'≤' if limits[0].inclusive else '<'} {limits[0].threshold_m} m",
        *(f"{low.threshold_m}–{high.threshold_m} m" for low, high in pairwise(limits)),
        f"{'>' if limits[-1].inclusive else '≥'} {limits[-1].threshold_m} m",
    ]
    said, seen = (np.where(holds.any(1), holds.argmax(1), len(events)) for holds in (predicted, observed))
    counts = np.bincount(seen * len(names) + said, minlength=len(names) ** 2).reshape(len(names), -1)
    accuracy = float(ratio(counts.trace(), counts.sum()))
    return Confusion(names, counts.tolist(), accuracy, ratio(counts.diagonal(), counts.sum(1)).tolist())


def score_classes(experiment: Experiment, decisions: Mapping[str, Flags]) -> list[ClassScores]:
    """The compared events on visibility bound the classes, if there are at least two."""
    events = [event for event in experiment.events if parse_event(event).subject == "vis"]
    scored = []
    for lead_min in filter(None, experiment.leads_min) if len(events) > 1 else ():
        targets = [(event, lead_min) for event in events]
        outcomes = experiment.test.outcomes_of(targets)
        known = ~np.isnan(outcomes[:, 0])
        for name, predicted in decisions.items():
            chosen = predicted[known][:, [*map(experiment.targets.index, targets)]]
            scored.append(ClassScores(name, lead_min, confusion(events, chosen, outcomes[known] == 1)))
    return scored
