import numpy as np
import pytest
from click.testing import CliRunner

from exporter.archives.reading import ReadOptions, read_archives
from exporter.cli import main

REPORT = "202401010600 METAR ZZZZ 010600Z 09002KT 0300 R27/0500N -DZ FG VV/// 04/04 Q1025 BECMG 1500=\n"


def convert(*arguments):
    return CliRunner().invoke(main, ["convert", *map(str, arguments)])


@pytest.fixture
def reports(tmp_path):
    (tmp_path / "reports.txt").write_text(REPORT)
    return tmp_path / "reports.txt"


def test_writes_the_table_and_tells_the_account(reports, tmp_path):
    result = convert(reports, "--out", tmp_path / "table.csv")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "Fog episodes  1 (" in result.stderr
    assert (tmp_path / "table.csv").read_text().splitlines() == [
        "time,visibility_m,rvr_m,temperature_c,dewpoint_c,wind_speed_ms,wind_direction_deg,pressure_hpa,"
        "cloud_oktas,trend_visibility_m,weather,station",
        "2024-01-01T06:00:00Z,300,500,4,4,1.029,90,1025,8,1500, -DZ FG,ZZZZ",
    ]


def test_a_failure_leaves_the_old_table_and_no_litter(tmp_path):
    (tmp_path / "bad.txt").write_text("no weather here")
    (tmp_path / "table.csv").write_text("old")
    result = convert(tmp_path / "bad.txt", "--out", tmp_path / "table.csv")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert (tmp_path / "table.csv").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_an_input_is_never_overwritten(reports, tmp_path):
    for source in (reports, tmp_path):
        assert "one of the inputs" in convert(source, "--out", reports).stderr
    assert reports.read_text() == REPORT


def test_a_sky_without_a_ceiling_survives(tmp_path):
    (tmp_path / "in").write_text(REPORT.replace("VV///", "FEW010"))
    convert(tmp_path / "in", "--out", tmp_path / "table.csv.xz")
    assert read_archives([tmp_path / "table.csv.xz"]).history.column("ceiling_m").tolist() == [np.inf]


@pytest.mark.parametrize(
    ("name", "options", "rows"),
    [
        ("archives/levx_2018-2021.metar.txt.xz", {}, 17_053),
        ("archives/twente_2015-2016.csv.xz", {}, 77_115),
        ("archives/rksi_2023.csv.xz", {}, 17_464),
        ("archives/cyvr_2017-2020", {"timezone": "UTC-8"}, 30_569),
        ("formats/GHCNh_USW00024135_por.psv", {}, 5),
        ("formats/canada_metar_2025-11.csv.xz", {"station": "CYYT"}, 351),
        ("formats/eng-hourly-01012015-01312015.csv", {"timezone": "UTC-5"}, 732),
        ("formats/isd_raw_010230-99999-2021", {}, 390),
        ("formats/ogimet_VABB_202507.txt", {}, 1491),
        ("formats/wmo_metar_collective2.txt", {"month": "2020-01", "station": "KMVL"}, 1),
    ],
)
def test_real_archives_convert_and_convert_again_to_the_same_table(data_dir, tmp_path, name, options, rows):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    result = convert(data_dir / name, *(f"--{key}={value}" for key, value in options.items()), "--out", first)
    assert result.exit_code == 0, result.stderr
    assert f"Wrote {rows:,} rows" in result.stderr
    convert(first, "--out", second)
    assert first.read_text().splitlines() == second.read_text().splitlines()


def test_real_lcd_agrees_with_a_table_made_from_it_elsewhere(data_dir):
    ours = read_archives(
        [data_dir / "formats/noaa_lcd_kjfk_2016.csv.xz"], ReadOptions(timezone="UTC-5")
    ).history
    theirs = read_archives([data_dir / "archives/kjfk_2010-2016.csv.xz"]).history
    _, our_rows, their_rows = np.intersect1d(ours.time_s, theirs.time_s, return_indices=True)
    assert len(our_rows) > 8700
    for name, tolerance in (
        ("visibility_m", 10),
        ("wind_speed_ms", 0.01),
        ("ceiling_m", 0.01),
        ("pressure_hpa", 0.01),
    ):
        same = np.isclose(
            ours.column(name)[our_rows], theirs.column(name)[their_rows], atol=tolerance, equal_nan=True
        )
        assert same.mean() > 0.995, name
