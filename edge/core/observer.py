"""From all sensors' readings, through quality control, to one observation of the site."""

import logging
import math

import msgspec

from camera.results import Sweep
from edge.clock import utc
from edge.config.tables import Config
from edge.core import directional
from edge.core.ambient import CLOUD, OPTICAL, Ambient, governing_ceiling_m
from edge.core.channel import LEAST_STALE_AFTER_S, WINDOW_S, Channel, MorChannel
from edge.core.history_buffer import Row
from edge.core.luminance import Background
from edge.core.payloads import Observation
from edge.core.quality.doubts import SensorVisibility
from edge.core.quality.sensor import LUMINANCE, MOR
from edge.core.quality_control import QualityControl
from edge.core.source import Source, SourceState
from edge.core.source_setup import build_sources
from edge.met.quantities import QUALITY_FLAGS
from edge.met.runways import Aviation, RunwayMonitor, RunwaysState, Trust
from edge.met.visibility import aeronautical_visibility_m
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import History
from firmware_io.readings import Reading

_LIGHTS = "light_setting_pct"
_GO_STALE_AT_ONCE = (MOR, "ceiling_m", "cloud_base_m")  # the others can wait for the next minute
_FULL_TRUST = Trust()

log = logging.getLogger(__name__)


class _State(msgspec.Struct):
    sources: dict[str, SourceState]
    runways: RunwaysState
    ceilings: dict[str, tuple[float, float]]
    luminances: dict[str, tuple[float, float]]


