"""A site's case library, from its archive."""

from dataclasses import replace

import numpy as np

from edge.nowcast.features.resolution import Floats32
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import History
from edge.nowcast.outlook.adaptation import best_categories
from edge.nowcast.outlook.library import MAX_HOURS, Element, Library
from edge.nowcast.outlook.results import OutlookSettings
from edge.nowcast.outlook.search import Search, usable_cases
from edge.nowcast.outlook.series import HOUR_S, ROWS, UNKNOWN, UNKNOWN_M, Hourly, hourly_series, step_of
from exporter.dataset.resolution import basis_of, describe
from exporter.methods.outlook.elements import HINTS, STARTING_ELEMENTS
from exporter.methods.outlook.widths import fit_sharpness

FEWEST_CASES = 60 * 24
_LONGEST_REACH_S = 90 * 60
_QUERIES = 800
_CANDIDATES = 200
_FITTED_LEADS_H = np.array([2, 3, 4, 6, 8, 10, 12])
_FOG_M = 1000


def library_members(history: History, latitude: float, longitude: float) -> dict[str, bytes]:
    """What a bundle needs for the outlook. Nothing, if the archive has too few cases."""
    library = unfitted_library(history, latitude, longitude)
    return {} if library is None else fit_widths(library).members()


def unfitted_library(history: History, latitude: float, longitude: float) -> Library | None:
    # Flying categories are about reported visibility, so it goes before MOR.
    resolution = describe(history, basis_of(history, "visibility_m"))
    reach_s = min(max(30 * resolution.cadence_min, HOUR_S // 2), _LONGEST_REACH_S)
    first_s, hours = archive_hours(history, resolution.basis)
    hourly = hourly_series(history, first_s, hours, resolution, (latitude, longitude), reach_s)
    usable = usable_cases(hourly)
    if usable.sum() < FEWEST_CASES or resolution.basis == "rvr_m":  # RVR ends below the categories' limits
        return None
    # A sensor that most cases lack would confine the search to the few that have it.
    common = (hourly.codes[:, usable] != UNKNOWN).mean(axis=1) >= 0.3
    elements = tuple(element for element in (*STARTING_ELEMENTS, *HINTS) if common[ROWS[element.series]])
    return Library(hourly, resolution, elements)


def archive_hours(history: History, basis: Basis) -> tuple[int, int]:
    """The first hour's time, at the minute of the routine reports, and how many a library can take."""
    time_s = history.time_s[np.isfinite(history.column(basis))]
    time_s = time_s[time_s > time_s[-1] - (MAX_HOURS - 1) * HOUR_S]
    reports = np.bincount(time_s % HOUR_S // 60)
    minute_s = 60 * int(np.argmax(reports >= 0.9 * reports.max()))
    first_s = int(time_s[0] + (minute_s - time_s[0]) % HOUR_S)
    return first_s, max(int(time_s[-1] - first_s) // HOUR_S + 1, 1)


def fit_widths(library: Library) -> Library:
    """Forecast some of the library's own cases from the others, each without the days around it."""
    fitted = tuple(element for element in library.elements if not element.is_hint)
    search = Search(replace(library, elements=fitted))
    hourly = library.hourly
    events = _events(hourly)
    cases = np.flatnonzero(usable_cases(hourly))
    # Most cases are fine throughout and tell little, so they are drawn less often and count for more.
    poor = (events[cases[:, None] + np.array([0, *_FITTED_LEADS_H])] == 1).any(axis=(1, 2))
    interest = np.where(poor, 1, 0.15)
    drawn = np.searchsorted(interest.cumsum(), (np.arange(_QUERIES) + 0.5) * interest.sum() / _QUERIES)

    candidates, differences = [], []
    for case in cases[drawn].tolist():
        wanted = search.describe(hourly, case)
        candidates.append(search.closest(wanted, _CANDIDATES, apart_from=case)[0])
        differences.append(search.element_differences(wanted, candidates[-1]).T)

    steps = np.array([step_of(element.series) for element in fitted])
    per_code = fit_sharpness(
        np.array(differences, np.float32),
        events[cases[drawn, None] + _FITTED_LEADS_H].reshape(_QUERIES, -1),
        events[np.array(candidates)[..., None] + _FITTED_LEADS_H].reshape(_QUERIES, _CANDIDATES, -1),
        1 / interest[drawn],
        steps / [element.width for element in fitted],
    )
    widths = (float(f"{width:.3g}") for width in steps / per_code)
    elements = [Element(e.series, e.hour, width) for e, width in zip(fitted, widths, strict=True)]
    return replace(library, elements=(*elements, *(e for e in library.elements if e.is_hint)))


def _events(hourly: Hourly) -> Floats32:
    """[hour, event]: below alternate, below VFR and fog."""
    category = best_categories(hourly.metres, OutlookSettings())
    events = np.array([category < 1, category < 2, hourly.metres[0] < _FOG_M], np.float32)
    events[:, hourly.metres[0] == UNKNOWN_M] = np.nan
    return np.ascontiguousarray(events.T)
