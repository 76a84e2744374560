"""The threads that turn the outside world into inputs: ports, feeds, camera, model and maintenance."""

import itertools
import queue
import threading
import time
from datetime import datetime
from functools import partial
from typing import Literal
from urllib.parse import quote

from paho.mqtt.client import MQTTMessage

from camera.aggregate import summarise
from camera.results import unknown_direction
from edge import system
from edge.clock import Clock, utc
from edge.config.tables import Config
from edge.core import inputs
from edge.core.feeds import MAX_PAYLOAD_BYTES
from edge.core.lifetimes import sweep_lifetime_s
from edge.core.model import LoadedModel
from edge.core.payloads import Message, Observation, Picture
from edge.mqtt.external import ExternalTopics
from edge.service.model_watcher import ModelWatcher
from edge.storage.maintenance import CAMERA, MaintenancePeriod, read_maintenance
from edge.storage.record import data_directory
from firmware_io.serial.link import SerialLink

Request = Literal["stop", "reload"]
Item = inputs.Input | LoadedModel | Message | Request

_MOST_QUEUED = 2000
_POLL_EVERY_S = 2
_POLLS_PER_RELEASE = 30  # of free memory
_LEAST_REAL_WAIT_S = 0.05  # on a fast simulated clock


class InputThreads:
    def __init__(self, config: Config, clock: Clock, inbox: "queue.SimpleQueue[Item]") -> None:
        self._inbox = inbox
        self._sensor_mor_m: float | None = None
        self._config = config
        self._clock = clock
        self.clock_trusted = self._trusts_clock()
        self._stopping = threading.Event()
        self._maintenance: dict[str, MaintenancePeriod] = {}
        self._camera_in_maintenance = False
        self._sweep_now = threading.Event()
        self.external = ExternalTopics(config, clock.speed)
        self._problems: dict[str, str | None] = {}
        self._free_mb: int | None = None
        self._links = [
            SerialLink(sensors, partial(self._bytes_received, name), partial(self._link_changed, name))
            for name, sensors in config.lines.items()
        ]
        # The exit waits for this one: onnxruntime aborts the process if it is cut off while loading.
        poller = threading.Thread(target=self._poll_files_and_clock, name="poll")
        self._workers: list[SerialLink | threading.Thread] = [*self._links, poller]
        self._camera = None
        if config.camera and config.camera.can_sweep:
            from edge.cameras.supervisor import CameraSupervisor

            site, directory = config.site, data_directory(config.storage, clock.simulated)
            self._camera = CameraSupervisor(config.camera, site.latitude, site.longitude, directory)
            self._workers.append(threading.Thread(target=self._sweep_regularly, name="sweep", daemon=True))

    def start(self) -> None:
        self._poll_maintenance()  # before the first frame
        self._sweep_now.clear()
        for worker in self._workers:
            worker.start()

    def stop(self) -> None:
        self._stopping.set()
        self._sweep_now.set()
        for link in self._links:
            link.stop()
        if self._camera:
            self._camera.close()

    def is_alive(self) -> bool:
        return all(worker.is_alive() for worker in self._workers)

    def observed(self, observation: Observation) -> None:
        """The camera learns its references only while the sensor, too, finds the air clear."""
        now_m, mean_m = observation.mor_1min_m, observation.mor_10min_m
        doubted = any(
            doubt.sensor == observation.sensor and doubt.quantity == "mor_1min_m"
            for doubt in observation.doubted
        )
        self._sensor_mor_m = None if doubted or now_m is None or mean_m is None else min(now_m, mean_m)

    def report(self, part: str, problem: str | None) -> None:
        if problem != self._problems.get(part) and not self._stopping.is_set():
            self._problems[part] = problem
            self._inbox.put(inputs.PartChanged(self._now(), part, problem))

    def report_storage(self, problem: str | None, free_mb: int | None) -> None:
        if free_mb is not None and free_mb != self._free_mb:
            self._free_mb = free_mb
            self._inbox.put(inputs.DiskMeasured(self._now(), free_mb))
        self.report("storage", problem)

    def feed_received(self, message: MQTTMessage) -> None:
        if self._inbox.qsize() > _MOST_QUEUED:
            return
        payload = (
            message.payload.decode(errors="replace") if len(message.payload) <= MAX_PAYLOAD_BYTES else ""
        )
        if admitted := self.external.admit(message.topic, bytes(message.payload)):
            self._inbox.put(inputs.ExternalMessage(self._now(), *admitted))
        for feed in self._config.feed:
            if feed.topic == message.topic:
                self._inbox.put(inputs.FeedMessage(self._now(), feed.name, payload, bool(message.retain)))

    def _now(self) -> datetime:
        return utc(self._clock.now_s())

    def _bytes_received(self, name: str, data: bytes) -> None:
        self._inbox.put(inputs.SerialData(self._now(), name, data.decode("latin-1")))
        while self._inbox.qsize() > _MOST_QUEUED and not self._stopping.wait(0.05):
            pass  # a flood waits in the port, not in our memory

    def _link_changed(self, name: str, problem: str | None) -> None:
        self._inbox.put(inputs.LinkChanged(self._now(), name, problem))

    def _trusts_clock(self) -> bool:
        return self._clock.simulated or self._config.clock.trust == "always" or system.clock_synchronised()

    def _poll_files_and_clock(self) -> None:
        models = ModelWatcher(self._config)
        for poll in itertools.takewhile(lambda _: not self._stopping.is_set(), itertools.count()):
            if (model := models.poll()) and not self._stopping.is_set():
                self._inbox.put(model)
            if poll % _POLLS_PER_RELEASE == 0:
                system.release_free_memory()
            self._poll_maintenance()
            if (trusted := self._trusts_clock()) != self.clock_trusted:
                self.clock_trusted = trusted
                self._inbox.put(inputs.ClockChanged(self._now(), 0, trusted))
            self._stopping.wait(max(self._clock.real_s(_POLL_EVERY_S), _LEAST_REAL_WAIT_S))

    def _poll_maintenance(self) -> None:
        for sensor, period in read_maintenance(self._config).items():
            known, self._maintenance[sensor] = self._maintenance.get(sensor), period
            if period != known and (known or period.left_s()):
                left_s = period.left_s()
                self._inbox.put(inputs.Maintenance(self._now(), sensor, left_s, period.by, period.reason))
                if self._is_camera(sensor):
                    self._set_camera_maintenance(bool(left_s))
            elif self._is_camera(sensor) and self._camera_in_maintenance and not period.left_s():
                self._inbox.put(inputs.Maintenance(self._now(), sensor, 0))
                self._set_camera_maintenance(False)

    def _is_camera(self, name: str) -> bool:
        return name == CAMERA and name not in self._config.source_names

    def _set_camera_maintenance(self, wanted: bool) -> None:
        self._camera_in_maintenance = wanted
        if wanted:
            self._report_camera_maintenance()
        self._sweep_now.set()

    def _report_camera_maintenance(self) -> None:
        assert self._config.camera
        views = [
            unknown_direction(view, "maintenance: the camera is not used")
            for view in self._config.camera.view
        ]
        self._inbox.put(inputs.SweepCompleted(self._now(), summarise(views, None), "in maintenance"))

    def _sweep_regularly(self) -> None:
        assert self._config.camera
        while not self._stopping.is_set():
            next_s = time.monotonic() + self._clock.real_s(self._config.camera.interval_s)
            if self._camera_in_maintenance:
                self._report_camera_maintenance()
            else:
                self._sweep()
            self._sweep_now.wait(max(next_s - time.monotonic(), _LEAST_REAL_WAIT_S))
            self._sweep_now.clear()

    def _sweep(self) -> None:
        assert self._camera
        outcome = self._camera.sweep(self._clock.now_s(), self._sensor_mor_m, self.clock_trusted)
        if not (self._stopping.is_set() or self._camera_in_maintenance):
            now_s = self._clock.now_s()
            self._inbox.put(inputs.SweepCompleted(utc(now_s), outcome.sweep, outcome.fault))
            self.report("landmarks", outcome.survey_problem)
            for direction, jpeg in outcome.pictures.items():
                picture = Picture(
                    time=utc(now_s),
                    expires=utc(now_s + sweep_lifetime_s(self._config)),
                    simulated=self._clock.simulated,
                    direction=direction,
                    jpeg=jpeg,
                )
                self._inbox.put(Message(f"picture/{quote(direction, safe='')}", picture))
