import contextlib
import os
import re
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.clock import utc
from edge.core.inputs import FeedMessage, SerialData, encode_input
from edge.demo import night
from edge.met.sun import elevation_deg
from firmware_io.instruments.drivers import DRIVERS
from firmware_io.serial.settings import SensorSettings
from tests.support.broker import wait_until


def processes_of(scratch):
    """Everything that the demo starts inherits its TMPDIR."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"TMPDIR={scratch}\0".encode() in (process / "environ").read_bytes():
                found.append(process.name)
    return found


def assert_no_process_is_left(scratch):
    wait_until(lambda: not processes_of(scratch), "the demo's processes to end")


def page_at(address):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError), opener.open(address, timeout=10) as page:
        return page.read()


def read_until(demo, pattern):
    for line in demo.stdout:
        if match := re.search(pattern, line):
            return match
    raise AssertionError(f"the demo ended without {pattern}: {demo.stderr.read()}")


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def start(tmp_path, scratch):
    started = []

    def start(*arguments):
        started.append(
            subprocess.Popen(
                [sys.executable, "-c", "from edge.cli import main; main()", "demo", *arguments],
                cwd=tmp_path,
                env=os.environ | {"TMPDIR": str(scratch)},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        return started[-1]

    yield start
    for demo in started:
        demo.kill()
        demo.communicate()


def test_the_night_is_plausible():
    times_s = range(int(night.START_S), int(night.END_S), 60)
    foggy_s = [time_s for time_s in times_s if night.sensor_mor_m(time_s) < 1000]
    assert min(night.sensor_mor_m(night.START_S), night.sensor_mor_m(night.END_S)) > 10_000
    assert all(night.weather(time_s)["humidity_pct"] > 96 for time_s in foggy_s)
    sun_deg = [elevation_deg(time_s, night.LATITUDE, night.LONGITUDE) for time_s in foggy_s]
    assert sun_deg[0] < -18 < 5 < sun_deg[-1]
    half_an_hour_before_s = foggy_s[0] - 1800
    assert night.mor_towards_m(half_an_hour_before_s, 270) < 2000
    assert (
        min(night.sensor_mor_m(half_an_hour_before_s), night.mor_towards_m(half_an_hour_before_s, 90)) > 5000
    )


@pytest.mark.slow
def test_the_story_of_the_night(start, scratch):
    demo = start()
    story, errors = demo.communicate(timeout=400)
    assert (demo.returncode, errors) == (0, "")
    position = 0
    for event in (
        r"sensor +MOR \d\d km",
        r"TAF +TAF XDEM",
        r"neighbour +METAR XWST .* FG",
        r"camera .* m to the [SNW, ]*W",
        r"sensor +MOR \d\d\d m",
        r"alert +ACTIVE",
        r"sensor +MOR \d\d m, RVR 27 \d+ m",
        r"alert +NONE",
    ):
        match = re.compile(event).search(story, position)
        assert match, f"no {event} in its place in\n{story}"
        position = match.end()
    assert re.search(r"alert +WA(TCH|RNING)", story[: story.index("ACTIVE")])
    assert "LVP conditions" in story and re.search(r"lvp alert +ACTIVE", story)
    assert "Westfield has had fog" in story and "ceiling 100 ft" in story
    assert_no_process_is_left(scratch)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, pytest.param(signal.SIGKILL, marks=pytest.mark.slow)])
def test_nothing_outlives_it(start, scratch, stop):
    demo = start()
    address = read_until(demo, r"Display +(\S+)")[1]
    read_until(demo, r"\d\d:\d\d +camera")
    assert b"<html" in wait_until(lambda: page_at(address), "the display")
    assert len(processes_of(scratch)) >= 4  # the demo, the service, its camera process and the display
    demo.send_signal(stop)
    _, errors = demo.communicate(timeout=60)
    assert_no_process_is_left(scratch)
    if stop == signal.SIGINT:
        assert (demo.returncode, errors, list(scratch.iterdir())) == (0, "", [])


@pytest.mark.slow
def test_a_recording_with_its_feeds_leaves_the_real_site_alone(start, tmp_path):
    (tmp_path / "site.toml").write_text(
        """
        site = {id = "field", latitude = 50, longitude = 0}
        storage = {directory = "store"}
        sensor = [{name = "mast", driver = "fd12", port = "line"}]
        feed = [{name = "screen", topic = "screen"}]
        """
    )
    frame = DRIVERS["fd12"].encode(
        {"mor_1min_m": 120}, SensorSettings(name="mast", driver="fd12", port="line")
    )
    with (tmp_path / "day.jsonl").open("wb") as recording:
        for moment in (utc(night.START_S + 60 * minute) for minute in range(3000)):
            recording.write(
                encode_input(FeedMessage(moment, "screen", '{"temperature_c": 4, "dewpoint_c": 3}'))
            )
            recording.write(encode_input(SerialData(moment, "mast", frame.decode())))
    demo = start("--recording", "day.jsonl", "--config", "site.toml")
    read_until(demo, "MOR 120 m, 4.0 °C, dew point 3.0 °C")
    demo.terminate()
    assert demo.wait(60) == 0
    assert {path.name for path in tmp_path.iterdir()} == {"site.toml", "day.jsonl", "scratch"}


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [(["--recording", __file__], "go together"), (["--from", "2020-03-12"], "part of a --recording")],
)
def test_mistakes(arguments, complaint):
    result = CliRunner().invoke(main, ["demo", *arguments])
    assert result.exit_code == 1
    assert complaint in result.stderr
