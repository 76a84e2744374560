"""From all sensors' readings to one observation of the site."""

import math

from camera.results import Sweep
from edge.clock import utc
from edge.config.tables import Config
from edge.core.ambient import OPTICAL, Ambient
from edge.core.channel import LEAST_STALE_AFTER_S, WINDOW_S, Channel, MorChannel
from edge.core.feeds import feed_interval_s
from edge.core.history_buffer import Row
from edge.core.payloads import LuminanceSource, Observation
from edge.core.source import Source
from edge.met import sun
from edge.met.runways import RunwayMonitor
from edge.met.visibility import aeronautical_visibility_m, luminance_from_sun, luminance_with_switch
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import History
from firmware_io.readings import Reading

_CAMERA_SEES_CLEAR_M = 5000


class Observer:
    def __init__(self, config: Config, now_s: float, simulated: bool) -> None:
        self.sources = {
            s.name: Source(s.name, now_s, s.interval_s or s.polled_every_s, s.wind_offset_deg)
            for s in config.sensor
        }
        self.sources |= {feed.name: Source(feed.name, now_s, feed_interval_s(feed)) for feed in config.feed}
        self.stale_at_s = math.inf  # the next time that a visibility goes stale
        self._site = config.site
        self._simulated = simulated
        self._threshold_model = config.visibility.threshold_model
        self._primary = config.visibility_sensor
        self._runways = RunwayMonitor(config.runway, config.operations, self._threshold_model)
        self._sun_luminance_cd_m2: float | None = None
        self._sweep: Sweep | None = None
        self._sweep_expires_s = -math.inf
        self._ambient = Ambient(self.sources.values(), config.site.elevation_m)

    def accept(self, name: str, time_s: float, reading: Reading) -> bool:
        """Whether the reading calls for an observation."""
        source = self.sources[name]
        source.accept(time_s, reading)
        values = reading.values
        if not values and reading.fault:
            self.expire(time_s)
            return "mor_1min_m" in source.channels
        if "light_setting_pct" in values:
            self._runways.set_lights(time_s, name, source.value("light_setting_pct", time_s))
        if not OPTICAL.issuperset(values):
            self._ambient.update(source, time_s)
        if "mor_1min_m" not in values:
            return False
        self._runways.observe(
            time_s, name, source.value("mor_1min_m", time_s), self._luminance(time_s, name)[0]
        )
        self._find_next_stale(time_s)
        return True

    def expire(self, now_s: float) -> None:
        """Withdraw whatever has gone stale or into maintenance."""
        for name, source in self.sources.items():
            if "mor_1min_m" in source.channels and source.value("mor_1min_m", now_s) is None:
                self._runways.withdraw(name)
            self._runways.set_lights(now_s, name, source.value("light_setting_pct", now_s))
        self._find_next_stale(now_s)
        self._ambient.refresh(now_s)

    def follow_sun(self, now_s: float, clock_trusted: bool) -> None:
        elevation_deg = sun.elevation_deg(now_s, self._site.latitude, self._site.longitude)
        self._sun_luminance_cd_m2 = (
            round(luminance_from_sun(float(elevation_deg)), 1) if clock_trusted else None
        )

    def accept_sweep(self, sweep: Sweep, expires_s: float) -> None:
        self._sweep, self._sweep_expires_s = sweep, expires_s

    def sweep(self, now_s: float) -> Sweep | None:
        return self._sweep if now_s < self._sweep_expires_s else None

    def restore(self, history: History, now_s: float) -> None:
        """So that one good frame after a restart does not pass for ten clear minutes."""
        if self._primary:
            channel = self.sources[self._primary].channel("mor_1min_m")
            assert isinstance(channel, MorChannel)
            recent = history.between(now_s - WINDOW_S)
            for time_s, mor_m in zip(
                recent.time_s.tolist(), recent.column("mor_1min_m").tolist(), strict=True
            ):
                if not math.isnan(mor_m):
                    channel.restore(time_s, mor_m)

    def shift(self, step_s: float) -> None:
        for source in self.sources.values():
            source.shift(step_s)
        self.stale_at_s += step_s
        self._sweep_expires_s += step_s
        self._runways.reset()

    def mor(self, now_s: float) -> Channel | None:
        """The site's visibility sensor, while its value is known."""
        channel = self.sources[self._primary].channels.get("mor_1min_m") if self._primary else None
        return channel if channel and channel.known(now_s) else None

    def watched_m(self, now_s: float, basis: Basis) -> list[float]:
        """The known values whose crossing of a threshold calls for a nowcast."""
        watched_m = [*self.other_sensors_mor_m(now_s).values(), self._runways.touchdown_rvr_10min_m()]
        if mor := self.mor(now_s):
            luminance_cd_m2 = None if basis == "mor_m" else self._luminance(now_s, self._primary)[0]
            watched_m += mor.latest, self._visibility_m(mor.mean(), luminance_cd_m2)
        return [metres for metres in watched_m if metres is not None]

    def other_sensors_mor_m(self, now_s: float) -> dict[str, float | None]:
        return {
            name: source.value("mor_1min_m", now_s)
            for name, source in self.sources.items()
            if name != self._primary and "mor_1min_m" in source.channels
        }

    def observation(self, now_s: float) -> Observation:
        ambient = self._ambient.latest(now_s)
        mor = self.mor(now_s)
        luminance_cd_m2, luminance_source = self._luminance(now_s, self._primary)
        visibility_m = self._visibility_m(mor.latest, luminance_cd_m2) if mor else None
        return Observation(
            time=utc(now_s),
            expires=utc(mor.stale_at_s if mor else now_s + LEAST_STALE_AFTER_S),
            simulated=self._simulated,
            mor_1min_m=mor.latest if mor else None,
            mor_10min_m=mor.mean() if mor else None,
            visibility_m=visibility_m,
            luminance_cd_m2=luminance_cd_m2,
            luminance_source=luminance_source,
            sensor=self._primary,
            other_sensors_mor_m=self.other_sensors_mor_m(now_s),
            aviation=self._runways.report(now_s, visibility_m, ambient.get("ceiling_m")),
            rvr_m=self._runways.touchdown_rvr_10min_m(),
            weather=self._weather(now_s),
            camera_minimum_m=self._camera(now_s).get("camera_minimum_m"),
            **ambient,
        )

    def row(self, now_s: float) -> Row:
        values: dict[str, float | None] = {**self._ambient.means(now_s), **self._camera(now_s)}
        if mor := self.mor(now_s):
            values["mor_1min_m"], values["mor_m"] = mor.latest, mor.mean()
            values["visibility_m"] = self._visibility_m(mor.mean(), self._luminance(now_s, self._primary)[0])
        values["rvr_m"] = self._runways.touchdown_rvr_10min_m()
        known = {name: value for name, value in values.items() if value is not None}
        return Row(int(now_s), known, self._weather(now_s))

    def _find_next_stale(self, now_s: float) -> None:
        self.stale_at_s = math.inf
        for source in self.sources.values():
            if (mor := source.channels.get("mor_1min_m")) and now_s < mor.stale_at_s < self.stale_at_s:
                self.stale_at_s = mor.stale_at_s

    def _visibility_m(self, mor_m: float | None, luminance_cd_m2: float | None) -> float | None:
        if mor_m is None or luminance_cd_m2 is None:
            return mor_m
        return round(aeronautical_visibility_m(mor_m, luminance_cd_m2, self._threshold_model), 1)

    def _luminance(self, now_s: float, name: str | None) -> tuple[float | None, LuminanceSource | None]:
        """From the named sensor's own meter, or else any other, or else the sun and day/night switches."""
        for source in (self.sources[name], *self.sources.values()) if name else self.sources.values():
            if (luminance_cd_m2 := source.value("luminance_cd_m2", now_s)) is not None:
                return luminance_cd_m2, "sensor"
        if self._sun_luminance_cd_m2 is None:
            return None, None
        daylight = any(source.value("daylight", now_s) for source in self.sources.values())
        luminance_cd_m2 = luminance_with_switch(self._sun_luminance_cd_m2, daylight)
        return luminance_cd_m2, "switch" if luminance_cd_m2 > self._sun_luminance_cd_m2 else "sun"

    def _weather(self, now_s: float) -> str | None:
        for source in self.sources.values():
            if (weather := source.weather(now_s)) is not None:
                return weather
        return None

    def _camera(self, now_s: float) -> dict[str, float | None]:
        """The distance of a near landmark that is in plain sight must not pass for fog."""
        sweep = self.sweep(now_s)
        if sweep is None or sweep.minimum_m is None:
            return {}
        if sweep.minimum_bound == "at_least":
            return {"camera_minimum_m": sweep.minimum_m} if sweep.minimum_m >= _CAMERA_SEES_CLEAR_M else {}
        bearings_deg = {result.direction: result.bearing_deg for result in sweep.directions}
        bearing_deg = bearings_deg.get(sweep.minimum_direction or "")
        return {"camera_minimum_m": sweep.minimum_m, "camera_minimum_direction_deg": bearing_deg}
