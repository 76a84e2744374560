"""Other people's programs, which `.ci/counterparts` installs. Everything stays on loopback."""

import json
import os
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.box import Box, write_site
from tests.support.broker import Subscriber, free_port, wait_until
from tests.support.companion import companion
from tests.support.rig import Rig, Sensor
from tests.support.simulators.services import Webhook


def installed(variable):
    if variable not in os.environ:
        pytest.skip("run it with .ci/counterparts")
    return os.environ[variable]


@contextmanager
def running(log_path, *command):
    with log_path.open("ab") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            yield process
        finally:
            process.kill()


def test_home_assistant_discovers_the_box_and_follows_its_renaming(tmp_path):
    python, home = installed("FOGWATCH_HOME_ASSISTANT_PYTHON"), tmp_path / "home"
    home.mkdir()
    script = Path(__file__).with_name("home_assistant_main.py")

    def view():
        assert assistant.poll() is None, (home / "log").read_text()
        path = home / "states.json"
        return json.loads(path.read_text()) if path.exists() else {"states": {}}

    def shows(**states):
        wanted = {f"sensor.fogwatch_{name}": state for name, state in states.items()}
        wait_until(lambda: wanted.items() <= view()["states"].items(), str(wanted), 120)

    with (
        Rig(tmp_path) as rig,
        running(home / "log", python, "-P", script, home, str(rig.broker.port)) as assistant,
    ):
        config_path = write_site(tmp_path, more=f"[mqtt]\nport = {rig.broker.port}\nhome_assistant = true")
        with Box(config_path) as box:
            shows(test_alert="active", test_alert_fog="active", test_mor="150.0", test_temperature="unknown")
            config_path.write_text(config_path.read_text().replace('id = "test"', 'id = "new"'))
            box.process.send_signal(signal.SIGHUP)
            shows(new_alert_fog="active")
            wait_until(
                lambda: not any("_test_" in name for name in view()["states"]), "the old entities to go"
            )
        wait_until(lambda: set(view()["states"].values()) == {"unavailable"}, "the last will")
        assert not {"analytics", "network", "zeroconf", "ssdp", "dhcp"} & set(view()["loaded"])
    assert "Error" not in (home / "log").read_text()


def test_the_box_and_the_notifier_work_through_nats(tmp_path):
    port, settings = free_port(), tmp_path / "nats.conf"
    settings.write_text(
        f'server_name: test\nlisten: "127.0.0.1:{free_port()}"\n'
        f'jetstream {{ store_dir: "{tmp_path}/nats" }}\nmqtt {{ listen: "127.0.0.1:{port}" }}\n'
    )

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with running(tmp_path / "nats.log", installed("FOGWATCH_NATS_SERVER"), "-c", settings), Webhook() as hook:
        wait_until(listening)
        (tmp_path / "pager.url").write_text(f"json://{hook.host}")
        pager = '[[notify]]\nurl_file = "pager.url"\nsilent_after_min = 0.02'
        config_path = write_site(tmp_path, more=f"[mqtt]\nport = {port}\n{pager}")
        sensor = Sensor(tmp_path / "visibility")
        sensor.plug_in()
        try:
            with Subscriber(port) as archive, Box(config_path) as box, companion("notify", config_path):
                archive.wait_for("changes", lambda change: change["state"] == "active")
                wait_until(lambda: "test: fog ACTIVE" in hook.titles)
                with Subscriber(port) as latecomer:
                    assert latecomer.wait_for("alert/fog")["level"] == "active"
                box.process.kill()
                archive.wait_for("status", lambda status: status == {"state": "offline"})
                wait_until(lambda: "test: the box has gone silent" in hook.titles)
        finally:
            sensor.unplug()
    numbers = [change["number"] for change in archive.payloads("changes")]
    assert numbers == list(range(1, len(numbers) + 1))