class Observer:
    def __init__(self, config: Config, now_s: float, simulated: bool) -> None:
        self.sources = build_sources(config, now_s)
        self.stale_at_s = math.inf  # the next time that a visibility or a ceiling goes stale
        self._simulated = simulated
        self._threshold_model = config.visibility.threshold_model
        self._primary = config.visibility_sensor
        self._prepare_m = max(config.operations.prepare_visibility_m, config.operations.prepare_rvr_m)
        self._has_ceilometer = config.has_cloud_source
        self._runways = RunwayMonitor(config.runway, config.operations, self._threshold_model)
        self._touchdown = next((runway.touchdown for runway in config.runway if runway.lights), None)
        self._states: object = None  # the categories and the LVP state as last worked out
        self._sweep: Sweep | None = None
        self._camera_values: dict[str, float | None] = {}
        self._sweep_expires_s = -math.inf
        self._background = Background(self.sources, config.site)
        self._ambient = Ambient(
            self.sources.values(), config.site.elevation_m, config.operations.prepare_ceiling_m
        )
        self._quality = QualityControl(
            self.sources, self._ambient, now_s, config.operations.prepare_ceiling_m
        )

    @property
    def needs_ceiling(self) -> bool:
        """A site that has once had a ceiling has a ceilometer, whose silence is not a clear sky."""
        return self._has_ceilometer or bool(self._ambient.last_ceilings)

    def accept(self, name: str, time_s: float, reading: Reading) -> bool:
        """Whether the reading calls for an observation."""
        source = self.sources[name]
        if not source.accept(time_s, reading):
            return False
        values = reading.values
        if not values and reading.fault:
            self.expire(time_s)
            return MOR in source.channels or not CLOUD.isdisjoint(source.channels)
        if _LIGHTS in values:
            self._runways.set_lights(time_s, name, source.value(_LIGHTS, time_s))
        if LUMINANCE in values or "daylight" in values:
            self._background.check(source, time_s)
        if not OPTICAL.issuperset(values):
            self._ambient.update(source, time_s)
        if MOR in values:
            self._quality.check_frame(source, time_s)
            self._observe_visibility(source, time_s)
            self._find_next_stale(time_s)
            return True
        if _LIGHTS not in values and CLOUD.isdisjoint(values):
            return False
        self._find_next_stale(time_s)
        before, aviation = self._states, self.aviation(time_s)
        return self._states != before and (before is not None or aviation.lvp != "unknown")

    def expire(self, now_s: float) -> None:
        """Run the slow checks, and withdraw whatever has gone stale, into maintenance or into doubt."""
        self._ambient.forget_removed(now_s)
        self._ambient.refresh(now_s)
        self._quality.check_all(now_s, self.sweep(now_s), self._background.sky_cd_m2)
        for name, source in self.sources.items():
            if MOR in source.channels and source.value(MOR, now_s) is None:
                self._runways.withdraw(name, forget=now_s < source.maintenance_until_s)
            self._runways.set_lights(now_s, name, source.value(_LIGHTS, now_s))
        self._find_next_stale(now_s)

    def follow_sun(self, now_s: float, clock_trusted: bool) -> None:
        self._background.follow_sun(now_s, clock_trusted)

    def accept_sweep(self, sweep: Sweep, expires_s: float) -> None:
        self._sweep, self._sweep_expires_s = sweep, expires_s
        self._camera_values = directional.camera_values(sweep)

    def sweep(self, now_s: float) -> Sweep | None:
        return self._sweep if now_s < self._sweep_expires_s else None

    def state(self) -> bytes:
        """What a restart must not forget. MessagePack, because JSON has no infinite ceiling."""
        sources = {name: source.state() for name, source in self.sources.items()}
        return msgspec.msgpack.encode(
            _State(sources, self._runways.state(), self._ambient.last_ceilings, self._background.last)
        )

    def restore_state(self, data: bytes, now_s: float) -> None:
        """Of a sensor or a runway that is no longer configured, only bad weather is kept."""
        try:
            state = msgspec.msgpack.decode(data, type=_State)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            log.warning("starting without the stored doubts and LVP state: %s", error)
            return
        for name in state.sources.keys() & self.sources.keys():
            self.sources[name].restore(state.sources[name])
        self._runways.restore(state.runways, now_s)
        self._ambient.last_ceilings = state.ceilings
        self._ambient.forget_removed(now_s)
        self._background.last = {n: last for n, last in state.luminances.items() if n in self.sources}

    def restore(self, history: History, now_s: float) -> None:
        """So that one good frame after a restart does not pass for ten clear minutes."""
        if self._primary:
            channel = self.sources[self._primary].channel(MOR)
            assert isinstance(channel, MorChannel)
            recent = history.between(now_s - WINDOW_S)
            recent = recent.rows(~recent.doubted(MOR) | (recent.column(MOR) >= recent.column("mor_m") / 2))
            for time_s, mor_m in zip(recent.time_s.tolist(), recent.column(MOR).tolist(), strict=True):
                if not math.isnan(mor_m):
                    channel.restore(time_s, mor_m)

    def shift(self, step_s: float) -> None:
        for source in self.sources.values():
            source.shift(step_s)
        self.stale_at_s += step_s
        self._sweep_expires_s += step_s
        self._ambient.shift(step_s)
        self._quality.shift(step_s)
        self._runways.shift(step_s)

    def mor(self, now_s: float) -> Channel | None:
        """The site's visibility sensor, while its value is known, and is either trusted or fog."""
        source = self.sources[self._primary] if self._primary else None
        return source.channels[MOR] if source and source.value(MOR, now_s) is not None else None

    def ceiling_m(self, now_s: float) -> float | None:
        """What the category and the LVP state use. It is infinite where there is no ceiling."""
        return governing_ceiling_m(self._ambient.latest(now_s))

    def watched_m(self, now_s: float, basis: Basis) -> list[float]:
        """The known values whose crossing of a threshold calls for a nowcast."""
        watched_m = [*self.other_sensors_mor_m(now_s).values(), self._runways.touchdown_rvr_10min_m()]
        if mor := self.mor(now_s):
            luminance_cd_m2 = None if basis == "mor_m" else self._background.at(self._primary, now_s)[0]
            watched_m += mor.latest, self._visibility_m(mor.mean(), luminance_cd_m2)
        return [metres for metres in watched_m if metres is not None]

    def other_sensors_mor_m(self, now_s: float) -> dict[str, float | None]:
        return {
            name: source.value(MOR, now_s)
            for name, source in self.sources.items()
            if name != self._primary and MOR in source.channels
        }

    def visibilities(self, now_s: float) -> list[SensorVisibility]:
        """Every visibility sensor, the site's first."""
        names = [*filter(None, [self._primary]), *self.other_sensors_mor_m(now_s)]
        return [self.sources[name].visibility(now_s) for name in names]

    def aviation(self, now_s: float) -> Aviation:
        mor = self.mor(now_s)
        luminance_cd_m2 = self._background.at(self._primary, now_s)[0]
        return self._aviation(now_s, self._visibility_m(mor.latest, luminance_cd_m2) if mor else None)

    def observation(self, now_s: float) -> Observation:
        mor = self.mor(now_s)
        source = self.sources[self._primary] if self._primary else None
        own = mor or (source.known(MOR, now_s) if source else None)
        luminance_cd_m2, luminance_source = self._background.at(self._primary, now_s)
        visibility_m = self._visibility_m(mor.latest, luminance_cd_m2) if mor else None
        return Observation(
            time=utc(now_s),
            expires=utc(own.stale_at_s if own else now_s + LEAST_STALE_AFTER_S),
            simulated=self._simulated,
            mor_1min_m=own.latest if own else None,
            mor_10min_m=mor.mean() if mor else None,
            mor_at_least=bool(mor and source and source.quality.is_range_end(mor.latest or 0)),
            visibility_m=visibility_m,
            luminance_cd_m2=luminance_cd_m2,
            luminance_source=luminance_source,
            sensor=self._primary,
            other_sensors_mor_m=self.other_sensors_mor_m(now_s),
            doubted=self._quality.doubts(),
            aviation=self._aviation(now_s, visibility_m),
            rvr_m=self._runways.touchdown_rvr_10min_m(),
            weather=self._quality.weather(now_s),
            camera_minimum_m=self._camera_values.get("camera_minimum_m") if self.sweep(now_s) else None,
            **self._ambient.latest(now_s),
        )

    def row(self, now_s: float) -> Row:
        values: dict[str, float | None] = {**self._ambient.means(now_s)}
        if self.sweep(now_s):
            values |= self._camera_values
        if mor := self.mor(now_s):
            values |= self._visibility_values(mor, now_s)
            values |= self._minimum_visibility(mor.mean() or 0, now_s)
        values["rvr_m"] = self._runways.touchdown_rvr_10min_m()
        known = {name: value for name, value in values.items() if value is not None}
        withheld: dict[str, float] = {}
        if self._quality.doubts():
            values = {**self._ambient.means(now_s, with_doubted=True)}
            if self._primary and (own := self.sources[self._primary].known(MOR, now_s)):
                values |= self._visibility_values(own, now_s)
            withheld = {name: value for name, value in values.items() if value is not None}
            withheld = {name: withheld[name] for name in withheld.keys() - known.keys()}
        if flags := self._quality.flags(now_s, self._primary, self._touchdown, known, withheld):
            known[QUALITY_FLAGS] = float(flags)
        return Row(int(now_s), known, self._quality.weather(now_s), withheld)

    def minute_row(self, now_s: float) -> Row:
        """The row for the store. An empty one is not stored, so verdicts on earlier rows wait."""
        row = self.row(now_s)
        if row.values and (backdated := self._quality.take_backdated(self._primary, self._touchdown)):
            return row._replace(backdated=backdated)
        return row

    def _observe_visibility(self, source: Source, time_s: float) -> None:
        mor_m = source.value(MOR, time_s)
        luminance_cd_m2 = self._background.at(source.name, time_s)[0]
        if source.mean_restarted:
            self._runways.withdraw(source.name, forget=True)
        self._runways.observe(time_s, source.name, mor_m, luminance_cd_m2, not source.unconfirmed)
        if source.name == self._primary and mor_m is not None and not source.unconfirmed:
            self._runways.observe_site(time_s, self._visibility_m(mor_m, luminance_cd_m2) or 0)

    def _aviation(self, now_s: float, visibility_m: float | None) -> Aviation:
        ambient = self._ambient.latest(now_s)
        doubted, unconfirmed = self._quality.uncertain_sensors(now_s, self._prepare_m)
        ceiling_m = governing_ceiling_m(ambient)
        trust = _FULL_TRUST
        if doubted or unconfirmed or self.needs_ceiling:
            site_doubted, cover_unknown = self._primary in doubted, "ceiling_m" not in ambient
            trust = Trust(doubted, site_doubted, unconfirmed, self.needs_ceiling, cover_unknown)
        aviation = self._runways.report(now_s, visibility_m, ceiling_m, trust)
        self._states = aviation.category, aviation.lvp, [runway.category for runway in aviation.runways]
        return aviation

    def _visibility_values(self, mor: Channel, now_s: float) -> dict[str, float | None]:
        mean_m, luminance_cd_m2 = mor.mean(), self._background.at(self._primary, now_s)[0]
        return {MOR: mor.latest, "mor_m": mean_m, "visibility_m": self._visibility_m(mean_m, luminance_cd_m2)}

    def _minimum_visibility(self, prevailing_m: float, now_s: float) -> dict[str, float | None]:
        candidates = [
            directional.Lowest(self.sources[other.sensor].channels[MOR].mean() or 0, None)
            for other in self.visibilities(now_s)[1:]
            if other.mor_m is not None and not other.doubt and not other.at_least
        ]
        if (sweep := self.sweep(now_s)) and (lowest := directional.lowest_in_sweep(sweep)):
            candidates.append(lowest)
        return directional.minimum_visibility(prevailing_m, candidates)

    def _find_next_stale(self, now_s: float) -> None:
        self.stale_at_s = math.inf
        for source in self.sources.values():
            for quantity in _GO_STALE_AT_ONCE:
                if (
                    channel := source.channels.get(quantity)
                ) and now_s < channel.stale_at_s < self.stale_at_s:
                    self.stale_at_s = channel.stale_at_s

    def _visibility_m(self, mor_m: float | None, luminance_cd_m2: float | None) -> float | None:
        if mor_m is None or luminance_cd_m2 is None:
            return mor_m
        return round(aeronautical_visibility_m(mor_m, luminance_cd_m2, self._threshold_model), 1)
