"""What the running service lets in, and what it lets out."""

import gzip
import json
import os
from pathlib import Path

import pytest

from camera.synthetic import Scene
from edge.config.passwords import read_password
from edge.errors import UserError
from tests.support.box import Box, fogwatch
from tests.support.broker import Mosquitto, Subscriber, free_port, wait_until
from tests.support.camera_sites import view_table
from tests.support.example_broker import site


def sockets_of(pid):
    """The state of each Internet socket, by the kernel's table that lists it."""
    held = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        held.add(os.path.realpath(descriptor).rpartition("/")[2])
    tables = filter(Path.exists, (Path("/proc/net", name) for name in ("tcp", "tcp6", "udp", "udp6", "raw")))
    rows = [(table.name, line.split()) for table in tables for line in table.read_text().splitlines()[1:]]
    return {(name, row[3]) for name, row in rows if f"socket:[{row[9]}]" in held}


def test_it_listens_on_no_port_and_subscribes_only_to_its_feeds(tmp_path, sensor):
    log = tmp_path / "broker.log"
    feed = {"name": "metar", "topic": "awos/metar", "format": "metar"}
    with Mosquitto(tmp_path, f"allow_anonymous true\nlog_dest file {log}\nlog_type subscribe") as broker:
        config_path = site(tmp_path, {"port": broker.port}, feed=[feed])
        with Subscriber(broker.port) as tower, Box(config_path) as box:
            tower.wait_for("health", lambda health: health["model"]["state"] == "ok")
            assert sockets_of(box.process.pid) == {("tcp", "01")}  # established, to the broker
            assert ("tcp", "0A") in sockets_of(broker.process.pid)  # what listening would look like
            wait_until(lambda: "awos/metar" in log.read_text())
    ours = [line.split()[-1] for line in log.read_text().splitlines() if "fogwatch-lest" in line]
    assert set(ours) == {"awos/metar", "fogwatch/lest/input/taf", "fogwatch/lest/input/guidance"}


@pytest.mark.slow
def test_secrets_reach_no_log_payload_or_file(example, tmp_path, sensor):
    (tmp_path / "camera-password").write_text("c4mera-s3cret")
    view, nobody = view_table(Scene(0), "N", tmp_path), f"127.0.0.1:{free_port()}"
    sources = {"N": f"http://{nobody}/?password={{password}}", "S": f"rtsp://{nobody}/"}
    camera = {
        "login": {"username": "viewer"},
        "view": [view | {"direction": direction, "source": source} for direction, source in sources.items()],
    }
    config_path = site(tmp_path, example.by_password, camera=camera)
    box = Box(config_path, environment={"CREDENTIALS_DIRECTORY": str(tmp_path), "FOGWATCH_DEBUG": "1"})
    with example.client("display") as tower, box:
        tower.wait_for("health", lambda health: nobody in health["problems"].get("camera", ""))
        doctor = fogwatch("doctor", "--config", config_path)
        assert box.stop() == 0
    inputs = b"".join(gzip.decompress(path.read_bytes()) for path in tmp_path.glob("data/inputs/*"))
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("data/*.*"))
    assert nobody.encode() in inputs and nobody in doctor.stdout and stored
    for text in (box.log, json.dumps(tower.messages), doctor.stdout, doctor.stderr, str(inputs), str(stored)):
        assert "s3cret" not in text


SENSOR = '[[sensor]]\nname = "remote"\ndriver = "fd12"\n'
HEAD = '[camera]\nsource = "/dev/null"\n[camera.rotator]\nprotocol = "pelco-d"\n'


@pytest.mark.parametrize(
    "text",
    [
        SENSOR + 'port = "socket://admin:s3cret@127.0.0.1:1"',
        SENSOR + 'port = "rfc2217://admin:s3cret/x@127.0.0.1:1"',
        SENSOR + 'port = "socket://127.0.0.1:1?password=s3cret"',
        HEAD + 'port = "socket://127.0.0.1:1?password=s3cret"',
        '[mqtt]\nhost = "mqtt://box:s3cret@127.0.0.1"',
        '[mqtt]\nhost = "box:s3cret@127.0.0.1"',
        '[mqtt]\npassword = "s3cret"',
        "[mqtt]\npassword = s3cret",
    ],
)
def test_a_password_written_into_site_toml_is_refused_and_not_repeated(tmp_path, text):
    path = tmp_path / "site.toml"
    path.write_text(f'[site]\nid = "a"\nlatitude = 0\nlongitude = 0\n{text}\n')
    result = fogwatch("maintenance", "--config", path)
    assert result.returncode == 1
    assert "site.toml" in result.stderr and "s3cret" not in result.stderr


@pytest.mark.parametrize("content", [b"pass word", b"pass word\n", b"\xef\xbb\xbfpass word\r\n"])
def test_a_password_file_as_editors_save_it(tmp_path, content):
    (tmp_path / "password").write_bytes(content)
    assert read_password(tmp_path / "password", "unused") == "pass word"


@pytest.mark.parametrize(
    ("content", "words"), [(b"s3cret\xe9", "not UTF-8"), (b"s3cret" * 1000, "over 4096")]
)
def test_an_unusable_password_file_is_not_quoted(tmp_path, content, words):
    (tmp_path / "password").write_bytes(content)
    with pytest.raises(UserError, match=words) as refusal:
        read_password(tmp_path / "password", "unused")
    assert refusal.value.__cause__ is None and "0xe9" not in str(refusal.value)


def test_a_blank_or_absent_credential_is_no_password(tmp_path, monkeypatch):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    (tmp_path / "blank").write_text("\n")
    assert read_password(None, "blank") is None
    assert read_password(None, "absent") is None
