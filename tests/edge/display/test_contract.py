"""What other subscribers are promised: the schemas, docs/mqtt.md, Home Assistant and the bridge."""

import json
import re
import subprocess
import sys
import time
from datetime import UTC, datetime

import jinja2
import msgspec
import pytest
from jsonschema import Draft202012Validator

from camera.aggregate import summarise
from edge.clock import utc
from edge.config.loading import load_config
from edge.core.inputs import ExternalMessage, SerialData, SweepCompleted
from edge.core.payloads import TOPICS, Picture
from edge.demo.reports import STATION
from edge.demo.simulation import Simulation
from edge.mqtt.home_assistant import discovery_messages
from edge.recording.replay import replay_messages
from tests.support.bench import MIDNIGHT_S
from tests.support.box import Box, fogwatch, write_site
from tests.support.broker import Mosquitto, Subscriber, program
from tests.support.paths import ROOT
from tests.support.simulators.services import taf
from tests.support.tower import RUNWAY, Tower, direction, said

SCHEMAS = ROOT / "docs" / "schemas"
MANUAL = (ROOT / "docs" / "mqtt.md").read_text()


def schema(topic):
    return json.loads((SCHEMAS / f"{topic}.json").read_text())


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def test_the_committed_schemas_are_current(tmp_path):
    assert fogwatch("schema", "--out", tmp_path).returncode == 0
    written, committed = ({p.name: p.read_text() for p in where.iterdir()} for where in (tmp_path, SCHEMAS))
    assert written == committed, "run `fogwatch schema --out docs/schemas`"
    assert fogwatch("schema", "alert").stdout == committed["alert.json"]
    assert "there are: status" in fogwatch("schema", "alarm").stderr


@pytest.mark.slow
def test_a_replayed_day_meets_the_schemas(tmp_path):
    """The demo's fog night with a sweep each hour, and then a dead sensor."""
    simulation = Simulation(tmp_path, 1)
    sweep = summarise([direction("N", 0, 400, "between", 900), direction("S", 180, None, "unknown")])

    def inputs():
        chunks = list(simulation.chunks())
        yield ExternalMessage(utc(chunks[0].time_s), "input/taf", taf(STATION, chunks[0].time_s))
        for time_s, sensor, data in chunks:
            yield SerialData(utc(time_s), sensor, data.decode("latin-1"))
            if time_s % 3600 == 0:
                yield SweepCompleted(utc(time_s), sweep, None)
        yield SweepCompleted(utc(chunks[0].time_s + 86_400), sweep, "a fault")

    picture = Picture(time=utc(0), expires=utc(1), simulated=False, direction="N", jpeg=b"\xff\xd8")
    # Validation is slow, and payloads that differ only in their figures are judged alike.
    shapes = {}
    for topic, payload in [*replay_messages(simulation.config, inputs()), ("picture", picture)]:
        data = msgspec.json.encode(payload)
        shapes[topic.partition("/")[0], re.sub(rb"\d+", b"0", data)] = data
    assert {topic for topic, _ in shapes} == TOPICS.keys()
    validators = {topic: Draft202012Validator(schema(topic)) for topic in TOPICS}
    for (topic, _), data in shapes.items():
        validators[topic].validate(json.loads(data))
    assert validators["status"].is_valid({"state": "offline"})
    assert not validators["alert"].is_valid(said(tmp_path, 120)["alert"] | {"level": "fine"})


@pytest.mark.parametrize("topic", TOPICS)
def test_the_manual_names_every_field(topic):
    section = MANUAL.partition(f"\n### {topic}\n")[2].partition("\n#")[0]
    if topic == "observation":
        section += (ROOT / "docs" / "aviation.md").read_text()
    named = {"time", "expires", "simulated", *re.findall(r"`(\w+)(?:\[\])?`", section)}
    fields = {field for part in schema(topic)["$defs"].values() for field in part["properties"]}
    assert fields - named == set()


