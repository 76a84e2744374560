"""The aerodrome as a controller needs it: RVR by runway and position, operating category and LVP state."""

import math
import re
from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.errors import UserError
from edge.met.operations import CATEGORIES, LVP_STATES, Category, Hysteresis, Lvp
from edge.met.operations import OperationsSettings as OperationsSettings
from edge.met.positions import Place, Position, PositionMonitor
from edge.met.reporting import (
    RVR_GROUP_UNDER_M,
    VISIBILITY_DISCONTINUITIES_M,
    TenMinutes,
    reported_visibility_m,
    rvr_group,
    visibility_group,
)
from edge.met.rvr import Lights, lights_at
from edge.met.visibility import ThresholdModel

# Lights this dim are as good as off, and RVR then says what a pilot would see with them on.
_LIGHTS_OFF_PCT = 3
_MOST_RVR_GROUPS = 4


class RunwaySettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One `[[runway]]`: one direction of landing. The positions and `light_setting` name sensors."""

    name: str
    touchdown: str
    midpoint: str | None = None
    stop_end: str | None = None
    lights: Annotated[list[Lights], Meta(max_length=20)] = []
    light_setting: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"(0[1-9]|[12][0-9]|3[0-6])[LCR]?", self.name):
            raise UserError(f'runway name {self.name!r} must be one direction, such as "09" or "27L"')
        if self.light_setting is not None and not self.lights:
            raise UserError(f"runway {self.name} has a light_setting but no [[runway.lights]]: add them")
        if len({row.setting_pct for row in self.lights}) < len(self.lights):
            raise UserError(f"runway {self.name} has two [[runway.lights]] with the same setting_pct")
        if len({row.centre_line_cd is None for row in self.lights}) > 1:
            raise UserError(f"runway {self.name} needs centre_line_cd in every [[runway.lights]] or in none")

    @property
    def sensors(self) -> dict[Place, str]:
        places: dict[Place, str | None] = {
            "touchdown": self.touchdown,
            "midpoint": self.midpoint,
            "stop_end": self.stop_end,
        }
        return {place: sensor for place, sensor in places.items() if sensor is not None}


class Runway(Struct, frozen=True):
    name: str
    category: Category
    lights: (
        Literal["live", "maximum"] | None
    )  # the intensity behind `rvr_m`; None: no lights given, so no RVR
    light_setting_pct: float | None  # as received
    positions: list[Position]


class Aviation(Struct, frozen=True):
    category: Category
    lvp: Lvp
    missing: list[str]  # inputs that category and lvp should rest on and that are unknown
    ceiling_used: bool
    visibility_reported_m: int | None  # 1 minute, in reporting steps
    groups: str  # as in a METAR, from 10-minute means: "0350 R17/0550D"
    runways: list[Runway]


class _RunwayState:
    def __init__(self, settings: RunwaySettings, hold_min: float, model: ThresholdModel) -> None:
        self.settings = settings
        maximum = lights_at(settings.lights, 100) if settings.lights else None
        self.positions = [
            PositionMonitor(place, sensor, maximum, model) for place, sensor in settings.sensors.items()
        ]
        self.category = Hysteresis(CATEGORIES, hold_min)
        self.setting_pct: float | None = None
        self.lights: Literal["live", "maximum"] | None = "maximum" if maximum else None

    def set_lights(self, setting_pct: float | None) -> None:
        if setting_pct is not None and not 0 <= setting_pct <= 100:
            setting_pct = None
        if setting_pct == self.setting_pct:
            return
        self.setting_pct = setting_pct
        live_pct = setting_pct if setting_pct is not None and setting_pct > _LIGHTS_OFF_PCT else None
        self.lights = "live" if live_pct else "maximum"
        lights = lights_at(self.settings.lights, live_pct or 100)
        for position in self.positions:
            position.set_lights(lights)


class RunwayMonitor:
    """Pure: time is an argument. A value stands until the next one, or until its sensor is withdrawn."""

    def __init__(
        self, runways: Sequence[RunwaySettings], operations: OperationsSettings, model: ThresholdModel
    ) -> None:
        self._limits = operations
        self._margin = 1 + operations.margin_pct / 100
        self._runways = [_RunwayState(runway, operations.category_hold_min, model) for runway in runways]
        self._lit = [runway for runway in self._runways if runway.lights]
        self._positions: dict[str, list[PositionMonitor]] = {}
        for runway in self._runways:
            for position in runway.positions:
                self._positions.setdefault(position.latest.sensor, []).append(position)
        self._category = Hysteresis(CATEGORIES, operations.category_hold_min)
        self._lvp = Hysteresis(LVP_STATES, operations.lvp_hold_min)
        self._visibility = TenMinutes(VISIBILITY_DISCONTINUITIES_M)
        self._needs_ceiling = operations.needs_ceiling

    def observe(
        self, time_s: float, sensor_name: str, mor_m: float | None, luminance_cd_m2: float | None
    ) -> None:
        for position in self._positions.get(sensor_name, ()):
            position.observe(time_s, mor_m, luminance_cd_m2)

    def set_lights(self, time_s: float, sensor_name: str, setting_pct: float | None) -> None:
        for runway in self._lit:
            if runway.settings.light_setting == sensor_name:
                runway.set_lights(setting_pct)

    def withdraw(self, sensor_name: str) -> None:
        """The sensor is stale or in maintenance."""
        for position in self._positions.get(sensor_name, ()):
            position.withdraw()
        self.set_lights(0, sensor_name, None)

    def reset(self) -> None:
        """The clock has stepped: forget all that is timed. That is no reason to relax a category."""
        self._visibility.clear()
        self._category.restart_hold()
        self._lvp.restart_hold()
        for runway in self._runways:
            runway.category.restart_hold()
            for position in runway.positions:
                position.withdraw()

    def touchdown_rvr_10min_m(self) -> float | None:
        """At the first runway that has lights, at maximum intensity, as METAR archives hold it."""
        return self._lit[0].positions[0].latest.rvr_10min_m if self._lit else None

    def report(self, time_s: float, visibility_m: float | None, ceiling_m: float | None) -> Aviation:
        """`visibility_m` is the aerodrome's 1-minute value; `ceiling_m` is infinite where there is none."""
        # A site that has once had a ceiling has a ceilometer, whose silence is not a clear sky.
        self._needs_ceiling |= ceiling_m is not None
        missing = ["ceiling"] if ceiling_m is None and self._needs_ceiling else []
        cloud_m = math.inf if ceiling_m is None else ceiling_m
        ceiling_missing = bool(missing)
        lowest_rvr_m = lowest_visibility_m = math.inf
        runways = []
        for runway in self._runways:
            positions = [position.latest for position in runway.positions]
            complete = not ceiling_missing
            rvr_m = seen_m = math.inf
            for position in positions if self._limits.controlling == "lowest" else positions[:1]:
                if position.rvr_m is not None:
                    rvr_m = min(rvr_m, position.rvr_m)
                elif position.visibility_m is not None:
                    seen_m = min(seen_m, position.visibility_m)
                else:
                    complete = False
                    missing.append(f"{runway.settings.name} {position.position}")
            has_rvr = runway.lights is not None
            category = self._judge(runway.category, time_s, rvr_m, seen_m, cloud_m, has_rvr, complete)
            runways.append(
                Runway(runway.settings.name, category, runway.lights, runway.setting_pct, positions)
            )
            lowest_rvr_m, lowest_visibility_m = min(lowest_rvr_m, rvr_m), min(lowest_visibility_m, seen_m)
        if not self._lit:
            if visibility_m is None:
                missing.append("visibility")
            else:
                lowest_visibility_m = min(lowest_visibility_m, visibility_m)
        rvr_m, seen_m, margin = lowest_rvr_m, lowest_visibility_m, self._margin
        lvp = self._lvp.update(
            time_s,
            self._limits.lvp_level(rvr_m, seen_m, cloud_m),
            self._limits.lvp_level(rvr_m / margin, seen_m / margin, cloud_m / margin),
            not missing,
        )
        return Aviation(
            self._judge(self._category, time_s, rvr_m, seen_m, cloud_m, bool(self._lit), not missing),
            lvp or "unknown",
            missing,
            ceiling_m is not None,
            None if visibility_m is None else reported_visibility_m(visibility_m),
            self._groups(time_s, visibility_m),
            runways,
        )

    def _judge(
        self,
        state: Hysteresis[Category],
        time_s: float,
        rvr_m: float,
        visibility_m: float,
        ceiling_m: float,
        has_rvr: bool,
        complete: bool,
    ) -> Category:
        margin, level = self._margin, self._limits.category_level
        now = level(rvr_m, visibility_m, ceiling_m, has_rvr)
        with_margin = level(rvr_m / margin, visibility_m / margin, ceiling_m / margin, has_rvr)
        return state.update(time_s, now, with_margin, complete) or "unknown"

    def _groups(self, time_s: float, visibility_m: float | None) -> str:
        mean_m = None
        if visibility_m is not None:
            self._visibility.add(time_s, visibility_m, visibility_m)
            mean_m = self._visibility.mean_m()
        groups = visibility_group(mean_m)
        for runway in self._lit[:_MOST_RVR_GROUPS]:
            touchdown = runway.positions[0].latest
            if min(mean_m or 0, touchdown.rvr_10min_m or 0) < RVR_GROUP_UNDER_M:
                groups += " " + rvr_group(runway.settings.name, touchdown.rvr_10min_m, touchdown.tendency)
        return groups
