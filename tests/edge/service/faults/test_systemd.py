"""The service's side of the notify protocol and of systemd's signals."""

import signal
import socket
import sys

import pytest

from tests.support.box import fd12


@pytest.fixture
def manager(rig):
    """The socket on which systemd would listen, and the environment that tells the service of it."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind("")  # an abstract address
        listener.settimeout(60)
        address = "@" + listener.getsockname()[1:].decode()
        yield listener, {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "600000"}


def hear(listener, word):
    while word not in listener.recv(200).decode().splitlines():
        pass


def test_ready_watchdog_and_a_clean_stop(rig, manager):
    listener, environment = manager
    box = rig.start(environment=environment)
    assert listener.recv(200) == b"READY=1"
    for _ in range(3):
        hear(listener, "WATCHDOG=1")
    assert box.stop() == 0
    hear(listener, "STOPPING=1")
    assert "time" in rig.tower.wait_for("status", lambda status: status["state"] == "offline")


def broken(statement):
    prelude = "import time, edge.cli; from edge.core import core; from edge.mqtt import publisher"
    prelude += "; from edge.service import daemon"
    return [sys.executable, "-c", f"{prelude}; {statement}; edge.cli.main()"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "statement",
    [
        "core.Core._minute = lambda _: time.sleep(999)",
        "daemon._PUBLISHER_HUNG_S = 2; publisher.Publisher._serve_connection = lambda *_: time.sleep(999)",
    ],
    ids=["working loop", "publisher"],
)
def test_the_watchdog_starves_when_a_part_hangs(rig, manager, statement):
    listener, environment = manager
    box = rig.start(environment=environment, launcher=broken(statement))
    hear(listener, "READY=1")
    listener.settimeout(3)
    with pytest.raises(TimeoutError):
        for _ in range(100):
            hear(listener, "WATCHDOG=1")
    assert box.process.poll() is None


@pytest.mark.slow
def test_a_dead_thread_ends_the_process(rig):
    box = rig.start(launcher=broken("publisher.Publisher._run = lambda _: None"))
    assert box.process.wait(60) == 1
    assert "has died" in box.log


def test_a_reload_takes_a_good_configuration_and_survives_a_bad_one(rig, manager):
    listener, environment = manager
    rig.sensor.frame = fd12(450).encode()
    box = rig.start(environment=environment)
    rig.nowcasts_go_on()
    good = box.config_path.read_text()

    for mistake, words in (("colour = 1", "colour"), ('ca_file = "absent.pem"', "absent.pem")):
        box.config_path.write_text(good + mistake)
        box.process.send_signal(signal.SIGHUP)
        hear(listener, "RELOADING=1")
        hear(listener, "READY=1")
        rig.problem("configuration", words)
        rig.nowcasts_go_on()

    box.config_path.write_text(good + '[alert]\nevent = "vis_lt_550"')
    box.process.send_signal(signal.SIGHUP)
    rig.next("alert", lambda alert: (alert["event"], alert["level"]) == ("vis_lt_550", "active"))
    rig.well("configuration")
    assert {status["state"] for status in rig.tower.payloads("status")} == {"online"}
