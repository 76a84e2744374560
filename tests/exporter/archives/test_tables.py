import csv
import io
import math
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import UserError
from edge.nowcast.history import History
from edge.nowcast.table import write_table
from exporter.archives.dates import read_stamp
from exporter.archives.numbers import read_number
from exporter.archives.reading import read_archives
from tests.exporter.archives.views import times, values

CLEAN = "time,visibility_m,temperature_c\n2024-01-13 06:00,1200,-0.5\n2024-01-13 18:30,800,2\n"


def hourly(header, cell, hours=48, minute=0):
    start = datetime.fromisoformat("2024-01-01")
    return f"time,{header}\n" + "".join(
        f"{start + timedelta(hours=hour, minutes=minute)},{cell}\n" for hour in range(hours)
    )


def written(history, **options):
    write_table(history, text := io.StringIO(), **options)
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n") + ",,\r\n\r\n",
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        "Fog log\n\nTime; Visibility (m); TEMPERATURE_C\n"
        "13.01.2024 06:00;1.200;-0,5\n13.01.2024 18:30;800;2\n",
        'time,visibility_m,temperature_c\n1/13/24 6:00 AM,"1,200",-0.5\n'
        "1/13/24 6:30 PM,800 m,2 °C\nTotal,2000,\n",
        CLEAN.replace("-0.5", "(0.5)"),
        "date,time,visibility_m,temperature_c\n13-Jan-2024,06:00,1200,−0.5\n13-Jan-2024,18:30,800,2\n",
        "time,visibility_m,temperature_c\n2024-01-14T00:00+05:30,800,2\n1705125600,1200,-0.5\n",
        "time,visibility_m,temperature_c\n45304.25,1200,-0.5\n45304.7708333333,800,2\n",
        CLEAN + CLEAN,
        CLEAN + "2024-01-13 19:00,12",
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, text):
    archive = read(text)
    assert times(archive) == ["2024-01-13 06:00", "2024-01-13 18:30"]
    assert (values(archive), values(archive, "temperature_c")) == ([1200, 800], [-0.5, 2])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,visibility_m\n01/02/2024 06:00,800\n", "day or month first"),
        ("time,visibility_m\n13/02/2024 06:00,800\n02/14/2024 06:00,800\n", "one order"),
        (
            "time,mor_m\n2024-11-01 06:00,80\n2024-12-01 06:00,80\n13/01/2024 06:00,80\n",
            "swapped day and month",
        ),
        ("time;visibility_m\n2024-01-13 06:00;1.200\n", "line 2, visibility_m: 1.200 could"),
        ("time,visibility_m\n2024-01-13 06:00,0,8\n", "line 2 has 3 cells"),
        ('time,mor_m,weather\n2024-01-13 06:00,80,"FG\n2024-01-13 07:00,90,FG\n', "line 2 opens a quotation"),
        ("time,mor_m,rvr_m\n2024-01-13 06:00,80,200\ntime,rvr_m,mor_m\n", "line 3 starts a table"),
        ("time,mor_m,mor_m\n2024-01-13 06:00,80,200\n", "2 different columns"),
        ("time,visibility_mi,temperature_c\n2024-01-13 06:00,3,2\n", "unit of 'visibility_mi'"),
        ("All times are local\n" + CLEAN, "--timezone"),
        (hourly("visibility_m", 10), "kilometres or miles"),
        (hourly("visibility_m", "3 mi"), "should hold numbers in m"),
        (hourly("pressure_hpa", 29.92), "most of pressure_hpa is outside"),
        (hourly("mor_m", 300) + hourly("mor_m", 9000), "one station's records"),
        ("time,mor_m\n", "no observations"),
        ("", "empty"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        ("when,how far\n2024-01-13 06:00,800\n", "column map"),
    ],
)
def test_what_is_in_doubt_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(UserError, match=cause):
        read(text)


def test_the_date_order_can_be_given(read):
    assert times(read("time,mor_m\n01/02/2024 06:00,80\n", date_order="month-first")) == ["2024-01-02 06:00"]


def test_two_unnamed_records_of_one_period_are_not_taken_for_one_station(read):
    files = hourly("mor_m", 300), hourly("mor_m", 9000, minute=51)
    with pytest.raises(UserError, match="different records of one period"):
        read(*files)
    assert len(read(*files, stations=("HOME",)).history) == 96


def test_two_positions_are_not_taken_for_one_station(read):
    with pytest.raises(UserError, match="one place's files"):
        read("time,mor_m,latitude,longitude\n2024-01-01 00:00,80,52,6\n2024-01-01 01:00,80,42,-8\n")


