import pytest

from edge.errors import UserError
from exporter.archives import sheets
from tests.exporter.archives.views import first_row, times, values

REBUILT = """\
station,valid,metar
DBQ,1999-03-01 01:00,DBQ 010100Z AUTO ////03KT 1/4SM OVC002 04/04 RMK T00400040 IEM_DS3505
DBQ,1999-03-01 02:00,METAR KDBQ 010200Z AUTO 00000KT 1SM OVC002 05/04 RMK AO2 T00500040 IEM_GHCNH
DBQ,1999-03-01 03:00,KDBQ 010300Z AUTO 00000KT 3/4SM BR OVC002 06/04 A3001 RMK AO2 IEM_GHCNH
"""


def test_rebuilt_reports_give_no_outcomes_but_genuine_ones_from_the_same_source_do(read):
    archive = read(REBUILT)
    assert (values(archive), values(archive, "ceiling_m")) == ([None, None, 1207], [None, None, 60.96])
    assert (archive.station, values(archive, "temperature_c")) == ("KDBQ", [4, 5, 6])
    assert "of rebuilt reports: 2" in str(archive.account)
    assert values(read(REBUILT, keep_rebuilt=True)) == [402, 1609, 1207]


def minutes(coefficients, station="DBQ", zone="UTC"):
    header = (
        f"station,station_name,valid({zone}),tmpf,sknt,vis1_coeff,vis1_nd,vis2_coeff,ptype,precip,pres1\n"
    )
    return header + "".join(
        f"{station},DUBUQUE,2023-01-05 06:{minute:02},41,10,{first},N,{second},R-,0.01,28.80\n"
        for minute, (first, second) in enumerate(coefficients)
    )


def test_one_minute_files_give_mor_from_the_extinction(read):
    archive = read(minutes([(10, 1), ("M", 2), (0, "M")], zone="America/Chicago"))
    assert (archive.station, times(archive)[0], archive.history.weather[0]) == (
        "KDBQ",
        "2023-01-05 12:00",
        "-RA",
    )
    assert values(archive, "mor_1min_m") == [300, 1498, None]
    row = first_row(archive)
    assert (row["temperature_c"], row["precipitation_mm_h"]) == (5, 15.24)
    assert (row["station_pressure_hpa"], row["pressure_hpa"]) == pytest.approx((975.3, 1014), abs=1)


@pytest.mark.parametrize("rows_at_once", [3, 1000])
def test_mor_is_the_mean_extinction_of_the_last_ten_minutes_of_that_station(read, monkeypatch, rows_at_once):
    monkeypatch.setattr(sheets, "ROWS_AT_ONCE", rows_at_once)
    other = minutes([(50, "M")] * 20, "ALO")
    archive = read(other + minutes([(1, "M")] * 10 + [(11, "M")] * 10).partition("\n")[2], stations=("DBQ",))
    assert values(archive, "mor_m")[::5] + values(archive, "mor_m")[-1:] == [2996, 2996, 1498, 428, 272]


def test_a_one_minute_file_that_does_not_name_its_zone_is_refused(read):
    with pytest.raises(UserError, match="--timezone"):
        read(minutes([(1, 1)]).replace("valid(UTC)", "valid"))
