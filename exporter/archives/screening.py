"""Rejects values that cannot be true, and refuses columns that are plainly in another unit."""

import numpy as np
from numpy.typing import NDArray

from edge.errors import UserError
from edge.met.metar_groups import UNLIMITED_M
from edge.met.quantities import RANGES
from edge.nowcast.history import Floats, History
from edge.nowcast.table import DECIMALS
from exporter.archives.account import Account
from exporter.archives.dates import DAY_S

_DEWPOINT_EXCESS_C = 3  # rounding and two separate probes explain less than this
_ENOUGH_TO_JUDGE = 10
# No place stays under these for a whole day of observations.
_LEAST_MAXIMA = {
    "visibility_m": (100, "kilometres or miles"),
    "mor_m": (100, "kilometres or miles"),
    "humidity_pct": (1.05, "fractions"),
}


def screen(columns: dict[str, Floats], account: Account) -> None:
    """Make impossible values unknown, in place."""

    def reject(name: str, wrong: NDArray[np.bool_], reason: str) -> None:
        if wrong.any():
            account.reject(name, reason, f"{columns[name][wrong][0]:.10g}", int(wrong.sum()))
            columns[name][wrong] = np.nan

    for name in filter(RANGES.__contains__, columns):
        values = columns[name]
        values.round(DECIMALS, out=values)
        lowest, highest = RANGES[name]
        reject(name, (values < lowest) | (values > highest), _range(name))
        if name in ("visibility_m", "mor_m"):
            values[values == 9999] = UNLIMITED_M
    if "dewpoint_c" in columns and "temperature_c" in columns:
        excess_c = columns["dewpoint_c"] - columns["temperature_c"]
        reject("dewpoint_c", excess_c > _DEWPOINT_EXCESS_C, "above the temperature")
    if "wind_direction_deg" in columns and "wind_speed_ms" in columns:
        columns["wind_direction_deg"][columns["wind_speed_ms"] == 0] = np.nan


def refuse_wrong_units(history: History, account: Account) -> None:
    remedy = "give its unit and its codes for missing values in a column map (--columns)"
    for name in RANGES:
        found = account.rejected.get((name, _range(name)))
        known = ~np.isnan(history.column(name))
        if found and found.count >= max(_ENOUGH_TO_JUDGE, known.sum()) and not _is_filler(found.example):
            raise UserError(f"most of {name} is {_range(name)}, such as {found.example}: {remedy}")
        if name in _LEAST_MAXIMA and known.sum() >= _ENOUGH_TO_JUDGE:
            least, likely = _LEAST_MAXIMA[name]
            most = history.columns[name][known].max()
            if most <= least and np.ptp(history.time_s[known]) >= DAY_S:
                raise UserError(f"{name} never exceeds {most:g}, so seems to be in {likely}: {remedy}")


def _range(name: str) -> str:
    return "outside {:g} to {:g}".format(*RANGES[name])


def _is_filler(number: str) -> bool:
    """-9999 and its like stand for a missing value in any unit."""
    return number.lstrip("-").startswith("99")
