"""The running service beside a bare serial-to-MQTT relay: latency, memory, start and steady CPU.

It has three sensors, a runway, two alerts, the record, four neighbours and a TAF.
"""

import compileall
import itertools
import math
import os
import queue
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import tomlkit
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.process import usage
from benchmarks.results import Result, show
from benchmarks.weewx_peer import weewx_start_s_and_memory_mb
from camera.synthetic import Scene
from edge.clock import utc
from edge.core.history_buffer import Row
from edge.nowcast.bundle import STARTER_PATH, load_bundle
from edge.storage.store import STORE_NAME, Store
from firmware_io.serial.pseudo_terminal import PseudoTerminal
from tests.support.box import FOGWATCH, fd12, write_site
from tests.support.broker import Mosquitto, Subscriber, free_port, wait_until
from tests.support.companion import companion, peak_memory_mb

SENSORS = (("visibility", "fd12"), ("wind", "nmea"), ("ptu", "wxt"))
IMPORTS = ("numpy", "onnxruntime")
_PAUSE_S = 0.02
_STORED_DAYS = 1826
_NEIGHBOURS = ("EHRD", "EHLE", "EHKD", "EHVK")
_SITE = 'latitude = 52.3\nlongitude = 4.8\nicao = "EHAM"'
_TABLES = (
    '[[runway]]\nname = "27"\ntouchdown = "visibility"\n'
    "[[runway.lights]]\nsetting_pct = 100\nedge_cd = 10000\n"
    + "".join(
        f'[[neighbour]]\nstation = "{station}"\nlatitude = {51.9 + place / 4}\nlongitude = 5\n'
        for place, station in enumerate(_NEIGHBOURS)
    )
)