def test_the_account_tells_what_was_found_and_left_out(read):
    rows = [(0, 500), (1, 700), (1, 700), (2, -9999), (3, "CAVOK"), (4, 9999), (5, "oops"), (12, 200)]
    archive = read(
        "time,visibility_m,temperature_c\n" + "".join(f"2024-01-01 {h:02}:00,{v},3\n" for h, v in rows)
    )
    assert values(archive) == [500, 700, None, 10_000, 10_000, None, 200]
    for line in (
        "2024-01-01 00:00 to 2024-01-01 12:00 UTC, 7 rows",
        "Cadence       60 min",
        "1, the longest 7 h from 2024-01-01 05:00",
        "1, of which 0 differ",
        "outside 0 to 200000: 1, such as -9999",
        "not a number: 1, such as 'oops' on line 8",
    ):
        assert line in str(archive.account)


def test_an_empty_ceiling_is_none_only_beside_little_cloud(read):
    archive = read("time,cloud_oktas,ceiling_m\n2024-01-01 00:00,4,\n2024-01-01 01:00,8,\n")
    assert values(archive, "ceiling_m") == [math.inf, None]


def test_written_text_is_no_formula_and_still_splits_into_its_codes():
    weather = np.array(["-RA BR", "+SN", "FG", "=1+1", 'a,"b'], object)
    history = History(np.arange(5) * 60, {"temperature_c": np.full(5, -1.5)}, weather)
    rows = list(csv.DictReader(io.StringIO(written(history, constants={"station": "@HOME"}))))
    assert not any(row[name].startswith(tuple("=+-@")) for row in rows for name in ("weather", "station"))
    assert [row["weather"].split() for row in rows[:3]] == [["-RA", "BR"], ["+SN"], ["FG"]]
    assert (rows[4]["weather"], rows[0]["temperature_c"]) == ('a,"b', "-1.5")


@given(
    st.lists(
        st.tuples(
            st.integers(101_000, 9_000_000).map(lambda millimetres: millimetres / 1000),
            st.sampled_from([math.nan, 0, 4, 5, 8]),
            st.sampled_from([math.nan, math.inf, 30.48]),
            st.sampled_from(["", "-RA", "+SN BR", "FZFG"]),
        ),
        min_size=1,
    )
)
def test_a_written_table_reads_back_the_same(tmp_path_factory, rows):
    *numbers, weather = zip(*rows, strict=True)
    columns = dict(zip(("mor_m", "cloud_oktas", "ceiling_m"), np.array(numbers), strict=True))
    history = History(1_700_000_000 + 15 * np.arange(len(rows)), columns, np.array(weather, object))
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    path.write_text(written(history))
    again = read_archives([path]).history
    assert (again.time_s.tolist(), tuple(again.weather)) == (history.time_s.tolist(), weather)
    for name, column in columns.items():
        np.testing.assert_array_equal(again.column(name), column)


def test_rows_survive_the_seams_between_chunks(read):
    text = hourly("mor_m,remark", '300,"one\ntwo"', hours=10_050).replace('"one\ntwo"', "none", 1)
    assert len(read(text).history) == 10_050


@given(
    st.datetimes(datetime.fromisoformat("1970-01-02"), datetime.fromisoformat("2029-01-01")),
    st.sampled_from(
        [
            "%Y-%m-%dT%H:%M",
            "%Y%m%d%H%M",
            "%Y%m%d-%H:%M",
            "%d.%m.%Y %H.%M",
            "%d/%m/%y %I:%M %p",
            "%b %d, %Y %H:%M",
        ]
    ),
)
def test_any_spelling_of_a_time_reads_back(time, spelling):
    minutes = (time - datetime.fromisoformat("1970-01-01")) // timedelta(minutes=1)
    assert read_stamp(time.strftime(spelling), "day-first") == (minutes * 60, None)


@given(st.integers(-(10**8), 10**8), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_spelling_of_a_number_reads_back(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert read_number(text, "m", lambda: None) == hundredths / 100


@given(st.lists(st.text('0123456789-:/., ";\nTZe', max_size=18), max_size=12))
def test_any_cells_are_read_or_refused_in_one_line(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "noise.csv"
    path.write_text(CLEAN + ",".join(cells))
    try:
        assert 1200 in values(read_archives([path]))
    except UserError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("first_s", [1_899_990_000, 1_901_010_100, 2_024_010_100, 2_200_000_000])
@pytest.mark.parametrize("suffix", ["", "000", ".0"])
def test_unix_times_after_2030_are_read(read, first_s, suffix):
    times_s = [*range(first_s, first_s + 6 * 3600, 600)]
    archive = read("time,mor_m\n" + "".join(f"{time_s}{suffix},800\n" for time_s in times_s))
    assert archive.history.time_s.tolist() == times_s


def test_ten_digits_that_are_dates_and_hours_stay_so(read):
    archive = read("time,mor_m\n2024010100,800\n2024010101,800\n")
    assert archive.history.time_s.tolist() == [1_704_067_200, 1_704_070_800]
    with pytest.raises(UserError, match="Unix time or YYYYMMDDHH"):
        read("time,mor_m\n1901010300,800\n1901010900,800\n")
