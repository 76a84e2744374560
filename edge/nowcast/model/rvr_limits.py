"""The visibility at which a runway's RVR crosses a limit, so that a visibility forecast gives one of RVR."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.met.rvr import Lights, rvr_m
from edge.met.visibility import ThresholdModel, aeronautical_visibility_m, luminance_from_sun, threshold_lx
from edge.nowcast.features.catalogue import SUN_ELEVATIONS, SUN_LEADS_MIN, feature_columns
from edge.nowcast.features.resolution import DENSEST_M, RVR_TOP_M, Floats32
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import Floats

# The least that ICAO Annex 14 asks of a precision runway, less a fifth for ageing and dirt.
TYPICAL_LIGHTS = Lights(edge_cd=8000, centre_line_cd=4000)
_ELEVATIONS_DEG = (-8, -6, -4, -2, 0, 2.5, 5, 10, 20, 35, 50)
_SUN_COLUMNS = feature_columns(SUN_ELEVATIONS)
_MEASURED_COLUMNS = feature_columns(("visibility_m", "rvr_m"))
_VISIBILITY_EXPONENT = 1.2  # by Allard's law, visibility changes a little faster than RVR
_MEMORY_MIN = 120  # of a difference between the runway and the place where the visibility is measured
_FARTHEST_RATIO = 4  # an RVR this many times the limit no longer shows that difference


class Lighting(NamedTuple):
    lights: Lights = TYPICAL_LIGHTS
    threshold_model: ThresholdModel = "icao"

    def visibility_at_m(self, limit_m: float, luminance_cd_m2: float, basis: Basis) -> float:
        """The visibility, of this kind, at which the RVR equals the limit."""
        if basis == "rvr_m":
            return limit_m
        illuminance_lx = threshold_lx(luminance_cd_m2, self.threshold_model)
        low_m, high_m = 0.0, limit_m  # RVR is never less than MOR
        for _ in range(16):
            middle_m = (low_m + high_m) / 2
            under = rvr_m(middle_m, self.lights, illuminance_lx) < limit_m
            low_m, high_m = (middle_m, high_m) if under else (low_m, middle_m)
        if basis == "mor_m":
            return high_m
        return aeronautical_visibility_m(high_m, luminance_cd_m2, self.threshold_model)


class RvrLimit:
    def __init__(self, limit_m: float, leads_min: Sequence[int], lighting: Lighting, basis: Basis) -> None:
        self._log_limit = np.log(limit_m)
        self._by_elevation = np.log(
            [lighting.visibility_at_m(limit_m, luminance_from_sun(sun), basis) for sun in _ELEVATIONS_DEG]
        )
        self.typical = float(self._by_elevation.mean())
        self._to_leads = np.array(
            [np.interp(leads_min, SUN_LEADS_MIN, unit) for unit in np.eye(len(SUN_LEADS_MIN))]
        )
        self._memory = np.exp(-np.array(leads_min) / _MEMORY_MIN)

    def log_visibility(self, features: Floats32) -> Floats:
        """[row, lead]: by the sun at the valid time, and by how RVR and visibility compare now."""
        by_lights = np.interp(features[:, _SUN_COLUMNS] @ self._to_leads, _ELEVATIONS_DEG, self._by_elevation)
        by_lights[np.isnan(by_lights)] = self._by_elevation.max()  # without a clock, the worst light
        visibility, rvr = np.log(np.maximum(features[:, _MEASURED_COLUMNS], DENSEST_M)).T[:, :, None]
        margin = self._log_limit - rvr
        # A runway that is clearer than the visibility suggests is no reason to expect less fog on it.
        as_now = np.maximum(visibility + _VISIBILITY_EXPONENT * margin, by_lights)
        share = self._memory * np.maximum(1 - (margin / np.log(_FARTHEST_RATIO)) ** 2, 0)
        measured = rvr < np.log(RVR_TOP_M - 1)
        return np.where(measured, by_lights + share * (as_now - by_lights), by_lights)
