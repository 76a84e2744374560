import math
from itertools import pairwise
from statistics import quantiles

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import aviation
from edge.met.visibility import aeronautical_visibility_m, light_range_m, luminance_from_sun, threshold_lx


@given(st.floats(1, 200_000), st.floats(0.1, 100_000), st.floats(1e-7, 1e-2))
def test_a_light_at_its_range_gives_the_threshold_illuminance(mor_m, intensity_cd, threshold):
    range_m = light_range_m(mor_m, intensity_cd, threshold)
    assert intensity_cd * 0.05 ** (range_m / mor_m) / range_m**2 == pytest.approx(threshold, rel=1e-6)


@pytest.mark.parametrize(
    ("model", "luminance", "expected_lx"),
    [
        ("icao", 0, 8e-7),
        ("icao", 100, 4.79e-6),
        ("icao", 10_000, 2.63e-4),
        ("faa", 0, 6.8e-6),
        ("faa", 1000, 1.66e-4),
        ("log089", 0, 1.85e-7),
        ("log089", 1000, 4.68e-5),
    ],
)
def test_threshold_curves(model, luminance, expected_lx):
    assert threshold_lx(luminance, model) == pytest.approx(expected_lx, rel=0.005)


def test_lights_count_at_night_but_not_in_bright_haze():
    assert aeronautical_visibility_m(400, 2, "icao") == pytest.approx(962.4, abs=0.1)
    assert aeronautical_visibility_m(1500, 30_000, "icao") == 1500


def test_zero_mor_is_zero_visibility():
    assert aeronautical_visibility_m(0, 2, "icao") == 0


def test_the_sky_brightens_smoothly_from_night_to_noon():
    levels = [math.log10(luminance_from_sun(tenths / 10)) for tenths in range(-900, 901)]
    assert levels == sorted(levels)
    assert max(b - a for a, b in pairwise(levels)) < 0.05
    assert luminance_from_sun(-18) < 8 < 1000 < luminance_from_sun(10) < 12_000 < luminance_from_sun(60)


def test_agrees_with_an_airports_own_system(data_dir):
    rows = aviation.read_day(data_dir)
    assert quantiles(map(abs, aviation.visibility_errors_pct(rows)), n=100)[98] < 2.5
    assert max(aviation.visibility_errors_pct(rows, measured_luminance=False)) < 5