class Contender:
    """A process with its own ports and broker, pinned to one core."""

    def __init__(self, stack: ExitStack, directory: Path) -> None:
        directory.mkdir()
        self.directory = directory
        self.ports = {name: stack.enter_context(PseudoTerminal(directory / name)) for name, _ in SENSORS}
        self.broker = stack.enter_context(Mosquitto(directory))
        self._arrivals: queue.SimpleQueue[tuple[float, bytes | bytearray]] = queue.SimpleQueue()
        tower = Client(CallbackAPIVersion.VERSION2)
        tower.on_message = lambda _c, _d, message: self._arrivals.put((time.perf_counter(), message.payload))
        tower.connect("127.0.0.1", self.broker.port)
        tower.subscribe("fogwatch/test/observation")
        tower.loop_start()
        stack.callback(tower.disconnect)
        self._values_m = itertools.cycle(range(23_001, 29_000))

    def relay(self, *modules: str) -> list[str]:
        port = str(self.directory / "visibility")
        return [sys.executable, "-m", "benchmarks.relay", port, str(self.broker.port), *modules]

    def daemon(self, *options: str, more: str = "") -> list[str]:
        more = f'[mqtt]\nport = {self.broker.port}\n[clock]\ntrust = "always"\n{_TABLES}{more}'
        self.config_path = write_site(self.directory, SENSORS, more, _SITE)
        return [FOGWATCH, "run", "--config", str(self.config_path), *options]

    def send_reports(self) -> None:
        """A day of each neighbour's METARs, and a TAF."""
        now_s = int(time.time())
        with Subscriber(self.broker.port) as tower:
            for station in _NEIGHBOURS:
                day = "\n".join(
                    f"{station} {utc(time_s):%d%H%M}Z 24004KT 9999 FEW030 09/07 Q1017"
                    for time_s in range(now_s - 47 * 1800, now_s + 1, 1800)
                )
                tower.client.publish(f"fogwatch/test/input/metar/{station}", day, retain=True)
            period = f"{utc(now_s):%d%H}/{utc(now_s + 86_400):%d%H}"
            taf = f"TAF EHAM {utc(now_s):%d%H%M}Z {period} 24004KT 9999 FEW030 PROB30 {period} 0300 FG"
            tower.client.publish("fogwatch/test/input/taf", taf, retain=True)
            tower.wait_for("taf")

    def check_that_all_is_on(self) -> None:
        with Subscriber(self.broker.port) as tower:
            health = tower.wait_for("health")
            assert [each["state"] for each in health["inputs"]] == ["ok"] * (len(_NEIGHBOURS) + 1), health
            assert health["model"]["state"] == "ok", health
            tower.wait_for("alert/fog")
            tower.wait_for("alert/lvp")

    def display_memory_mb(self) -> float:
        """With one page that follows the box."""
        port = free_port()
        with companion(
            "display", self.config_path, "--port", str(port), stdout=subprocess.DEVNULL
        ) as process:
            wait_until(lambda: _listens(port))
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/events") as events:
                for _ in range(100):
                    self.trip_s()
                    events.read1()
            return peak_memory_mb(process)

    @contextmanager
    def running(self, command: list[str]) -> Iterator[float]:
        """Gives the seconds from its start to its first observation."""
        began_s = time.perf_counter()
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        with subprocess.Popen(
            ["taskset", "-c", "0", *command], stderr=subprocess.DEVNULL, env=environment
        ) as process:
            self.pid = process.pid
            try:
                while self.trip_s(timeout_s=0.01) == math.inf:
                    assert process.poll() is None
                yield time.perf_counter() - began_s
            finally:
                process.terminate()

    def trip_s(self, timeout_s: float = 5) -> float:
        mor_m = next(self._values_m)
        frame = fd12(mor_m).encode()
        self.ports["visibility"].write(frame[:-3])
        time.sleep(min(_PAUSE_S, timeout_s / 5))
        sent_s = time.perf_counter()
        self.ports["visibility"].write(frame[-3:])
        try:
            while True:
                arrived_s, payload = self._arrivals.get(timeout=timeout_s)
                if b"%d" % mor_m in payload:
                    return arrived_s - sent_s
        except queue.Empty:
            return math.inf

    def send_companions(self) -> None:
        self.ports["wind"].write(b"$PAMWV,71,R,1.2,M,A*04\r\n")
        self.ports["ptu"].write(b"0R2,Ta=9.7C,Ua=85.0P,Pa=1016.9H\r\n")


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def fill_store(directory: Path, days: int = _STORED_DAYS) -> None:
    directory.mkdir(exist_ok=True)
    values = {"mor_m": 9000.5, "mor_1min_m": 9100.0, "visibility_m": 9800.5, "temperature_c": 9.7}
    values |= {"dewpoint_c": 7.3, "humidity_pct": 85.1, "wind_speed_ms": 1.2, "station_pressure_hpa": 1016.9}
    last = int(time.time() // 60)
    with closing(Store(directory / STORE_NAME)) as store:
        minutes = range(last - 1440 * days, last)
        store.write((Row(60 * minute, values, None) for minute in minutes), {}, len(minutes))


@contextmanager
def busy_camera(directory: Path) -> Iterator[str]:
    """The [camera] table of eight full-HD views that are swept without a pause."""
    scene, views = Scene(0, size=(1920, 1080)), []
    for direction in ("N", "NE", "E", "SE", "S", "SW", "W", "NW"):
        view = scene.view(direction, directory)
        marks = [{"name": m.name, "distance_m": m.distance_m, "box": list(m.box)} for m in view.landmark]
        views.append({"direction": direction, "reference": [str(view.reference[0])], "landmark": marks})
    frames = [scene.render(20_000, seed=seed) for seed in range(3)]
    (directory / "frames").mkdir()
    done = threading.Event()

    def photograph() -> None:
        for frame in itertools.takewhile(lambda _: not done.wait(0.2), itertools.cycle(frames)):
            for view in views:
                (directory / "frames" / f"{view['direction']}.jpg").write_bytes(frame)

    thread = threading.Thread(target=photograph)
    thread.start()
    try:
        yield tomlkit.dumps({"camera": {"folder": "frames", "interval_s": 1, "view": views}})
    finally:
        done.set()
        thread.join()


def trips_ms(box: Contender, relay: Contender, count: int) -> tuple[list[float], list[float]]:
    """Turn about, so that both meet the same machine."""
    pairs = []
    for _ in range(count):
        box.send_companions()
        pairs.append((1e3 * box.trip_s(), 1e3 * relay.trip_s()))
    return [ours for ours, _ in pairs], [floor for _, floor in pairs]


def percentile_99(values: list[float]) -> float:
    return statistics.quantiles(values, n=100)[-1]


def measure() -> Iterator[Result]:
    for package in ("edge", "camera", "firmware_io"):  # as an installation does, and the libraries have
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        box, relay = Contender(stack, directory / "box"), Contender(stack, directory / "relay")
        fill_store(box.directory / "data")
        starts_s: list[tuple[float, float]] = []
        for _ in range(7):
            with box.running(box.daemon()) as ours_s:
                time.sleep(1)
            with relay.running(relay.relay(*IMPORTS)) as floor_s:
                starts_s.append((ours_s, floor_s))
        ours_s, floor_s = map(statistics.median, zip(*starts_s, strict=True))
        yield Result("Start to first observation, five years stored", "s", ours_s, floor_s, "within 2x")
        weewx = weewx_start_s_and_memory_mb(directory / "weewx")
        if weewx:
            yield Result("  beside WeeWX", "s", ours_s, weewx[0])

        with box.running(box.daemon()), relay.running(relay.relay(*IMPORTS)):
            box.send_reports()
            time.sleep(2)
            ours, floor = trips_ms(box, relay, 500)
            yield Result(
                "Last byte to subscriber, median",
                "ms",
                statistics.median(ours),
                statistics.median(floor),
                "within 1.5x",
            )
            yield Result("  99th percentile", "ms", percentile_99(ours), percentile_99(floor), "under 10 ms")
            # The weekly check of the whole store follows the first minute's write, and is not steady work.
            time.sleep(65 - time.time() % 60)
            before_s = usage(box.pid).cpu_s
            for _ in range(8):
                box.send_companions()
                box.trip_s()
                time.sleep(15 - _PAUSE_S)
            now = usage(box.pid)
            box.check_that_all_is_on()
            yield Result(
                "Steady CPU, three sensors every 15 s", "%", (now.cpu_s - before_s) / 1.2, None, "under 0.2 %"
            )
            yield Result(
                "Memory, a day of history and the starter",
                "MB",
                now.memory_mb,
                usage(relay.pid).memory_mb,
                "within 1.4x",
            )
            if weewx:
                yield Result("  beside WeeWX", "MB", now.memory_mb, weewx[1])
            yield Result("`display`, peak memory", "MB", box.display_memory_mb(), None, "under 60 MB")

        starter, graph = load_bundle(STARTER_PATH, with_graphs=False), directory / "starter.onnx"
        graph.write_bytes(starter.read(starter.manifest.graphs[0].member))
        with relay.running(relay.relay(str(graph))):
            floor_mb = usage(relay.pid).memory_mb
        yield Result("Memory, beside a relay that has run the model's graph", "MB", now.memory_mb, floor_mb)

        # At this speed there is a nowcast and a disk commit every second.
        with (
            busy_camera(box.directory) as camera,
            box.running(box.daemon("--clock-speed", "60", more=camera)),
            relay.running(relay.relay()),
        ):
            time.sleep(3)
            ours, floor = trips_ms(box, relay, 1000)
            yield Result(
                "Last byte to subscriber amid sweeps and commits, 99th",
                "ms",
                percentile_99(ours),
                percentile_99(floor),
                "under 10 ms",
            )


if __name__ == "__main__":
    show(measure())
