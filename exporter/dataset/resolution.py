"""What an archive's observations are like: kind of visibility, cadence, cap and resolution."""

import numpy as np

from edge.errors import UserError
from edge.nowcast.features.resolution import CLEAR_M, ObservationResolution
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import Floats, History

FINEST_CADENCE_MIN = 10  # the values are 10-minute means, so closer rows add little
BASES: tuple[Basis, ...] = ("mor_m", "visibility_m", "rvr_m")
_MOST_STEPS = 120
_FARTHEST_M = 50_000


def basis_of(history: History, preferred: Basis = "mor_m") -> Basis:
    """The preferred kind of visibility, or else MOR, unless it is all but absent."""
    known = {basis: int(np.isfinite(history.column(basis)).sum()) for basis in (preferred, *BASES)}
    if not any(known.values()):
        raise UserError("the observations have no visibility: give a mor_m, visibility_m or rvr_m column")
    return next(basis for basis, count in known.items() if count >= max(known.values()) / 10)


def describe(history: History, basis: Basis | None = None) -> ObservationResolution:
    basis = basis or basis_of(history)
    known = np.isfinite(history.column(basis))
    if known.sum() < 2:
        raise UserError(f"there are fewer than two observations of {basis}: give a longer archive")
    visibility_m = history.column(basis)[known]
    cadence_min = np.median(np.diff(history.time_s[known])) / 60
    # The ranges need the top of the scale, however foggy a short archive was.
    cap_m = float(np.clip(np.quantile(visibility_m, 0.99), CLEAR_M, _FARTHEST_M))
    steps_m = np.unique(np.clip(visibility_m, 1, cap_m))
    stepped = len(steps_m) <= min(_MOST_STEPS, len(visibility_m) / 50)
    return ObservationResolution(
        basis=basis,
        cadence_min=int(np.clip(round(cadence_min), FINEST_CADENCE_MIN, 1440)),
        cap_m=cap_m,
        visibility_steps_m=tuple(np.union1d(steps_m, cap_m).tolist()) if stepped else (),
        temperature_step_c=_step(history.column("temperature_c"), (1, 5 / 9, 0.5)),
        pressure_step_hpa=_step(history.column("pressure_hpa"), (1,)),
    )


def _step(values: Floats, candidates: tuple[float, ...]) -> float:
    """The coarsest step that nearly all the values keep to, allowing for their being written to a tenth."""
    values = values[np.isfinite(values)]
    for step in candidates if len(values) else ():
        if np.mean(np.abs(values - np.rint(values / step) * step) < 0.06) > 0.9:
            return step
    return 0.1
