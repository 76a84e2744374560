"""RVR at one place beside one runway."""

from typing import Literal

from msgspec import Struct

from edge.met.reporting import (
    RVR_DISCONTINUITIES_M,
    Bound,
    Tendency,
    TenMinutes,
    reported_rvr_m,
    rvr_tendency,
)
from edge.met.rvr import Lights, rvr_m
from edge.met.visibility import ThresholdModel, aeronautical_visibility_m, threshold_lx

Place = Literal["touchdown", "midpoint", "stop_end"]


class Position(Struct, frozen=True):
    position: Place
    sensor: str
    mor_m: float | None = None
    visibility_m: float | None = None
    luminance_cd_m2: float | None = None  # unknown: the lights cannot be counted, and RVR is MOR
    rvr_m: int | None = None  # 1 minute, at the runway's light setting
    reported_m: int | None = None  # the same in reporting steps: what a controller reads out
    bound: Bound | None = None
    rvr_10min_m: int | None = None  # at maximum intensity, as in a METAR
    tendency: Tendency | None = None
    discontinuity: bool = False


class PositionMonitor:
    def __init__(self, place: Place, sensor: str, maximum: Lights | None, model: ThresholdModel) -> None:
        self._maximum = self._lights = maximum
        self._model: ThresholdModel = model
        self.window = TenMinutes(RVR_DISCONTINUITIES_M)
        self._threshold_lx: float | None = None
        self.latest = self._unknown = Position(place, sensor)

    def observe(
        self, time_s: float, mor_m: float | None, luminance_cd_m2: float | None, averaged: bool = True
    ) -> None:
        if mor_m is None:
            self.latest = self._unknown
            return
        self._threshold_lx = None if luminance_cd_m2 is None else threshold_lx(luminance_cd_m2, self._model)
        if self._maximum is not None and (averaged or not self.window):
            self.window.add(time_s, mor_m, self._rvr_m(mor_m, self._maximum))
        self.latest = self._assess(mor_m, luminance_cd_m2)

    def set_lights(self, lights: Lights) -> None:
        self._lights = lights
        if self.latest.mor_m is not None:
            self.latest = self._assess(self.latest.mor_m, self.latest.luminance_cd_m2)

    def withdraw(self, forget: bool) -> None:
        """The means stay unless told otherwise, so that the first frame after a gap cannot end the fog."""
        if forget:
            self.window.clear()
        self.latest = self._unknown

    def _rvr_m(self, mor_m: float, lights: Lights) -> float:
        return mor_m if self._threshold_lx is None else rvr_m(mor_m, lights, self._threshold_lx)

    def _assess(self, mor_m: float, luminance_cd_m2: float | None) -> Position:
        place, sensor = self._unknown.position, self._unknown.sensor
        visibility_m = int(
            mor_m
            if luminance_cd_m2 is None
            else aeronautical_visibility_m(mor_m, luminance_cd_m2, self._model)
        )
        if self._maximum is None or self._lights is None:
            return Position(place, sensor, mor_m, visibility_m, luminance_cd_m2)
        # A fall shows at once, while a gap in the fog must last before it counts in full.
        now_m = int(self._rvr_m(min(mor_m, self.window.mean_of_last_m(60)), self._lights))
        tendency = None
        if halves_m := self.window.halves_m():
            tendency = rvr_tendency(
                self._rvr_m(halves_m[0], self._maximum), self._rvr_m(halves_m[1], self._maximum)
            )
        return Position(
            place,
            sensor,
            mor_m,
            visibility_m,
            luminance_cd_m2,
            now_m,
            *reported_rvr_m(now_m),
            int(self._rvr_m(self.window.mean_m(), self._maximum)),
            tendency,
            self.window.discontinuity,
        )
