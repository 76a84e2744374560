"""The example broker, set up by the commands in docs/security.md."""

import re
import subprocess

import pytest

from tests.support.broker import Mosquitto, free_port, program
from tests.support.example_broker import PASSWORDS, ExampleBroker
from tests.support.paths import ROOT
from tests.support.rig import Sensor


def make_certificates(directory):
    program("openssl")
    recipe = re.search(r"```bash\n(.*?)```", (ROOT / "docs/security.md").read_text(), re.S)[1]
    subprocess.run(["bash", "-ec", recipe], cwd=directory, check=True, capture_output=True)
    return directory


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def foreign_certificates(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("foreign"))


@pytest.fixture
def example(tmp_path, certificates):
    passwords = tmp_path / "passwords"
    passwords.write_text("".join(f"{user}:{password}\n" for user, password in PASSWORDS.items()))
    subprocess.run([program("mosquitto_passwd"), "-U", passwords], check=True, capture_output=True)
    broker = ExampleBroker(free_port(), free_port(), certificates, tmp_path / "password")
    broker.password_file.write_text(PASSWORDS["box-lest"] + "\n")
    settings = (ROOT / "systemd/mosquitto.conf").read_text()
    for shipped, ours in {
        "/etc/mosquitto/fogwatch.passwords": passwords,
        "/etc/mosquitto/fogwatch.acl": ROOT / "systemd/mosquitto.acl",
        "/etc/mosquitto/certs": certificates,
        "listener 8883": f"listener {broker.password_port} 127.0.0.1",
        "listener 8884": f"listener {broker.certificate_port} 127.0.0.1",
    }.items():
        settings = settings.replace(shipped, str(ours))
    with Mosquitto(tmp_path, settings):
        yield broker


@pytest.fixture
def sensor(tmp_path):
    sensor = Sensor(tmp_path / "visibility")
    sensor.plug_in()
    yield sensor
    sensor.unplug()
