"""The record, the replay and the lock, with the real service."""

import json
import math
import signal
import time

import pytest

from edge.recording.files import read_log
from edge.storage.input_log import Checkpoint
from edge.storage.record import Record
from tests.support.box import fd12, fogwatch
from tests.support.broker import wait_until

pytestmark = pytest.mark.slow


def changes(rig, kind):
    everything = Record(rig.directory / "data/simulated").changes(0, math.inf)
    return [change for change in everything if change.kind == kind]


def test_a_replay_uses_what_was_logged_and_says_when_it_differs(rig):
    rig.sensor.frame = fd12(20_000).encode()
    box = rig.start()
    rig.nowcasts_go_on()
    rig.sensor.frame = fd12(400).encode()
    rig.next("observation", lambda observation: observation["aviation"]["lvp"] == "in_force")
    rig.nowcasts_go_on()
    second = fogwatch("run", "--config", box.config_path, "--clock-speed", 60)
    assert (second.returncode, "already running" in second.stderr) == (1, True)
    assert box.stop() == 0
    record = Record(rig.directory / "data/simulated")
    assert json.loads(record.payloads_at(record.span()[1])["status"])["state"] == "offline"
    assert [change.state for change in changes(rig, "service")] == ["started", "stopped"]

    box.config_path.write_text(box.config_path.read_text() + "[operations]\nlvp_visibility_m = 100\n")
    (log,) = rig.directory.glob("data/simulated/inputs/*")
    assert "agree with what was issued" in fogwatch("replay", log).stderr
    logged = fogwatch("replay", log, "--config", box.config_path).stderr
    assert ("using the logged configuration" in logged, "agree" in logged) == (True, True)
    current = fogwatch("replay", log, "--config", box.config_path, "--current").stderr
    assert "the LVP state was issued as in_force" in current


def test_a_log_that_begins_at_midnight_carries_the_history(rig):
    rig._anchor_s = time.time() - (12 * 3600 - 900) / 120
    box = rig.start(speed=120)
    rig.next("nowcast", lambda nowcast: nowcast["time"] > "2024-06-02T00:12")
    assert box.stop() == 0
    log = max(rig.directory.glob("data/simulated/inputs/*"))
    checkpoint = list(read_log(log))[1]
    assert isinstance(checkpoint, Checkpoint)
    assert checkpoint.start.history["mor_m"]
    assert "agree with what was issued" in fogwatch("replay", log).stderr


def test_maintenance_and_a_reload_that_removes_something_are_recorded(rig):
    box = rig.start('[[feed]]\nname = "awos"\ntopic = "awos"')
    rig.nowcasts_go_on()
    fogwatch("maintenance", "visibility", "--config", box.config_path, "--by", "shift 2", "--reason", "lens")
    rig.problem("sensor visibility", "maintenance")
    fogwatch("maintenance", "visibility", "--config", box.config_path, "--end")
    wait_until(lambda: len(changes(rig, "maintenance")) == 2)
    assert [(c.state, c.text) for c in changes(rig, "maintenance")] == [
        ("started", "shift 2: lens"),
        ("ended", ""),
    ]

    text = box.config_path.read_text()
    box.config_path.write_text(text.replace('[[feed]]\nname = "awos"\ntopic = "awos"', ""))
    box.process.send_signal(signal.SIGHUP)
    rig.problem("configuration", "no longer has the feed awos")
    rig.tower.wait_for("changes", lambda change: change["subject"] == "configuration")
    assert box.stop() == 0
    copies = [
        rig.directory / f"data/simulated/record/copies/{c.state}.toml" for c in changes(rig, "configuration")
    ]
    assert [copy.read_text() for copy in copies] == [text, box.config_path.read_text()]
    numbers = [change["number"] for change in rig.tower.payloads("changes")]
    assert sorted(set(numbers)) == list(range(1, numbers[-1] + 1))
