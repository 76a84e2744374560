"""How often the weather is below operating minima: visibility or RVR against ceiling, by month and hour."""

from dataclasses import dataclass

import numpy as np

from edge.nowcast.history import Floats
from edge.nowcast.scores import ratio
from exporter.climate.frequency import month_and_hour
from exporter.climate.record import ClimateRecord
from exporter.dataset.cases import has_ceilings, subject_metres

CEILING_LIMITS_M = (30, 60, 90, 150, 300)
# Each limit with the ceiling that goes with it, from about category II up to visual flight.
_LIMITS_M = {
    "vis": {350: 30, 800: 60, 1500: 90, 3000: 150, 5000: 300},
    "rvr": {300: 30, 550: 60, 800: 90},
}
_LEAST_RVR_SHARE = 0.5  # of the time under 800 m; with less, the RVR table would miss most of the fog


@dataclass(frozen=True)
class Minimum:
    """Shares of the observed time below one limit or the other. NaN where nothing was observed."""

    limit_m: int
    ceiling_m: int | None
    overall: float
    by_month: Floats
    by_hour: Floats
    by_month_and_hour: Floats
    by_ceiling: Floats  # this limit alone, and then with each of CEILING_LIMITS_M


def operating_minima(record: ClimateRecord) -> dict[str, list[Minimum]]:
    """For `vis`, and for `rvr` where the archive has it."""
    metres = subject_metres(record.history, record.resolution.basis)
    subjects = ["vis"]
    in_fog = metres["vis"] < 800
    if in_fog.any() and np.isfinite(metres["rvr"][in_fog]).mean() >= _LEAST_RVR_SHARE:
        subjects.append("rvr")
    ceiling_m = metres["ceiling"] if has_ceilings(record.history) else None
    return {
        subject: [
            _minimum(record, metres[subject], ceiling_m, *limits_m) for limits_m in _LIMITS_M[subject].items()
        ]
        for subject in subjects
    }


def _minimum(
    record: ClimateRecord, metres: Floats, ceiling_m: Floats | None, limit_m: int, lowest_m: int
) -> Minimum:
    low = metres < limit_m
    joined = (
        {} if ceiling_m is None else {height_m: low | (ceiling_m < height_m) for height_m in CEILING_LIMITS_M}
    )
    # Fog often hides the sky, so an unknown ceiling must not drop a row. It counts by its visibility alone.
    hours = record.hours * np.isfinite(metres)
    below_h, observed_h = (month_and_hour(record, h) for h in (hours * joined.get(lowest_m, low), hours))
    return Minimum(
        limit_m,
        lowest_m if joined else None,
        float(ratio(below_h.sum(), observed_h.sum())),
        ratio(below_h.sum(1), observed_h.sum(1)),
        ratio(below_h.sum(0), observed_h.sum(0)),
        ratio(below_h, observed_h),
        ratio(np.array([low, *joined.values()]) @ hours, hours.sum()),
    )
