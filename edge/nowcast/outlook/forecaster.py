"""The outlook from the box's own history."""

import math
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np

from edge.met.quantities import WIND_HINTS
from edge.nowcast.bundle import Bundle
from edge.nowcast.history import Floats, History
from edge.nowcast.outlook import series
from edge.nowcast.outlook.adaptation import (
    NO_CATEGORY,
    AnalogForecast,
    adapt,
    categories,
    grades,
    has_precedent,
)
from edge.nowcast.outlook.library import Library, read_library
from edge.nowcast.outlook.results import (
    CATEGORIES,
    HOURS,
    Analog,
    FlyingCategory,
    Outlook,
    OutlookHour,
    OutlookSettings,
)
from edge.nowcast.outlook.search import Hours, Search
from edge.nowcast.outlook.series import DAY_H, HOUR_S, UNKNOWN, UNKNOWN_M, Hourly, Metres

_CLOSEST_SHOWN = 5
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Match(NamedTuple):
    prospect: AnalogForecast
    cases: Hours
    mean_distance: Floats  # for each element, so that it does not grow with the number of sensors


class OutlookForecaster:
    def __init__(
        self, library: Library, latitude: float, longitude: float, settings: OutlookSettings
    ) -> None:
        self._library = library
        self._search = Search(library)
        self._position = latitude, longitude
        self._settings = settings

    def issue(self, history: History, clock_trusted: bool = True) -> Outlook:
        """The outlook at the history's last row."""
        resolution = self._library.resolution
        if not np.isfinite(history.column(resolution.basis)[-1:]).any():
            return Outlook(reason="the present visibility is unknown")
        now_s = int(history.time_s[-1])
        present = series.hourly_series(
            history, now_s - DAY_H * HOUR_S, DAY_H + 1 + HOURS, resolution, self._position
        )
        hinted = _add_wind_hints(present, history)
        if not clock_trusted:
            present.codes[series.CLOCK_ROWS] = UNKNOWN
        match = self._match(present, DAY_H, clock_trusted)
        if isinstance(match, str):
            return Outlook(reason=match)
        return Outlook(
            hours=self._hours(match.prospect, now_s),
            reason=_reason_for_gaps(match.prospect, present.metres[1, DAY_H] != UNKNOWN_M),
            basis=resolution.basis,
            visibility_cap_m=round(resolution.cap_m),
            ceiling_cap_m=series.CEILING_CAP_M,
            closest=self._closest(match),
            wind_hints=hinted,
        )

    def hindcast_m(self, hourly: Hourly, times_zero: Hours) -> Metres:
        """[visibility and ceiling, time zero, lead] from many of these hours. Withheld ones are unknown."""
        library, count = self._library.hourly, self._settings.cases
        enough = np.zeros(len(times_zero), bool)
        cases, distance = np.zeros((len(enough), count), np.intp), np.zeros((len(enough), count), np.float32)
        for index, time_zero in enumerate(times_zero.tolist()):
            wanted = self._search.describe(hourly, time_zero)
            found = self._search.closest(wanted, count, hourly.first_s + HOUR_S * time_zero)
            if len(found[0]) == count:
                enough[index], (cases[index], distance[index]) = True, found
        now_m = hourly.metres[:, times_zero]
        forecast_m = adapt(library, cases, distance, now_m, self._settings).metres
        forecast_m[:, ~(enough & has_precedent(library.metres[:, cases], now_m, self._settings))] = UNKNOWN_M
        return forecast_m

    def _match(self, hourly: Hourly, time_zero: int, clock_trusted: bool) -> Match | str:
        """The forecast from one of these hours, or why there is none."""
        now_m, library = hourly.metres[:, time_zero], self._library.hourly
        wanted = self._search.describe(hourly, time_zero)
        before_s = hourly.first_s + HOUR_S * time_zero if clock_trusted else None
        cases, distance = self._search.closest(wanted, self._settings.cases, before_s)
        if len(cases) < self._settings.cases:
            return "the model has too few cases from before this date"
        if not has_precedent(library.metres[:, cases], now_m, self._settings):
            return "the model has no similar cases in weather as poor as this"
        prospect = adapt(library, cases, distance, now_m, self._settings)
        return Match(prospect, cases, distance / max(int((wanted != UNKNOWN).sum()), 1))

    def _hours(self, prospect: AnalogForecast, now_s: int) -> list[OutlookHour]:
        overall = categories(prospect.metres, self._settings)
        by_visibility = grades(prospect.metres, self._settings)[0]
        return [
            OutlookHour(
                time=_utc(now_s + HOUR_S * (index + 1)),
                lead_h=index + 1,
                category=_category(overall[index]),
                visibility_category=_category(by_visibility[index]),
                visibility_m=_metres(prospect.metres[0, index]),
                visibility_low_m=_metres(prospect.low_m[0, index]),
                visibility_high_m=_metres(prospect.high_m[0, index]),
                ceiling_m=_metres(prospect.metres[1, index]),
                ceiling_low_m=_metres(prospect.low_m[1, index]),
                ceiling_high_m=_metres(prospect.high_m[1, index]),
                below_alternate_probability=_probability(prospect.below[0, index]),
                below_vfr_probability=_probability(prospect.below[1, index]),
            )
            for index in range(HOURS)
        ]

    def _closest(self, match: Match) -> list[Analog]:
        shown: dict[int, float] = {}
        for case, distance in zip(match.cases.tolist(), match.mean_distance.tolist(), strict=True):
            if len(shown) < _CLOSEST_SHOWN and all(abs(case - other) > DAY_H for other in shown):
                shown[case] = round(math.exp(-distance), 2)
        first_s = self._library.hourly.first_s
        return [Analog(time=_utc(first_s + HOUR_S * case), similarity=mean) for case, mean in shown.items()]


def load_outlook_forecaster(
    bundle: Bundle, latitude: float, longitude: float, settings: OutlookSettings
) -> OutlookForecaster | None:
    """None if the bundle has no case library. Raises BundleError."""
    library = read_library(bundle)
    return None if library is None else OutlookForecaster(library, latitude, longitude, settings)


def _add_wind_hints(present: Hourly, history: History) -> bool:
    speed_ms, direction_deg = np.array(
        [[history.column(name)[-1] for name in names] for names in WIND_HINTS.values()]
    ).T
    direction = np.radians(direction_deg)
    wind = series.wind_series(speed_ms, -speed_ms * np.sin(direction), -speed_ms * np.cos(direction))
    for name, values in wind.items():
        present.codes[series.ROWS[name], DAY_H + np.array([*WIND_HINTS])] = series.encode(name, values)
    return bool(np.isfinite(speed_ms).any())


def _reason_for_gaps(prospect: AnalogForecast, ceiling_known: bool) -> str | None:
    visibility, ceiling = (prospect.metres == UNKNOWN_M).any(axis=1)
    if visibility:
        return "the past cases lack some of the hours"
    if ceiling:
        return "the past cases have no ceilings"
    return None if ceiling_known else "the present ceiling is unknown, so the ceilings are less certain"


def _utc(time_s: int) -> datetime:
    return _EPOCH + timedelta(seconds=time_s)


def _category(grade: int) -> FlyingCategory | None:
    return None if grade == NO_CATEGORY else CATEGORIES[grade]


def _metres(value: int) -> int | None:
    return None if value == UNKNOWN_M else int(value)


def _probability(share: float) -> float | None:
    return None if math.isnan(share) else round(float(share), 2)
