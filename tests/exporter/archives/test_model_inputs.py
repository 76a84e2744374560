from datetime import UTC, datetime, timedelta

import click
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.errors import UserError
from exporter.archives.account import format_time
from exporter.archives.model_inputs import read_inputs
from exporter.commands.options import archive_arguments, input_options

TAF = "TAF LEST 311700Z 3118/0118 00000KT 6000 NSC PROB40 0102/0108 0300 FG"
GUIDANCE = "run_time,available_time,time,humidity_pct\n"


def reports(station, step=1):
    times = (datetime(2024, 1, 30, tzinfo=UTC) + timedelta(hours=hour) for hour in range(60))
    return "".join(
        f"{at:%Y%m%d%H%M} {station} {at:%d%H%M}Z 00000KT {1000 + at.hour * 100 * step} NSC 05/04 Q1020=\n"
        for at in times
    )


@pytest.fixture
def inputs(read, tmp_path):
    def inputs(**texts_by_kind):
        site, paths = read(reports("LEST")), {}
        for kind, texts in texts_by_kind.items():
            paths[kind] = [tmp_path / f"{kind}{number}.txt" for number in range(len(texts))]
            for path, text in zip(paths[kind], texts, strict=True):
                path.write_text(text)
        return read_inputs(site.history, site.station, **paths)

    return inputs


def test_a_neighbour_has_its_position_and_counts_five_minutes_later(inputs):
    (neighbour,) = inputs(neighbours=[reports("LEVX", 2)]).neighbours
    assert (neighbour.station, round(neighbour.latitude, 1)) == ("LEVX", 42.2)
    assert set(neighbour.available_s - neighbour.history.time_s) == {300}


def test_a_stated_time_of_arrival_is_kept(inputs):
    table = "time,visibility_m,station,available_time\n2024-01-30 00:00,500,LEVX,2024-01-30 00:02:10\n"
    taf = f"available_time,taf\n2024-01-31T17:07Z,{TAF}\n"
    read = inputs(neighbours=[table + "2024-01-30 01:00,600,LEVX,\n"], tafs=[taf])
    (neighbour,) = read.neighbours
    assert (neighbour.available_s - neighbour.history.time_s).tolist() == [130, 300]
    assert list(neighbour.history.columns) == ["visibility_m"]
    assert set(read.taf.available_s - read.taf.run_s) == {420}


@pytest.mark.parametrize(
    ("neighbours", "cause"),
    [
        ([reports("LEST", 2)], "site's own"),
        ([reports("LEVX")], "site's own"),
        ([reports("LEVX", 2), reports("LEVX", 3)], "twice"),
        ([reports("LEVX", 2) + reports("LECO", 3)], "2 stations.*convert"),
        ([reports("LEVX", 2)] * 9, "at most the 8"),
    ],
)
def test_neighbours_that_are_refused(inputs, neighbours, cause):
    with pytest.raises(UserError, match=cause):
        inputs(neighbours=neighbours)


OGIMET = """\
# METAR/SPECI from LEST
202401311700 METAR LEST 311700Z 00000KT 9999 NSC 08/05 Q1020 NOSIG=

# large TAF from LEST
202401311700 TAF LEST 311700Z 3118/0118 00000KT 6000 NSC
                      PROB40 0102/0108 0300 FG=
202401311700 TAF LEVX 311700Z 3118/0118 00000KT CAVOK=
"""


