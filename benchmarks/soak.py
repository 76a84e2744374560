"""Drive a simulated year through the real service, with faults now and then, and watch for growth and loss.

The service runs in its own process, with pseudo-terminals, a camera and a real Mosquitto. Its clock is a file
that this driver moves on one minute as soon as the last minute's frame has reached the subscriber.
"""

import json
import math
import mmap
import os
import queue
import random
import signal
import struct
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path

import click
import tomlkit
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.process import usage
from camera.synthetic import Scene
from edge.clock import utc
from edge.config.loading import load_config
from edge.nowcast.bundle import STARTER_PATH
from edge.storage.history_reader import HistoryReader
from edge.storage.maintenance import write_maintenance
from edge.storage.record import Record
from edge.storage.store import STORE_NAME
from firmware_io.serial.pseudo_terminal import PseudoTerminal
from tests.support.box import Box, fd12, fogwatch, write_site
from tests.support.broker import Mosquitto, Subscriber, wait_until
from tests.support.kills import point_link

START_S = 1_704_067_230

_LAUNCHER = """
import mmap, os, struct, edge.cli, edge.clock, edge.system, edge.service.input_threads as threads
shared = mmap.mmap(os.open(os.environ["CLOCK_FILE"], os.O_RDWR), 24)
clock = lambda: struct.unpack_from("ddd", shared)  # the true time, the error, and whether it is trusted
errors_s = [0]
def step_s(_):
    errors_s[:] = errors_s[-1], clock()[1]
    return (errors_s[1] - errors_s[0]) / 60
edge.clock.Clock.now_s = lambda _: sum(clock()[:2])
edge.system.StepDetector.step_s = step_s
threads.InputThreads._trusts_clock = lambda _: bool(clock()[2])
edge.cli.main()
"""


