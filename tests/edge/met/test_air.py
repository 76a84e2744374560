import numpy as np
import pytest

from edge.met import units
from edge.met.air import dewpoint_c, humidity_pct, qnh_hpa

# Saturation vapour pressure over water, hPa (Smithsonian Meteorological Tables).
SATURATION_HPA = {-20: 1.2540, -10: 2.8627, 0: 6.1078, 10: 12.272, 20: 23.373, 30: 42.430}


@pytest.mark.parametrize(("temperature", "dewpoint"), [(30, 20), (20, 10), (20, 0), (0, -10), (-10, -20)])
def test_humidity_and_dew_point_agree_with_the_vapour_pressure_table(temperature, dewpoint):
    expected_pct = 100 * SATURATION_HPA[dewpoint] / SATURATION_HPA[temperature]
    assert humidity_pct(temperature, dewpoint) == pytest.approx(expected_pct, abs=0.2)
    assert dewpoint_c(temperature, expected_pct) == pytest.approx(dewpoint, abs=0.1)


def test_saturated_air_is_at_its_dew_point_and_unknown_stays_unknown():
    temperatures = np.array([-30, 0, 35, np.nan])
    np.testing.assert_allclose(dewpoint_c(temperatures, np.full(4, 100.0)), temperatures, atol=1e-9)


@pytest.mark.parametrize(("elevation_m", "pressure_hpa"), [(0, 1013.25), (500, 954.61), (2000, 794.95)])
def test_the_standard_atmosphere_has_standard_qnh_at_every_height(elevation_m, pressure_hpa):
    assert qnh_hpa(pressure_hpa, elevation_m) == pytest.approx(1013.25, abs=0.02)


def test_units():
    assert pytest.approx(units.STATUTE_MILE_M) == 5280 * units.FOOT_M
    assert pytest.approx(1013.25, abs=0.01) == 29.9213 * units.INCH_HG_HPA
    assert pytest.approx(5.144, abs=0.001) == 10 * units.KNOT_MS
