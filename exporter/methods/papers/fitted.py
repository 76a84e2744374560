"""A fitted method: scores for the shared calibration, and also the yes or no that its paper would give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge.nowcast.scores import Flags
from exporter.methods.compiling import Array, compile_model
from exporter.methods.method import Model, Target, Task
from exporter.methods.papers.stages import Stage, concatenated, sequential

_FEWEST_OF_EACH = 5


@dataclass(frozen=True)
class Submodel:
    """Scores for some targets."""

    targets: tuple[Target, ...]
    output: Literal["log_odds", "probability"]
    stage: Stage
    decide: Callable[[Array], Flags]

    def after(self, first: Stage) -> "Submodel":
        return Submodel(
            self.targets,
            self.output,
            sequential(first, self.stage),
            lambda values: self.decide(first.run(values)),
        )


def margin_submodel(targets: Sequence[Target], stage: Stage) -> Submodel:
    return Submodel(tuple(targets), "log_odds", stage, lambda values: stage.run(values) > 0)


def join_submodels(submodels: Sequence[Submodel]) -> Submodel:
    return Submodel(
        tuple(target for submodel in submodels for target in submodel.targets),
        submodels[0].output,
        concatenated([submodel.stage for submodel in submodels]),
        lambda values: np.hstack([submodel.decide(values) for submodel in submodels]),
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


def paper_model(
    features: tuple[str, ...], submodel: Submodel, estimators: Sequence[Estimator] = ()
) -> PaperModel:
    return PaperModel(
        features,
        submodel.targets,
        submodel.output,
        submodel.stage.run,
        lambda: compile_model(submodel.stage.to_onnx, len(features)),
        decide=submodel.decide,
        estimators=tuple(estimators),
    )


def learnable(task: Task, outcomes: Array | None = None) -> list[Target]:
    """The targets with a few cases of each outcome. The others are left to the Markov chain."""
    outcomes = task.cases.outcomes_of(task.targets) if outcomes is None else outcomes
    fewest = np.minimum((outcomes == 0).sum(0), (outcomes == 1).sum(0))
    return [target for target, count in zip(task.targets, fewest, strict=True) if count >= _FEWEST_OF_EACH]