@pytest.mark.parametrize(("age_s", "level"), [(0, "active"), (600, "unknown")])
def test_the_python_example(tmp_path, age_s, level):
    with Mosquitto(tmp_path) as broker:
        Tower(tmp_path, broker).publish(said(tmp_path, 120, time.time() - age_s))
        command = [sys.executable, "-c", *examples("python"), "127.0.0.1", str(broker.port)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as example:
            line = example.stdout.readline()
            example.kill()
    assert line == f"fogwatch/test/alert {level}\n"


def home_assistant_states(config_path, payloads):
    """What its templates make of the payloads, with Home Assistant's `now` and `as_timestamp`."""
    templates = jinja2.Environment(undefined=jinja2.StrictUndefined)
    templates.globals |= {
        "now": lambda: datetime.now(UTC),
        "as_timestamp": lambda moment: datetime.fromisoformat(str(moment)).timestamp(),
    }

    def render(template, topic):
        return templates.from_string(template).render(
            value_json=payloads[topic.removeprefix("fogwatch/test/")]
        )

    states = {}
    for topic, data in discovery_messages(load_config(config_path)).items():
        key = re.fullmatch(r"homeassistant/sensor/[\w-]+/([\w-]+)/config", topic)[1]
        if data:
            entity = json.loads(data)
            checks = {render(check["value_template"], check["topic"]) for check in entity["availability"]}
            value = render(entity["value_template"], entity["state_topic"])
            states[key] = value if checks == {"online"} else "unavailable"
    return states


def test_home_assistant_shows_only_what_is_current(tmp_path):
    fog, old = said(tmp_path, 120), said(tmp_path, 120, MIDNIGHT_S)
    config_path = write_site(tmp_path, more=RUNWAY)
    states = home_assistant_states(config_path, fog)
    assert (states["alert"], states["mor_1min_m"], states["temperature_c"]) == ("active", "120.0", "None")
    assert float(states["alert_chance"]) > 50 and "rvr_m" in states and "camera_direction" not in states
    for payloads in (old, fog | {"status": {"state": "offline"}}):
        assert set(home_assistant_states(config_path, payloads).values()) == {"unavailable"}


def test_the_service_publishes_the_descriptions(tmp_path):
    with Mosquitto(tmp_path) as broker:
        config_path = write_site(tmp_path, more=f"[mqtt]\nport = {broker.port}\nhome_assistant = true")
        with Box(config_path), Subscriber(broker.port) as subscriber:
            subscriber.client.subscribe("homeassistant/+/+/mor_1min_m/config")
            entity = subscriber.wait_for("fogwatch_test/mor_1min_m/config")
    assert (entity["state_topic"], entity["expire_after"]) == ("fogwatch/test/observation", 90)


def make_certificates(directory):
    def request(name, *more):
        arguments = f"req -x509 -newkey ed25519 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem"
        subprocess.run(
            [program("openssl"), *arguments.split(), *more], cwd=directory, check=True, capture_output=True
        )

    request("ca")
    for name in ("centre", "lest", "display"):
        request(name, "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1")


@pytest.mark.slow
def test_the_bridge_carries_a_site_to_the_centre_and_again_after_an_outage(tmp_path):
    def here(text):
        return re.sub(r"/etc/mosquitto(/certs)?", str(tmp_path), text)

    make_certificates(tmp_path)
    listener, access = examples("text")
    (tmp_path / "centre.acl").write_text(access)
    centre = Mosquitto(tmp_path, here(listener).partition("\n")[2])
    bridge = here((ROOT / "systemd" / "mosquitto-bridge.conf").read_text())
    bridge = bridge.replace("centre.example.org:8883", f"127.0.0.1:{centre.port}")
    tower = Tower(tmp_path, centre)
    with tower.config_path.open("a") as file:
        file.write('ca_file = "ca.pem"\ncertificate_file = "display.pem"\nkey_file = "display.key"\n')

    def centre_shows(title):
        tower.frame_where(lambda parts: parts["banner"]["title"] == title, "?site=lest")

    with centre, tower, Mosquitto(tmp_path, f"allow_anonymous true\n{bridge}") as airfield:
        (tmp_path / "airfield").mkdir()
        box = Tower(tmp_path / "airfield", airfield)
        box.publish(said(tmp_path, 120), "lest")
        centre_shows("LOW VISIBILITY")
        centre.stop()
        centre_shows("NO DATA")
        centre.start()
        centre_shows("LOW VISIBILITY")
        box.publish({"status": {"state": "offline"}}, "lest")
        centre_shows("BOX OFFLINE")
