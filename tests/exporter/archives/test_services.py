"""The weather services' formats, on made-up rows."""

import math

import pytest

from edge.errors import UserError
from tests.exporter.archives.views import first_row, times, values

IEM = "station,valid,lon,lat,tmpf,sknt,vsby,skyc1,skyl1,skyc2,skyl2,wxcodes\n"


def iem(station, *miles):
    return IEM + "".join(
        f"{station},2024-01-01 0{hour}:00,-8.4,42.9,41.00,M,{text},FEW,100.00,OVC,500.00,-DZ FG\n"
        for hour, text in enumerate(miles)
    )


def test_iem_without_reports_needs_its_zone(read):
    with pytest.raises(UserError, match="--timezone"):
        read(iem("ZZZZ", "0.25"))
    archive = read("#DEBUG: Time Zone     -> America/Chicago\n" + iem("ZZZ", "0.25"))
    assert (times(archive), archive.station, archive.position()) == (
        ["2024-01-01 06:00"],
        "KZZZ",
        (42.9, -8.4),
    )
    sky = {"cloud_oktas": 8, "cloud_base_m": 30.48, "ceiling_m": 152.4}
    assert first_row(archive) == {"visibility_m": 402, "temperature_c": 5} | sky


@pytest.mark.parametrize(
    ("miles", "metres"),
    [(["0.19", "0.62", "6.21"], [300, 1000, 10_000]), (["0.06", "0.62", "10.00"], [101, 1006, 16_093])],
)
def test_iem_miles_return_to_the_steps_that_were_reported(read, miles, metres):
    assert values(read(iem("ZZZZ", *miles), timezone="UTC")) == metres


def isd(time, kind="FM-12", visibility="0004001N1", ceiling="000601MN", rest=""):
    control = f"000099000199999{time}4+50500-004250{kind}+010099999V020"
    return f"{control}2301N00211{ceiling}{visibility}-00151-00201102501{rest}\n"


def test_isd_fields_and_quality_codes(read):
    archive = read(
        isd("202401010000", rest="ADDGF108991081999000601999999MA1102401101201MW1451OC100801")
        + isd("202401010300", visibility="0004003N1", ceiling="999999MN")
        + isd("202401010600", visibility="999999999", ceiling="220001MY")
        + isd("202401012359", kind="SOD  ")
    )
    assert first_row(archive) == {
        **{"visibility_m": 400, "temperature_c": -1.5, "dewpoint_c": -2, "wind_direction_deg": 230},
        **{"wind_speed_ms": 2.1, "wind_gust_ms": 8, "pressure_hpa": 1024, "station_pressure_hpa": 1012},
        **{"cloud_oktas": 8, "cloud_base_m": 60, "ceiling_m": 60},
    }
    assert (values(archive), values(archive, "ceiling_m")) == ([400, None, 10_000], [60, None, math.inf])
    assert (archive.history.weather[0], archive.position()) == ("FG", (50.5, -4.25))


def test_isd_prefers_a_quoted_report_and_drops_the_synop_beside_it(read):
    quoted = "REMMET060METAR ZZZZ 010020Z 23004KT 0350 R27/0600N FZFG VV002 M02/M02 Q1024="
    archive = read(isd("202401010000") + isd("202401010020", "FM-15", rest=quoted) + isd("202401010600"))
    assert (values(archive), values(archive, "rvr_m")) == ([350, 400], [600, None])


def test_isd_as_csv(read):
    archive = read(
        "STATION,DATE,REPORT_TYPE,WND,CIG,VIS,TMP,DEW,SLP,MA1\n99000199999,2024-01-01T00:00:00,FM-15,"
        '"230,1,N,0021,1","00060,1,M,N","000400,1,N,1","-0015,1","+9999,9","10250,1","10240,1,99999,9"\n'
    )
    assert first_row(archive) == {
        **{"visibility_m": 400, "temperature_c": -1.5, "wind_direction_deg": 230, "wind_speed_ms": 2.1},
        **{"pressure_hpa": 1024, "ceiling_m": 60},
    }


