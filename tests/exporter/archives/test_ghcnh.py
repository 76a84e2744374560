import pytest

from tests.exporter.archives.views import values


def ghcnh(*rows):
    names = list(
        dict.fromkeys(["visibility", "temperature_Quality_Code", *(name for row in rows for name in row)])
    )
    return f"STATION|DATE|temperature|{'|'.join(names)}\n" + "".join(
        f"XX001|2020-01-01T{hour:02}:00:00|5.0|{'|'.join(row.get(name, '') for name in names)}\n"
        for hour, row in enumerate(rows)
    )


def test_each_row_takes_its_cloud_from_the_columns_that_it_fills(read):
    archive = read(
        ghcnh(
            {"sky_cover_layer_1": "BKN:06", "sky_cover_layer_baseht_1": "90"},
            {
                "sky_cover_summation_1": "OVC:08",
                "sky_cover_summation_baseht_1": "60",
                "sky_cover_layer_1": "FEW:01",
            },
            {"sky_condition": "OVC:08", "wind_direction": "VRB"},
        )
    )
    assert (values(archive, "cloud_oktas"), values(archive, "ceiling_m")) == ([6, 8, 8], [90, 60, None])
    assert not archive.account.rejected


@pytest.mark.parametrize(
    ("written", "source", "metres"),
    [
        (["100", "4000", "30000"], "999", [100, 4000, 30_000]),
        (["100"], "393", [100]),
        (["0.1", "4", "30"], "393", [100, 4000, 30_000]),
        (["10", "20", "999"], "223", [10_000, 20_000, None]),
    ],
)
def test_fog_in_metres_is_never_read_as_kilometres(read, written, source, metres):
    rows = [{"visibility": text, "visibility_Source_Code": source} for text in written]
    assert values(read(ghcnh(*rows, {"visibility": "8.0", "visibility_Source_Code": "343"}))) == [
        *metres,
        8000,
    ]


def test_an_erroneous_value_does_not_return_through_the_quoted_report(read):
    report = {"visibility": "9.0", "REM": "METAR ZZZZ 010000Z 00000KT 9000 OVC003 05/04 Q1020 NOSIG"}
    marks = {
        "visibility_Quality_Code": "3",
        "sky_cover_layer_1": "OVC:08",
        "sky_cover_layer_1_Quality_Code": "7",
    }
    columns = read(ghcnh(report | marks)).history.columns
    assert "dewpoint_c" in columns
    assert not columns.keys() & {"visibility_m", "trend_visibility_m", "ceiling_m"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("layers", {"visibility_m": 12_800, "cloud_oktas": 4, "cloud_base_m": 750}),
        ("metres", {"visibility_m": 20_000}),
        ("vrb", {"visibility_m": 32_187, "wind_speed_ms": 1}),
    ],
)
def test_real_files(read, data_dir, name, expected):
    archive = read((data_dir / f"cases/ghcnh_{name}.psv").read_bytes())
    assert {column: values(archive, column)[0] for column in expected} == expected
    assert not archive.account.rejected
