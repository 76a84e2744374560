import io
from datetime import datetime, time

import openpyxl
import pytest

from edge.errors import UserError
from tests.exporter.archives.views import first_row, times, values

VISIBILITY = '[columns]\nvisibility_m = { name = "vis", unit = "km" }\n'


def log(*stamps):
    return "when,vis\n" + "".join(f"{stamp},{number}\n" for number, stamp in enumerate(stamps, 1))


def test_units_codes_and_the_place(read):
    archive = read(
        "Day,HH,Sight,RVR,T,Wind,QFE,Sky\n20240131,24,0.25,3333,41,10,95.5,Light Freezing Drizzle\n"
        "20240201,1,-99,2600,n.a.,CALM,95.5,Cloudy\n20240201,2,1,OVER,41,0,95.5,Patches of Fog\n",
        columns="""
        time = ["day", "hh"]
        timezone = "UTC+5:30"
        station = "home"
        latitude = 28.6
        longitude = 77.1
        elevation_m = 500
        missing = [-99, "n.a."]
        [columns]
        visibility_m = { name = "Sight", unit = "mi" }
        rvr_m = { name = "RVR", unit = "m", above_range = [3333, "over"], range_top = 2000 }
        temperature_c = { name = "T", unit = "°F" }
        wind_speed_ms = { name = "Wind", unit = "kt" }
        station_pressure_hpa = { name = "QFE", unit = "kPa" }
        weather = { name = "Sky" }
        """,
    )
    assert times(archive)[0] == "2024-01-31 18:30"
    assert first_row(archive) == pytest.approx(
        {"visibility_m": 402.3, "rvr_m": 2000, "temperature_c": 5, "wind_speed_ms": 5.1}
        | {"station_pressure_hpa": 955, "pressure_hpa": 1013.6},
        abs=0.1,
    )
    assert (values(archive)[1], values(archive, "rvr_m"), archive.account.rejected) == (None, [2000] * 3, {})
    assert list(archive.history.weather) == ["-FZDZ", "", "BCFG"]
    assert (archive.station, archive.position()) == ("HOME", (28.6, 77.1))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (f'time = "when"\n{VISIBILITY}', "--timezone"),
        (f'time = "when"\ntimezone = "IST"\n{VISIBILITY}', "not a time zone"),
        (f'time = "whence"\ntimezone = "UTC"\n{VISIBILITY}', "lacks the column map's time column"),
        (f'time = "when"\nzone = "UTC"\n{VISIBILITY}', "unknown key `zone`"),
        (f'time = "when"\ndate_order = "dmy"\n{VISIBILITY}', "choose from day-first, month-first"),
        ('time = "when"\n[columns]\nvisibility_m = { name = "vis" }', "needs a unit"),
        ('time = "when"\n[columns]\nvisibility_m = { name = "vis", unit = "kt" }', "not a unit of"),
        ('time = "when"\n[columns]\nsight = { name = "vis", unit = "m" }', "not a quantity"),
        ('time = "when"\n[columns]\nmor_m = { name = "MOR", unit = "m" }', "no column 'MOR'"),
        ('time = "when"\n[columns]\nmor_m = { name = "vis", unit = "m", above_range = 9 }', "range_top"),
        ("time = when", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_map_is_named(read, columns, cause):
    with pytest.raises(UserError, match=cause):
        read(log("2024-01-01 00:00"), columns=columns)


MADRID = f'time = "when"\ntimezone = "europe/madrid"\n{VISIBILITY}'


@pytest.mark.parametrize("order", [1, -1])
def test_the_hour_that_repeats_in_autumn_is_told_apart_by_order(read, order):
    clocks = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    archive = read(log(*[f"2024-10-27 {clock}" for clock in clocks[::order]]), columns=MADRID)
    assert [text[-5:] for text in times(archive)] == ["23:30", "00:00", "00:30", "01:00", "01:30", "02:00"]
    assert values(archive) == [1000, 2000, 3000, 4000, 5000, 6000][::order]


def test_a_lone_time_in_that_hour_is_dropped(read):
    archive = read(log("2024-10-27 01:30", "2024-10-27 02:30", "2024-10-27 03:30"), columns=MADRID)
    assert times(archive) == ["2024-10-26 23:30", "2024-10-27 02:30"]


def test_a_time_that_summer_time_skips_shows_the_zone_to_be_wrong(read):
    with pytest.raises(UserError, match=r"keeps no summer time.*UTC\+1"):
        read(log("2024-03-31 02:30"), columns=MADRID)


def test_a_workbook_with_a_title_typed_cells_and_several_sheets(read):
    book = openpyxl.Workbook()
    book.active.append(["Kept by the tower"])
    for title, day, kilometres in (("January", "2024-01-02", 1.234), ("February", "2024-02-01", "0,5")):
        sheet = book.create_sheet(title)
        for row in (
            [title],
            [],
            ["Date", "Time", "vis"],
            [datetime.fromisoformat(day), time(6, 30), kilometres],
        ):
            sheet.append(row)
    book.save(content := io.BytesIO())
    archive = read(content.getvalue(), columns=f'time = ["Date", "Time"]\ntimezone = "UTC"\n{VISIBILITY}')
    assert (times(archive), values(archive)) == (["2024-01-02 06:30", "2024-02-01 06:30"], [1234, 500])
    assert "sheet Sheet" in str(archive.account)


@pytest.mark.parametrize(
    ("name", "time_columns", "column", "rows", "first"),
    [
        (
            "archives/delhi_1996-2017.zip",
            '"datetime_utc"',
            'visibility_m = { name = "_vism", unit = "km" }',
            96_561,
            ("1996-11-01 11:00", 5000),
        ),
        (
            "formats/knmi_twente_mor_2016.csv.xz",
            '"IT_DATETIME"',
            'mor_m = { name = "TOA.MOR_10", unit = "m" }',
            26_205,
            ("2016-01-01 00:00", 2540),
        ),
        (
            "formats/delhi_rvr_2024.csv.xz",
            '"Datetime"',
            'rvr_m = { name = "RWY 11 (TDZ)", unit = "m", above_range = 3333, range_top = 2000 }',
            6839,
            ("2024-01-01 00:00", 2000),
        ),
        (
            "formats/delhi_runway11_2024.xlsx",
            '["Date", "Time"]',
            'temperature_c = { name = "Temperature1MinAvg (DEG C)", unit = "C" }',
            5289,
            ("2024-01-01 00:00", 12),
        ),
    ],
)
def test_real_logs_read_through_the_documented_maps(read, data_dir, name, time_columns, column, rows, first):
    columns = f'time = {time_columns}\ntimezone = "UTC"\n[columns]\n{column}'
    archive = read((data_dir / name).read_bytes(), columns=columns)
    assert (times(archive)[0], *first_row(archive).values()) == first
    assert len(archive.history) == rows


@pytest.mark.parametrize(("time", "name"), [("Zeit", "Höhe (ºC)"), ("Données", "T")])
def test_a_heading_that_is_not_utf_8_is_named_as_the_cause(read, time, name):
    layout = f'time = "{time}"\ntimezone = "UTC"\ncolumns.temperature_c = {{ name = "{name}", unit = "C" }}'
    with pytest.raises(UserError, match="is not UTF-8 text"):
        read(f"{time},{name}\n2024-01-01 00:00,5\n".encode("cp1252"), columns=layout)
