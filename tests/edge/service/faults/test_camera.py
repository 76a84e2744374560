import http.server
import os
import signal
import threading
from pathlib import Path

import pytest
import tomlkit

from camera.synthetic import Scene
from edge.storage.record import Record
from tests.support.box import fogwatch
from tests.support.camera_sites import view_table

pytestmark = pytest.mark.slow

SCENE = Scene(0)


class Camera(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.shots += 1
        if (answer := self.server.answer) is None:
            self.server.mended.wait(60)
            return
        self.send_response(200)
        self.send_header("Content-Type", "image/jpeg")
        self.end_headers()
        self.wfile.write(answer or SCENE.render(30_000, seed=self.server.shots))

    def log_message(self, *_):
        pass


@pytest.fixture
def camera(rig):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Camera)
    server.answer, server.shots, server.mended, server.handle_error = (
        b"",
        0,
        threading.Event(),
        lambda *_: None,
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    table = {"source": f"http://127.0.0.1:{server.server_port}/", "interval_s": 60, "capture_timeout_s": 3}
    rig.start(tomlkit.dumps({"camera": table | {"view": [view_table(SCENE, "N", rig.directory)]}}))
    rig.next("camera", lambda sweep: sweep["minimum_bound"] == "at_least")
    yield server
    server.mended.set()
    server.shutdown()


@pytest.mark.parametrize(
    "answer", [None, b"\xff\xd8 no picture", bytes(70 * 2**20)], ids=["hung", "broken", "huge"]
)
def test_a_failing_camera_costs_only_its_sweeps(rig, camera, answer):
    camera.answer = answer
    assert rig.next("camera", lambda sweep: sweep["unknown_directions"])["minimum_m"] is None
    rig.problem("camera")
    rig.nowcasts_go_on()
    camera.answer = b""
    rig.next("camera", lambda sweep: sweep["minimum_bound"] == "at_least")
    rig.well("camera")
    assert {sweep["minimum_bound"] for sweep in rig.tower.payloads("camera")} == {"at_least", "unknown"}


def test_a_crashed_camera_process_is_replaced(rig, camera):
    def children():
        tasks = Path(f"/proc/{rig.box.process.pid}/task").glob("*/children")
        return {int(pid) for task in tasks for pid in task.read_text().split()}

    crashed = children()
    for pid in crashed:
        os.kill(pid, signal.SIGSEGV)
    rig.next("camera")
    rig.next("camera", lambda sweep: sweep["minimum_bound"] == "at_least")
    assert crashed
    assert len(children() - crashed) == 1


def test_the_camera_rests_during_its_maintenance(rig, camera):
    fogwatch("maintenance", "camera", "--config", rig.box.config_path, "--minutes", 0.05, "--reason", "wiper")
    rig.problem("camera", "in maintenance")
    assert rig.tower.payloads("camera")[-1]["unknown_directions"] == ["N"]
    rig.next("camera", lambda sweep: sweep["minimum_bound"] == "at_least")
    assert rig.box.stop() == 0
    record = Record(rig.directory / "data/simulated")
    kept = [change for change in record.changes(0, 2e9) if change.kind == "maintenance"]
    assert [(c.subject, c.state) for c in kept] == [("camera", "started"), ("camera", "ended")]
    assert kept[0].details["reason"] == "wiper"
    assert record.pictures(0, 2e9)[0].path.read_bytes().startswith(b"\xff\xd8")
