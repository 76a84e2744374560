"""Links over pseudo-terminals and loopback sockets, through the faults of the field."""

import contextlib
import os
import socket
import subprocess
import sys
import termios
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import serial
import serial.rfc2217

from firmware_io.readings import Reading
from firmware_io.serial import link
from firmware_io.serial.line import Line
from firmware_io.serial.link import PollSchedule, SerialLink
from firmware_io.serial.port import Port
from firmware_io.serial.pseudo_terminal import PseudoTerminal
from firmware_io.serial.simulator import Simulator
from tests.support.broker import wait_until
from tests.support.wire import WEATHER, frame, sensor

FRAME = frame(sensor("fd12"))


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(link, "RETRY_LONGEST_S", 0.1)
    monkeypatch.setattr(link, "CHECK_EVERY_S", 0.2)


@contextlib.contextmanager
def linked(*sensors):
    seen = SimpleNamespace(line=Line(sensors), chunks=[], readings=[], states=[])

    def on_bytes(data):
        seen.chunks.append(data)
        seen.readings += [each for each in seen.line.feed(data) if isinstance(each[1], Reading)]

    running = SerialLink(sensors, on_bytes, seen.states.append)
    running.start()
    try:
        yield seen
        assert running.is_alive()
    finally:
        running.stop()
    wait_until(lambda: not running.is_alive())


def delivers(seen, write):
    wait_until(lambda: seen.states[-1:] == [None])
    count = len(seen.readings)
    write(FRAME)
    wait_until(lambda: len(seen.readings) > count)


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        yield listener


def url(scheme, server):
    return f"{scheme}://127.0.0.1:{server.getsockname()[1]}"


def test_a_pseudo_terminal_reopens_at_7e1_and_leaks_nothing():
    with PseudoTerminal() as terminal:
        before = len(list(Path("/proc/self/fd").iterdir()))
        for _ in range(3):
            with linked(sensor("fd12", port=terminal.path)) as seen:
                delivers(seen, terminal.write)
                assert (seen.states, terminal.baud) == ([None], 300)
        assert len(list(Path("/proc/self/fd").iterdir())) <= before


def test_parity_checking_is_on():
    with PseudoTerminal() as terminal, Port(terminal.path, 300, "7E1"):
        descriptor = os.open(terminal.path, os.O_RDWR | os.O_NOCTTY)
        flags = termios.tcgetattr(descriptor)[0]
        os.close(descriptor)
    assert flags & (termios.INPCK | termios.IGNPAR | termios.PARMRK) == termios.INPCK


def test_a_slow_frame_is_handed_over_whole(monkeypatch):
    monkeypatch.setattr(link, "_QUIET_S", 30)
    with PseudoTerminal() as terminal, linked(sensor("fd12", port=terminal.path)) as seen:
        wait_until(lambda: seen.states)
        for byte in FRAME[:-2]:
            terminal.write(bytes([byte]))
            time.sleep(0.002)
        wait_until(lambda: seen.readings)
        assert seen.chunks == [FRAME[:-2]]


def test_absent_at_start_then_unplugged_and_back_as_another_device(tmp_path):
    name = tmp_path / "by-id"
    with linked(sensor("fd12", port=str(name))) as seen:
        wait_until(lambda: seen.states)
        time.sleep(0.4)
        assert len(seen.states) == 1
        assert "plug the adapter in" in seen.states[0]
        with PseudoTerminal(name) as first:
            delivers(seen, first.write)
        wait_until(lambda: len(seen.states) > 2)
        assert "unplugged" in seen.states[2]
        with PseudoTerminal(), PseudoTerminal(name) as second:
            delivers(seen, second.write)


def test_the_name_moves_to_another_device_while_the_old_one_lives(tmp_path):
    name = tmp_path / "by-id"
    with PseudoTerminal(name) as old, linked(sensor("fd12", port=str(name))) as seen:
        delivers(seen, old.write)
        with PseudoTerminal(name) as new:
            wait_until(lambda: len(seen.states) > 2)
            delivers(seen, new.write)


def test_held_by_another_program():
    hold = "import serial, sys; port = serial.Serial(sys.argv[1], exclusive=True); print(flush=True); input()"
    with (
        PseudoTerminal() as terminal,
        subprocess.Popen([sys.executable, "-c", hold, terminal.path], stdin=-1, stdout=-1) as holder,
    ):
        holder.stdout.readline()
        with linked(sensor("fd12", port=terminal.path)) as seen:
            wait_until(lambda: seen.states)
            assert f"(process {holder.pid}): stop it" in seen.states[0]
            holder.communicate(b"\n")
            delivers(seen, terminal.write)


def test_wrong_speed_is_named():
    with PseudoTerminal() as terminal:
        real = sensor("fd12", port=terminal.path, baud=1200)
        with Simulator(terminal, [real], {"fd12": WEATHER}, interval_s=0.05):
            with linked(sensor("fd12", port=terminal.path)) as seen:
                wait_until(lambda: "speed or wiring is wrong" in seen.line.trouble("fd12"))
                assert not seen.readings
            with linked(real) as seen:
                wait_until(lambda: seen.readings)


