"""The box without its threads: inputs in, messages out. `run`, `replay` and the tests all drive this."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from typing import Literal

from msgspec.structs import asdict

from edge.clock import Clock, epoch_s
from edge.config.tables import Config
from edge.core import inputs
from edge.core.backlog import Backlog
from edge.core.channel import LEAST_STALE_AFTER_S
from edge.core.external_inputs import ExternalInputs
from edge.core.external_payloads import TAF_TOPIC
from edge.core.feeds import decode_feed, own_station
from edge.core.forecasting import Forecasting, Occasion
from edge.core.health import HealthMonitor
from edge.core.history_buffer import KEPT_S, HistoryBuffer, Row, unpack_history
from edge.core.lifetimes import MINUTELY_LIFETIME_S, sweep_lifetime_s
from edge.core.model import STILL_LOADING, LoadedModel
from edge.core.observer import Observer
from edge.core.payloads import CameraPayload, Message, Observation, Status
from edge.core.surroundings import surroundings
from firmware_io.readings import Reading, Rejected
from firmware_io.serial.line import Line

Output = Message | Row  # a row is for the store

# Threads stamp their inputs before they queue them, so these arrive slightly out of order.
_DISORDER_S = 60


class Core:
    """Each method is a generator, so that an observation is on its way before the nowcast is worked out."""

    def __init__(
        self,
        config: Config,
        started: inputs.Started,
        clock: Clock,
        model: LoadedModel = STILL_LOADING,
        backlog: Backlog | None = None,
    ) -> None:
        """With a `backlog`, the forecasts' messages come out of it, later."""
        self._config = config
        self._backlog = backlog
        self._clock = clock
        self._now_s = now_s = epoch_s(started.time)
        self._minute_s = _next_minute_s(now_s)
        self._first_minute = True
        self._has_observed = False
        self._observed: Observation | None = None
        self._observer = Observer(config, now_s, clock.simulated)
        self._history = HistoryBuffer()
        self._external = ExternalInputs(
            config.site.icao, config.neighbour, config.collect.guidance_model is not None, now_s
        )
        self._forecasting = Forecasting(config, clock.simulated, model)
        self._health = HealthMonitor(self._observer.sources, now_s, started.clock_trusted)
        self._feeds = {feed.name: feed for feed in config.feed}
        self._has_site_sensor = config.visibility_sensor is not None
        self._station = own_station(config)
        self._lines: dict[str, Line] = {}
        self._line_mates: dict[str, list[str]] = {}
        for sensors in config.lines.values():
            line = Line(sensors)
            for sensor in sensors:
                self._lines[sensor.name] = line
                self._line_mates[sensor.name] = [mate.name for mate in sensors]
                self._observer.sources[sensor.name].explain_silence = line.trouble
        self._bands: tuple[object, ...] = ()  # what the last nowcast was issued for
        history = unpack_history(started)
        self._history.restore(history)
        if "observer" in started.state:
            self._observer.restore_state(started.state["observer"], now_s)
        self._observer.restore(history, now_s)
        self._observer.follow_sun(now_s, started.clock_trusted)
        self._external.restore(started.state)
        self._forecasting.restore(started.state, history)

    @property
    def next_due_s(self) -> float:
        """When `advance` next has something to do."""
        return min(self._minute_s, self._observer.stale_at_s)

    def state(self, with_skill: bool) -> dict[str, bytes]:
        """What the next start is to be given back."""
        state = self._forecasting.state(with_skill) | self._external.state(always=with_skill)
        return state | {"observer": self._observer.state()}

    def announce(self) -> Iterator[Output]:
        """Replace whatever an earlier run left on the broker with what is known now."""
        yield self._status()
        yield from self._nowcast()
        yield from self._taf()
        yield from self._report_health(always=True)

    def use(self, model: LoadedModel) -> Iterator[Output]:
        self._catch_up()
        self._forecasting.use(model)
        if self._bands:
            yield from self._nowcast()
        yield from self._report_health(always=True)

    def advance(self, now_s: float) -> Iterator[Output]:
        """Do all that fell due before `now_s`."""
        if now_s < self._now_s - _DISORDER_S * self._clock.speed:
            self._shift(now_s - self._now_s)
            yield from self._jump(now_s)
        elif now_s > self._now_s + KEPT_S:
            yield from self._jump(now_s)
        while (due_s := self.next_due_s) < now_s:
            self._now_s = max(self._now_s, due_s)
            if due_s == self._minute_s:
                yield from self._minute()
            else:
                yield from self._withdraw()
        self._now_s = max(self._now_s, now_s)

    def handle(self, item: inputs.Input) -> Iterator[Output]:
        time_s = epoch_s(item.time)
        if isinstance(item, inputs.ClockChanged):
            yield from self._clock_changed(time_s, item)
            return
        if time_s != self._now_s:
            yield from self.advance(time_s)
        match item:
            case inputs.SerialData() if item.sensor in self._lines:
                for name, result in self._lines[item.sensor].feed(item.data.encode("latin-1"), time_s):
                    yield from self._take(name, time_s, result, time_s)
            case inputs.FeedMessage() if item.sensor in self._feeds:
                decoded = decode_feed(
                    self._feeds[item.sensor], item.payload, item.retained, time_s, self._station
                )
                measured_s, result = (time_s, decoded) if isinstance(decoded, Rejected) else decoded
                if isinstance(result, Reading):
                    result = self._observer.sources[item.sensor].without_superseded(measured_s, result)
                yield from self._take(item.sensor, time_s, result, measured_s)
            case inputs.LinkChanged() if item.sensor in self._lines:
                self._lines[item.sensor].reset()
                for name in self._line_mates[item.sensor]:
                    self._observer.sources[name].link_problem = item.problem
            case inputs.Maintenance() if item.sensor in self._observer.sources:
                self._observer.sources[item.sensor].maintain(time_s, item.duration_s)
                yield from self._withdraw()
            case inputs.SweepCompleted():
                lifetime_s = sweep_lifetime_s(self._config)
                self._observer.accept_sweep(item.sweep, time_s + lifetime_s)
                self._health.accept_sweep(item)
                stamp = self._forecasting.stamp(time_s, lifetime_s)
                yield Message("camera", CameraPayload(**asdict(item.sweep), **stamp))
                yield from self._nowcast()
            case inputs.ExternalMessage():
                if self._external.accept(item.topic, item.payload, time_s) and item.topic == TAF_TOPIC:
                    yield from self._taf()
            case inputs.PartChanged():
                self._health.parts[item.part] = item.problem
            case inputs.DiskMeasured():
                self._health.free_mb = item.free_mb
        yield from self._report_health()

    def _take(
        self, name: str, time_s: float, result: Reading | Rejected, measured_s: float
    ) -> Iterator[Output]:
        if isinstance(result, Rejected):
            self._observer.sources[name].reject(result)
        elif self._observer.accept(name, measured_s, result):
            if measured_s < time_s:  # it may have gone stale on its way
                self._observer.expire(time_s)
            yield self._observation(time_s)
            self._has_observed = True
            if self._current_bands() != self._bands:
                yield from self._nowcast()

    def _withdraw(self) -> Iterator[Output]:
        self._observer.expire(self._now_s)
        yield self._observation(self._now_s)
        self._has_observed = True
        if self._current_bands() != self._bands:
            yield from self._nowcast()
        yield from self._report_health()

    def _minute(self) -> Iterator[Output]:
        now_s, observer = self._now_s, self._observer
        self._minute_s = _next_minute_s(now_s)
        went_stale = observer.stale_at_s <= now_s
        observer.follow_sun(now_s, self._health.clock_trusted)
        observer.expire(now_s)
        if went_stale or not (observer.mor(now_s) or self._awaits_first_frame()):
            yield self._observation(now_s)
        row = observer.minute_row(now_s)
        if row.backdated:
            self._catch_up()
            self._history.backdate(row)
            self._forecasting.unlearn(now_s, row.backdated)
        yield from self._issue(row, "first" if self._first_minute else "later")
        self._first_minute = False
        if now_s % 3600 == 0:
            yield from self._taf()
        self._health.parts |= self._external.problems(now_s)
        yield from self._report_health(always=True)
        yield self._status()
        yield row

    def _observation(self, time_s: float) -> Message:
        self._observed = self._observer.observation(time_s)
        return Message("observation", self._observed)

    def _taf(self) -> Iterator[Output]:
        if taf := self._external.taf_payload(self._now_s, self._clock.simulated):
            yield Message("taf", taf)

    def _nowcast(self) -> list[Message]:
        row = self._observer.row(self._now_s)
        if 0 < self._now_s % 60 < 1:  # it must not replace the minute's own row, which is already stored
            row = row._replace(time_s=row.time_s + 1)
        return self._issue(row)

    def _issue(self, row: Row, minute: Literal["first", "later"] | None = None) -> list[Message]:
        now_s, self._bands = self._now_s, self._current_bands()
        known = self._external.model_inputs(self._history.ending_with(row), now_s)
        reasons = partial(self._external.reasons, known, now_s)
        around = surroundings(self._observer, self._has_site_sensor, now_s, reasons)
        with_nowcast = not self._awaits_first_frame()
        occasion = Occasion(now_s, known, self._health.clock_trusted, around, with_nowcast, minute)
        if self._backlog is None:
            return self._forecasting.issue([[occasion]])[0]
        self._backlog.postpone(self._forecasting, occasion)
        return []

    def _catch_up(self) -> None:
        if self._backlog is not None:
            self._backlog.work_off()

    def _awaits_first_frame(self) -> bool:
        """Until it comes or is overdue, what an earlier run left on the broker can expire by itself."""
        return not self._has_observed and self._now_s - self._health.started_s < LEAST_STALE_AFTER_S

    def _current_bands(self) -> tuple[object, ...]:
        """All that calls for a nowcast and new alerts at once when it changes."""
        thresholds_m = self._forecasting.thresholds_m
        watched_m = self._observer.watched_m(self._now_s, self._forecasting.basis)
        if (ceiling_m := self._observer.ceiling_m(self._now_s)) is not None:
            watched_m.append(ceiling_m)
        bands = [bisect_right(thresholds_m, metres) for metres in watched_m]
        if observed := self._observed:
            return bands, observed.aviation.lvp, observed.doubted
        return (bands,)

    def _clock_changed(self, time_s: float, change: inputs.ClockChanged) -> Iterator[Output]:
        yield from self.advance(time_s - change.step_s)
        self._health.clock_changed(change)
        self._observer.follow_sun(time_s, change.trusted)
        if change.step_s:
            self._shift(change.step_s)
            yield from self._jump(time_s)
            yield self._observation(time_s)
        yield from self._report_health()

    def _shift(self, step_s: float) -> None:
        self._catch_up()
        self._observer.shift(step_s)
        self._forecasting.shift(step_s)
        self._history.shift(self._health.started_s, step_s)
        self._health.started_s += step_s

    def _jump(self, now_s: float) -> Iterator[Output]:
        """Carry on at another time, and say everything again, since all that was said bears the wrong one."""
        self._now_s, self._minute_s, self._first_minute = now_s, _next_minute_s(now_s), True
        self._observer.expire(now_s)
        self._catch_up()
        self._forecasting.clock_stepped()
        yield from self.announce()

    def _status(self) -> Message:
        stamp = self._forecasting.stamp(self._now_s, MINUTELY_LIFETIME_S)
        speed = self._clock.speed if self._clock.simulated else None
        return Message(
            "status", Status(state="online", name=self._config.site.name, clock_speed=speed, **stamp)
        )

    def _report_health(self, always: bool = False) -> Iterator[Output]:
        model = self._forecasting.model.health
        if self._health.changed(self._now_s, model) or always:
            stamp = self._forecasting.stamp(self._now_s, MINUTELY_LIFETIME_S)
            ages = self._external.health(self._now_s)
            yield Message("health", self._health.report(self._now_s, model, ages, stamp))


def _next_minute_s(time_s: float) -> float:
    return 60.0 * (time_s // 60 + 1)
