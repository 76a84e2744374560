"""The real service against the example Mosquitto configuration and access list."""

import subprocess

import pytest

from edge.config.loading import load_config
from edge.doctor.broker import check_broker
from tests.support.box import Box, fogwatch
from tests.support.broker import Mosquitto, program, wait_until
from tests.support.example_broker import PASSWORDS, site

pytestmark = pytest.mark.usefixtures("sensor")


@pytest.mark.parametrize(
    "login",
    [
        "password file",
        *(pytest.param(login, marks=pytest.mark.slow) for login in ("credential", "certificate")),
    ],
)
def test_the_box_publishes_over_tls(example, tmp_path, login):
    mqtt = example.by_certificate(example.certificates) if login == "certificate" else example.by_password
    if login == "credential":
        example.password_file.rename(tmp_path / "mqtt-password")
        del mqtt["password_file"]
    box = Box(site(tmp_path, mqtt), environment={"CREDENTIALS_DIRECTORY": str(tmp_path)})
    with example.client("display") as tower, box:
        tower.wait_for("observation", lambda observation: observation["mor_1min_m"] == 150)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("another authority", "is not accepted"),
        ("the system's authorities", "is not accepted"),
        ("another host name", "mismatch"),
        ("a wrong password", "refuses the box"),
        ("no login", "refuses the box"),
        ("no TLS", "TLS"),
        ("no client certificate", "certificate"),
        ("a foreign client certificate", "certificate"),
    ],
)
def test_a_connection_that_should_fail_does(example, foreign_certificates, tmp_path, mistake, words):
    (tmp_path / "wrong").write_text("wr0ng-s3cret")
    changes = {
        "another authority": {"ca_file": str(foreign_certificates / "ca.pem")},
        "the system's authorities": {"ca_file": None, "tls": True},
        "another host name": {"host": "localhost"},
        "a wrong password": {"password_file": "wrong"},
        "no login": {"username": None, "password_file": None},
        "no TLS": {"ca_file": None},
        "no client certificate": {"port": example.certificate_port},
        "a foreign client certificate": example.by_certificate(foreign_certificates),
    }[mistake]
    config_path = site(
        tmp_path, {key: value for key, value in (example.by_password | changes).items() if value}
    )
    with example.client("display") as tower, Box(config_path) as box:
        wait_until(lambda: words in box.log.partition("broker:")[2], f"{words!r} in the log")
        assert not tower.messages
    assert "s3cret" not in box.log


def test_the_access_list_keeps_each_user_in_its_place(example):
    with example.client("display") as display, example.client("box-lest") as box:
        display.client.publish("fogwatch/lest/alert", '"by a display"', qos=1).wait_for_publish(60)
        for site_id in ("other", "lest2", "lest"):
            box.client.publish(f"fogwatch/{site_id}/alert", f'"for {site_id}"', qos=1).wait_for_publish(60)
        display.wait_for("alert", lambda payload: payload == "for lest")
        assert display.payloads("alert") == ["for lest"]


@pytest.mark.slow
def test_the_access_list_lets_the_display_and_home_assistant_work(example, tmp_path):
    (tmp_path / "display-password").write_text(PASSWORDS["display"])
    (tmp_path / "tower").mkdir()
    login = {"username": "display", "password_file": "../display-password"}
    config_path = site(tmp_path, example.by_password | {"home_assistant": True})
    with example.client("display") as tower, Box(config_path):
        tower.wait_for("alert", lambda alert: alert["level"] == "active")
        assert (
            "150"
            in fogwatch("status", "--config", site(tmp_path / "tower", example.by_password | login)).stdout
        )
        assert fogwatch("doctor", "--config", config_path).returncode == 0


def test_the_collector_can_write_only_inputs(example):
    with example.client("display") as display, example.client("collect-lest") as collector:
        for topic in ("alert", "alert/fog", "changes", "input/taf"):
            collector.client.publish(f"fogwatch/lest/{topic}", "1", qos=1).wait_for_publish(60)
        display.wait_for("input/taf")
        assert display.messages == [("input/taf", "1")] and not collector.messages


@pytest.mark.slow
def test_an_authority_made_by_mosquittos_own_recipe_is_accepted(tmp_path):
    """It has no key usage, and its certificate no extensions. Python 3.13 refuses both unless told not to."""
    for command in (
        "req -new -x509 -days 2 -extensions v3_ca -noenc -keyout ca.key -out ca.crt -subj /CN=authority",
        "req -new -noenc -keyout server.key -out server.csr -subj /CN=localhost",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt -days 2",
    ):
        subprocess.run([program("openssl"), *command.split()], cwd=tmp_path, check=True, capture_output=True)
    settings = f"allow_anonymous true\ncertfile {tmp_path}/server.crt\nkeyfile {tmp_path}/server.key"
    with Mosquitto(tmp_path, settings) as broker:
        for host, words in (("localhost", "delivers the box's messages"), ("127.0.0.1", "set [mqtt] host")):
            config = load_config(site(tmp_path, {"host": host, "port": broker.port, "ca_file": "ca.crt"}))
            assert words in check_broker(config, service_runs=False)[0][0][2]
