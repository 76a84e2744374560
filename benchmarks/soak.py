"""Drive a simulated year through the real service, with faults at random, and watch for growth and loss.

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
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import click
import tomlkit
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.process import usage
from camera.synthetic import Scene
from edge.nowcast.bundle import STARTER_PATH
from firmware_io.serial.pseudo_terminal import PseudoTerminal
from tests.support.box import Box, fd12, fogwatch, write_site
from tests.support.broker import Mosquitto, Subscriber, wait_until

START_S = 1_704_067_230
FAULTS_A_DAY = 0.5

_LAUNCHER = """
import mmap, os, struct, edge.cli, edge.clock
shared = mmap.mmap(os.open(os.environ["CLOCK_FILE"], os.O_RDWR), 8)
edge.clock.Clock.now_s = lambda _: struct.unpack_from("d", shared)[0]
edge.cli.main()
"""


class Soak(ExitStack):
    def __init__(self, directory: Path) -> None:
        super().__init__()
        self.directory = directory
        self.minute = self.sent = self.heard = self.sent_in_outages = 0
        self._chance = random.Random(0)
        self._arrivals: queue.SimpleQueue[bytes | bytearray] = queue.SimpleQueue()
        (directory / "clock").write_bytes(struct.pack("d", START_S))
        self._clock = mmap.mmap(os.open(directory / "clock", os.O_RDWR), 8)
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
        views = [{"direction": "N", "reference": [str(view.reference[0])], "landmark": marks}]
        tables = {
            "mqtt": {"port": self._broker.port},
            "model": {"bundle": self._bundle.name},
            "camera": {"folder": "frames", "view": views},
        }
        path = write_site(directory, [("visibility", "fd12"), ("weather", "wxt")], tomlkit.dumps(tables))
        # Small limits, so that the disk levels off within the run.
        path.write_text(
            path.read_text().replace("[storage]", "[storage]\nhistory_days = 30\ninput_log_mb = 5")
        )
        launcher, environment = [sys.executable, "-c", _LAUNCHER], {"CLOCK_FILE": str(directory / "clock")}
        self.box = self.enter_context(
            Box(path, "--clock-speed", 60, launcher=launcher, environment=environment)
        )
        wait_until(lambda: "model: site" in self.box.log)

    def _listen(self) -> None:
        self._tower = Client(CallbackAPIVersion.VERSION2)
        self._tower.on_message = lambda _client, _data, message: self._arrivals.put(message.payload)
        self._tower.connect("127.0.0.1", self._broker.port)
        self._tower.subscribe("fogwatch/test/observation")
        self._tower.loop_start()

    def _tick(self) -> None:
        self.minute += 1
        struct.pack_into("d", self._clock, 0, START_S + 60 * self.minute)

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
        else:
            self.sent_in_outages += 1
            time.sleep(0.01)

    def _was_published(self) -> bool:
        while True:
            try:
                observation = json.loads(self._arrivals.get(timeout=30))
            except queue.Empty:
                return False
            if (
                datetime.fromisoformat(observation["time"]).timestamp() == START_S + 60 * self.minute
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

    def disk_mb(self) -> float:
        return (
            sum(file.stat().st_size for file in (self.directory / "data").rglob("*") if file.is_file()) / 1e6
        )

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
def main(days: int) -> None:
    chance, faults = random.Random(1), Counter[str]()
    with tempfile.TemporaryDirectory() as directory, Soak(Path(directory)) as soak:
        kinds = [
            soak.noise,
            soak.silence,
            soak.unplugged,
            soak.broker_gone,
            soak.bad_bundle,
            soak.camera_crash,
        ]
        print("day  memory MB  descriptors  threads  disk MB  written MB a day")
        for day in sorted({min(2, days), *(days * part // 12 for part in range(1, 13))} - {0}):
            while soak.minute < 1440 * day:
                if chance.random() < FAULTS_A_DAY / 1440:
                    fault = chance.choice(kinds)
                    faults[fault.__name__] += 1
                    fault()
                soak.step()
            now = usage(soak.box.process.pid)
            print(
                f"{day:3}  {now.memory_mb:9.1f}  {now.descriptors:11}  {now.threads:7}  "
                f"{soak.disk_mb():7.1f}  {now.written_mb / day:16.1f}",
                flush=True,
            )
        counted = soak.frames_counted()
        print(f"faults: {dict(faults)}")
        print(f"frames sent with the broker up: {soak.sent}; seen by the subscriber: {soak.heard}")
        print(f"frames sent in all: {soak.sent + soak.sent_in_outages}; counted by the box: {counted}")
        table = fogwatch("export", "--simulated", "--config", soak.box.config_path).stdout
        print(f"days of history kept: {table.count(chr(10)) / 1440:.1f}")


if __name__ == "__main__":
    main()
