"""`fogwatch probe` against simulators that send noise unless the port's speed is right."""

import contextlib
import socket
import threading
import time
import tomllib

import msgspec
import pytest
from click.testing import CliRunner

from edge.cli import main
from firmware_io.serial.port import Port
from firmware_io.serial.probe import RECOGNISABLE
from firmware_io.serial.pseudo_terminal import PseudoTerminal
from firmware_io.serial.recognition import Recogniser, on_wire
from firmware_io.serial.settings import SensorSettings
from firmware_io.serial.simulator import Simulator
from tests.support.wire import VARIANTS, WEATHER, frame, label, sensor


class Wire(PseudoTerminal):
    """Adds the parity bit that a real port, opened with eight data bits, would show."""

    def __init__(self, line_format):
        super().__init__()
        self.line_format = line_format
        self.received = b""

    def write(self, data):
        return super().write(on_wire(data, self.line_format) if data.isascii() else data)

    def read(self, timeout_s=0):
        data = super().read(timeout_s)
        self.received += data
        text = bytes(byte & 0x7F for byte in data)
        return text if on_wire(text, self.line_format) == data else b""


def run(port, *options):
    result = CliRunner().invoke(main, ["probe", port, *options])
    result.sensors = [
        msgspec.convert(each, SensorSettings) for each in tomllib.loads(result.stdout).get("sensor", [])
    ]
    return result


def probe(sensors, *options):
    with (
        Wire(sensors[0].line_settings[1]) as wire,
        Simulator(wire, sensors, {each.name: WEATHER for each in sensors}, interval_s=0.2),
    ):
        return run(wire.path, *options), wire


def test_parity_bits():
    assert (on_wire(b"AC", "7E1"), on_wire(b"AC", "7O1")) == (b"A\xc3", b"\xc1C")


@pytest.mark.parametrize("line_format", ["8N1", "7E1", "7O1"])
@pytest.mark.parametrize(
    "settings", [each for each in VARIANTS if not each.fields and not each.pattern], ids=label
)
def test_every_message_is_recognised(settings, line_format):
    data = on_wire(frame(settings), line_format)
    identification = Recogniser(RECOGNISABLE).feed(data[9:] + data)[0]
    assert (identification.driver, identification.line_format) == (settings.driver, line_format)
    assert (
        identification.checksum or not settings.checksum or settings.driver == "wxt"
    )  # a WXT's is self-evident


@pytest.mark.parametrize(
    "settings", [sensor("fd12"), sensor("biral", baud=1200, checksum=True), sensor("cl31")], ids=label
)
def test_a_talking_sensor_is_found_without_sending_anything(settings):
    result, wire = probe([settings])
    (found,) = result.sensors
    assert (found.driver, found.line_settings, found.checksum) == (
        settings.driver,
        settings.line_settings,
        settings.checksum,
    )
    assert (found.port, found.polled_every_s, wire.received) == (wire.path, 0, b"")
    assert "mor_1min_m 250" in result.stderr or "cloud_base_m 60" in result.stderr


def test_noise_from_opening_in_mid_frame_does_not_condemn_the_speed(monkeypatch):
    bursts = [b"", b"\xf3\x00\x9e" * 30]
    read = Port.read
    monkeypatch.setattr(Port, "read", lambda port, wait_s: bursts.pop() if bursts else read(port, wait_s))
    result, _ = probe([sensor("lt31")])
    assert not bursts
    assert [each.line_settings for each in result.sensors] == [(9600, "8N1")]


@pytest.mark.slow
def test_a_silent_sensor_is_found_by_polling(monkeypatch):
    monkeypatch.setattr("firmware_io.serial.probe.ANSWER_BEGINS_S", 1)
    result, _ = probe([sensor("pwd")], "--wait", "0.3")
    (found,) = result.sensors
    assert (found.driver, found.line_settings, found.polled_every_s) == ("pwd", (9600, "7E1"), 15)


@pytest.mark.slow
def test_polled_units_away_from_their_factory_settings(monkeypatch):
    monkeypatch.setattr("firmware_io.serial.probe.ANSWER_BEGINS_S", 1)
    units = [sensor("fd12", name=id, address=id, baud=9600, poll_interval_s=15) for id in "AB"]
    result, _ = probe(units, "--wait", "2", "--driver", "fd12", "--address", "A", "--address", "B")
    assert [(each.address, each.line_settings) for each in result.sensors] == [
        (id, (9600, "7E1")) for id in "AB"
    ]


def test_every_unit_on_a_busy_line_is_listed():
    result, _ = probe([sensor("fs11", name=id, address=id) for id in "123"])
    assert sorted((each.name, each.address) for each in result.sensors) == [
        (f"visibility_{id}", id) for id in "123"
    ]


@pytest.mark.parametrize(
    ("settings", "options", "words"),
    [
        pytest.param(
            sensor("text", pattern="GHI {solar_w_m2}", baud=19200),
            (),
            "'GHI 35.000' at 19200 baud 8N1",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            sensor("gill", fields=("temperature_c", "humidity_pct")),
            (),
            "this is a MaxiMet",
            marks=pytest.mark.slow,
        ),
        (sensor("fd12"), ("--baud", "9600"), "only noise"),
        (sensor("pwd"), ("--listen-only", "--wait", "0.3"), "nothing was heard"),
        (sensor("fd12"), ("--driver", "fd13"), "choose from fd12"),
    ],
)
def test_failures_say_what_to_do(settings, options, words):
    result, wire = probe([settings], *options)
    assert (result.exit_code, result.stdout, wire.received) == (1, "", b"")
    assert words in result.stderr.splitlines()[-1]


def test_polls_hold_nothing_that_opens_a_command_mode(monkeypatch):
    monkeypatch.setattr("firmware_io.serial.probe.ANSWER_BEGINS_S", 0.01)
    monkeypatch.setattr("firmware_io.serial.probe._QUIET_S", 0.01)
    with PseudoTerminal() as terminal:
        assert run(terminal.path, "--baud", "115200", "--wait", "0.1").exit_code == 1
        sent = bytes(byte & 0x7F for byte in terminal.read(5))
    assert b"\x05FD\r" in sent
    assert not any(command in sent.upper() for command in (b"*", b"\x1b", b"OPEN", b"SET", b"R?"))


def test_a_device_server():
    def serve():
        with contextlib.suppress(OSError), server.accept()[0] as connection:
            while connection.send(frame(sensor("lt31"))):
                time.sleep(0.2)

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        (found,) = run(f"socket://127.0.0.1:{server.getsockname()[1]}").sensors
        thread.join(30)
    assert (found.driver, found.baud) == ("lt31", None)
