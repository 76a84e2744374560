"""The box's export, alone and beside the airport's reports."""

import pytest

from edge.errors import UserError
from tests.exporter.archives.views import values

REPORTS = "202401010000 METAR LEST 010000Z 00000KT 0800 FG VV001 05/05 Q1020=\n"


def export(place):
    return (
        "time,mor_m,humidity_pct,weather,doubted,station,latitude,longitude\n"
        f"2024-03-01T00:00:00Z,9000,99,//,mor_m:stuck,{place}\n2024-03-01T00:01:00Z,400,98,,,{place}\n"
    )


def test_doubted_values_are_left_out_and_counted(read):
    archive = read(export("home,42.9,-8.42"))
    assert (values(archive, "mor_m"), values(archive, "humidity_pct")) == ([None, 400], [99, 98])
    assert archive.history.weather.tolist() == ["//", ""]
    assert "mor_m: doubted by the box: 1" in str(archive.account)


@pytest.mark.parametrize("name", ["lest", "santiago", "home", ""])
@pytest.mark.parametrize("step", [1, -1])
def test_an_export_from_the_airport_joins_its_reports_and_each_file_is_accounted_for(read, name, step):
    archive = read(*[REPORTS, export(f"{name},42.9,-8.42")][::step])
    assert (archive.station, len(archive.history), archive.position()) == ("LEST", 3, (42.9, -8.42))
    assert "1 rows from 2024-01-01 to 2024-01-01, 1 with visibility_m and 0 with mor_m" in str(
        archive.account
    )
    assert "2 rows from 2024-03-01 to 2024-03-01, 0 with visibility_m and 1 with mor_m" in str(
        archive.account
    )


def test_an_export_from_elsewhere_does_not(read):
    with pytest.raises(UserError, match="2 stations"):
        read(REPORTS, export("vigo,42.23,-8.63"))


def test_an_icao_code_gives_the_position(read):
    assert read(REPORTS).position() == pytest.approx((42.896, -8.415), abs=0.01)
