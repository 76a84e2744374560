"""Each site's share of the starter's cases."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge.nowcast.events import DEFAULT_LEADS_MIN, LVP_EVENTS
from edge.nowcast.features.catalogue import SITE_FEATURES
from edge.nowcast.features.resolution import ObservationResolution
from edge.nowcast.history import Floats
from edge.nowcast.model.manifest import Source
from edge.nowcast.model.thresholds import CEILING_THRESHOLDS, STANDARD_THRESHOLDS, Thresholds
from exporter.dataset.cases import Cases, SiteHistory, build_cases, join_cases
from exporter.dataset.resolution import basis_of

THRESHOLDS = Thresholds((*STANDARD_THRESHOLDS, *CEILING_THRESHOLDS, *LVP_EVENTS))

# A site counts by the square root of its foggy half hours, within these bounds.
_FEWEST_FOGGY, _MOST_FOGGY = 30, 1500
_DRAWN_CASES = 300  # for each unit of weight, mostly near fog: the networks learn from these
_COUNTED_CASES = 120  # the same, evenly: the chain, gate and thresholds count these
_CHANGE_EXPONENT = 0.7  # the chance of a change grows as this power of the lead


@dataclass(frozen=True)
class PooledSite:
    source: Source
    drawn: Cases
    weights: Floats  # of the drawn cases, which together stand for the whole archive
    counted: Cases

    @classmethod
    def of(cls, site: SiteHistory, weight: float = 1, seed: int = 0) -> "PooledSite":
        rng = np.random.default_rng([seed, zlib.crc32(site.name.encode())])
        cases = build_cases(
            site, ObservationResolution(basis_of(site.history)), THRESHOLDS, DEFAULT_LEADS_MIN
        )
        foggy = np.unique(cases.time_s[cases.columns(["visibility_m"])[:, 0] < 1000] // 1800)
        weight *= min(_FEWEST_FOGGY + len(foggy), _MOST_FOGGY) ** 0.5
        cases = _with_shortest_lead(_without_special_reports(cases), rng)
        chance = np.minimum(cases.interest * _DRAWN_CASES * weight / cases.interest.sum(), 1)
        drawn = rng.random(len(cases)) < chance
        counted = rng.permutation(len(cases))[: round(_COUNTED_CASES * weight)]
        return cls(site.source, cases.rows(drawn), weight / len(cases) / chance[drawn], cases.rows(counted))


def drawn_cases(pool: Sequence[PooledSite]) -> tuple[Cases, Floats]:
    return join_cases([site.drawn for site in pool]), np.concatenate([site.weights for site in pool])


def _without_special_reports(cases: Cases) -> Cases:
    """Blank the changes that are quicker than the routine reports.

    Only special reports show them, and only when the weather turns. A box always has them.
    """
    cadence_min = min(cases.observed_leads_min, default=60)
    quicker = [
        index
        for index, feature in enumerate(SITE_FEATURES)
        if feature.fine and feature.memory_min % cadence_min
    ]
    cases.features[:, quicker] = np.nan
    return cases


def _with_shortest_lead(cases: Cases, rng: np.random.Generator) -> Cases:
    """Estimate outcomes at the first lead from those at the second, where only that is observed.

    No archive with a ceiling or a minimum visibility has rows ten minutes apart. So each change that was seen
    half an hour later is taken, by lot, to have happened already or not yet.
    """
    first_min, second_min = cases.leads_min[:2]
    if first_min in cases.observed_leads_min:
        return cases
    now_m, later_m = cases.columns(["visibility_m", "rvr_m", "ceiling_m"]), cases.future_m[:, 1]
    happened = rng.random((len(cases), 1)) < (first_min / second_min) ** _CHANGE_EXPONENT
    future_m = cases.future_m.copy()
    future_m[:, 0] = np.where(happened | np.isnan(later_m), later_m, now_m)
    return replace(cases, future_m=future_m)
