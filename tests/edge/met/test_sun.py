import numpy as np
import pandas as pd
import pytest
from pvlib.solarposition import spa_python

from edge.met.sun import azimuth_deg, elevation_deg

TIMES_S = np.random.default_rng(0).uniform(8.0e8, 2.5e9, 2000).round()  # 1995 to 2049


@pytest.mark.parametrize(
    ("latitude", "longitude"), [(42.9, -8.4), (-33.9, 151.2), (0.0, 179.9), (78.2, 15.5), (36.6, -97.5)]
)
def test_position_agrees_with_nrel_algorithm(latitude, longitude):
    expected = spa_python(pd.to_datetime(TIMES_S, unit="s", utc=True), latitude, longitude)
    assert np.abs(elevation_deg(TIMES_S, latitude, longitude) - expected.elevation).max() < 0.02
    turn_deg = (azimuth_deg(TIMES_S, latitude, longitude) - expected.azimuth + 180) % 360 - 180
    assert np.abs(turn_deg * np.cos(np.radians(expected.elevation))).max() < 0.02


def test_a_single_time_gives_the_same_as_an_array():
    assert elevation_deg(float(TIMES_S[0]), 52.1, 5.2) == pytest.approx(elevation_deg(TIMES_S, 52.1, 5.2)[0])
