"""What is under way when the service is told to reload or stop."""

import signal
import sys

import pytest

from edge.core.inputs import SerialData
from edge.recording.files import read_recording
from edge.storage.store import STORE_NAME
from tests.support.box import fd12, fogwatch

pytestmark = pytest.mark.slow

# A last frame comes while the port is being closed.
LATE_FRAME = f"""
import edge.cli
from firmware_io.serial.link import SerialLink
stop = SerialLink.stop
def stop_late(link):
    if link.is_alive():
        stop(link)
        link._on_bytes({fd12(77).encode()!r})
SerialLink.stop = stop_late
edge.cli.main()
"""


def test_a_frame_that_arrives_with_the_stop_is_published_and_logged(rig):
    box = rig.start(speed=None, launcher=[sys.executable, "-c", LATE_FRAME])
    rig.nowcasts_go_on()
    assert box.stop() == 0
    rig.tower.wait_for("status", lambda status: status["state"] == "offline")
    assert rig.tower.payloads("observation")[-1]["mor_1min_m"] == 77
    logged = read_recording(max(rig.directory.glob("data/inputs/*")))
    assert fd12(77) in [item.data for item in logged if isinstance(item, SerialData)]


def test_rows_that_wait_for_a_dead_disk_move_to_the_new_directory(rig):
    (rig.directory / "data").touch()
    box = rig.start()
    rig.problem("storage", "cannot write")
    rig.nowcasts_go_on()
    waiting = rig.next("nowcast", lambda nowcast: nowcast["time"].endswith(":00Z"))["time"]
    box.config_path.write_text(box.config_path.read_text().replace('"data"', '"spare"'))
    box.process.send_signal(signal.SIGHUP)
    rig.well("storage")
    rig.nowcasts_go_on()
    assert waiting in fogwatch("export", "--simulated", "--config", box.config_path).stdout
    assert (rig.directory / "spare" / "simulated" / STORE_NAME).exists()


SLOW_MODEL = """
import os, signal, sys, time, edge.cli
from edge.service.model_watcher import ModelWatcher
def load_slowly(_):
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(3)
    print("loaded", file=sys.stderr)
ModelWatcher.poll = load_slowly
edge.cli.main()
"""


def test_a_stop_lets_the_model_finish_loading(rig):
    box = rig.start(launcher=[sys.executable, "-c", SLOW_MODEL])
    assert box.process.wait(60) == 0
    assert "loaded" in box.log
