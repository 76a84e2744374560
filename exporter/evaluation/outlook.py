"""The outlook at every hour of an archive, scored on flying category beside persistence."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from tqdm import tqdm

from edge.errors import UserError
from edge.nowcast.history import Floats, History, Times
from edge.nowcast.model.batches import batches
from edge.nowcast.outlook.adaptation import LEADS_H, NO_CATEGORY, Grades, categories, grades
from edge.nowcast.outlook.forecaster import OutlookForecaster
from edge.nowcast.outlook.library import Library
from edge.nowcast.outlook.results import CATEGORIES, HOURS, OutlookSettings
from edge.nowcast.outlook.series import DAY_H, HOUR_S, UNKNOWN_M, Metres, hourly_series
from edge.nowcast.scores import Contingency, Number, ratio
from exporter.methods.outlook.building import archive_hours

_ISSUED_AT_ONCE = 32


@dataclass(frozen=True)
class OutlookHindcast:
    """Arrays of [visibility and ceiling, issue, lead]."""

    issued_s: Times
    forecast_m: Metres
    persistence_m: Metres
    observed_m: Metres
    settings: OutlookSettings

    @property
    def withheld(self) -> int:
        return int((self.forecast_m[0] == UNKNOWN_M).all(axis=1).sum())

    @cached_property
    def has_ceilings(self) -> bool:
        """Without them the categories are by the visibility alone."""
        return all((metres[1] != UNKNOWN_M).any() for metres in (self.forecast_m[..., 1:], self.observed_m))

    def counts(self, group: Times, groups: int, leads: slice = slice(None)) -> Floats:
        """[group, outlook and persistence, forecast category, observed category], on the same pairs.

        `group` gives the group of each [issue, lead].
        """
        outlook, persistence, observed = (
            self._categories(metres)[:, leads]
            for metres in (self.forecast_m, self.persistence_m, self.observed_m)
        )
        paired = (np.array([outlook, persistence, observed]) != NO_CATEGORY).all(axis=0)
        group = np.broadcast_to(group, self.observed_m.shape[1:])[:, leads][paired]
        counts = np.zeros((groups, 2, len(CATEGORIES), len(CATEGORIES)))
        for index, forecast in enumerate((outlook, persistence)):
            np.add.at(counts, (group, index, forecast[paired], observed[paired]), 1)
        return counts

    def _categories(self, metres: Metres) -> Grades:
        return categories(metres, self.settings) if self.has_ceilings else grades(metres, self.settings)[0]


def run_outlook_hindcast(
    library: Library,
    history: History,
    position: tuple[float, float],
    from_s: float,
    settings: OutlookSettings,
    observed_winds: bool = False,
) -> OutlookHindcast:
    """With `observed_winds`, the winds that came stand in for a perfect forecast of them."""
    basis = library.resolution.basis
    history = history.between(from_s - (DAY_H + 1) * HOUR_S)
    if not np.isfinite(history.between(from_s).column(basis)).any():
        raise UserError(f"the outlook is about {basis}, and the archive has none in this period")
    first_s, hours = archive_hours(history, basis)
    hourly = hourly_series(
        history, first_s - DAY_H * HOUR_S, DAY_H + hours + HOURS, library.resolution, position
    )
    if not observed_winds:
        library = replace(library, elements=tuple(e for e in library.elements if not e.is_hint))
    outlook_forecaster = OutlookForecaster(library, *position, settings)

    issues = np.flatnonzero((hourly.time_s[:-HOURS] >= from_s) & (hourly.metres[0, :-HOURS] != UNKNOWN_M))
    parts = tqdm(batches(issues, _ISSUED_AT_ONCE), "Outlooks", leave=False, disable=None)
    forecast_m = np.concatenate([outlook_forecaster.hindcast_m(hourly, part) for part in parts], axis=1)
    persistence_m = hourly.metres[:, issues, None].repeat(HOURS, axis=2)
    observed_m = hourly.metres[:, issues[:, None] + LEADS_H]
    return OutlookHindcast(hourly.time_s[issues], forecast_m, persistence_m, observed_m, settings)


def share_right(counts: Floats) -> Number:
    return ratio(np.trace(counts, axis1=-2, axis2=-1), counts.sum(axis=(-2, -1)))


def heidke(counts: Floats) -> Number:
    """The share of right categories beyond chance: 0 is no skill and 1 is perfect."""
    by_chance = ratio(np.vecdot(counts.sum(axis=-1), counts.sum(axis=-2)), counts.sum(axis=(-2, -1)) ** 2)
    return ratio(share_right(counts) - by_chance, 1 - by_chance)


def event_table(counts: Floats, event: slice) -> Contingency:
    """The event is any of a range of categories."""
    hits = counts[..., event, event].sum(axis=(-2, -1))
    said, seen = counts[..., event, :].sum(axis=(-2, -1)), counts[..., event].sum(axis=(-2, -1))
    return Contingency(hits, said - hits, seen - hits, counts.sum(axis=(-2, -1)) - said - seen + hits)


def forecast_lines(hindcast: OutlookHindcast) -> Iterator[str]:
    """CSV of every outlook that was issued."""
    yield "issue_time,lead_h,visibility_m,ceiling_m,category\n"
    cells, names = [*map(str, range(UNKNOWN_M)), ""], dict(enumerate(CATEGORIES)) | {NO_CATEGORY: ""}
    category = categories(hindcast.forecast_m, hindcast.settings)
    for index, time in enumerate(hindcast.issued_s.astype("datetime64[s]").astype(str).tolist()):
        hours = zip(*hindcast.forecast_m[:, index].tolist(), category[index].tolist(), strict=True)
        for lead_h, (visibility_m, ceiling_m, grade) in enumerate(hours, 1):
            yield f"{time}Z,{lead_h},{cells[visibility_m]},{cells[ceiling_m]},{names[grade]}\n"