class Soak(ExitStack):
    def __init__(self, directory: Path, directions: tuple[str, ...] = ("N",), sweep_s: int = 300) -> None:
        super().__init__()
        self.directory = directory
        self.minute = self.sent = self.heard = self.sent_in_outages = 0
        self.minutes = Counter[str]()
        self._chance = random.Random(0)
        self._arrivals: queue.SimpleQueue[bytes | bytearray] = queue.SimpleQueue()
        (directory / "clock").write_bytes(struct.pack("ddd", START_S, 0, 1))
        self._clock_error_s = 0
        self._stored_s: list[float] = []  # the minutes that must be on disk, and have not been looked for
        self._has_disk = True
        self._record = Record(directory / "card/simulated")
        (directory / "card").mkdir()
        point_link(directory / "data", "card")
        self._clock = mmap.mmap(os.open(directory / "clock", os.O_RDWR), 24)
        self._broker = self.enter_context(Mosquitto(directory))
        self._listen()
        self._visibility = PseudoTerminal(directory / "visibility")
        self._weather = PseudoTerminal(directory / "weather")
        self._bundle = directory / "site.fogmodel"
        self._bundle.write_bytes(STARTER_PATH.read_bytes())
        self._scene = Scene(0)
        (directory / "frames").mkdir()
        view = self._scene.view("N", directory)
        marks = [{"name": m.name, "distance_m": m.distance_m, "box": list(m.box)} for m in view.landmark]
        views = [
            {"direction": way, "reference": [str(view.reference[0])], "landmark": marks} for way in directions
        ]
        tables = {
            "mqtt": {"port": self._broker.port},
            "model": {"bundle": self._bundle.name},
            "camera": {"folder": "frames", "view": views, "interval_s": sweep_s},
        }
        path = write_site(directory, [("visibility", "fd12"), ("weather", "wxt")], tomlkit.dumps(tables))
        # Small limits, so that the disk levels off within the run.
        path.write_text(
            path.read_text().replace(
                "[storage]", "[storage]\nhistory_days = 30\nrecord_days = 7\ninput_log_mb = 5"
            )
        )
        launcher, environment = [sys.executable, "-c", _LAUNCHER], {"CLOCK_FILE": str(directory / "clock")}
        self.box = self.enter_context(
            Box(path, "--clock-speed", 60, launcher=launcher, environment=environment)
        )
        wait_until(lambda: "model: site" in self.box.log)

    @property
    def now_s(self) -> float:
        return START_S + 60 * self.minute

    def _listen(self) -> None:
        self._tower = Client(CallbackAPIVersion.VERSION2)
        self._tower.on_message = lambda _client, _data, message: self._arrivals.put(message.payload)
        self._tower.connect("127.0.0.1", self._broker.port)
        self._tower.subscribe("fogwatch/test/observation")
        self._tower.loop_start()

    def _set_clock(self, offset: int, value: float) -> None:
        """In one step: `pack_into` writes zeros first, which the service would read as the year 1970."""
        self._clock[offset : offset + 8] = struct.pack("d", value)

    def _tick(self) -> None:
        self.minute += 1
        self._set_clock(0, START_S + 60 * self.minute)

    def _mor_m(self) -> int:
        return round(math.exp(7.5 + 2.4 * math.sin(self.minute / 229) + math.sin(self.minute / 37)))

    def step(self, confirmed: bool = True) -> None:
        self._tick()
        humidity_pct = 90 - 9 * math.sin(self.minute / 229)
        self._weather.write(f"0R0,Dm=210D,Sm=1.5M,Ta=6.0C,Ua={humidity_pct:.1f}P,Pa=1015.0H\r\n".encode())
        self._visibility.write(fd12(self._mor_m()).encode())
        if self.minute % 720 == 0:
            (self.directory / "frames/N.jpg").write_bytes(self._scene.render(self._mor_m(), seed=self.minute))
        if confirmed:
            self.sent += 1
            self.heard += self._was_published()
            self._stored_s.append(self.now_s + 30)
        else:
            self.sent_in_outages += 1
            time.sleep(0.01)
        if self.minute % 30 == 0 and self._has_disk:
            self._wait_for_disk()

    def _wait_for_disk(self) -> None:
        """At this speed, a disk that hesitates for two seconds would have hung for hours."""
        time_s = self.now_s + self._clock_error_s - 600
        paths = [self._record.messages_path(int(time_s // 3600 * 3600), trusted) for trusted in (True, False)]
        with suppress(AssertionError):  # an hour that never comes is counted among the missing minutes
            wait_until(lambda: any(path.exists() for path in paths), timeout_s=20)

    def clear_minute(self, directions: tuple[str, ...]) -> None:
        """Four frames from each sensor. It waits for the minute's writes, so that no two are merged."""
        log = self.directory / f"card/simulated/{STORE_NAME}-wal"
        before = log.stat().st_mtime_ns
        if self.minute % 20 == 0:
            frame = self._scene.render(30_000, seed=self.minute)
            for direction in directions:
                (self.directory / f"frames/{direction}.jpg").write_bytes(frame)
        for second in (15, 30, 45, 60):
            self._set_clock(0, self.now_s + second)
            air = f"Ta={self._chance.gauss(15, 0.1):.1f}C,Ua={self._chance.gauss(55, 1):.1f}P,Pa=1015.0H"
            wind = f"Dm={self._chance.randrange(200, 240)}D,Sm={self._chance.uniform(3, 6):.1f}M"
            self._weather.write(f"0R0,{wind},{air}\r\n".encode())
            mor_m = self._chance.randrange(17_000, 19_000)
            self._visibility.write(fd12(mor_m).encode())
            while json.loads(self._arrivals.get(timeout=30))["mor_1min_m"] != mor_m:
                pass
        self.minute += 1
        while log.stat().st_mtime_ns == before:
            time.sleep(0.005)
        time.sleep(0.01)

    def _was_published(self) -> bool:
        while True:
            try:
                observation = json.loads(self._arrivals.get(timeout=30))
            except queue.Empty:
                return False
            if (
                datetime.fromisoformat(observation["time"]).timestamp() == self.now_s + self._clock_error_s
                and observation["mor_1min_m"] == self._mor_m()
            ):
                return True

    def _recovered(self, part: str, before: int) -> None:
        wait_until(lambda: self.box.log.count(f"{part}: well again") > before, part)

    def noise(self) -> None:
        self._visibility.write(self._chance.randbytes(2000) + fd12(9000).encode()[:17])

    def silence(self) -> None:
        for _ in range(self._chance.randrange(5, 120)):
            self._tick()

    def unplugged(self) -> None:
        before = self.box.log.count("sensor visibility: ")
        self._visibility.close()
        wait_until(lambda: self.box.log.count("sensor visibility: ") > before)
        self._visibility = PseudoTerminal(self.directory / "visibility")
        wait_until(lambda: self._visibility.baud == 300, "the port to be opened")
        time.sleep(0.5)

    def broker_gone(self) -> None:
        before = self.box.log.count("broker: well again")
        self._tower.disconnect()
        self._tower.loop_stop()
        self._broker.stop()
        for _ in range(self._chance.randrange(10, 240)):
            self.step(confirmed=False)
        self._broker.start()
        self._listen()
        self._recovered("broker", before)
        time.sleep(0.5)

    def bad_bundle(self) -> None:
        before, refusals = self.box.log.count("model: well again"), self.box.log.count("old model stays")
        self._bundle.write_bytes(b"cut short")
        wait_until(lambda: self.box.log.count("old model stays") > refusals)
        self._bundle.write_bytes(STARTER_PATH.read_bytes())
        self._recovered("model", before)

    def camera_crash(self) -> None:
        for children in Path(f"/proc/{self.box.process.pid}/task").glob("*/children"):
            for pid in children.read_text().split():
                os.kill(int(pid), signal.SIGKILL)

    def clock_behind(self) -> None:
        """As after a boot without a network."""
        before = self.box.log.count("clock: well again")
        warnings = self.box.log.count("clock: not synchronised")
        self._set_clock(16, 0)
        wait_until(lambda: self.box.log.count("clock: not synchronised") > warnings)
        self._step_clock(-60 * self._chance.randrange(5, 3000))
        for _ in range(self._chance.randrange(5, 120)):
            self.step()
        self._step_clock(0)
        self._set_clock(16, 1)
        self._recovered("clock", before)

    def _step_clock(self, error_s: int) -> None:
        steps = self.box.log.count("clock: stepped")
        time.sleep(0.2)  # this clock's two readings are not one act, so the service must be idle
        self._clock_error_s = error_s
        self._set_clock(8, error_s)
        wait_until(lambda: self.box.log.count("clock: stepped") > steps)

    def disk_gone(self) -> None:
        point_link(self.directory / "data", "site.toml")
        self._has_disk = False
        for _ in range(self._chance.randrange(10, 600)):
            self.step()
        point_link(self.directory / "data", "card")
        self._has_disk = True

    def maintenance(self) -> None:
        config = load_config(self.box.config_path)
        before = self.box.log.count("sensor visibility: in maintenance")
        write_maintenance(config, "visibility", 7200, "benchmark")
        wait_until(lambda: self.box.log.count("sensor visibility: in maintenance") > before)
        self._stored_s.pop()
        self.silence()
        write_maintenance(config, "visibility", 0)
        time.sleep(0.5)

    def look_for_minutes(self, until_s: float) -> None:
        """Each minute that followed a valid frame must be in the history and in the record."""
        due_s = {time_s for time_s in self._stored_s if time_s < until_s}
        self._stored_s = [time_s for time_s in self._stored_s if time_s >= until_s]
        from_s = min(due_s, default=until_s)
        with HistoryReader(self.directory / "card/simulated" / STORE_NAME) as reader:
            history_s = {t for piece in reader.between(from_s, until_s) for t in piece.time_s.tolist()}
        record_s = {minute.time_s for minute in self._record.minutes(from_s, until_s)}
        self.minutes["looked for"] += len(due_s)
        for where, found_s in {"history": history_s, "record": record_s}.items():
            self.minutes[f"missing from the {where}"] += len(lost_s := sorted(due_s - found_s))
            if lost_s:
                print(f"the {where} lacks {len(lost_s)} minutes, from {utc(lost_s[0])} to {utc(lost_s[-1])}")

    def disk_mb(self) -> float:
        size_bytes = 0
        for folder, _, names in os.walk(self.directory / "card"):
            for name in names:
                with suppress(FileNotFoundError):  # the service removes old files meanwhile
                    size_bytes += Path(folder, name).stat().st_size
        return size_bytes / 1e6

    def frames_counted(self) -> int:
        self.silence()
        self.step()
        with Subscriber(self._broker.port) as tower:
            self._tick()
            due = START_S + 60 * self.minute - 60
            health = tower.wait_for("health", lambda h: datetime.fromisoformat(h["time"]).timestamp() > due)
        return int(health["sensors"][0]["frames"])


@click.command(help=__doc__)
@click.option("--days", default=365, show_default=True)
@click.option("--faults-a-day", default=0.75, show_default=True)
def main(days: int, faults_a_day: float) -> None:
    chance, faults = random.Random(1), Counter[str]()
    with tempfile.TemporaryDirectory() as directory, Soak(Path(directory)) as soak:
        kinds = [
            soak.noise,
            soak.silence,
            soak.unplugged,
            soak.broker_gone,
            soak.bad_bundle,
            soak.camera_crash,
            soak.clock_behind,
            soak.disk_gone,
            soak.maintenance,
        ]
        looked_s = soak.now_s
        print("day  memory MB  descriptors  threads  disk MB  written MB a day")
        for day in sorted({min(2, days), *(days * part // 12 for part in range(1, 13))} - {0}):
            while soak.minute < 1440 * day:
                if soak.minute > 10 and chance.random() < faults_a_day / 1440:
                    fault = kinds[faults.total() % len(kinds)]
                    faults[fault.__name__] += 1
                    fault()
                soak.step()
                if soak.now_s >= looked_s + 3 * 86_400:  # well before the record lets them go
                    looked_s = soak.now_s
                    soak.look_for_minutes(looked_s - 86_400)
            now = usage(soak.box.process.pid)
            print(
                f"{day:3}  {now.memory_mb:9.1f}  {now.descriptors:11}  {now.threads:7}  "
                f"{soak.disk_mb():7.1f}  {now.written_mb / day:16.1f}",
                flush=True,
            )
        counted = soak.frames_counted()
        soak.box.stop()
        soak.look_for_minutes(soak.now_s)
        print(f"minutes: {dict(soak.minutes)}")
        print(f"faults: {dict(faults)}")
        print(f"frames sent with the broker up: {soak.sent}; seen by the subscriber: {soak.heard}")
        print(f"frames sent in all: {soak.sent + soak.sent_in_outages}; counted by the box: {counted}")
        table = fogwatch("export", "--simulated", "--config", soak.box.config_path).stdout
        print(f"days of history kept: {table.count(chr(10)) / 1440:.1f}")


if __name__ == "__main__":
    main()
