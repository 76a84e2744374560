"""A real `fogwatch display` process, and payloads from the real core to show on it."""

import http.client
import json
import subprocess
import time
from datetime import datetime

import msgspec
import pytest
from paho.mqtt.publish import multiple

from camera.aggregate import summarise
from camera.results import DirectionResult, LandmarkResult
from edge.clock import utc
from edge.core.external_payloads import TafHour
from edge.core.inputs import SweepCompleted
from tests.support.bench import MIDNIGHT_S, Bench
from tests.support.box import FOGWATCH, write_site
from tests.support.broker import Mosquitto

MARKUP = "<img src=x onerror=alert(1)><b>&\"'"
RUNWAY = (
    '[[runway]]\nname = "27"\ntouchdown = "visibility"\nlights = [{edge_cd = 5000, centre_line_cd = 1500}]\n'
)


def direction(name, bearing_deg, visibility_m, bound="at_least", upper_m=None, landmark="mast"):
    state = {"at_least": "visible", "unknown": "unknown"}.get(bound, "hidden")
    return DirectionResult(
        direction=name,
        bearing_deg=bearing_deg,
        visibility_m=visibility_m,
        bound=bound,
        upper_m=upper_m,
        reason="dark: no lamps" if bound == "unknown" else None,
        landmarks=[LandmarkResult(landmark, upper_m or visibility_m or 100, state)],
    )


def said(directory, mor_m, end_s=None, directions=()):
    """The last payload of each topic from a box that has read `mor_m` until `end_s`, by default now."""
    bench = Bench(write_site(directory, more=RUNWAY), (end_s or time.time()) - MIDNIGHT_S - 720)
    bench.hold(mor_m, 12)
    if directions:
        bench.tell(SweepCompleted, summarise(directions), None)
    return dict(bench.messages)


def at_level(payloads, level, raised_ago_s=0, name="fog", **changes):
    """The same payloads with one alert at this level, and no other above `none`."""
    alert = payloads["alert"]
    raised = utc(datetime.fromisoformat(alert["time"]).timestamp() - raised_ago_s).isoformat()
    quiet = {"level": "none", "raised_since": None, "last_known_level": None, "clearing": None}
    named = {topic: payload | quiet for topic, payload in payloads.items() if topic.startswith("alert/")}
    times = {"since": raised, "raised_since": None if level == "none" else raised}
    alert = named.get(f"alert/{name}", alert) | quiet | {"name": name, "level": level} | times | changes
    return payloads | named | {f"alert/{name}": alert, "alert": alert}


def as_release_0_1_0(payloads):
    """That release has one alert, which has no name and does not say when its level last rose."""
    alert = payloads.get("alert/fog", payloads["alert"])
    alert = {
        field: value for field, value in alert.items() if field not in ("name", "raised_since", "doubted")
    }
    return {topic: each for topic, each in payloads.items() if "alert" not in topic} | {"alert": alert}


def observing(payloads, aviation=(), **values):
    observation = payloads["observation"] | values
    return payloads | {"observation": observation | {"aviation": observation["aviation"] | dict(aviation)}}


def with_taf(payloads):
    """A TAF with mist, and a chance of fog, for all the hours ahead."""
    stamp = {field: payloads["status"][field] for field in ("time", "expires", "simulated")}
    first_s = datetime.fromisoformat(stamp["time"]).timestamp() // 3600 * 3600
    hours = [TafHour(utc(first_s + 3600 * n), 4000, None, True, 300, 30.48, 0.4, True) for n in range(14)]
    taf = {"text": "TAF XDEM", "issued": stamp["time"], "hours": msgspec.to_builtins(hours)}
    return payloads | {"taf": stamp | taf}


class Tower:
    """Its configuration names no sensor, and the storage of a box in the same directory."""

    def __init__(self, directory, broker, *options):
        self.broker = broker
        self.config_path = directory / "tower.toml"
        self.config_path.write_text(
            f'[site]\nid = "test"\nlatitude = 52\nlongitude = 5\n[storage]\ndirectory = "data"\n'
            f"[mqtt]\nport = {broker.port}\n"
        )
        self.port = 0
        self._options = options
        self._log_path = directory / "display.log"

    def start(self):
        command = [
            FOGWATCH,
            "display",
            "--config",
            self.config_path,
            "--port",
            str(self.port),
            *self._options,
        ]
        with self._log_path.open("ab") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        with self.process.stdout as output:
            self.url = output.readline().strip()
        self.port = int(self.url.rpartition(":")[2].rstrip("/"))
        return self

    def stop(self):
        self.process.kill()
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()
        assert "Traceback" not in self._log_path.read_text(), self._log_path.read_text()

    def publish(self, payloads, site="test"):
        encoded = {t: p if isinstance(p, bytes) else json.dumps(p) for t, p in payloads.items()}
        messages = [(f"fogwatch/{site}/{topic}", data, 1, True) for topic, data in encoded.items()]
        multiple(messages, "127.0.0.1", self.broker.port)

    def request(self, path, method="GET", body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
        return connection.getresponse()

    def metrics(self):
        with self.request("/metrics") as response:
            lines = response.read().decode().splitlines()
        pairs = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name.removeprefix("fogwatch_"): float(value) for name, _, value in pairs}

    def frames(self, query=""):
        """All that a page knows, after each event."""
        parts = {}
        with self.request("/events" + query) as response:
            for line in response:
                if line.startswith(b"data:"):
                    parts = parts | json.loads(line[5:])
                    yield parts

    def frame_where(self, condition, query=""):
        deadline_s = time.monotonic() + 60
        for parts in self.frames(query):
            if condition(parts):
                return parts
            assert time.monotonic() < deadline_s, parts
        raise AssertionError("the stream ended")


@pytest.fixture
def tower(tmp_path):
    with Mosquitto(tmp_path) as broker, Tower(tmp_path, broker) as tower:
        yield tower
