import random

import pytest

from tests.support.box import fd12, fogwatch, stored_minutes
from tests.support.broker import wait_until

pytestmark = pytest.mark.slow

SENSOR = "sensor visibility"


def test_absent_at_start_then_unplugged_and_back_as_another_device(rig):
    rig.sensor.unplug()
    box = rig.start()
    rig.problem(SENSOR)
    rig.next("observation", lambda observation: observation["mor_1min_m"] is None)
    assert box.log.count(SENSOR) == 1
    for _ in range(2):
        rig.sensor.plug_in()
        rig.next("alert", lambda alert: alert["level"] == "active")
        rig.well(SENSOR)
        rig.sensor.unplug()
        rig.problem(SENSOR)
        rig.next("alert", lambda alert: alert["level"] == "unknown")
    assert "none" not in {alert["level"] for alert in rig.tower.payloads("alert")}


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (b"", "silent"),
        (random.Random(0).randbytes(4000), ""),
        (b"\x00\xf8\x80\x00\xfe\x78\x00\x80", "speed"),
        (fd12(None, "01").encode(), "hardware"),
    ],
    ids=["silent", "babbling", "wrong speed", "hardware error"],
)
def test_a_failing_sensor_is_unknown_until_its_next_valid_frame(rig, sent, words):
    rig.start()
    rig.next("alert", lambda alert: alert["level"] == "active")
    rig.well(SENSOR)
    rig.sensor.frame = sent
    rig.problem(SENSOR, words)
    assert (
        rig.next("observation", lambda observation: observation["mor_1min_m"] is None)["visibility_m"] is None
    )
    assert rig.next("alert")["level"] == "unknown"
    rig.sensor.frame = fd12(140).encode()
    rig.next("observation", lambda observation: observation["mor_1min_m"] == 140)
    rig.well(SENSOR)
    assert {observation["mor_1min_m"] for observation in rig.tower.payloads("observation")} == {
        150,
        None,
        140,
    }
    assert "none" not in {alert["level"] for alert in rig.tower.payloads("alert")}


def test_maintenance_outlasts_a_restart_and_stays_out_of_the_history(rig):
    rig.sensor.frame = fd12(20_000).encode()
    box = rig.start()
    rig.next("alert", lambda alert: alert["level"] == "none")
    wait_until(lambda: stored_minutes(box))
    marked = fogwatch("maintenance", "visibility", "--minutes", 600, "--config", box.config_path)
    assert marked.stdout == "visibility: in maintenance for 600 more minutes\n"
    rig.problem(SENSOR, "maintenance")
    rig.sensor.frame = fd12(20).encode()
    assert box.stop() == 0
    rig.start()
    assert rig.next("health", lambda health: health["sensors"][0]["frames"] > 30)["problems"][SENSOR]
    rig.sensor.frame = fd12(20_000).encode()
    fogwatch("maintenance", "visibility", "--end", "--config", box.config_path)
    rig.next("alert", lambda alert: alert["level"] == "none")
    assert {alert["level"] for alert in rig.tower.payloads("alert")} == {"none", "unknown"}
    stored = len(stored_minutes(box))
    wait_until(lambda: len(stored_minutes(box)) > stored)
    table = fogwatch("export", "--simulated", "--config", box.config_path).stdout.splitlines()
    assert {line.split(",")[2] for line in table} == {"mor_m", "20000"}
