"""A fitted method: scores for the shared calibration, and also the yes or no that its paper would give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge.nowcast.scores import Flags
from exporter.methods.method import Model, Target, Task
from exporter.methods.papers.stages import Array, Stage, in_turn, side_by_side

_FEWEST_OF_EACH = 5


@dataclass(frozen=True)
class Part:
    """Scores for some targets."""

    targets: tuple[Target, ...]
    output: Literal["log_odds", "probability"]
    stage: Stage
    decide: Callable[[Array], Flags]

    def after(self, first: Stage) -> "Part":
        return Part(
            self.targets,
            self.output,
            in_turn(first, self.stage),
            lambda values: self.decide(first.run(values)),
        )


def margin_part(targets: Sequence[Target], stage: Stage) -> Part:
    return Part(tuple(targets), "log_odds", stage, lambda values: stage.run(values) > 0)


def joined(parts: Sequence[Part]) -> Part:
    return Part(
        tuple(target for part in parts for target in part.targets),
        parts[0].output,
        side_by_side([part.stage for part in parts]),
        lambda values: np.hstack([part.decide(values) for part in parts]),
    )


@dataclass(frozen=True)
class Estimator:
    """A regression's visibility at one lead, from a model's features."""

    subject: str
    lead_min: int
    raw_m: Callable[[Array], Array]
    correct: Callable[[Array], Array]
    importance: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class PaperModel(Model):
    decide: Callable[[Array], Flags]
    estimators: tuple[Estimator, ...] = ()


def paper_model(features: tuple[str, ...], part: Part, estimators: Sequence[Estimator] = ()) -> PaperModel:
    return PaperModel(
        features,
        part.targets,
        part.output,
        part.stage.run,
        lambda: part.stage.compile(len(features)),
        decide=part.decide,
        estimators=tuple(estimators),
    )


def learnable(task: Task, outcomes: Array | None = None) -> list[Target]:
    """The targets with a few cases of each outcome. The others are left to the Markov chain."""
    outcomes = task.cases.outcomes_of(task.targets) if outcomes is None else outcomes
    fewest = np.minimum((outcomes == 0).sum(0), (outcomes == 1).sum(0))
    return [target for target, count in zip(task.targets, fewest, strict=True) if count >= _FEWEST_OF_EACH]
