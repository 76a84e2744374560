"""What must hold for every kind of message of every instrument."""

import random
import re
import subprocess
import sys
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from edge.met.quantities import SENSOR_QUANTITIES
from firmware_io.instruments.drivers import DRIVERS
from firmware_io.readings import Rejected
from firmware_io.serial.line import Line
from tests.firmware_io.fuzz import check, unsealed
from tests.support.paths import ROOT
from tests.support.wire import VARIANTS, WEATHER, frame, label, readings, results, sensor

every_variant = pytest.mark.parametrize("settings", VARIANTS, ids=label)
visibility_variants = pytest.mark.parametrize(
    "settings", [each for each in VARIANTS if each.measures_visibility], ids=label
)


def mor(found):
    return [reading.values["mor_1min_m"] for reading in found if reading.values.get("mor_1min_m") is not None]


def test_every_driver_has_a_sample():
    assert {settings.driver for settings in VARIANTS} == set(DRIVERS)


@every_variant
def test_what_is_encoded_is_decoded(settings):
    found = results(settings, frame(settings))
    values = {name: value for reading in found for name, value in reading.values.items()}
    compared = {name: value for name, value in values.items() if name in WEATHER and value is not None}
    assert compared
    assert compared == pytest.approx({name: WEATHER[name] for name in compared}, rel=0.002)
    assert not any(reading.warnings or reading.fault for reading in found)


@every_variant
def test_grouping_of_bytes_does_not_matter(settings):
    data = frame(settings) * 3
    whole = results(settings, data)
    assert whole == results(settings, frame(settings)) * 3
    assert results(settings, *(bytes([byte]) for byte in data)) == whole


@every_variant
def test_a_truncated_frame_gives_no_wrong_value(settings):
    data = frame(settings)
    good = readings(settings, data)
    right = {item for reading in good for item in reading.values.items()}
    for length in range(1, len(data)):
        found = readings(settings, data[:length], data, data)
        assert found[-len(good) :] == good
        assert {item for reading in found for item in reading.values.items()} <= right, data[:length]


@every_variant
def test_noise_is_counted_and_the_frames_after_it_are_read(settings):
    data = frame(settings)
    found = results(settings, random.Random(1).randbytes(3000), b"\r\n", data)
    good = readings(settings, data)
    assert found[-len(good) :] == good
    assert found[: -len(good)]
    assert all(isinstance(result, Rejected) for result in found[: -len(good)])


@visibility_variants
def test_one_frame_is_enough_after_a_wrong_speed(settings):
    assert mor(readings(settings, b"\xf8\x80\x00" * 2000, frame(settings))) == [250]


@visibility_variants
def test_a_hardware_error_is_unknown(settings):
    (reading,) = results(settings, frame(settings, mor_1min_m=None))
    assert reading.values["mor_1min_m"] is None


@visibility_variants
def test_lost_bytes_never_raise_the_visibility(settings):
    data = frame(settings)
    for start in range(len(data)):
        for end in range(start + 1, min(start + 60, len(data))):
            assert max(mor(readings(settings, data, data[:start] + data[end:]))) == 250, (start, end)


@visibility_variants
def test_a_character_with_a_parity_error_spoils_its_frame(settings):
    data = frame(settings).rstrip(b"\r\n")
    for place in range(len(data)):
        assert not readings(settings, data[:place] + b"\x00" + data[place + 1 :] + b"\r\n"), place


@pytest.mark.parametrize("settings", {each.driver: each for each in VARIANTS}.values(), ids=label)
def test_endless_input_takes_bounded_memory(settings):
    line = Line([settings])
    chunk = b"7" * 4096
    line.feed(frame(settings)[:8])
    tracemalloc.start()
    rejected = sum(len(line.feed(chunk)) for _ in range(200))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rejected
    assert peak < 150_000


@pytest.mark.slow
@hypothesis_settings(max_examples=1000)
@given(
    st.sampled_from(VARIANTS),
    st.lists(
        st.tuples(
            st.integers(0, 150),
            st.integers(0, 8),
            st.binary(max_size=3) | st.sampled_from([b" ", b",", b"-", b"/", b".", b"9999", b"nan", b"1e9"]),
        ),
        max_size=3,
    ),
)
def test_damaged_frames_with_right_checksums(settings, edits):
    data = unsealed(settings, frame(settings))
    for place, length, text in edits:
        place %= len(data) + 1
        data = data[:place] + text + data[place + length :]
    check(settings, data)


@pytest.mark.parametrize(("driver", "text"), [("lt31", b"LT \x02VIS   250200 AL 0")])
def test_what_the_fuzzer_found(driver, text):
    check(sensor(driver), text)


def test_only_the_drivers_in_use_are_imported():
    script = (
        "import sys, firmware_io.serial.link, firmware_io.serial.settings as s;"
        "s.SensorSettings(name='v', driver='fd12', port='p'); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "firmware_io.instruments.fd12" in modules
    assert not {"firmware_io.instruments.wxt", "firmware_io.instruments.biral", "numpy"} & set(modules)


@every_variant
def test_every_quantity_that_is_sent_is_in_the_table(settings):
    names = {name for reading in readings(settings, frame(settings)) for name in reading.values}
    assert names
    assert names <= set(SENSOR_QUANTITIES)


def test_every_quantity_that_a_driver_spells_is_in_the_table():
    """This also finds those in messages that no sample holds."""
    source = "".join(path.read_text() for path in (ROOT / "firmware_io/instruments").glob("*.py"))
    with_unit = re.findall(r'"([a-z]\w*_(?:m|ms|c|pct|deg|hpa|oktas|h|m2))"', source)
    assert {"ceiling_m", "wind_gust_ms", "luminance_cd_m2"} <= set(with_unit)
    assert set(with_unit) <= set(SENSOR_QUANTITIES)
