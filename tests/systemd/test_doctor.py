import os
import pwd
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from camera.synthetic import Scene
from edge.config.loading import load_config
from edge.core.history_buffer import Row
from edge.doctor import machine, service
from edge.doctor.broker import check_broker
from edge.storage.store import STORE_NAME, Store
from firmware_io.serial.port import Port
from tests.support.box import Box, fd12, fogwatch
from tests.support.broker import Mosquitto, Subscriber, free_port
from tests.support.camera_sites import view_table
from tests.support.example_broker import site

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as another user")


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


def doctor(config_path, *options):
    """The findings, as {(level, part): text}. The status must agree with them."""
    result = fogwatch("doctor", "--config", config_path, *options)
    found = {}
    for line in result.stdout.splitlines():
        level, rest = line.split(maxsplit=1)
        part, _, text = rest.partition(": ")
        found[level, part] = text
    assert "Traceback" not in result.stderr
    assert result.returncode == bool(faults(found)), result.stderr
    return found


def faults(found):
    return {part for level, part in found if level == "fault"}


@pytest.mark.slow
def test_a_sound_box_before_its_first_start(broker, sensor, tmp_path):
    scene = Scene(0)
    (tmp_path / "frames").mkdir()
    (tmp_path / "frames/N.jpg").write_bytes(scene.render(30_000))
    camera = {"folder": "frames", "view": [view_table(scene, "N", tmp_path)]}
    found = doctor(site(tmp_path, {"port": broker.port}, camera=camera))
    assert not faults(found)
    assert "mor_1min_m 150" in found["ok", "sensor visibility"]
    assert {("ok", "broker"), ("ok", "storage"), ("ok", "model"), ("warning", "service")} < found.keys()
    assert "camera" in {part for _, part in found}
    assert not (tmp_path / "data").exists()


def test_every_fault_is_found_in_one_run(tmp_path):
    (tmp_path / "cut.fogmodel").write_bytes(b"PK")
    (tmp_path / "data").write_text("a file in the directory's place")
    camera = {"source": f"http://127.0.0.1:{free_port()}/", "view": [view_table(Scene(0), "N", tmp_path)]}
    found = doctor(site(tmp_path, {"port": free_port()}, model={"bundle": "cut.fogmodel"}, camera=camera))
    assert faults(found) == {"broker", "storage", "model", "sensor visibility", "camera"}
    assert "check that the broker runs" in found["fault", "broker"]
    assert "plug the adapter in" in found["fault", "sensor visibility"]
    assert "train it again" in found["fault", "model"]


def test_a_mistake_in_the_configuration(tmp_path):
    assert "unknown key `prot`" in doctor(site(tmp_path, {"prot": 1}))["fault", "configuration"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("frame", "wait_s", "words"),
    [(b"", 0.5, "silent"), (b"\xfe\x00\xf8", 2, "wiring"), (fd12(None, "01").encode(), 60, "it reports")],
)
def test_a_sensor_that_gives_no_visibility(broker, sensor, tmp_path, frame, wait_s, words):
    sensor.unplug()
    sensor.frame = frame
    sensor.plug_in()
    assert (
        words in doctor(site(tmp_path, {"port": broker.port}), "--wait", wait_s)["fault", "sensor visibility"]
    )


def test_a_port_held_by_another_program(broker, sensor, tmp_path):
    with Port(str(tmp_path / "visibility"), 300, "8N1"):
        found = doctor(site(tmp_path, {"port": broker.port}))
    assert f"process {os.getpid()}" in found["fault", "sensor visibility"]


@pytest.mark.slow
def test_a_running_service_is_read_and_not_disturbed(broker, sensor, tmp_path):
    config_path = site(tmp_path, {"port": broker.port})
    with Subscriber(broker.port) as tower, Box(config_path, "--clock-speed", 6) as box:
        tower.wait_for("health", lambda health: health["sensors"][0]["state"] == "ok")
        found = doctor(config_path)
        assert not faults(found)
        assert str(box.process.pid) in found["ok", "service"]
        assert "valid frames" in found["ok", "sensor visibility"]
        assert "WARNING" not in box.log
        assert {status["state"] for status in tower.payloads("status")} == {"online"}
        with Subscriber(broker.port) as latecomer:
            latecomer.wait_for("observation", after=12)
            assert not [topic for topic, _ in latecomer.messages if topic.startswith("doctor")]

        (tmp_path / "twin").mkdir()
        assert "another box" in doctor(site(tmp_path / "twin", {"port": broker.port}))["fault", "service"]

        sensor.unplug()
        tower.wait_for("health", lambda health: health["sensors"][0]["state"] == "disconnected")
        assert faults(doctor(config_path)) == {"sensor visibility"}

        broker.stop()
        assert faults(doctor(config_path)) == {"broker", "service"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "level", "words"),
    [
        ("readwrite fogwatch/other/#", "fault", "drops the box's messages: add"),
        ("read fogwatch/#", "fault", "drops the box's messages: add"),
        ("write fogwatch/lest/#", "warning", "hides them"),
        ("readwrite fogwatch/lest/#", "fault", "Home Assistant"),
    ],
)
def test_an_access_list_that_drops_messages(tmp_path, monkeypatch, rule, level, words):
    monkeypatch.setattr("edge.doctor.broker._ANSWER_S", 2)
    (tmp_path / "acl").write_text(f"topic {rule}\n")
    with Mosquitto(tmp_path, f"allow_anonymous true\nacl_file {tmp_path / 'acl'}") as broker:
        config = load_config(site(tmp_path, {"port": broker.port, "home_assistant": True}))
        findings, _ = check_broker(config, service_runs=False)
    assert any(found.level == level and words in found.text for found in findings), findings


