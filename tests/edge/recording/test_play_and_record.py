import json
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.clock import Clock, utc
from edge.core.inputs import ClockChanged, SerialData, encode_input
from edge.recording.playback import Chunk, PseudoTerminalWriter, Selection, read_chunks, send_in_step
from firmware_io.instruments.drivers import DRIVERS
from firmware_io.serial.port import Port
from firmware_io.serial.pseudo_terminal import PseudoTerminal
from firmware_io.serial.settings import SensorSettings

START_S = 1_583_971_200  # 2020-03-12
FD12 = SensorSettings(name="visibility", driver="fd12", port="line")
FRAMES = [DRIVERS["fd12"].encode({"mor_1min_m": 100.0 + index}, FD12) for index in range(200)]
SITE = """
[site]
id = "test"
latitude = 50
longitude = 0
[[sensor]]
name = "visibility"
driver = "fd12"
port = "{port}"
"""


def write_recording(path, frames=FRAMES, sensor="visibility"):
    lines = (
        SerialData(utc(START_S + 15 * i), sensor, data.decode("latin-1")) for i, data in enumerate(frames)
    )
    path.write_bytes(b"".join(map(encode_input, lines)))
    return path


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.toml").write_text(SITE.format(port="line"))
    write_recording(tmp_path / "day.jsonl")
    return tmp_path


@pytest.fixture
def start(site):
    processes = []

    def start(arguments):
        command = [sys.executable, "-c", "from edge.cli import main; main()", *arguments.split()]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def refusal(site):
    def refusal(arguments):
        handler = signal.getsignal(signal.SIGTERM)
        result = CliRunner().invoke(main, arguments.split())
        signal.signal(signal.SIGTERM, handler)
        assert result.exit_code != 0
        assert isinstance(result.exception, SystemExit)
        return result.stderr.splitlines()[-1]

    return refusal


def read_until(read, size):
    data, deadline_s = b"", time.monotonic() + 30
    while len(data) < size and time.monotonic() < deadline_s:
        data += read(0.1)
    return data


@pytest.mark.slow
def test_play_sends_every_byte_on_the_clock_that_it_prints(site, start):
    player = start("play day.jsonl --config site.toml --speed 3000 --delay 2")
    options = player.stdout.readline().split()
    assert options[:4] == ["--clock-start", "2020-03-12T00:00:00Z", "--clock-speed", "3000.0"]
    clock = Clock(START_S, 3000, float(options[5]))
    with Port(str(site / "line"), 300, "7E1") as port:
        assert read_until(port.read, len(b"".join(FRAMES))) == b"".join(FRAMES)
        assert clock.now_s() >= START_S + 15 * 199
    assert player.wait(30) == 0
    assert not (site / "line").is_symlink()


@pytest.mark.slow
def test_play_a_period_out_of_a_real_port(site, start):
    with PseudoTerminal() as cable:
        player = start(
            f"play day.jsonl --config site.toml --port visibility={cable.path} --speed 5 --delay 0 "
            "--from 2020-03-12T00:01 --until 2020-03-12T00:01:30"
        )
        assert read_until(cable.read, len(FRAMES[4] + FRAMES[5])) == FRAMES[4] + FRAMES[5]
        assert cable.baud == 300
        assert player.wait(30) == 0
        assert cable.read() == b""


def test_play_keeps_links_in_their_folder_and_removes_them_when_stopped(site, start):
    write_recording(site / "odd.jsonl", sensor="../mast")
    player = start("play odd.jsonl")
    player.stdout.readline()
    assert [link.name for link in (site / "ports").iterdir()] == ["%2E%2E%2Fmast"]
    player.terminate()
    assert player.wait(30) == 0
    assert not list((site / "ports").iterdir())


def test_an_absent_reader_does_not_hold_up_the_recording(tmp_path):
    with closing(PseudoTerminalWriter(tmp_path / "line")) as writer:
        send_in_step([Chunk(0, "a", b"x" * 1000)] * 500, {"a": writer.send}, Clock(0))
        assert 400_000 < writer.lost_bytes < 500_000


def test_clock_steps_are_taken_out(tmp_path):
    items = [
        SerialData(utc(100), "a", "1"),
        ClockChanged(utc(START_S), START_S - 105, True),
        SerialData(utc(START_S + 10), "a", "2"),
        SerialData(utc(START_S - 5000), "a", "3"),
        SerialData(utc(START_S - 4985), "a", "\xff"),
    ]
    (tmp_path / "steps.jsonl").write_bytes(b"".join(map(encode_input, items)))
    chunks = list(read_chunks(Selection(tmp_path / "steps.jsonl")))
    assert [chunk.time_s for chunk in chunks] == [100, 115, 115, 130]
    assert chunks[-1].data == b"\xff"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("play site.toml", "not a line of a recording"),
        ("play day.jsonl --from 2021-01-01", "no serial data between"),
        ("play day.jsonl --port visibility=cable", "needs a --config"),
        ("play day.jsonl --config site.toml --port wind=cable", "['visibility']"),
        ("play day.jsonl --config site.toml --port visibility=cable --speed 100", "use --speed 11 or less"),
        ("play day.jsonl --config site.toml --port visibility=cable", "cable is not there"),
        ("record --config site.toml --out day.jsonl", "exists"),
        ("record --config site.toml --out new.jsonl --minutes 0.005", "no port sent anything"),
    ],
)
def test_mistakes_are_named_and_change_nothing(site, refusal, arguments, complaint):
    before = {path: path.read_bytes() for path in site.iterdir()}
    assert complaint in refusal(arguments)
    assert {path: path.read_bytes() for path in site.iterdir()} == before


def test_play_leaves_the_link_to_a_real_port_alone(site, refusal):
    (site / "adapter").touch()
    (site / "line").symlink_to("adapter")
    assert "real port" in refusal("play day.jsonl --config site.toml")
    assert (site / "line").readlink().name == "adapter"


@pytest.mark.parametrize(("name", "stop"), [("new.jsonl", signal.SIGINT), ("new.jsonl.xz", signal.SIGTERM)])
def test_record_keeps_every_byte_until_it_is_stopped(site, start, name, stop):
    sent = FRAMES[0] + FRAMES[1].replace(b"101", b"1\xff1")
    with PseudoTerminal(site / "line") as sensor:
        recorder = start(f"record --config site.toml --out {name}")
        assert "open" in recorder.stderr.readline()
        sensor.write(sent)
        assert "first valid frame" in recorder.stderr.readline()
        assert "first refused frame" in recorder.stderr.readline()
        recorder.send_signal(stop)
        assert recorder.wait(30) == 0
    assert "visibility: 1 valid frames, 1 refused" in recorder.stderr.read()
    assert b"".join(chunk.data for chunk in read_chunks(Selection(site / name))) == sent
    if name.endswith("jsonl"):
        assert json.loads((site / name).read_text().splitlines()[-1]).keys() == {"time", "sensor", "data"}
