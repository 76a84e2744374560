"""An archive as training's cases, with the time that each stands for and the fog in them."""

from functools import cached_property

import numpy as np

from edge.errors import UserError
from edge.nowcast.events import DEFAULT_LEADS_MIN, parse_event
from edge.nowcast.history import Floats, History, Times
from edge.nowcast.model.thresholds import STANDARD_THRESHOLDS, Thresholds
from exporter.dataset.cases import SiteHistory, build_cases
from exporter.dataset.fog_events import find_fog_events
from exporter.dataset.resolution import describe

HOUR_S = 3600
_STEPS_H = (1, 2, 3, 6, 12, 24)
_BRIDGED_GAP_S = 2 * HOUR_S  # one missing hourly report does not cut an episode in two


class Record:
    def __init__(self, history: History, event: str, position: tuple[float, float] | None) -> None:
        self.event = parse_event(event)
        self.position = position
        self.resolution = describe(history)
        if self.event.subject == "rvr" and np.isnan(history.column("rvr_m")).all():
            raise UserError("the archive has no RVR: give an event on visibility, like vis_lt_1000")
        site = SiteHistory(
            "", history, *(position or (0, 0))
        )  # the sun is read only where there is a position
        cases = build_cases(
            site, self.resolution, Thresholds((*STANDARD_THRESHOLDS, event)), DEFAULT_LEADS_MIN
        )
        metres = cases.columns(["rvr_m" if self.event.subject == "rvr" else "visibility_m"])[:, 0]
        known = ~np.isnan(metres)
        if known.sum() < 2:
            raise UserError("there are fewer than two observations 10 minutes apart: give a longer archive")
        self.cases = cases if known.all() else cases.rows(known)
        self.time_s = self.cases.time_s
        self.history = history.rows(np.searchsorted(history.time_s, self.time_s))
        self.metres = metres[known].astype(np.float64)
        self.fog = self.event.holds(self.metres)

        steps_s = np.diff(self.time_s)
        self.cadence_s = float(np.median(steps_s))
        self.longest_gap_s = max(1.5 * float(np.quantile(steps_s, 0.9, method="lower")), _BRIDGED_GAP_S)
        # Each row counts until the next, so that extra reports in poor weather do not inflate it.
        steps_s = np.append(steps_s, np.inf)
        self.hours = np.where(steps_s <= self.longest_gap_s, steps_s, self.cadence_s) / HOUR_S
        self.fog_events = find_fog_events(self.time_s, self.fog, np.ones_like(self.fog), self.longest_gap_s)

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
