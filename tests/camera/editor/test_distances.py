import pytest
from hypothesis import given
from hypothesis import strategies as st

from camera.editor.distances import distance_text, read_distance
from camera.errors import CameraError
from camera.settings import Landmark


def metres(text):
    return read_distance(text, "49.0736, 20.2411", 0).metres


@pytest.mark.parametrize(
    ("text", "expected_m"),
    [
        *[(text, 1125) for text in ("1125", "1.125 km", "1,125KM", " 1 125 m", "1\u00a0125", "1125 metres")],
        *[("17 m", 17), ("2,5 m", 2.5), (".5 km", 500), ("108.5", 108.5), ("2 kilometers", 2000)],
        *[("1000 ft", 304.8), ("1.5 NM", 2778), ("1 mi", 1609.344)],
        *[("49.0826, 20.2411", 1001), ("49°04'57\"N 20°14'28\"E", 990), ("490457N 0201428E", 990)],
    ],
)
def test_the_ways_that_people_write_a_distance(text, expected_m):
    assert metres(text) == expected_m


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        *[(text, "Add the unit") for text in ("2.5", "2,5", "14", "0.850")],
        *[(text, "thousands separator") for text in ("1,200", "1.200 m", "12.500 ft")],
        *[(text, "Write a distance") for text in ("", "km", ".", "-300", "far", "1e3")],
        *[("0 m", "more than zero"), ("301 km", "at most"), ("49.0736, 20.2411", "camera's own")],
        *[("20.2411, 49.0826", "latitude come first"), ("49.06, 20.2411", "faces 0°")],
    ],
)
def test_what_is_unclear_is_not_guessed(text, advice):
    with pytest.raises(CameraError, match=advice):
        metres(text)


@given(st.text("0123456789.,- kmNE"))
def test_any_text_is_a_distance_within_the_limits_or_refused(text):
    try:
        assert 0 < metres(text) <= 300_000
    except CameraError as refusal:
        assert str(refusal).endswith((".", "?"))


@given(st.integers(1, 300_000_000))
def test_a_saved_distance_reads_back(millimetres):
    landmark = Landmark(name="mast", distance_m=millimetres / 1000, box=(0, 0, 9, 9))
    assert metres(distance_text(landmark, (0, 0))) == landmark.distance_m
