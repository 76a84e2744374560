"""Choosing and balancing what an estimator learns from. It only ever sees the training side of a split."""

from dataclasses import dataclass

import numpy as np

from edge.nowcast.history import Floats
from edge.nowcast.model.gate import Gate
from exporter.dataset.cases import Cases, Rows
from exporter.methods.compiling import Array
from exporter.methods.papers.poprad_gate import POPRAD_GATE
from exporter.methods.papers.settings import Settings

# A few of the gated rows stay, since the box may run another gate and then asks about them too.
_KEPT_OF_GATED = 0.1
_SMOTE_NEIGHBOURS = 5


@dataclass(frozen=True)
class Sample:
    inputs: Array
    labels: Array
    weights: Floats  # undo the drawing, and average 1


def candidate_rows(cases: Cases, settings: Settings, rng: np.random.Generator) -> Rows:
    """Poprad undersamples by dropping the rows that its gate settles."""
    if settings.balance != "gate":
        return np.arange(len(cases))
    settled = Gate([POPRAD_GATE]).settles(cases.features)[:, 0]
    return np.flatnonzero(~settled | (rng.random(len(cases)) < _KEPT_OF_GATED))


def draw(labels: Array, most: int, rng: np.random.Generator) -> tuple[Rows, Floats]:
    """At most so many rows, taken from the commonest labels last, and how many each one stands for."""
    kinds, counts = np.unique(labels, return_counts=True)
    weights = np.zeros(len(labels))
    for done, kind in enumerate(np.argsort(counts)):
        quota = max(min(counts[kind], most // (len(kinds) - done)), 1)
        weights[rng.choice(np.flatnonzero(labels == kinds[kind]), quota, replace=False)] = (
            counts[kind] / quota
        )
        most -= quota
    rows = np.flatnonzero(weights)
    return rows, weights[rows] / weights[rows].mean()


def take_sample(inputs: Array, labels: Array, settings: Settings, rng: np.random.Generator) -> Sample:
    if settings.balance != "smote":
        rows, weights = draw(labels, settings.rows, rng)
        return Sample(inputs[rows], labels[rows], weights)

    from imblearn.over_sampling import SMOTE

    kinds = np.unique(labels)
    rows = np.concatenate(
        [rng.permutation(np.flatnonzero(labels == kind))[: settings.rows // len(kinds)] for kind in kinds]
    )
    inputs, labels = inputs[rows], labels[rows]
    counts = np.bincount(labels)
    wanted = {kind: counts.max() for kind in kinds if 1 < counts[kind] < counts.max()}
    if wanted:
        neighbours = min(_SMOTE_NEIGHBOURS, *(counts[kind] - 1 for kind in wanted))
        smote = SMOTE(sampling_strategy=wanted, k_neighbors=int(neighbours), random_state=seed_from(rng))
        inputs, labels = smote.fit_resample(inputs, labels)
    return Sample(inputs, labels, np.ones(len(labels)))


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))
