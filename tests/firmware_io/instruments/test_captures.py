"""Real recordings. What a logger added is taken out, and what it dropped is put back."""

import json
import lzma
import re
from collections import Counter

import pytest

from firmware_io.readings import Reading
from tests.support.wire import readings, results, sensor


def tally(found):
    return dict(Counter("read" if isinstance(result, Reading) else result.reason for result in found))


def load(path):
    return lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()


@pytest.mark.parametrize(
    ("name", "drivers"),
    [
        ("airport_2020-03-12.fd12", {"visibility": "fd12", "wind": "nmea", "ptu": "wxt"}),
        ("airport_2020-03-12.lt31", {"visibility": "lt31", "wind": "nmea", "ptu": "wxt"}),
        ("lamont_2019-01-03.fd12p", {"visibility": "fd12", "wxt": "wxt"}),
    ],
)
def test_every_recorded_frame_gives_its_value(data_dir, name, drivers):
    lines = [json.loads(line) for line in load(data_dir / "recordings" / f"{name}.jsonl.xz").splitlines()]
    for role, driver in drivers.items():
        frames = [line["data"].encode("latin-1") for line in lines if line["sensor"] == role]
        found = results(sensor(driver), *frames)
        assert tally(found) == {"read": len(frames)}
        if role == "visibility":
            sent = [float(frame.split(b"\x02")[1].split()[1]) for frame in frames]
            assert [reading.values["mor_1min_m"] for reading in found] == sent


def ceilometer_bytes(path):
    data = re.sub(rb"(?m)^\r?(?:-[\dCF].{15,}|\{.*)\n|^[-\d]{10} [:\d]{8},", b"", load(path)).replace(
        b"\r\n", b"\n"
    )
    data = re.sub(rb"\x01?(?:\n )?(CL\w{6})\x02?\n", b"\x01\\1\x02\n", data)
    data = re.sub(rb"(?m)^(?:\d|99)(?= [\d/]{3,4}  \d )", lambda amount: amount[0].rjust(3), data)
    return re.sub(rb"\n(\w{4}\x04)", b"\n\x03\\1", data).replace(b"\n", b"\r\n")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cl31-cl51/*T6052300.DAT", {"read": 120}),
        ("cl31-cl51/*06447*", {"read": 134}),
        ("cl31-cl51/*06418*", {"read": 20}),
        ("cl31-cl51/*08045*", {"read": 20}),
        ("cl31-cl51/06496*", {"read": 52}),
        ("cl31-cl51/07157*", {"read": 10}),
        ("cl31-cl51/celio*", {"read": 3, "cut": 1}),
        ("cl31-cl51/kauniainen*", {"read": 2}),
        ("cl31-cl51/kenttarova*", {"read": 1}),
        ("cl31-cl51/cl31.DAT", {"read": 3}),
        ("cl31-cl51/C5061800*", {"read": 2, "checksum": 1}),
        ("cl31-cl51/cl51-corrupted*", {"read": 2, "checksum": 1}),
        ("ct25k/vaisala*", {"read": 240}),
        ("ct25k/ct25k.dat", {"read": 3}),
    ],
)
def test_ceilometer_captures(data_dir, name, expected):
    (path,) = (data_dir / "captures").glob(name)
    assert tally(results(sensor(path.parent.name.split("-")[0]), ceilometer_bytes(path))) == expected


def test_the_ct25k_capture_has_cover_and_a_ceiling(data_dir):
    found = readings(sensor("ct25k"), ceilometer_bytes(data_dir / "captures/ct25k/ct25k.dat"))
    assert len(found) == 3
    for values in (reading.values for reading in found):
        assert values["cloud_oktas"] >= 5
        assert values["ceiling_m"] == pytest.approx(values["cloud_base_m"], rel=0.25)


@pytest.mark.parametrize(
    ("name", "driver", "expected"),
    [
        ("ct25k_message6.bin", "ct25k", [{"cloud_oktas": 8, "ceiling_m": 61}]),
        (
            "biral_vpf750_default.txt",
            "biral",
            [
                {"mor_1min_m": 9300, "weather": "DZ", "precipitation_mm_h": 0.426}
                | {"luminance_cd_m2": 125, "temperature_c": 8.6, "humidity_pct": 86}
            ],
        ),
        (
            "biral_variants.txt",
            "biral",
            [
                {"mor_1min_m": 142},
                {"mor_1min_m": 142},
                {"mor_1min_m": 300, "warnings": 1},
                {"mor_1min_m": 420},
            ],
        ),
        (
            "wxt_analog.txt",
            "wxt",
            [
                {},
                {},
                {
                    "wind_speed_ms": 0.4,
                    "temperature_c": 13.8,
                    "humidity_pct": 75.2,
                    "station_pressure_hpa": 1015.7,
                },
            ],
        ),
        ("nmea_cv7.txt", "nmea", [{"temperature_c": 26}]),
    ],
)
def test_lines_from_manuals_and_other_sites(data_dir, name, driver, expected):
    found = results(sensor(driver), load(data_dir / "cases" / name))
    for reading, right in zip(found, expected, strict=True):
        said = reading.values | {"weather": reading.weather, "warnings": len(reading.warnings)}
        assert said.items() >= ({"warnings": 0} | right).items()


def test_obscured_sky_and_alarms(data_dir):
    fog, alarms = (
        readings(sensor("cl31"), load(next((data_dir / "captures/cl31-cl51").glob(name))))
        for name in ("*T6052300.DAT", "*06447*")
    )
    ceilings = [reading.values["ceiling_m"] for reading in fog if reading.values["cloud_oktas"] == 8]
    assert (len(ceilings), min(ceilings), max(ceilings)) == (53, 30.5, 70.1)
    assert sum("light path is blocked" in (reading.fault or "") for reading in alarms) == 5


@pytest.mark.parametrize(
    ("name", "driver", "count"),
    [
        ("gill/SKQ*", "gill", 5000),
        ("gill/NBP*", "gill", 3333),
        ("nmea/*", "nmea", 5000),
        ("ptu300/*", "ptu", 5000),
        ("wxt/*", "wxt", 49),
    ],
)
def test_line_captures(data_dir, name, driver, count):
    (path,) = (data_dir / "captures").glob(name)
    data = re.sub(rb"(?m)^\S+Z (?:MET,.*)?", b"", load(path))
    found = results(sensor(driver), data)
    assert tally(found) == {"read": count}
    assert not any(reading.warnings or reading.fault for reading in found)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("PW040406", ["value"] * 3),
        ("PW040712", ["value", "garbled", "value"]),
        ("PW130121", ["value", "value", "hardware error"]),
    ],
)
def test_fd12p_captures(data_dir, name, expected):
    data = re.sub(
        rb"(?m)^.*FD   1(.*)$", b"\x01FD  1\x02\\1\x03\r", load(data_dir / f"captures/fd12p/{name}.DAT")
    )
    found = results(sensor("fd12"), data)
    assert [
        (each.fault or "value") if isinstance(each, Reading) else each.reason for each in found
    ] == expected
