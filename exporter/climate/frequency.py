"""How much fog there is, by month, hour and year."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import theilslopes

from edge.nowcast.history import Floats, Times
from edge.nowcast.scores import Flags, ratio
from exporter.climate.record import HOUR_S, ClimateRecord

MONTH_H = 24 * np.array([31, 28.25, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
FEWEST_TREND_YEARS = 5
_LEAST_COVER = 0.5
_DENSITIES_M = (200, 550, 1000, 2000)


@dataclass(frozen=True)
class Seasons:
    """Shares of the observed time. NaN where there is none."""

    by_month_and_hour: Floats
    by_month: Floats
    by_hour: Floats
    hours_a_year: float  # NaN unless every month was observed


@dataclass(frozen=True)
class Years:
    years: Times
    whole: Flags  # every month was observed for at least half its time
    limits_m: tuple[int, ...]  # between the densities
    hours: Floats  # [year, density]: made up for gaps in whole years, and as observed in the others
    trend: tuple[float, float, float] | None  # hours a year more in each decade, and its 95 % interval


def fog_hours_a_year(record: ClimateRecord, chosen: Flags) -> float:
    """Month by month, so that an archive with two winters and one summer is not made foggier."""
    month = record.months % 12
    observed_h = np.bincount(month, record.hours, 12)
    shares = ratio(np.bincount(month, record.hours * chosen, 12), observed_h)
    return float(shares @ MONTH_H) if (observed_h >= _LEAST_COVER * MONTH_H).all() else np.nan


def month_and_hour(record: ClimateRecord, hours: Floats) -> Floats:
    """Each row's hours, summed as [month, hour of the day]."""
    slot = record.months % 12 * 24 + (record.time_s + HOUR_S // 4) // HOUR_S % 24
    return np.bincount(slot, hours, 12 * 24).reshape(12, 24).astype(np.float64)


def seasons(record: ClimateRecord) -> Seasons:
    foggy, observed = month_and_hour(record, record.hours * record.fog), month_and_hour(record, record.hours)
    return Seasons(
        ratio(foggy, observed),
        ratio(foggy.sum(1), observed.sum(1)),
        ratio(foggy.sum(0), observed.sum(0)),
        fog_hours_a_year(record, record.fog),
    )


def years(record: ClimateRecord) -> Years:
    first = record.months[0] // 12
    year, month = np.divmod(record.months - 12 * first, 12)
    limits_m = tuple(limit_m for limit_m in _DENSITIES_M if limit_m < record.event.threshold_m)
    density = np.searchsorted(limits_m, record.metres, "right")
    observed_h, fog_h = np.zeros((year[-1] + 1, 12)), np.zeros((year[-1] + 1, 12, len(limits_m) + 1))
    np.add.at(observed_h, (year, month), record.hours)
    np.add.at(fog_h, (year, month, density), record.hours * record.fog)

    whole = (observed_h >= _LEAST_COVER * MONTH_H).all(axis=1)
    fog_h[whole] *= (MONTH_H / observed_h[whole])[..., None]
    hours, numbers = fog_h.sum(axis=1), 1970 + first + np.arange(len(whole))
    trend = None
    if whole.sum() >= FEWEST_TREND_YEARS and np.ptp(hours[whole].sum(axis=1)):
        slope, _, low, high = theilslopes(hours[whole].sum(axis=1), numbers[whole] / 10)
        trend = float(slope), float(low), float(high)
    return Years(numbers, whole, limits_m, hours, trend)