@pytest.mark.parametrize(
    ("change", "words"), [({"host": "localhost"}, "mismatch"), ({"username": "display"}, "refuses the box")]
)
def test_a_refused_connection(example, tmp_path, change, words):
    (found,), _ = check_broker(load_config(site(tmp_path, example.by_password | change)), service_runs=False)
    assert found.level == "fault" and words in found.text


@pytest.mark.parametrize(
    ("synchronised", "trust", "level"),
    [(True, "synchronised", "ok"), (False, "synchronised", "fault"), (False, "always", "warning")],
)
def test_the_clock(tmp_path, monkeypatch, synchronised, trust, level):
    monkeypatch.setattr(machine, "clock_synchronised", lambda: synchronised)
    assert machine.check_clock(load_config(site(tmp_path, {}, clock={"trust": trust}))).level == level


def test_a_history_that_is_damaged_or_too_new(tmp_path):
    config, path = load_config(site(tmp_path, {})), tmp_path / "data" / STORE_NAME
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version=99")
    assert "newer Fogwatch" in next(machine.check_storage(config, "us")).text
    path.write_bytes(b"no database" * 100)
    path.with_name("damaged-1.sqlite3").touch()
    assert [found.level for found in machine.check_storage(config, "us")] == ["fault", "warning"]
    assert path.read_bytes() == b"no database" * 100


@pytest.mark.parametrize(
    ("shown", "words"),
    [
        ("ActiveState=active\nUnitFileState=enabled\nReadWritePaths=/srv -{data}", None),
        ("ActiveState=active\nUnitFileState=enabled\nReadWritePaths=", "add ReadWritePaths="),
        ("ActiveState=activating\nUnitFileState=enabled\nReadWritePaths={data}", "keeps stopping"),
        ("ActiveState=inactive\nUnitFileState=disabled\nReadWritePaths={data}", "will not start at boot"),
    ],
)
def test_the_unit(tmp_path, monkeypatch, shown, words):
    (tmp_path / "systemctl").write_text(f"#!/bin/sh\necho '{shown.format(data=tmp_path / 'data')}'\n")
    (tmp_path / "systemctl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    texts = [
        text for level, _, text in service.check_unit(load_config(site(tmp_path, {}))) if level == "fault"
    ]
    assert len(texts) == bool(words) and all(words in text for text in texts)


@pytest.mark.parametrize(
    ("shown", "levels", "words"),
    [
        ("ActiveState=active\nUnitFileState=enabled\nStatusText=", ["ok"] * 3, "running"),
        ("ActiveState=active\nUnitFileState=enabled\nStatusText=refused", ["fault"] * 3, "notify.env"),
        ("ActiveState=active\nUnitFileState=disabled", ["warning"] * 3, "at boot"),
        ("ActiveState=activating\nUnitFileState=enabled", ["fault"] * 3, "keeps stopping"),
        ("ActiveState=inactive\nUnitFileState=disabled", ["warning"], "enable --now fogwatch-notify"),
    ],
)
def test_the_other_units(tmp_path, monkeypatch, shown, levels, words):
    (tmp_path / "systemctl").write_text(f"#!/bin/sh\necho '{shown}'\n")
    (tmp_path / "systemctl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    config = load_config(site(tmp_path, {}, notify=[{"url_file": "pager.url"}]))
    found = list(service.check_companions(config))
    assert [each.level for each in found] == levels
    assert found[-1].part == "notify" and words in found[-1].text


@pytest.fixture
def public():
    """A directory that other users can reach, with a history that belongs to `nobody`."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        directory = Path(name)
        directory.chmod(0o755)
        (directory / "data").mkdir()
        with closing(Store(directory / "data" / STORE_NAME)) as store:
            store.write([Row(1_700_000_040, {"mor_m": 150}, None)], {}, 1000)
        for path in (directory / "data", directory / "data" / STORE_NAME):
            os.chown(path, pwd.getpwnam("nobody").pw_uid, -1)
        yield directory


def storage_as_nobody(config_path):
    script = (
        "import sys; from pathlib import Path; from edge.config.loading import load_config\n"
        "from edge.doctor import machine, service; from edge.storage.maintenance import read_maintenance\n"
        "config = load_config(Path(sys.argv[1]))\n"
        "with service.acting_as('nobody'):\n"
        "    print(*next(machine.check_storage(config, 'nobody')), *read_maintenance(config))"
    )
    return subprocess.check_output([sys.executable, "-c", script, config_path], text=True)


@pytest.mark.slow
@as_root
def test_commands_run_by_root_leave_the_store_to_the_service(public):
    config_path = site(public, {"port": free_port()})
    assert "150" in fogwatch("export", "--config", config_path).stdout
    assert fogwatch("maintenance", "visibility", "--config", config_path).returncode == 0
    assert ("ok", "storage") in doctor(config_path)
    seen = storage_as_nobody(config_path)
    assert seen.startswith("ok storage") and seen.endswith(" visibility\n")


@as_root
def test_a_store_that_root_has_taken_is_found(public):
    os.chown(public / "data" / STORE_NAME, 0, 0)
    assert "chown -R nobody:" in storage_as_nobody(site(public, {}))


def test_a_secret_that_everyone_can_read():
    with tempfile.NamedTemporaryFile(dir="/tmp") as secret, tempfile.TemporaryDirectory() as directory:
        config = load_config(site(Path(directory), {"username": "box", "password_file": secret.name}))
        assert not list(machine.check_secrets(config))
        os.fchmod(secret.fileno(), 0o644)
        assert "every user can read" in next(machine.check_secrets(config)).text
