"""The rows, events and leads that every method is given alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edge.errors import UserError
from edge.nowcast.events import DEFAULT_EVENTS, DEFAULT_LEADS_MIN
from edge.nowcast.features.resolution import ObservationResolution
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import Floats
from edge.nowcast.model.manifest import MAX_EVENTS, MAX_LEADS
from edge.nowcast.model.thresholds import STANDARD_THRESHOLDS, Thresholds
from edge.nowcast.scores import Flags, Tally
from exporter.dataset.cases import Cases, Rows, SiteHistory, build_cases
from exporter.dataset.resolution import describe
from exporter.dataset.scoring import DAY_S, solar_days
from exporter.evaluation.comparison.entries import Study
from exporter.methods.method import Target
from exporter.training.summary import date_of

_TRAINING_SHARE = 0.7
_FEWEST_ROWS = 100


@dataclass(frozen=True)
class Experiment:
    past: SiteHistory  # the observations before the split
    split_s: int
    resolution: ObservationResolution
    cases: Cases  # of the whole archive
    events: tuple[str, ...]
    leads_min: tuple[int, ...]
    seed: int

    @property
    def targets(self) -> list[Target]:
        return [(event, lead_min) for event in self.events for lead_min in self.leads_min]

    @cached_property
    def test(self) -> Cases:
        return self.cases.rows(self.cases.time_s >= self.split_s)

    @cached_property
    def training(self) -> Cases:
        """Built from the past alone, so that no outcome reaches across the split."""
        return build_cases(self.past, self.resolution, self.cases.thresholds, self.cases.leads_min)

    @cached_property
    def test_day(self) -> Rows:
        return solar_days(self.test.time_s, self.past.longitude)

    @property
    def ranked(self) -> Flags:
        """[target]: those that count in the means. At lead 0 nothing can match persistence."""
        ahead = np.array([lead_min > 0 or len(self.leads_min) == 1 for _, lead_min in self.targets])
        return np.asarray(ahead & (self.test.outcomes_of(self.targets) == 1).any(0))

    def holds_now(self, cases: Cases) -> Flags:
        return cases.holds_now[:, [*map(cases.targets.index, self.targets)]]

    def count(
        self, cases: Cases, probability: Floats | Flags, predicted: Flags, block: Rows, blocks: int
    ) -> Floats:
        """[block, target, slot of a Tally] from forecasts for the cases' [row, target]."""
        outcomes = cases.outcomes_of(self.targets)
        rows, targets = known = np.nonzero(~np.isnan(outcomes))
        width = outcomes.shape[1]
        columns = self.holds_now(cases)[known], probability[known], predicted[known], outcomes[known] == 1
        return Tally.count_blocks(*columns, block[rows] * width + targets, blocks * width).sums.reshape(
            blocks, width, -1
        )


def build_experiment(
    site: SiteHistory,
    split_s: float | None = None,
    events: Sequence[str] = (),
    leads_min: Sequence[int] = (),
    study: Study | None = None,
    basis: Basis | None = None,
    seed: int = 0,
) -> Experiment:
    """The user's events and leads must suit the archive. A paper's, or the usual ones, are adapted."""
    time_s, study = site.history.time_s, study or Study(())
    if split_s is None:
        split_s = int(time_s[int(_TRAINING_SHARE * len(time_s))] // DAY_S * DAY_S)
    split_s = math.ceil(split_s)
    past = replace(site, history=site.history.between(None, split_s))
    if min(len(past.history), len(time_s) - len(past.history)) < _FEWEST_ROWS:
        raise UserError(
            f"the archive runs from {date_of(time_s[0])} to {date_of(time_s[-1])}, and a comparison needs "
            f"{_FEWEST_ROWS} observations on each side of {date_of(split_s)}: give another --split"
        )
    if np.isnan(past.history.column("rvr_m")).all():
        if any(event.startswith("rvr") for event in events):
            raise UserError("the archive has no RVR before the split: ask for events on visibility")
        study = replace(study, events=[event.replace("rvr", "vis") for event in study.events])
    events = Thresholds(events or study.events or DEFAULT_EVENTS).names
    if len(events) > MAX_EVENTS or len(set(leads_min)) > MAX_LEADS:
        raise UserError(f"ask for at most {MAX_EVENTS} events and {MAX_LEADS} leads")

    resolution, thresholds = describe(past.history, basis), Thresholds((*STANDARD_THRESHOLDS, *events))
    wanted = sorted(set(leads_min or study.leads_min or DEFAULT_LEADS_MIN))
    usable = build_cases(past, resolution, thresholds, wanted).observed_leads_min
    if leads_min and len(usable) < len(wanted):
        raise UserError(
            f"the observations are about {resolution.cadence_min} min apart, and few are exactly "
            f"{min({*wanted} - {*usable})} min apart: give --lead as a multiple of that"
        )
    usable = usable or (resolution.cadence_min,)
    cases = build_cases(site, resolution, thresholds, usable)
    experiment = Experiment(past, split_s, resolution, cases, events, usable, seed)
    if not experiment.ranked.any():
        raise UserError(
            f"none of {', '.join(events)} happens from {date_of(split_s)} on, so nothing can be ranked: "
            "give an earlier --split or other events"
        )
    return experiment
