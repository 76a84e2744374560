"""An archive as training's cases, with the time that each stands for and the fog in them."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from edge.errors import UserError
from edge.nowcast.events import DEFAULT_LEADS_MIN, Event, event_parts
from edge.nowcast.fog_events import find_fog_events, longest_gap_s
from edge.nowcast.history import Floats, History, Times
from edge.nowcast.model.thresholds import STANDARD_THRESHOLDS, Thresholds
from exporter.dataset.cases import SiteHistory, build_cases, subject_metres
from exporter.dataset.resolution import FINEST_CADENCE_MIN, describe, on_one_basis

HOUR_S = 3600
_STEPS_H = (1, 2, 3, 6, 12, 24)


def _lacks_rows(history: History, basis: str) -> bool:
    either_m = np.fmin(history.column("mor_m"), history.column("visibility_m"))
    return bool((np.isnan(history.column(basis)) & np.isfinite(either_m)).any())


def parse_fog_event(name: str) -> Event:
    """The report's analyses are about fog, so the event is one limit on visibility or RVR."""
    event, *others = event_parts(name)
    if others or event.subject == "ceiling":
        raise UserError(
            "give one limit on visibility or RVR, like vis_lt_1000: the report's section on operating minima "
            "always includes the ceiling"
        )
    return event


class ClimateRecord:
    def __init__(self, history: History, event: str, position: tuple[float, float] | None) -> None:
        self.event = parse_fog_event(event)
        self.position = position
        self.resolution = describe(history)
        if self.event.subject == "rvr" and np.isnan(history.column("rvr_m")).all():
            raise UserError("the archive has no RVR: give an event on visibility, like vis_lt_1000")
        basis = self.resolution.basis
        if basis == "rvr_m" and self.event.subject == "vis":
            raise UserError("the archive has RVR and little or no visibility: give an event like rvr_lt_550")
        if position:
            history = on_one_basis(history, basis, *position)
        elif {"mor_m", "visibility_m"} <= history.columns.keys() and _lacks_rows(history, basis):
            raise UserError(
                "joining MOR with reported visibility needs the sun: give --latitude and --longitude"
            )
        metres = subject_metres(history, basis)[self.event.subject]
        known = np.isfinite(metres) & np.isfinite(history.column(basis))
        observed_s, metres = history.time_s[known], metres[known]
        if len(np.unique(observed_s // (60 * FINEST_CADENCE_MIN))) < 2:
            raise UserError("there are fewer than two observations 10 minutes apart: give a longer archive")
        fog_events = find_fog_events(observed_s, self.event.holds(metres), np.ones(len(metres), bool))
        first_s, last_s = observed_s[fog_events.first], observed_s[fog_events.last]
        cleared_s = observed_s[fog_events.last[fog_events.ending_seen] + 1]

        # The sun is read only where there is a position.
        site = SiteHistory("", history, *(position or (0, 0)))
        thresholds = Thresholds((*STANDARD_THRESHOLDS, event))
        # Cases are thinned, which must not drop or shorten a fog.
        bounds_s = np.concatenate((first_s, last_s, cleared_s))
        cases = build_cases(site, self.resolution, thresholds, DEFAULT_LEADS_MIN, also_at_s=bounds_s)
        wanted = np.isin(cases.time_s, observed_s)
        self.cases = cases if wanted.all() else cases.rows(wanted)  # a copy doubles the memory
        self.time_s = self.cases.time_s
        self.history = history.rows(np.searchsorted(history.time_s, self.time_s))
        self.metres = metres[np.searchsorted(observed_s, self.time_s)]
        self.fog = self.event.holds(self.metres)
        first, last = (np.searchsorted(self.time_s, time_s) for time_s in (first_s, last_s))
        self.fog_events = replace(fog_events, first=first, last=last)

        steps_s = np.diff(self.time_s)
        self.cadence_s = float(np.median(steps_s))
        self.longest_gap_s = longest_gap_s(observed_s)
        # Each row counts until the next, so that extra reports in poor weather do not inflate it.
        steps_s = np.append(steps_s, np.inf)
        self.hours = np.where(steps_s <= self.longest_gap_s, steps_s, self.cadence_s) / HOUR_S

    def feature(self, name: str) -> Floats:
        return self.cases.columns([name])[:, 0].astype(np.float64)

    @cached_property
    def months(self) -> Times:
        """Since January 1970."""
        return self.time_s.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)

    @cached_property
    def regular(self) -> tuple[int, Floats]:
        """The shortest step in hours that the reports mostly keep up, and the visibility at each."""
        busiest_s = 60 * np.bincount(self.time_s % 86_400 // 60).argmax()
        for step_h in _STEPS_H:
            step_s = step_h * HOUR_S
            slots, late_s = np.divmod(self.time_s - busiest_s + HOUR_S // 2, step_s)
            rows = np.flatnonzero(late_s < HOUR_S)
            rows = rows[np.argsort(np.abs(late_s[rows] - HOUR_S // 2), kind="stable")]
            taken, nearest = np.unique(slots[rows], return_index=True)
            if (np.diff(taken) == 1).sum() >= 0.4 * (len(taken) - 1):
                break
        metres = np.full(taken[-1] - taken[0] + 1, np.nan)
        metres[taken - taken[0]] = self.metres[rows[nearest]]
        return step_h, metres
