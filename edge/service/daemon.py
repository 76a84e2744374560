"""The running service: one loop takes the inputs from their queue and hands them to the core."""

import logging
import queue
import signal
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import msgspec

from edge import system
from edge.clock import Clock, utc
from edge.config.loading import load_config
from edge.config.tables import ConfigError
from edge.core import inputs
from edge.core.core import Core, Output
from edge.core.history_buffer import pack_history
from edge.core.model import LoadedModel
from edge.core.payloads import Message, Observation
from edge.mqtt.home_assistant import discovery_messages
from edge.mqtt.publisher import Publisher
from edge.service.input_threads import InputThreads, Item, Request
from edge.service.journal import Journal
from edge.storage.writer import StorageWriter

_LONGEST_WAIT_S = 5
_PUBLISHER_HUNG_S = 60
_SAVE_SKILL_EVERY_S = 3600

log = logging.getLogger("fogwatch")


def serve(config_path: Path, clock: Clock) -> None:
    """Run until SIGTERM or SIGINT. SIGHUP changes to the configuration as it then is, if that is valid."""
    inbox: queue.SimpleQueue[Item] = queue.SimpleQueue()  # its put is safe in a signal handler
    requests: dict[int, Request] = {signal.SIGTERM: "stop", signal.SIGINT: "stop", signal.SIGHUP: "reload"}
    for number in requests:
        signal.signal(number, lambda number, _frame: inbox.put(requests[number]))
    daemon = Daemon(config_path, clock, inbox)
    daemon.start()
    try:
        while daemon.work() == "reload":
            system.notify(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")
            try:
                successor = Daemon(config_path, clock, inbox)
            except (ValueError, OSError) as mistake:
                daemon.input_threads.report("configuration", f"not reloaded, so the old one stays: {mistake}")
                system.notify("READY=1")
                continue
            daemon.finish()
            daemon.stop(going_offline=not successor.takes_over_topics_of(daemon))
            successor.writer.inherit(daemon.writer)
            daemon = successor
            daemon.start()
            log.info("reloaded %s", config_path)
        daemon.finish()
    finally:
        system.notify("STOPPING=1")
        daemon.stop(going_offline=True)


class Daemon:
    """The service under one configuration. Building it only reads and checks, so another may be running."""

    def __init__(self, config_path: Path, clock: Clock, inbox: "queue.SimpleQueue[Item]") -> None:
        self._config = config = load_config(config_path)
        if not config.source_names and not (config.camera and config.camera.can_sweep):
            raise ConfigError(f"{config_path}: there is nothing to watch; add a [[sensor]]")
        self._clock = clock
        self._inbox = inbox
        self._steps = system.StepDetector()
        self._journal = Journal()
        self.input_threads = input_threads = InputThreads(config, clock, inbox)
        self.writer = StorageWriter(config.storage, clock.simulated, input_threads.report_storage)
        topics = {feed.topic for feed in config.feed}
        self._publisher = Publisher(
            config, clock, partial(input_threads.report, "broker"), input_threads.feed_received, topics
        )

    def takes_over_topics_of(self, other: "Daemon") -> bool:
        return (self._config.site.id, self._config.mqtt) == (other._config.site.id, other._config.mqtt)

    def start(self) -> None:
        now_s = self._clock.now_s()
        history, state = self.writer.restore(now_s)
        started = inputs.Started(
            time=utc(now_s),
            clock_trusted=self.input_threads.clock_trusted,
            history=pack_history(history),
            weather=[] if history.weather is None else history.weather.tolist(),
            state=state,
        )
        self.writer.log_input(started)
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

    def stop(self, going_offline: bool) -> None:
        self.input_threads.stop()
        self._publisher.stop(going_offline)
        self.writer.save(None, self._core.state(with_skill=True), self.input_threads.clock_trusted)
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
                self._publisher.publish(item)
            elif isinstance(item, LoadedModel):
                self._deliver(core.use(item))
            elif item is None:
                self._deliver(core.advance(clock.now_s()))
            else:
                return item
            if time.monotonic() >= next_check_s:
                next_check_s = time.monotonic() + check_every_s
                self._check_threads()

    def _waiting(self) -> list[Item]:
        return [self._inbox.get() for _ in range(self._inbox.qsize())]

    def _handle(self, item: inputs.Input) -> None:
        self._deliver(self._core.handle(item))
        self.writer.log_input(item)

    def _deliver(self, outputs: Iterable[Output]) -> None:
        for output in outputs:
            if isinstance(output, Message):
                self._publisher.publish(output)
                self._journal.read(output.payload)
                if isinstance(output.payload, Observation):
                    self.input_threads.observed(output.payload)
            else:
                state = self._core.state(with_skill=output.time_s % _SAVE_SKILL_EVERY_S == 0)
                self.writer.save(output, state, self.input_threads.clock_trusted)

    def _follow_step(self, step_s: float, taken: Item | None) -> None:
        """What is in the queue may bear the time from either side of the step, so it is stamped anew."""
        now = utc(self._clock.now_s())
        for item in filter(None, [taken, *self._waiting()]):
            self._inbox.put(
                msgspec.structs.replace(item, time=now) if isinstance(item, inputs.Input) else item
            )
        self._handle(inputs.ClockChanged(now, step_s, self.input_threads.clock_trusted))
        self.writer.clock_stepped(step_s)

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
