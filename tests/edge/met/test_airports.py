import sys

import pytest

from edge.errors import UserError
from edge.met import airports
from edge.met.airports import find_airport, nearest_airports


def test_a_code_gives_the_position_and_the_elevation_in_metres():
    airport = find_airport(" lest ")
    assert (airport.latitude, airport.longitude, airport.elevation_m) == pytest.approx(
        (42.9, -8.41, 370), rel=0.01
    )
    assert find_airport("ZZZZ") is None


def test_the_nearest_airports_leave_out_the_site():
    nearest = nearest_airports(42.896, -8.415, 2, "LEST")
    assert [airport.icao for airport in nearest] == ["LECO", "LEVX"]
    assert nearest[0].distance_km(42.896, -8.415) == pytest.approx(45, abs=1)


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "airportsdata", None)
    airports._airports.cache_clear()
    with pytest.raises(UserError, match="pip install airportsdata"):
        find_airport("LEST")
