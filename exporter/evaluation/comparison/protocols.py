"""The papers' shuffled splits, and how much better they make a method look than time order does."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec import Struct

from edge.nowcast.history import Floats
from edge.nowcast.scores import Flags, Tally
from exporter.evaluation import JSON_NAMES
from exporter.evaluation.comparison.entries import Entry
from exporter.evaluation.comparison.experiment import Experiment
from exporter.evaluation.comparison.ranking import MethodScores, mean_over, summarise
from exporter.evaluation.comparison.runs import fit_once, own_decisions

_HELD_OUT_SHARE = 0.3


@dataclass(frozen=True)
class Protocol:
    kind: Literal["random", "kfold"]
    splits: int

    @property
    def name(self) -> str:
        return f"{self.splits} random 70:30 splits" if self.kind == "random" else f"{self.splits}-fold"

    def held_out(self, rows: int, seed: int, number: int) -> Flags:
        """The same for every method."""
        if self.kind == "kfold":
            return np.asarray(np.random.default_rng(seed).permutation(rows) % self.splits == number)
        return np.random.default_rng((seed, number)).permutation(rows) < _HELD_OUT_SHARE * rows


class OptimismBias(Struct, frozen=True, rename=JSON_NAMES):
    """A method's own yes or no, in time order and under a protocol."""

    name: str
    protocol: str
    time_order_csi: float
    same_rows_csi: float  # on the held-out rows of the test period, so that only the training differs
    optimism_bias: float
    all_rows: MethodScores  # as a paper would print them
    persistence_csi: float  # on all rows
    split_csi: tuple[float, float]  # the 5th and 95th percentile of single splits


def run_split(entry: Entry, experiment: Experiment, protocol: Protocol, number: int) -> Floats:
    """[before or within the test period, target, slot of a Tally]"""
    held_out = protocol.held_out(len(experiment.cases), experiment.seed, number)
    models = fit_once(entry, experiment, experiment.cases.rows(~held_out), number)
    judged = experiment.cases.rows(held_out)
    decisions = own_decisions(entry, experiment, models, judged)
    return experiment.count(
        judged, decisions, decisions, (judged.time_s >= experiment.split_s).astype(np.intp), 2
    )


def measure_optimism_bias(
    name: str, own: Flags, experiment: Experiment, protocol: Protocol, counts: Floats
) -> OptimismBias:
    """From the time-ordered decisions, and `run_split`'s counts for every split."""

    def csi(sums: Floats) -> Floats:
        return mean_over(experiment.ranked, Tally(sums).forecast.csi)

    # Time order is judged on the very rows that the splits held out, so that the luck of the draw cancels.
    drawn = (
        protocol.held_out(len(experiment.cases), experiment.seed, n)[-len(own) :]
        for n in range(protocol.splits)
    )
    ordered = float(
        csi(np.sum([experiment.count(experiment.test, own, own, rows * 1, 2)[1] for rows in drawn], 0))
    )
    shuffled = float(csi(counts[:, 1].sum(0)))
    everything = Tally(counts.sum((0, 1)))
    low, high = np.quantile(csi(counts.sum(1)), (0.05, 0.95)).tolist()
    persistence = float(mean_over(experiment.ranked, everything.persistence.csi))
    scores = summarise(everything, experiment.ranked)
    return OptimismBias(
        name, protocol.name, ordered, shuffled, shuffled - ordered, scores, persistence, (low, high)
    )
