"""Whatever a message can carry comes back from our own encoder's frame, in any weather."""

import math
import random

import pytest

from firmware_io.readings import Reading
from tests.support.wire import VARIANTS, frame, label, readings, results

MOR, MEAN, LIGHT, RAIN = "mor_1min_m", "mor_10min_m", "luminance_cd_m2", "precipitation_mm_h"
PROBE = {"temperature_c", "humidity_pct"}
AIR = {*PROBE, "station_pressure_hpa"}
WIND = {"wind_speed_ms", "wind_direction_deg"}
GUSTS = {*WIND, "wind_gust_ms"}
BASE, SKY = {"cloud_base_m"}, {"cloud_base_m", "cloud_oktas", "ceiling_m"}
FD12 = {1: {MOR, RAIN}, 2: {MOR, MEAN, RAIN}, 7: {MOR, MEAN, RAIN, LIGHT}}


def alike(messages, quantities):
    return dict.fromkeys(messages, quantities)


# Written from the manuals and not from the decoders, so that a quantity which is dropped shows.
CARRIED = {
    "fd12": FD12 | {None: {MOR, MEAN}, 0: {MOR}},
    "pwd": FD12 | {None: FD12[2], 0: {MOR, MEAN}},
    "lt31": alike((1, 4), {MOR, LIGHT}) | alike((None, 2), {MOR, LIGHT, RAIN}),
    "fs11": alike((None, 1, 2, 5), {MOR, LIGHT}) | alike((4, 12), {MOR, MEAN, LIGHT}),
    "mitras": alike((None, 5, 6), {MOR, LIGHT}),
    "campbell": alike((0, 1, 2, 3, 6, 9), {MOR})
    | alike((None, 4, 5, 7, 8, 10, 11), {MOR, RAIN, *PROBE})
    | {14: {MOR, RAIN, LIGHT, *PROBE}},
    "biral": {None: {MOR, RAIN, LIGHT}},
    "cl31": {None: SKY, 1: BASE, 2: SKY},
    "ct25k": {None: SKY, 1: BASE, 6: SKY},
    "wxt": {None: {*GUSTS, *AIR, RAIN}, 0: {*GUSTS, *AIR, RAIN}, 1: GUSTS, 2: AIR, 3: {RAIN}},
    "nmea": {None: WIND | AIR},
    "gill": {None: WIND},
    "ptu": {None: {*AIR, "pressure_hpa", "dewpoint_c"}},
}


def weather(draw):
    """Values on steps that every message can hold."""
    base_m, oktas = 10 * draw.randint(1, 600), draw.randint(1, 8)
    return {
        MOR: round(10 * 1500 ** draw.random()),
        MEAN: round(10 * 1500 ** draw.random()),
        LIGHT: round(4 * 10_000 ** draw.random()),
        RAIN: draw.choice([0, round(0.3 * draw.randint(1, 400), 1)]),
        "temperature_c": draw.randint(-450, 500) / 10,
        "dewpoint_c": draw.randint(-450, 300) / 10,
        "humidity_pct": draw.randint(1, 100),
        "station_pressure_hpa": draw.randint(6000, 10_600) / 10,
        "pressure_hpa": draw.randint(9400, 10_600) / 10,
        "wind_speed_ms": draw.randint(0, 500) / 10,
        "wind_gust_ms": draw.randint(0, 600) / 10,
        "wind_direction_deg": draw.randint(0, 359),
        "cloud_base_m": base_m,
        "cloud_oktas": oktas,
        "ceiling_m": base_m + draw.choice([0, 10 * draw.randint(1, 100)]) if oktas >= 5 else math.inf,
        "solar_w_m2": draw.randint(0, 1300),
    }


def carried(settings):
    return set(settings.named_quantities) or CARRIED[settings.driver][settings.message]


def decoded(settings, values):
    found = results(settings, frame(settings, **values))
    assert all(isinstance(result, Reading) for result in found), (found, values)
    return {name: value for reading in found for name, value in reading.values.items()}


@pytest.mark.parametrize("settings", VARIANTS, ids=label)
def test_all_that_went_in_comes_out(settings):
    draw = random.Random(label(settings))
    for values in (weather(draw) for _ in range(200)):
        expected = {name: values[name] for name in carried(settings)}
        if (settings.driver, settings.message) == ("fs11", 1):  # extinction to 0.01 per km, and foot-lamberts
            expected[MOR] = pytest.approx(values[MOR], rel=0.002 + values[MOR] / 590_000, abs=0.1)
            expected[LIGHT] = pytest.approx(values[LIGHT], abs=2.3)
        known = {name: value for name, value in decoded(settings, values).items() if value is not None}
        assert known == expected


@pytest.mark.parametrize("settings", VARIANTS, ids=label)
def test_an_unknown_value_does_not_come_out_as_a_number(settings):
    values = weather(random.Random(1))
    # A Biral has no way to say that the rain is unknown, and the ceiling is derived from the cover.
    exempt = {"ceiling_m"} | ({RAIN} if settings.driver == "biral" else set())
    for name in carried(settings) - exempt:
        assert decoded(settings, values | {name: None}).get(name) is None, name


@pytest.mark.parametrize("settings", [each for each in VARIANTS if each.measures_visibility], ids=label)
def test_lost_bytes_never_raise_any_visibility(settings):
    draw = random.Random(label(settings))
    for values in (weather(draw) for _ in range(300)):
        data = frame(settings, **values)
        start = draw.randrange(len(data))
        damaged = data[:start] + data[start + draw.choice([1, 2, draw.randint(3, 30)]) :]
        right, *others = (reading.values.get(MOR) or 0 for reading in readings(settings, data, damaged))
        assert all(mor_m <= right for mor_m in others), damaged
