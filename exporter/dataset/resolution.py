"""What an archive's observations are like: kind of visibility, cadence, cap and resolution."""

from dataclasses import replace

import numpy as np

from edge.errors import UserError
from edge.met import sun
from edge.met.visibility import aeronautical_visibility_m, luminance_from_sun
from edge.nowcast.features.resolution import CLEAR_M, ObservationResolution
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import Floats, History, Times

FINEST_CADENCE_MIN = 10  # the values are 10-minute means, so closer rows add little
BASES: tuple[Basis, ...] = ("mor_m", "visibility_m", "rvr_m")
_MOST_STEPS = 120
_FARTHEST_M = 50_000
_MOR_STEPS_M = np.append(0, np.geomspace(10, CLEAR_M, 60)).tolist()


def _hours(time_s: Times) -> int:
    return len(np.unique(time_s // 3600))


def basis_of(history: History, preferred: Basis = "mor_m") -> Basis:
    """The preferred kind of visibility, or else MOR, unless another kind covers much more time."""
    hours = {
        basis: _hours(history.time_s[np.isfinite(history.column(basis))]) for basis in (preferred, *BASES)
    }
    if not any(hours.values()):
        raise UserError("the observations have no visibility: give a mor_m, visibility_m or rvr_m column")
    return next(basis for basis, count in hours.items() if count >= max(hours.values()) / 2)


def on_one_basis(history: History, basis: Basis, latitude: float, longitude: float) -> History:
    """With the gaps in MOR filled from reported visibility, or the reverse, so that no row is lost.

    The two agree by day. At night lights are seen farther, by Allard's law with the sun's height.
    """
    if basis == "rvr_m":
        return history
    own, other = history.column(basis), history.column("visibility_m" if basis == "mor_m" else "mor_m")
    rows = np.flatnonzero(np.isnan(own) & ~np.isnan(other))
    if not len(rows):
        return history
    filled = own.copy()
    elevation_deg = np.clip(
        sun.elevation_deg(history.time_s[rows].astype(float), latitude, longitude), -8, 50
    ).round()
    for degrees in np.unique(elevation_deg):
        alike, luminance_cd_m2 = rows[elevation_deg == degrees], luminance_from_sun(degrees)
        visibility_m = [aeronautical_visibility_m(mor_m, luminance_cd_m2, "icao") for mor_m in _MOR_STEPS_M]
        curve = (visibility_m, _MOR_STEPS_M) if basis == "mor_m" else (_MOR_STEPS_M, visibility_m)
        # Reports stop at 10 km, and that means clear air at any hour.
        filled[alike] = np.where(
            other[alike] >= CLEAR_M, other[alike], np.interp(other[alike], *curve).round()
        )
    return replace(history, columns=history.columns | {basis: filled})


def describe(history: History, basis: Basis | None = None) -> ObservationResolution:
    basis = basis or basis_of(history)
    known = np.isfinite(history.column(basis))
    if known.sum() < 2:
        raise UserError(f"there are fewer than two observations of {basis}: give a longer archive")
    visibility_m = history.column(basis)[known]
    # Each hour has one vote, or a month of minute rows would outweigh years of reports.
    time_s = history.time_s[known]
    hourly = np.unique(time_s[:-1] // 3600, return_index=True)[1]
    longest_s = np.maximum.reduceat(np.diff(time_s), hourly)
    cadence_min = np.median(longest_s) / 60
    sampled = history.rows(np.flatnonzero(known)[hourly])
    # The ranges need the top of the scale, however foggy a short archive was.
    cap_m = float(np.clip(np.quantile(visibility_m, 0.99), CLEAR_M, _FARTHEST_M))
    steps_m = np.unique(np.clip(visibility_m, 1, cap_m))
    stepped = len(steps_m) <= min(_MOST_STEPS, len(visibility_m) / 50)
    return ObservationResolution(
        basis=basis,
        cadence_min=int(np.clip(round(cadence_min), FINEST_CADENCE_MIN, 1440)),
        cap_m=cap_m,
        visibility_steps_m=tuple(np.union1d(steps_m, cap_m).tolist()) if stepped else (),
        temperature_step_c=_step(sampled.column("temperature_c"), (1, 5 / 9, 0.5)),
        pressure_step_hpa=_step(sampled.column("pressure_hpa"), (1,)),
    )


def _step(values: Floats, candidates: tuple[float, ...]) -> float:
    """The coarsest step that nearly all the values keep to, allowing for their being written to a tenth."""
    values = values[np.isfinite(values)]
    for step in candidates if len(values) else ():
        if np.mean(np.abs(values - np.rint(values / step) * step) < 0.06) > 0.9:
            return step
    return 0.1