LCD = (
    "STATION,DATE,REPORT_TYPE,HourlyVisibility,HourlyDryBulbTemperature,HourlyAltimeterSetting,"
    "HourlySkyConditions,HourlyPresentWeatherType,HourlyPrecipitation,REM\n1,2024-07-01T00:51:00,FM-15,"
)


def test_lcd_is_in_standard_time_even_in_summer(read):
    text = LCD + "0.25V,50s,30.00,SCT:04 2 BKN:07 10,-RA:02 FZ:8 FG:2 |FG:35 |,T,\n"
    with pytest.raises(UserError, match="local standard time"):
        read(text)
    archive = read(text, timezone="America/New_York")
    assert (times(archive), archive.history.weather[0]) == (["2024-07-01 05:51"], "-RA FZFG")
    assert first_row(archive) == {
        **{"visibility_m": 402, "temperature_c": 10, "pressure_hpa": 1015.917, "precipitation_mm_h": 0},
        **{"cloud_oktas": 6, "cloud_base_m": 60.96, "ceiling_m": 304.8},
    }


def test_lcd_tells_kilometres_from_miles_by_its_pressures(read):
    metric = read(LCD + "0.402,10.0,1015.9,,,,\n", timezone="UTC-5")
    assert first_row(metric) == {"visibility_m": 402, "temperature_c": 10, "pressure_hpa": 1015.9}
    with pytest.raises(UserError, match="miles or kilometres"):
        read(LCD + "0.402,10.0,,,,,\n", timezone="UTC-5")


def test_lcd_checks_the_zone_against_the_reports_that_it_quotes(read):
    text = LCD + "0.25,50,30.00,,,,MET09 METAR KZZZ 010551Z 00000KT 1/4SM FG VV002 10/10 A3000\n"
    assert values(read(text, timezone="UTC-5"), "ceiling_m") == [60.96]
    with pytest.raises(UserError, match="not in UTC-4"):
        read(text, timezone="UTC-4")


@pytest.mark.parametrize(
    ("heading", "time", "sky"),
    [
        ("Station_ID|Year|Month|Day|Hour|Minute", "2024|01|01|06|20", "sky_cover"),
        ("STATION|DATE", "2024-01-01T06:20:00", "sky_cover_summation"),
    ],
)
def test_ghcnh(read, heading, time, sky):
    archive = read(
        f"{heading}|temperature|temperature_Quality_Code|visibility|wind_direction|"
        f"{sky}_1|{sky}_baseht_1|pres_wx_MW1\n"
        f"ZZ001|{time}|55.0|3|1.200|999|OVC:08|+00090|BR:10\n"
    )
    assert (times(archive), archive.history.weather[0]) == (["2024-01-01 06:20"], "BR")
    assert first_row(archive) == {"visibility_m": 1200, "cloud_oktas": 8, "cloud_base_m": 90, "ceiling_m": 90}


CANADA = '"Temp (°C)","Wind Dir (10s deg)","Wind Spd (km/h)","Visibility (km)","Stn Press (kPa)","Weather"\n'
CANADA_ROW = '"2024-07-01 00:00","9.5","27","18","0.4","100.00","Rain,Fog"\n'


@pytest.mark.parametrize(
    "text",
    [
        f'"Latitude","49.2"\n"Longitude","-123.2"\n"Climate Identifier","77"\n\n'
        f'"Date/Time",{CANADA}{CANADA_ROW}',
        f'"Longitude (x)","Latitude (y)","Climate ID","Date/Time (LST)",{CANADA}'
        f'"-123.2","49.2","77",{CANADA_ROW}',
    ],
)
def test_environment_canada(read, text):
    with pytest.raises(UserError, match="local standard time"):
        read(text)
    archive = read(text.encode("cp1252"), timezone="America/Vancouver")
    assert (times(archive), archive.station, archive.position()) == (
        ["2024-07-01 08:00"],
        "77",
        (49.2, -123.2),
    )
    assert first_row(archive) == {
        **{"visibility_m": 400, "temperature_c": 9.5, "wind_direction_deg": 270, "wind_speed_ms": 5},
        "station_pressure_hpa": 1000,
    }
    assert archive.history.weather[0] == "-RA FG"
