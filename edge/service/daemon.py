"""The running service: one loop takes the inputs from their queue and hands them to the core."""

import logging
import queue
import signal
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from edge import system
from edge.clock import Clock, epoch_s, utc
from edge.config.loading import load_config
from edge.config.removals import Parts, configured_parts, removed
from edge.config.tables import Config, ConfigError
from edge.core import inputs
from edge.core.core import Core, Output
from edge.core.model import LoadedModel
from edge.core.payloads import Message, Observation, Status
from edge.mqtt.home_assistant import discovery_messages
from edge.mqtt.publisher import Publisher
from edge.service.change_log import ChangeLog
from edge.service.input_threads import InputThreads, Item, Request
from edge.service.journal import Journal
from edge.storage.copies import BUNDLE, CONFIGURATION, identity
from edge.storage.input_log import Setup
from edge.storage.writer import StorageWriter, started_from
from edge.system import software_version

_LONGEST_WAIT_S = 5
_PUBLISHER_HUNG_S = 60
_MOST_MISSED = 10_000  # changes that are delivered late after a start
_SAVE_SKILL_EVERY_S = 3600
_PARTS_STATE = "configured_parts"

log = logging.getLogger("fogwatch")


def serve(config_path: Path, clock: Clock) -> None:
    """Run until SIGTERM or SIGINT. SIGHUP changes to the configuration as it then is, if that is valid."""
    system.use_one_heap()
    inbox: queue.SimpleQueue[Item] = queue.SimpleQueue()  # its put is safe in a signal handler
    requests: dict[int, Request] = {signal.SIGTERM: "stop", signal.SIGINT: "stop", signal.SIGHUP: "reload"}
    for number in requests:
        signal.signal(number, lambda number, _frame: inbox.put(requests[number]))
    daemon = Daemon(config_path, clock, inbox)
    daemon.writer.claim()
    daemon.start()
    try:
        while daemon.work() == "reload":
            system.notify(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")
            try:
                successor = Daemon(config_path, clock, inbox)
                successor.writer.claim(daemon.writer)
            except (ValueError, OSError) as mistake:
                daemon.input_threads.report("configuration", f"not reloaded, so the old one stays: {mistake}")
                system.notify("READY=1")
                continue
            daemon.finish()
            daemon.stop(successor)
            successor.writer.inherit(daemon.writer)
            predecessor, daemon = daemon, successor
            daemon.start(predecessor)
            del predecessor
            log.info("reloaded %s", config_path)
        daemon.finish()
    finally:
        system.notify("STOPPING=1")
        daemon.stop()
        daemon.writer.tell_of_loss()


class Daemon:
    """The service under one configuration. Building it only reads and checks, so another may be running."""

    def __init__(self, config_path: Path, clock: Clock, inbox: "queue.SimpleQueue[Item]") -> None:
        self._config = config = load_config(config_path)
        self._config_text = config_path.read_bytes()
        if not config.source_names and not (config.camera and config.camera.can_sweep):
            raise ConfigError(f"{config_path}: there is nothing to watch; add a [[sensor]]")
        self._parts = configured_parts(config)
        self._clock = clock
        self._inbox = inbox
        self._steps = system.StepDetector()
        self._journal = Journal()
        self.input_threads = input_threads = InputThreads(config, clock, inbox)
        self.writer = StorageWriter(
            config.storage,
            clock.simulated,
            input_threads.report_storage,
            _main_sensors(config),
            len(config.camera.view) if config.camera else 0,
        )
        topics = {*(feed.topic for feed in config.feed), *input_threads.external.topics}
        self._publisher = Publisher(
            config, clock, partial(input_threads.report, "broker"), input_threads.feed_received, topics
        )
        self._changes = ChangeLog(self.writer.record, self._publisher.send_change)

    def start(self, predecessor: "Daemon | None" = None) -> None:
        now_s, trusted = self._clock.now_s(), self.input_threads.clock_trusted
        history, state = self.writer.restore(now_s, trusted)
        started = started_from(now_s, trusted, history, state)
        self._publisher.restore(state)
        with suppress(OSError):
            for change in self.writer.record.reader.changes_after(
                self._publisher.delivered_change, _MOST_MISSED
            ):
                self._publisher.send_change(change)
        if predecessor:
            self._changes.number = predecessor._changes.number
        else:
            self._changes.resume(now_s, self._publisher.delivered_change)
        if removals := removed(predecessor._parts if predecessor else _stored_parts(state), self._parts):
            self.input_threads.report("configuration", f"{removals}; if you meant it, reload once more")
        self._note_start(started, predecessor)
        self._core = Core(self._config, started, self._clock)
        self._deliver(self._core.announce())
        if self._config.mqtt.home_assistant:
            for topic, description in discovery_messages(self._config).items():
                self._publisher.retain(topic, description)
        self.writer.thread.start()
        self._publisher.thread.start()
        self.input_threads.start()
        # Until the broker has answered, each observation would replace the last unpublished.
        self._publisher.settled.wait(1)
        system.notify("READY=1")

    def finish(self) -> None:
        """Close the ports and take what they have sent. A successor must not be told this one's troubles."""
        self.input_threads.stop()
        for item in self._waiting():
            if isinstance(item, inputs.Input):
                self._handle(item)
            elif isinstance(item, str):
                self._inbox.put(item)

    def stop(self, successor: "Daemon | None" = None) -> None:
        self.input_threads.stop()
        if successor is None:
            now = utc(self._clock.now_s())
            offline = Status(state="offline", time=now, expires=now, simulated=self._clock.simulated)
            self.writer.record.add_message(Message("status", offline))
            self._changes.note(now, "service", "", "stopped")
        ours = self._config.site.id, self._config.mqtt
        self._publisher.stop(not successor or ours != (successor._config.site.id, successor._config.mqtt))
        self.writer.save(None, self._state(with_skill=True))
        self.writer.stop()

    def work(self) -> Request:
        core, clock = self._core, self._clock
        check_every_s = min(system.watchdog_interval_s(), _LONGEST_WAIT_S)
        next_check_s = 0.0
        while True:
            wait_s = min(clock.real_s(core.next_due_s - clock.now_s()), next_check_s - time.monotonic())
            try:
                item = self._inbox.get(timeout=max(wait_s, 0))
            except queue.Empty:
                item = None
            if step_s := self._steps.step_s():
                self._follow_step(step_s * clock.speed, item)
            elif isinstance(item, inputs.Input):
                self._handle(item)
            elif isinstance(item, Message):
                self._deliver([item])
            elif isinstance(item, LoadedModel):
                self._use(item)
            elif item is None:
                self._deliver(core.advance(clock.now_s()))
            else:
                return item
            if time.monotonic() >= next_check_s:
                next_check_s = time.monotonic() + check_every_s
                self._check_threads()

    def _waiting(self) -> list[Item]:
        return [self._inbox.get() for _ in range(self._inbox.qsize())]

    def _note_start(self, started: inputs.Started, predecessor: "Daemon | None") -> None:
        self._setup = setup = Setup(started.time, software_version(), identity(self._config_text))
        self.writer.record.add_copy(self._config_text, CONFIGURATION)
        self.writer.inputs.add(setup)
        self.writer.inputs.add(started)
        how = "reloaded" if predecessor else "started"
        self._changes.note(
            setup.time, "service", "", how, f"Fogwatch {setup.software}", {"software": setup.software}
        )
        self._changes.note(setup.time, "configuration", "", setup.configuration)

    def _use(self, model: LoadedModel) -> None:
        now_s, health = self._clock.now_s(), model.health
        self._deliver(self._core.advance(now_s))
        bundle = model.nowcaster.bundle if model.nowcaster else None
        before, self._setup = (
            self._setup,
            msgspec.structs.replace(
                self._setup,
                time=utc(now_s),
                bundle=bundle.id if bundle else None,
                model_state=health.state,
                model_name=health.name,
                model_problem=health.problem,
            ),
        )
        self.writer.inputs.add(self._setup)
        if bundle and bundle.id != before.bundle:
            self.writer.record.add_copy(bundle.content, BUNDLE)
        if health.name != before.model_name:
            self._changes.note(
                utc(now_s), "model", "", health.name or "none", details={"bundle": self._setup.bundle}
            )
        self._deliver(self._core.use(model))

    def _handle(self, item: inputs.Input) -> None:
        if isinstance(item, inputs.ClockChanged):
            self._deliver(self._core.advance(epoch_s(item.time) - item.step_s))  # still on the old clock
            self.writer.clock_changed(item.step_s, item.trusted)
            if step_s := round(item.step_s, 1):
                self._changes.note(
                    item.time, "clock", "", "stepped", f"by {step_s:+.0f} s", {"step_s": step_s}
                )
        elif isinstance(item, inputs.Maintenance):
            self._changes.maintenance(item, item.sensor in self._config.source_names)
        self._deliver(self._core.handle(item))
        self.writer.inputs.add(item)

    def _deliver(self, outputs: Iterable[Output]) -> None:
        for output in outputs:
            if isinstance(output, Message):
                self._publisher.publish(output)
                self.writer.record.add_message(output)
                self._changes.read(output)
                self._journal.read(output.payload)
                if isinstance(output.payload, Observation):
                    self.input_threads.observed(output.payload)
            else:
                self.writer.save(output, self._state(with_skill=output.time_s % _SAVE_SKILL_EVERY_S == 0))
        if kinds := self._changes.unsaved_kinds:
            self.writer.save_changes(self._state(with_skill=False), urgent="alert" in kinds)
            kinds.clear()

    def _state(self, with_skill: bool) -> dict[str, bytes]:
        state = self._core.state(with_skill) | self._publisher.state()
        return state | {_PARTS_STATE: msgspec.json.encode(self._parts)} if with_skill else state

    def _follow_step(self, step_s: float, taken: Item | None) -> None:
        """What is in the queue may bear the time from either side of the step, so it is stamped anew."""
        now = utc(self._clock.now_s())
        for item in filter(None, [taken, *self._waiting()]):
            self._inbox.put(
                msgspec.structs.replace(item, time=now) if isinstance(item, inputs.Input) else item
            )
        self._handle(inputs.ClockChanged(now, step_s, self.input_threads.clock_trusted))

    def _check_threads(self) -> None:
        """A restart by systemd is the cure for a thread that has died or hung."""
        if not (
            self.input_threads.is_alive()
            and self.writer.thread.is_alive()
            and self._publisher.thread.is_alive()
        ):
            raise OSError("a thread of the service has died; exiting, to be started afresh")
        if time.monotonic() - self._publisher.heartbeat_s < _PUBLISHER_HUNG_S:
            system.notify("WATCHDOG=1")


def _stored_parts(state: dict[str, bytes]) -> Parts:
    try:
        return msgspec.json.decode(state.get(_PARTS_STATE, b"{}"), type=Parts)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return {}


def _main_sensors(config: Config) -> set[str]:
    """The names under which the main visibility sensor's data arrives. A shared port has its first one's."""
    main = config.visibility_sensor
    ports = {name for name, sensors in config.lines.items() if any(sensor.name == main for sensor in sensors)}
    return ports | {main or ""}
