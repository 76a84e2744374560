import pytest
from hypothesis import given
from hypothesis import strategies as st

from camera.editor.coordinates import distance_and_bearing, parse_point
from camera.errors import CameraError


@pytest.mark.parametrize(
    "text",
    [
        "42.896389, -8.415",
        " (42.896389 −8.415) ",
        "42,896389; -8,415",
        "42,896389, -8,415",
        "42.896389°N 8.415°W",
        "42°53'47\"N 8°24'54\"W",
        "n42 53.7833, w008 24.9",
        "425347N 0082454W",
        "425347.00N/0082454.00W",
        "4253.7833N00824.9W",
    ],
)
def test_the_ways_that_people_write_a_position(text):
    assert parse_point(text) == pytest.approx((42.896389, -8.415), abs=1e-5)


@pytest.mark.parametrize("text", ["", "42.9", "95, 8", "42 61 N 8 0 W", "8.4W 42.9N", "nan, nan", "1 2 3"])
def test_what_is_no_position(text):
    with pytest.raises(CameraError, match="latitude, then longitude"):
        parse_point(text)


@given(st.text("0123456789.,-NSEW °'"))
def test_any_text_is_a_position_on_earth_or_refused(text):
    try:
        latitude, longitude = parse_point(text)
    except CameraError as refusal:
        assert "latitude, then longitude" in str(refusal)
    else:
        assert abs(latitude) <= 90 and abs(longitude) <= 180


def test_the_geodesic_from_flinders_peak_to_buninyong():
    start = parse_point("37 57 03.72030 S 144 25 29.52440 E")
    end = parse_point("37 39 10.15610 S 143 55 35.38390 E")
    distance_m, bearing_deg = distance_and_bearing(start, end)
    assert distance_m == pytest.approx(54_972.27, abs=1)
    assert bearing_deg == pytest.approx(306.87, abs=0.2)


def test_across_the_date_line():
    assert distance_and_bearing((0, 179.995), (0, -179.995)) == pytest.approx((1113.19, 90), abs=0.01)
