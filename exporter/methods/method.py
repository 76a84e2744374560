"""What a forecasting method provides. Features, folds, gate, calibration and export are common to all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from onnx import ModelProto

from edge.nowcast.events import DEFAULT_EVENTS, DEFAULT_LEADS_MIN
from edge.nowcast.features.resolution import Floats32
from edge.nowcast.model.graphs import Scorer
from edge.nowcast.model.manifest import Graph
from edge.nowcast.scores import Flags
from exporter.dataset.cases import Cases
from exporter.methods.network import Network

Target = tuple[str, int]  # event and lead


@dataclass(frozen=True)
class Task:
    cases: Cases
    targets: tuple[Target, ...]  # those asked for, at the leads that the archive supports
    seed: int
    settings: Mapping[str, Any] = field(default_factory=dict)
    starter: Network | None = None  # has not seen this site
    held_out: Flags | None = None  # cases not to learn from; given only to a method that `shares_cases`

    @property
    def learnable(self) -> Flags:
        return np.ones(len(self.cases), bool) if self.held_out is None else ~self.held_out


@dataclass(frozen=True)
class Model:
    """One fitted estimator, which becomes one ONNX graph.

    `predict` and the compiled graph both take float32 [row, feature] with NaN for unknown. The last columns
    of `predict`'s result and of the graph's last output are the targets, so a binary classifier's two
    probabilities serve for one target. Any score that rises with the probability may be given as log-odds,
    since every target is calibrated afterwards.
    """

    features: tuple[str, ...]
    targets: tuple[Target, ...]
    output: Literal["log_odds", "probability"]
    predict: Callable[[Floats32], Any]
    compile: Callable[[], ModelProto]
    weight: float = 1
    informed_weight: float | None = None  # as in `Graph`

    def entry(self, member: str = "") -> Graph:
        return Graph(member, self.features, self.targets, self.output, self.weight, self.informed_weight)


@dataclass(frozen=True)
class Method:
    """A target that none of the fitted models covers is forecast by the Markov chain."""

    summary: str
    fit: Callable[[Task], list[Model]]
    settings: Mapping[str, Any] = field(default_factory=dict)  # the defaults; `--set` takes their types
    events: tuple[str, ...] = DEFAULT_EVENTS
    leads_min: tuple[int, ...] = DEFAULT_LEADS_MIN
    learns_ceiling: bool = False  # otherwise it is given no event that involves the ceiling or is joined
    shares_cases: bool = False  # it heeds `Task.held_out`, so no fold needs its own copy of the cases
    averages_folds: bool = False  # the folds' models are the final model, with no further fit to all cases
    nearly_calibrated: bool = False  # so that a few events are not allowed to recalibrate it much


def reference_scorer(models: Sequence[Model], targets: Sequence[Target]) -> Scorer:
    """Scores as a bundle's, but by the training library."""
    return Scorer([(model.entry(), model.predict) for model in models], targets)
