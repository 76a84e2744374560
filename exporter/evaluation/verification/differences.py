"""Whether one set of forecasts is really better than another, on the same cases and resamples."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from edge.nowcast.history import Floats
from edge.nowcast.scores import Tally
from exporter.dataset.scoring import brier_skill
from exporter.evaluation.baselines import markov_chain
from exporter.evaluation.bootstrap import DayBootstrap, Estimate, estimate
from exporter.evaluation.hindcast import Hindcast

Conclusion = Literal["better", "worse", "unclear"]


class Difference(Struct, frozen=True):
    """Our score less the other's, as a mean over the events and leads that both forecast."""

    targets: int
    brier_skill: Estimate
    csi: Estimate
    brier_skill_by_lead: dict[int, Estimate]
    conclusion: Conclusion  # by the 95 % interval of the Brier skill


def score_difference(
    ours: Hindcast, other: Hindcast, targets: Sequence[tuple[str, int]], bootstrap: DayBootstrap
) -> Difference | None:
    """Both hindcasts must be of the same rows. None if they share none of the targets."""
    gains = {
        (event, lead_min): gain
        for event, lead_min in targets
        if event in other.predictions.events
        and lead_min in other.predictions.leads_min
        and (gain := _gain(ours, other, event, lead_min, bootstrap)) is not None
    }
    if not gains:
        return None
    skill, csi = map(estimate, _mean(list(gains.values())))
    by_lead = {
        lead_min: estimate(_mean([gain for (_, lead), gain in gains.items() if lead == lead_min])[0])
        for lead_min in sorted({lead_min for _, lead_min in gains})
    }
    conclusion: Conclusion = "better" if skill.low > 0 else "worse" if skill.high < 0 else "unclear"
    return Difference(len(gains), skill, csi, by_lead, conclusion)


def _gain(
    ours: Hindcast, other: Hindcast, event: str, lead_min: int, bootstrap: DayBootstrap
) -> Floats | None:
    """[Brier skill and CSI, resample]"""
    pairs, past = ours.pairs(event, lead_min)
    pairs = pairs.where(np.isfinite(other.probability(event, lead_min)[pairs.rows]))
    if not pairs.observed.any():
        return None
    first, second, chain = (
        ours.tally(pairs, forecast, bootstrap)
        for forecast in (
            ours.forecast(event, lead_min, pairs),
            other.forecast(event, lead_min, pairs),
            markov_chain(pairs, past),
        )
    )
    return _scores(first, chain) - _scores(second, chain)


def _scores(tally: Tally, chain: Tally) -> Floats:
    return np.array((brier_skill(tally, chain), tally.forecast.csi))


def _mean(gains: Sequence[Floats]) -> Floats:
    """A resample that lacks one target's event still counts for the other targets."""
    counts = np.isfinite(gains).sum(0)
    return np.asarray(np.nansum(gains, 0) / np.where(counts, counts, np.nan))