def test_babbling_ends_with_one_frame():
    with PseudoTerminal() as terminal, linked(sensor("fd12", port=terminal.path)) as seen:
        wait_until(lambda: seen.states)
        sent = 0
        while sent < 200_000:
            sent += terminal.write(b"U" * 4096) or (time.sleep(0.005) or 0)
        wait_until(lambda: sum(map(len, seen.chunks)) == sent)
        assert max(map(len, seen.chunks)) < 5000
        delivers(seen, terminal.write)
        assert seen.states == [None]


def test_polled_units_on_one_line_and_one_of_them_dead():
    with PseudoTerminal() as terminal:
        units = [sensor("pwd", name=id, address=id, port=terminal.path, poll_interval_s=0.1) for id in "ABC"]
        values = {"A": {"mor_1min_m": 100}, "C": {"mor_1min_m": 300}}
        with Simulator(terminal, units[::2], values), linked(*units) as seen:
            wait_until(lambda: {name for name, _ in seen.readings} == {"A", "C"})
    assert {(name, each.values["mor_1min_m"]) for name, each in seen.readings} == {("A", 100), ("C", 300)}
    assert "check its address" in seen.line.trouble("B")


def test_polls_wait_for_the_line_but_not_for_ever():
    polls = PollSchedule([sensor("pwd", name=id, address=id) for id in "AB"])
    assert polls.take(0) == b"\r\x05PW A\r"
    assert polls.next_s == PollSchedule.ANSWER_BEGINS_S
    polls.heard(3)
    assert polls.next_s == 3 + PollSchedule.ANSWER_ENDED_S
    polls.heard(100)
    assert polls.next_s == PollSchedule.LONGEST_ANSWER_S
    assert polls.take(100) == b"\r\x05PW B\r"


def test_the_tail_of_a_line_under_way_is_not_a_value(monkeypatch):
    under_way, read = [b"\r\n", b"23"], Port.read
    monkeypatch.setattr(Port, "read", lambda *given: under_way.pop() if under_way else read(*given))
    with (
        PseudoTerminal() as terminal,
        linked(sensor("text", port=terminal.path, pattern="{solar_w_m2}")) as seen,
    ):
        wait_until(lambda: seen.states)
        terminal.write(b"523\r\n")
        wait_until(lambda: seen.readings)
    assert [reading.values for _, reading in seen.readings] == [{"solar_w_m2": 523}]


def test_a_socket_is_reopened_when_dropped(server):
    with linked(sensor("fd12", port=url("socket", server))) as seen:
        with server.accept()[0] as first:
            delivers(seen, first.sendall)
        with server.accept()[0] as second:
            assert "dropped the connection" in seen.states[1]
            delivers(seen, second.sendall)


def test_a_server_that_keeps_hanging_up_is_one_fault(server):
    with linked(sensor("fd12", port=url("socket", server))) as seen:
        for _ in range(4):
            server.accept()[0].close()
        with server.accept()[0] as connection:
            wait_until(lambda: connection.sendall(FRAME) or seen.readings)
            assert [state is None for state in seen.states] == [True, False, True]


def test_a_silently_dead_socket_is_reopened_without_fuss(server, monkeypatch):
    monkeypatch.setattr(link, "REOPEN_AFTER_SILENCE_S", 0.5)
    with (
        linked(sensor("fd12", port=url("socket", server))) as seen,
        server.accept()[0],
        server.accept()[0] as new,
    ):
        wait_until(lambda: new.sendall(FRAME) or seen.readings)
        assert seen.states == [None]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_rfc2217_sets_the_remote_port_and_reconnects(server):
    def serve(connection, manager):
        with contextlib.suppress(OSError):
            while data := connection.recv(1024):
                list(manager.filter(data))

    with linked(sensor("fd12", port=url("rfc2217", server))) as seen:
        for _ in range(2):
            remote = serial.serial_for_url("loop://")
            with server.accept()[0] as connection:
                manager = serial.rfc2217.PortManager(remote, SimpleNamespace(write=connection.sendall))
                threading.Thread(target=serve, args=(connection, manager), daemon=True).start()
                delivers(seen, connection.sendall)
                assert (remote.baudrate, remote.bytesize, remote.parity) == (300, 7, "E")
                connection.shutdown(socket.SHUT_RDWR)
            wait_until(lambda: seen.states[-1] is not None)


def test_mistaken_ports_are_explained(tmp_path):
    (tmp_path / "file").touch()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for port, words in [
            (str(tmp_path / "file"), "not a working serial port"),
            ("tcp://127.0.0.1", "write socket://HOST:PORT"),
            ("socket://127.0.0.1", "write socket://HOST:PORT"),
            (url("socket", deaf).replace("//", "//user:secret@"), "Connection refused"),
        ]:
            with pytest.raises(OSError, match=words) as failure:
                Port(port, 300, "7E1")
            assert "secret" not in str(failure.value)


def test_a_pseudo_terminal_never_blocks_or_replaces_a_file(tmp_path):
    with PseudoTerminal() as terminal:
        assert sum(terminal.write(b"x" * 4096) for _ in range(1000)) < 4096 * 1000
    (tmp_path / "notes").write_text("kept")
    with pytest.raises(FileExistsError):
        PseudoTerminal(tmp_path / "notes")
