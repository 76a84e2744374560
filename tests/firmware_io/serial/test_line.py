"""Settings, several sensors on one port, and what is said of a sensor that has gone stale."""

import random

import msgspec
import pytest

from firmware_io.readings import Reading
from firmware_io.serial.line import Line
from firmware_io.serial.settings import SensorSettings
from tests.support.wire import frame, readings, results, sensor


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"driver": "fd13"}, "choose from fd12"),
        ({"line_format": "7-E-1"}, "such as 7E1"),
        ({"address": "123"}, "cannot have address"),
        ({"address": "1\r"}, "cannot have address"),
        ({"message": 9}, "does not read message 9"),
        ({"pattern": "{solar_w_m2}"}, "takes no pattern"),
        ({"baudrate": 300}, "baudrate"),
        ({"driver": "text"}, "give a pattern"),
        ({"driver": "text", "pattern": "{solar_w_m2}{temperature_c}"}, "text between"),
        ({"driver": "text", "pattern": "{solar_w_m2}", "scale": {"temperature_c": 2}}, "not in the pattern"),
        ({"driver": "text", "pattern": "{solar_w_m2}", "poll_interval_s": 5}, "give poll"),
    ],
)
def test_mistakes_in_settings(table, words):
    with pytest.raises(msgspec.ValidationError, match=words):
        msgspec.convert({"name": "v", "driver": "fd12", "port": "p"} | table, SensorSettings)


def test_factory_settings():
    assert (sensor("fd12").line_settings, sensor("fd12").polled_every_s) == ((300, "7E1"), 0)
    assert sensor("fd12", baud=1200, line_format="8n1").line_settings == (1200, "8N1")
    assert (sensor("pwd").polled_every_s, sensor("pwd", poll_interval_s=0).polled_every_s) == (15, 0)


@pytest.mark.parametrize(
    ("other", "words"),
    [({}, "own address"), ({"address": "1"}, "own address"), ({"address": 2, "baud": 600}, "same baud")],
)
def test_sensors_that_cannot_share(other, words):
    with pytest.raises(ValueError, match=words):
        Line([sensor("fd12", name="a", address=1), sensor("fd12", name="b", **other)])


@pytest.mark.parametrize(
    "driver", ["fd12", "pwd", "fs11", "lt31", "mitras", "campbell", "biral", "cl31", "ct25k", "wxt", "ptu"]
)
def test_addresses_are_kept_apart(driver):
    first, second, stranger = (sensor(driver, name=f"unit {id}", address=id) for id in (1, 2, 3))
    outcomes = Line([first, second]).feed(frame(second) + frame(stranger) + frame(first))
    assert [(name, type(result)) for name, result in outcomes] == [("unit 2", Reading), ("unit 1", Reading)]


def test_different_protocols_share_a_line():
    sensors = [sensor("fs11"), sensor("gill"), sensor("text", pattern="S {solar_w_m2}")]
    line = Line(sensors)
    outcomes = [outcome for each in sensors * 2 for outcome in line.feed(frame(each))]
    assert [(name, type(result)) for name, result in outcomes] == [
        (each.name, Reading) for each in sensors * 2
    ]


def test_two_units_are_not_mixed_into_one_sensor():
    foggy, clear = frame(sensor("fd12", address=1)), frame(sensor("fd12", address=2), mor_1min_m=9000)
    line = Line([sensor("fd12")])
    line.feed((foggy + clear) * 2)
    found = [result for _, result in line.feed((foggy + clear) * 20)]
    assert {result.values["mor_1min_m"] for result in found[::2]} == {250}
    assert {result.reason for result in found[1::2]} == {"address"}


def test_a_replacement_with_another_id_is_read_at_once():
    old, new = (frame(sensor("fd12", address=id)) for id in (1, 2))
    assert len(readings(sensor("fd12"), old * 30, new * 30, old * 30)) == 90


def test_two_part_frames_are_not_spliced():
    data = frame(sensor("fd12"))
    end_of_mor = data.index(b"250") + 3
    line = Line([sensor("fd12")])
    line.feed(data + data[:end_of_mor], 1000)
    ((_, spliced),) = line.feed(data[end_of_mor - 2 :], 1015)  # would read 25050
    assert spliced.reason == "cut"
    line.feed(data[:end_of_mor], 1030)
    ((_, delayed),) = line.feed(data[end_of_mor:], 1045)
    assert delayed.values["mor_1min_m"] == 250


def test_reset_forgets_a_part_frame():
    data = frame(sensor("fd12"))
    line = Line([sensor("fd12")])
    line.feed(data[:15])
    line.reset()
    assert [result.reason for _, result in line.feed(data[15:])] == ["cut"]


def test_carrier_noise_and_echoed_polls_are_no_errors():
    assert len(results(sensor("fd12"), (b"\x7f~\x05FD\r" + frame(sensor("fd12")) + b"\xff") * 3)) == 3
    assert results(sensor("biral", address=42), b":42D?17\r\n") == []


@pytest.mark.parametrize(
    ("settings", "data", "words"),
    [
        (sensor("fd12"), b"", "silent"),
        (sensor("fd12"), frame(sensor("fd12")), "silent"),
        (sensor("pwd"), b"", "no answer to polls"),
        (sensor("fd12"), random.Random(0).randbytes(200), "only noise at 300 baud 7E1"),
        (sensor("fd12"), b"LINE OPENED\r\n" * 500, "no valid fd12 frames"),
        (sensor("fd12"), frame(sensor("pwd")), "set driver to pwd"),
        (sensor("fd12", address=2), frame(sensor("fd12")), "not address 2"),
        (sensor("fs11"), frame(sensor("fs11")).replace(b"250", b"350"), "checksum"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_trouble_names_the_cause(settings, data, words):
    line = Line([settings])
    line.feed(data)
    assert words in line.trouble(settings.name)
