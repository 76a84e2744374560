"""Sofia's scores for visibility in metres: R², MAE, RMSE, and fog, mist or neither."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from edge.nowcast.features.resolution import CLEAR_M
from edge.nowcast.model.thresholds import SUBJECTS, Thresholds
from edge.nowcast.scores import Contingency, skill_score
from exporter.evaluation.comparison.classes import Confusion, confusion
from exporter.evaluation.comparison.experiment import Experiment
from exporter.evaluation.comparison.ranking import PERSISTENCE
from exporter.evaluation.comparison.runs import Run
from exporter.methods.papers.regression import BREAK_M, fit_pieces
from exporter.methods.papers.stages import Array

PAPER_ROWS_BELOW_M = 8000
_FOG_AND_MIST = Thresholds(("vis_lt_1000", "vis_le_5000"))


class Errors(Struct, frozen=True):
    r2: float
    mae_m: float
    rmse_m: float


class EstimateScores(Struct, frozen=True):
    name: str
    correction: str
    subject: str
    lead_min: int
    errors: Errors
    paper_rows: Errors  # where the observed value is under 8000 m
    fog_pod: float
    fog_pofd: float  # what the paper calls FAR
    fog_csi: float
    fog_tss: float
    confusion: Confusion
    importance: dict[str, float]


def errors(estimated_m: Array, observed_m: Array) -> Errors:
    if not len(observed_m):
        return Errors(np.nan, np.nan, np.nan)
    miss_m = np.subtract(estimated_m, observed_m, dtype=np.float64)
    square = float(np.mean(miss_m**2))
    return Errors(
        float(skill_score(square, observed_m.var(dtype=float))), float(np.abs(miss_m).mean()), square**0.5
    )


def corrected_with_hindsight(raw_m: Array, observed_m: Array) -> Array:
    """The paper's correction, which picks the piece by the observed visibility and so is no forecast."""
    rows = observed_m < PAPER_ROWS_BELOW_M
    pieces = fit_pieces(raw_m[rows], observed_m[rows], observed_m[rows])
    slope, offset = pieces[(observed_m > BREAK_M).astype(int)].T
    return np.asarray(np.where(rows, slope * raw_m + offset, np.nan))


def score_estimates(experiment: Experiment, runs: Sequence[Run]) -> list[EstimateScores]:
    """Every regression at every lead, beside persistence and the default's median."""
    test, scored = experiment.test, []
    for subject, lead_min in sorted({(e.subject, e.lead_min) for run in runs for e in run.estimates}):
        lead, present_m = experiment.leads_min.index(lead_min), test.columns(["visibility_m", "rvr_m"])
        now_m = np.minimum(present_m[:, SUBJECTS.index(subject)], CLEAR_M)
        observed_m = np.minimum(test.future_m[:, lead, SUBJECTS.index(subject)], CLEAR_M)
        estimates: list[tuple[str, str, Array, dict[str, float]]] = []
        if lead_min:
            estimates.append((PERSISTENCE, "none", now_m, {}))
        if lead_min and subject == "vis":
            estimates.append((runs[0].entry.name, "none", runs[0].median_m[:, lead], {}))
        for name, found in ((run.entry.name, e) for run in runs for e in run.estimates):
            if (found.subject, found.lead_min) == (subject, lead_min):
                estimates += [
                    (name, "none", found.raw_m, found.importance),
                    (name, "by estimate", found.corrected_m, {}),
                    (name, "by observation", corrected_with_hindsight(found.raw_m, observed_m), {}),
                ]
        for name, correction, estimated_m, importance in estimates:
            known = ~np.isnan(observed_m + now_m + estimated_m)
            said_m, seen_m = estimated_m[known], observed_m[known]
            said, seen = (_FOG_AND_MIST.holds(metres[:, None]) for metres in (said_m, seen_m))
            fog, low = Contingency.count(said[:, 0], seen[:, 0]), seen_m < PAPER_ROWS_BELOW_M
            everywhere = slice(0 if correction == "by observation" else None)
            scored.append(
                EstimateScores(
                    *(name, correction, subject, lead_min),
                    errors(said_m[everywhere], seen_m[everywhere]),
                    errors(said_m[low], seen_m[low]),
                    *(float(fog.pod), float(fog.pofd), float(fog.csi), float(fog.tss)),
                    confusion(_FOG_AND_MIST.names, said, seen),
                    importance,
                )
            )
    return scored