@pytest.mark.parametrize(
    "text",
    [
        OGIMET,
        f"time_utc,taf\n2024-01-31 17:00:00,{TAF}\n",
        f'Forecasts\n\nText;Local time\n"{TAF}";01/02/2024 01:00\n',
        f"time,taf\n1706720400,{TAF.lower()}\n",
        f"LEST,2024,01,31,17,00,{TAF}=\n",
        f"2024/01/31 17:00\n{TAF.replace('TAF ', 'TAF' + chr(10)).replace(' PROB', chr(10) + ' PROB')}\n",
    ],
)
def test_tafs_in_columns_and_in_text(inputs, text):
    taf = inputs(tafs=[text]).taf
    assert set(map(format_time, taf.available_s)) == {"2024-01-31 17:00"}
    assert (format_time(taf.valid_s[1]), taf.columns["worst_visibility_m"][1]) == ("2024-02-01 02:00", 300)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"202401311700 {TAF.replace('LEST', 'LEVX')}", "for LEVX, but the site is LEST"),
        (TAF, "no dated TAFs"),
        (f"202401151700 {TAF}", "is not the date"),
        (reports("LEST"), "no dated TAFs"),
        ("202401311700 TAF LEST 311700Z NIL=", "only NIL"),
    ],
)
def test_tafs_that_are_refused(inputs, text, cause):
    with pytest.raises(UserError, match=cause):
        inputs(tafs=[text])


def test_guidance_is_ordered_and_a_run_counts_from_its_last_row(inputs):
    rows = [("12", "18", "21", 80), ("00", "07", "21", 95), ("00", "06", "20", 90), ("12", "18", "21", 80)]
    text = "".join(",".join([*(f"2024-01-30 {hour}:00" for hour in row[:3]), f"{row[3]}\n"]) for row in rows)
    guidance = inputs(guidance=[GUIDANCE + text]).guidance
    assert guidance.columns["humidity_pct"].tolist() == [90, 95, 80]
    assert (guidance.available_s % 86_400 // 3600).tolist() == [7, 7, 18]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,humidity_pct\n2024-01-30 06:00,90\n", "no column run_time"),
        (GUIDANCE, "no rows"),
        (GUIDANCE + "2024-01-30 06:00,2024-01-30 00:00,2024-01-30 09:00,90\n", "before it was made"),
        (
            GUIDANCE + "".join(f"2024-01-30 00:00,2024-01-30 06:00,2024-01-30 09:00,{v}\n" for v in (8, 9)),
            "two values",
        ),
    ],
)
def test_guidance_that_is_refused(inputs, text, cause):
    with pytest.raises(UserError, match=cause):
        inputs(guidance=[text])


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(
        [
            ("tafs", OGIMET),
            ("tafs", f"time,taf\n2024-01-31 17:00,{TAF}\n"),
            ("guidance", GUIDANCE + "2024-01-30 00:00,2024-01-30 06:00,2024-01-30 09:00,90\n"),
        ]
    ),
    st.integers(0, 250),
    st.integers(0, 12),
    st.text('09,;/ "=Z\n#', max_size=8),
)
def test_a_damaged_file_is_read_in_order_or_refused(inputs, sample, at, lost, noise):
    kind, text = sample
    at %= len(text)
    try:
        read = inputs(**{kind: [text[:at] + noise + text[at + lost :]]})
    except UserError:
        return
    forecasts = read.taf or read.guidance
    assert (forecasts.available_s >= forecasts.run_s).all()


def test_guidance_is_never_read_as_observations(read):
    with pytest.raises(UserError, match="--guidance"):
        read(GUIDANCE + "2024-01-30 00:00,2024-01-30 06:00,2024-01-30 09:00,90\n")


def test_the_options_reach_a_command_and_are_accounted_for(tmp_path):
    @click.command()
    @archive_arguments
    @input_options
    def command(load_archive, load_inputs):
        click.echo(" ".join(load_inputs(load_archive().history).groups))

    for name, text in {"site": reports("LEST"), "other": reports("LEVX", 2), "taf": OGIMET}.items():
        (tmp_path / name).write_text(text)
    arguments = [f"{tmp_path}/site", f"--neighbour={tmp_path}/other", f"--taf={tmp_path}/taf"]
    result = CliRunner().invoke(command, arguments)
    assert result.stdout == "site neighbours taf\n"
    assert "LEVX, 60 rows" in result.stderr
    assert "LEST, 1 forecasts" in result.stderr
