"""The service runs with its system clock replaced, since a test cannot set the machine's."""

import sys
import time
from datetime import datetime

import pytest

pytestmark = pytest.mark.slow

LAUNCHER = """
import os, pathlib, time
import edge.cli, edge.system
true_time, setting = time.time, pathlib.Path(os.environ["CLOCK_ERROR_FILE"])
time.time = lambda: true_time() + float(os.readlink(setting))
edge.system.clock_synchronised = lambda: os.readlink(setting) == "0"
edge.cli.main()
"""


def set_clock_error(rig, error_s):
    (rig.directory / "new").symlink_to(str(error_s))
    (rig.directory / "new").replace(rig.directory / "clock")


def start(rig, error_s):
    set_clock_error(rig, error_s)
    environment = {"CLOCK_ERROR_FILE": str(rig.directory / "clock")}
    return rig.start(speed=None, launcher=[sys.executable, "-c", LAUNCHER], environment=environment)


def error_of_s(payload):
    return datetime.fromisoformat(payload["time"]).timestamp() - time.time()


def test_a_clock_that_is_not_yet_set(rig):
    start(rig, -int(time.time()) + 30)
    rig.problem("clock", "a year that is long past")
    observation = rig.next("observation")
    assert observation["time"].startswith("1970")
    assert observation["visibility_m"] == observation["mor_1min_m"]
    set_clock_error(rig, 0)
    rig.well("clock")
    assert error_of_s(rig.next("observation", lambda o: o["luminance_source"] == "sun")) == pytest.approx(
        0, abs=60
    )


@pytest.mark.parametrize("step_s", [14 * 86_400, -14 * 86_400, 3600, -3600])
def test_after_a_step_everything_is_said_again_at_the_new_time(rig, step_s):
    box = start(rig, 0)
    rig.tower.wait_for("nowcast")
    seen = len(rig.tower.messages)
    set_clock_error(rig, step_s)
    for topic in ("status", "observation", "nowcast", "alert", "health"):
        rig.tower.wait_for(topic, lambda payload: abs(error_of_s(payload) - step_s) < 120, after=seen)
    assert {alert["level"] for alert in rig.tower.payloads("alert", seen)} == {"active"}
    assert len(rig.tower.payloads("nowcast", seen)) < 6  # no catching up on minutes that never were
    assert box.log.count("clock: stepped") == 1
