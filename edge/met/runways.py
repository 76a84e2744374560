"""The aerodrome as a controller needs it: RVR by runway and position, operating category and LVP state."""

import math
import re
from collections.abc import Collection, Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from edge.errors import UserError
from edge.met.operations import CATEGORIES, LVP_STATES, Category, Hysteresis, Lvp
from edge.met.operations import OperationsSettings as OperationsSettings
from edge.met.positions import Place, Position, PositionMonitor
from edge.met.reporting import (
    RVR_GROUP_UNDER_M,
    VISIBILITY_DISCONTINUITIES_M,
    SavedMinutes,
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
_HOLDS_OUTLIVE_S = 6 * 3600  # after a longer stop, nobody can say that it is the same weather

# The intensity behind an RVR. `held` is the last setting received, from a source that is now silent.
LightsInUse = Literal["live", "held", "maximum"]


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
    lights: LightsInUse | None  # None: no lights are given, so there is no RVR
    light_setting_pct: float | None  # as received
    positions: list[Position]


class Cause(Struct, frozen=True):
    """A value that is under a limit of the LVP state."""

    quantity: Literal["rvr", "visibility", "ceiling", "cloud_base"]
    place: str | None  # such as "27 touchdown"; None for the aerodrome
    value_m: float  # RVR and visibility in reporting steps
    limit_m: float


class Aviation(Struct, frozen=True):
    category: Category
    lvp: Lvp
    missing: list[str]  # inputs that category and lvp should rest on and that are unknown or doubted
    ceiling_used: bool
    visibility_reported_m: int | None  # 1 minute, in reporting steps
    groups: str  # as in a METAR, from 10-minute means: "0350 R17/0550D"
    runways: list[Runway]
    lvp_measured: Lvp = "unknown"  # by the values of this moment, without margin or hold
    lvp_set_by: list[Cause] = []
    lvp_held: bool = False  # the weather is better, but not yet by enough or for long enough
    lvp_last_known: Lvp | None = None  # only while `lvp` is unknown and was not off


class Trust(NamedTuple):
    """What quality control says about the values in a report."""

    doubted_sensors: Collection[str] = ()
    site_doubted: bool = False
    unconfirmed: bool = False  # a sudden fall awaits its next frame
    needs_ceiling: bool = False
    cover_unknown: bool = False  # the ceiling given is only a cloud base


_FULL_TRUST = Trust()


class _SavedRunway(Struct):
    category: Category
    setting_pct: float | None


class RunwaysState(Struct):
    """What a restart must not forget, by the names of runways and sensors."""

    time_s: float
    category: Category
    lvp: Lvp
    runways: dict[str, _SavedRunway]
    site_minutes: SavedMinutes
    sensor_minutes: dict[str, SavedMinutes]


class _RunwayState:
    def __init__(self, settings: RunwaySettings, hold_min: float, model: ThresholdModel) -> None:
        self.settings = settings
        maximum = lights_at(settings.lights, 100) if settings.lights else None
        self.positions = [
            PositionMonitor(place, sensor, maximum, model) for place, sensor in settings.sensors.items()
        ]
        self.category = Hysteresis(CATEGORIES, hold_min)
        self.setting_pct: float | None = None
        self.lights: LightsInUse | None = "maximum" if maximum else None

    def set_lights(self, setting_pct: float | None) -> None:
        """Without a setting the last one holds: the maximum in its place would lengthen RVR."""
        if setting_pct is None or not 0 <= setting_pct <= 100:
            if self.lights == "live":
                self.lights = "held"
            return
        live_pct = setting_pct if setting_pct > _LIGHTS_OFF_PCT else None
        self.lights = "live" if live_pct else "maximum"
        if setting_pct == self.setting_pct:
            return
        self.setting_pct = setting_pct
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
        self._reported_s = -math.inf
        self._removed: dict[str, _SavedRunway] = {}  # a site.toml that was cut short may be put right

    def observe(
        self,
        time_s: float,
        sensor_name: str,
        mor_m: float | None,
        luminance_cd_m2: float | None,
        averaged: bool = True,
    ) -> None:
        for position in self._positions.get(sensor_name, ()):
            position.observe(time_s, mor_m, luminance_cd_m2, averaged)

    def observe_site(self, time_s: float, visibility_m: float) -> None:
        """The aerodrome's visibility, for the 10-minute group."""
        self._visibility.add(time_s, visibility_m, visibility_m)

    def set_lights(self, time_s: float, sensor_name: str, setting_pct: float | None) -> None:
        for runway in self._lit:
            if runway.settings.light_setting == sensor_name:
                runway.set_lights(setting_pct)

    def withdraw(self, sensor_name: str, forget: bool = False) -> None:
        """The sensor is stale, doubted or in maintenance. `forget` drops its means too."""
        for position in self._positions.get(sensor_name, ()):
            position.withdraw(forget)
        self.set_lights(0, sensor_name, None)

    def shift(self, step_s: float) -> None:
        """The clock has stepped. That is no reason to relax a category."""
        self._reported_s += step_s
        self._visibility.shift(step_s)
        self._category.restart_hold()
        self._lvp.restart_hold()
        for runway in self._runways:
            runway.category.restart_hold()
            for position in runway.positions:
                position.window.shift(step_s)

    def state(self) -> RunwaysState:
        return RunwaysState(
            self._reported_s,
            self._category.held,
            self._lvp.held,
            self._removed
            | {r.settings.name: _SavedRunway(r.category.held, r.setting_pct) for r in self._runways},
            self._visibility.saved(),
            {p.latest.sensor: p.window.saved() for runway in self._lit for p in runway.positions},
        )

    def restore(self, state: RunwaysState, now_s: float) -> None:
        holds = now_s - state.time_s < _HOLDS_OUTLIVE_S
        if holds:
            self._reported_s = state.time_s
            self._category.restore(state.category)
            self._lvp.restore(state.lvp)
            names = state.runways.keys() - {runway.settings.name for runway in self._runways}
            self._removed = {
                name: _SavedRunway("cat_1", state.runways[name].setting_pct) for name in sorted(names)
            }
        self._visibility.restore(state.site_minutes)
        for runway in self._runways:
            if saved := state.runways.get(runway.settings.name):
                runway.category.restore(saved.category if holds else "cat_1")
                if runway.settings.light_setting:
                    runway.set_lights(saved.setting_pct)
                    runway.set_lights(None)
            for position in runway.positions:
                position.window.restore(state.sensor_minutes.get(position.latest.sensor, []))

    def touchdown_rvr_10min_m(self) -> float | None:
        """At the first runway that has lights, at maximum intensity, as METAR archives hold it."""
        return self._lit[0].positions[0].latest.rvr_10min_m if self._lit else None

    def report(
        self, time_s: float, visibility_m: float | None, ceiling_m: float | None, trust: Trust = _FULL_TRUST
    ) -> Aviation:
        """`visibility_m` is the aerodrome's 1-minute value; `ceiling_m` is infinite where there is none."""
        self._reported_s = time_s
        missing = (
            ["ceiling"] if ceiling_m is None and (trust.needs_ceiling or self._limits.needs_ceiling) else []
        )
        cloud_m = math.inf if ceiling_m is None else ceiling_m
        ceiling_missing = bool(missing)
        lowest_rvr_m = lowest_visibility_m = math.inf
        runways = []
        for runway in self._runways:
            name, positions = runway.settings.name, [position.latest for position in runway.positions]
            missing_before = len(missing)
            rvr_m = seen_m = mor_m = math.inf
            for position in self._controlling(positions):
                if position.rvr_m is not None:
                    rvr_m, mor_m = min(rvr_m, position.rvr_m), min(mor_m, position.mor_m or 0)
                elif position.visibility_m is not None:
                    seen_m = min(seen_m, position.visibility_m)
                if position.mor_m is None or position.sensor in trust.doubted_sensors:
                    missing.append(f"{name} {position.position}")
            # RVR is never under MOR, so above the limits the lights do not matter.
            if (
                runway.setting_pct is None
                and runway.settings.light_setting
                and mor_m < self._limits.prepare_rvr_m
            ):
                missing.append(f"{name} lights")
            complete = not ceiling_missing and len(missing) == missing_before
            values_m = rvr_m, seen_m, cloud_m
            category = self._judge(
                runway.category, time_s, values_m, runway.lights is not None, complete, trust
            )
            runways.append(Runway(name, category, runway.lights, runway.setting_pct, positions))
            lowest_rvr_m, lowest_visibility_m = min(lowest_rvr_m, rvr_m), min(lowest_visibility_m, seen_m)
        if not self._lit:
            if visibility_m is None or trust.site_doubted:
                missing.append("visibility")
            if visibility_m is not None:
                lowest_visibility_m = min(lowest_visibility_m, visibility_m)
        values_m, margin = (lowest_rvr_m, lowest_visibility_m, cloud_m), self._margin
        level = self._limits.lvp_level(*values_m)
        with_margin = self._limits.lvp_level(
            lowest_rvr_m / margin, lowest_visibility_m / margin, cloud_m / margin
        )
        lvp = self._lvp.update(time_s, level, with_margin, not missing, trust.unconfirmed)
        measured = LVP_STATES[level]
        return Aviation(
            self._judge(self._category, time_s, values_m, bool(self._lit), not missing, trust),
            lvp or "unknown",
            missing,
            ceiling_m is not None,
            None if visibility_m is None else reported_visibility_m(visibility_m),
            self._groups(visibility_m),
            runways,
            measured if level or not missing else "unknown",
            self._causes(measured, runways, visibility_m, cloud_m, trust) if level else [],
            lvp is not None and lvp != measured,
            self._lvp.held if lvp is None and self._lvp.held != "off" else None,
        )

    def _controlling(self, positions: list[Position]) -> list[Position]:
        return positions if self._limits.controlling == "lowest" else positions[:1]

    def _causes(
        self, state: Lvp, runways: list[Runway], visibility_m: float | None, ceiling_m: float, trust: Trust
    ) -> list[Cause]:
        rvr_limit_m, visibility_limit_m, ceiling_limit_m = self._limits.lvp_limits_m(state)
        causes = []
        for runway in runways:
            for position in self._controlling(runway.positions):
                place, seen_m = f"{runway.name} {position.position}", position.visibility_m
                if position.rvr_m is not None:
                    if position.rvr_m < rvr_limit_m:
                        causes.append(Cause("rvr", place, position.reported_m or 0, rvr_limit_m))
                elif seen_m is not None and seen_m < visibility_limit_m:
                    causes.append(
                        Cause("visibility", place, reported_visibility_m(seen_m), visibility_limit_m)
                    )
        if not self._lit and visibility_m is not None and visibility_m < visibility_limit_m:
            causes.append(Cause("visibility", None, reported_visibility_m(visibility_m), visibility_limit_m))
        causes.sort(key=lambda cause: cause.value_m)
        if ceiling_m < ceiling_limit_m:
            causes.append(
                Cause("cloud_base" if trust.cover_unknown else "ceiling", None, ceiling_m, ceiling_limit_m)
            )
        return causes

    def _judge(
        self,
        state: Hysteresis[Category],
        time_s: float,
        values_m: tuple[float, float, float],
        has_rvr: bool,
        complete: bool,
        trust: Trust,
    ) -> Category:
        margin, level = self._margin, self._limits.category_level
        rvr_m, visibility_m, ceiling_m = values_m
        now = level(rvr_m, visibility_m, ceiling_m, has_rvr)
        with_margin = level(rvr_m / margin, visibility_m / margin, ceiling_m / margin, has_rvr)
        return state.update(time_s, now, with_margin, complete, trust.unconfirmed) or "unknown"

    def _groups(self, visibility_m: float | None) -> str:
        mean_m = self._visibility.mean_m() if visibility_m is not None and self._visibility else visibility_m
        groups = visibility_group(mean_m)
        for runway in self._lit[:_MOST_RVR_GROUPS]:
            touchdown = runway.positions[0].latest
            if min(mean_m or 0, touchdown.rvr_10min_m or 0) < RVR_GROUP_UNDER_M:
                groups += " " + rvr_group(runway.settings.name, touchdown.rvr_10min_m, touchdown.tendency)
        return groups
