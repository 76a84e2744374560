"""Training cases: the features of each observation, and what followed it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.events import event_parts
from edge.nowcast.features.catalogue import FEATURES, feature_columns
from edge.nowcast.features.computation import compute_features
from edge.nowcast.features.resolution import (
    SERIES,
    Floats32,
    ObservationResolution,
    known_ceiling_m,
    runway_range_m,
    series_table,
)
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import Floats, History, Times
from edge.nowcast.inputs import Guidance, ModelInputs, Neighbour
from edge.nowcast.model.manifest import Source
from edge.nowcast.model.thresholds import SUBJECTS, Thresholds
from exporter.dataset.pairing import Rows as Rows
from exporter.dataset.pairing import pair_with_outcomes, supports_lead
from exporter.dataset.resolution import FINEST_CADENCE_MIN

FOLDS = 4
_ROWS_AT_ONCE = 8192
_ENOUGH_VALUES = 300
_BLOCK_S = 14 * 86_400
AIR = ("log_visibility", "log_spread", "log_ceiling", "log_wind_speed")


@dataclass(frozen=True)
class SiteHistory:
    name: str
    history: History
    latitude: float
    longitude: float
    credit: str = ""
    neighbours: tuple[Neighbour, ...] = ()
    taf: Guidance | None = None
    guidance: Guidance | None = None

    @property
    def inputs(self) -> ModelInputs:
        return ModelInputs(self.history, self.neighbours, self.taf, self.guidance)

    def with_inputs(self, inputs: ModelInputs) -> "SiteHistory":
        return replace(self, neighbours=inputs.neighbours, taf=inputs.taf, guidance=inputs.guidance)

    @property
    def source(self) -> Source:
        first_s, last_s = self.history.time_s[[0, -1]].tolist()
        return Source(
            self.name, self.latitude, self.longitude, first_s, last_s, len(self.history), self.credit
        )


@dataclass(frozen=True)
class Cases:
    thresholds: Thresholds
    leads_min: tuple[int, ...]
    time_s: Times
    features: Floats32  # [row, feature], the catalogue's FEATURES, as far as the site's inputs reach
    future_m: (
        Floats32  # [row, lead, subject]: visibility, RVR and ceiling at the valid time; NaN if not observed
    )
    future_air: Floats32  # [row, lead, AIR]

    def __len__(self) -> int:
        return len(self.time_s)

    def rows(self, selection: Rows | NDArray[np.bool_]) -> "Cases":
        return replace(
            self,
            time_s=self.time_s[selection],
            features=self.features[selection],
            future_m=self.future_m[selection],
            future_air=self.future_air[selection],
        )

    def columns(self, names: Sequence[str]) -> Floats32:
        return self.features.take(feature_columns(names), axis=1)

    @property
    def targets(self) -> list[tuple[str, int]]:
        """Event and lead of each column of `outcomes`."""
        return [(event, lead_min) for event in self.thresholds.names for lead_min in self.leads_min]

    @cached_property
    def outcomes(self) -> Floats32:
        """[row, target]: 1 or 0, and NaN where the subject is unknown at the issue or the valid time."""
        outcomes = np.empty((len(self), len(self.thresholds), len(self.leads_min)), np.float32)
        for first in range(0, len(self), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            later_m = self.thresholds.values_m(self.future_m[rows])
            unknown = np.isnan(later_m + self.thresholds.present_m(self.features[rows])[:, None])
            outcomes[rows] = np.where(unknown, np.nan, self.thresholds.holds(later_m)).transpose(0, 2, 1)
        return outcomes.reshape(len(self), len(self.targets))

    def outcomes_of(self, targets: Sequence[tuple[str, int]]) -> Floats32:
        return self.outcomes.take(np.array([*map(self.targets.index, targets)], np.intp), axis=1)

    @property
    def observed_leads_min(self) -> tuple[int, ...]:
        observed = np.asarray(np.isfinite(self.future_m).any(axis=(0, 2)))
        return tuple(lead_min for lead_min, seen in zip(self.leads_min, observed, strict=True) if seen)

    @property
    def observed_targets(self) -> list[tuple[str, int]]:
        """Those whose subjects were all observed at their lead."""
        seen = np.asarray(np.isfinite(self.future_m).any(axis=0))
        return [
            (event, lead_min)
            for event, lead_min in self.targets
            if all(
                seen[self.leads_min.index(lead_min), SUBJECTS.index(p.subject)] for p in event_parts(event)
            )
        ]

    @cached_property
    def interest(self) -> Floats:
        """[row]: how often to draw a case when sampling. Most are dry and clear, and teach little."""
        visibility_m, ceiling_m, humidity_pct = self.columns(["visibility_m", "ceiling_m", "humidity_pct"]).T
        later_m, _, later_ceiling_m = np.fmin.reduce(self.future_m, axis=1).T
        low = (np.fmin(visibility_m, later_m) < 3000) | (np.fmin(ceiling_m, later_ceiling_m) < 150)
        return np.select([low, (humidity_pct >= 88) | (later_m < 8000)], [1, 0.4], 0.15)

    @cached_property
    def holds_now(self) -> NDArray[np.bool_]:
        """[row, target]"""
        observed_m = self.thresholds.values_m(self.columns(["visibility_m", "rvr_m", "ceiling_m"]))
        return self.thresholds.holds(observed_m).repeat(len(self.leads_min), axis=1)

    @cached_property
    def observed_features(self) -> tuple[str, ...]:
        """The features that vary here, and are known often enough to learn from."""
        known = np.isfinite(self.features).sum(0) > min(0.02 * len(self), _ENOUGH_VALUES)
        varies = np.fmax.reduce(self.features) > np.fmin.reduce(self.features)
        return tuple(feature.name for feature, keep in zip(FEATURES, known & varies, strict=False) if keep)


def subject_metres(history: History, basis: Basis) -> dict[str, Floats]:
    """What events are about, in every row, as `event_state` takes it."""
    visibility_m = history.column(basis)
    rvr_m = runway_range_m(history.column("rvr_m"), visibility_m)
    ceiling_m = known_ceiling_m(history.column("ceiling_m"), history.column("cloud_oktas"))
    return dict(zip(SUBJECTS, (visibility_m, rvr_m, ceiling_m), strict=True))


def has_ceilings(history: History) -> bool:
    """Whether the heights of ceilings are reported often enough to learn from."""
    return bool(np.isfinite(history.column("ceiling_m")).mean() >= 0.02)


def build_cases(
    site: SiteHistory,
    resolution: ObservationResolution,
    thresholds: Thresholds,
    leads_min: Sequence[int],
    also_at_s: Times | None = None,
) -> Cases:
    """One case in every ten minutes at most, and one for each observation in `also_at_s`."""
    history = site.history
    observed = np.flatnonzero(np.isfinite(history.column(resolution.basis)))
    observed_s = history.time_s[observed]
    _, firsts = np.unique(observed_s // (60 * FINEST_CADENCE_MIN), return_index=True)
    if also_at_s is not None:
        firsts = np.union1d(firsts, np.searchsorted(observed_s, also_at_s))
    time_s = observed_s[firsts]
    features = compute_features(site.inputs, observed[firsts], resolution, site.latitude, site.longitude)

    subjects_m = np.column_stack(list(subject_metres(history, resolution.basis).values()))
    if not has_ceilings(history):  # or cloud amounts without heights would teach that no ceiling is ever low
        subjects_m[:, SUBJECTS.index("ceiling")] = np.nan
    air = series_table(history, observed, resolution)[:-1, [*map(list(SERIES).index, AIR)]]
    future_m = np.full((len(time_s), len(leads_min), len(SUBJECTS)), np.nan, np.float32)
    future_air = np.full((len(time_s), len(leads_min), len(AIR)), np.nan, np.float32)
    for index, lead_min in enumerate(leads_min):
        if supports_lead(time_s, observed_s, lead_min):
            issues, outcomes = pair_with_outcomes(time_s, observed_s, lead_min)
            future_m[issues, index] = subjects_m[observed[outcomes]]
            future_air[issues, index] = air[outcomes]
    return Cases(thresholds, tuple(leads_min), time_s, features, future_m, future_air)


def join_cases(parts: Sequence[Cases]) -> Cases:
    return replace(
        parts[0],
        time_s=np.concatenate([part.time_s for part in parts]),
        features=np.concatenate([part.features for part in parts]),
        future_m=np.concatenate([part.future_m for part in parts]),
        future_air=np.concatenate([part.future_air for part in parts]),
    )


def folds(cases: Cases, count: int = FOLDS) -> Iterator[tuple[Rows, Rows]]:
    """Rows to fit and rows to hold out, in alternating fortnights, so that no fog is in both."""
    elapsed_s = cases.time_s - cases.time_s[0]
    block_s = min(_BLOCK_S, elapsed_s[-1] // (2 * count) + 1)
    at_issue = elapsed_s // block_s % count
    at_valid = (elapsed_s + min(60 * max(cases.leads_min), block_s)) // block_s % count
    for fold in np.unique(at_issue):
        yield np.flatnonzero((at_issue != fold) & (at_valid != fold)), np.flatnonzero(at_issue == fold)
