import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import cohen_kappa_score

from edge.clock import utc
from edge.core.inputs import FeedMessage, SerialData, encode_input
from edge.met.quantities import WIND_HINT_RANGES, WIND_HINTS
from edge.nowcast.bundle import STARTER_PATH, load_bundle, pack_bundle
from edge.nowcast.history import History
from edge.nowcast.outlook.forecaster import OutlookForecaster
from edge.nowcast.outlook.library import MAX_HOURS, unpack_library
from edge.nowcast.outlook.results import OutlookSettings
from edge.nowcast.table import write_table
from exporter.archives.reading import read_archives
from exporter.cli import main
from exporter.evaluation.outlook import event_table, heidke, run_outlook_hindcast
from exporter.methods.outlook.building import library_members, unfitted_library
from exporter.methods.outlook.widths import fit_sharpness
from exporter.reports.outlook import gain_in_heidke
from tests.support.box import fd12, fogwatch, write_site
from tests.support.weather import LATITUDE, LONGITUDE, START_S, as_hourly_reports, simulated_history

POSITION = LATITUDE, LONGITUDE
SPLIT_S = START_S + 200 * 86_400


@pytest.fixture(scope="module")
def reports():
    history = as_hourly_reports(simulated_history(225))
    visibility_m = history.columns["visibility_m"]
    history.columns["ceiling_m"] = np.where(visibility_m < 6000, 30 + visibility_m / 20, np.inf)
    return history


@pytest.fixture(scope="module")
def members(reports):
    return library_members(reports.between(None, SPLIT_S), *POSITION)


@pytest.fixture(scope="module")
def files(reports, members, tmp_path_factory):
    directory = tmp_path_factory.mktemp("outlook")
    manifest = load_bundle(STARTER_PATH, with_graphs=False).manifest
    (directory / "site.fogmodel").write_bytes(pack_bundle(manifest, members))
    with (directory / "table.csv").open("w") as file:
        write_table(reports, file, constants={"latitude": LATITUDE, "longitude": LONGITUDE})
    return directory / "site.fogmodel", directory / "table.csv"


def outlook(*arguments):
    return CliRunner().invoke(main, ["outlook", *map(str, arguments)], catch_exceptions=False)


def test_the_fit_narrows_the_width_that_matters():
    rng = np.random.default_rng(0)
    queries, candidates = rng.normal(size=(300, 1, 2)), rng.normal(size=(300, 80, 2))
    followed = (candidates[..., :1] > 0).astype(float)
    followed[:, ::7] = np.nan
    differences, outcomes = np.abs(queries - candidates), (queries[:, 0, :1] > 0).astype(float)
    telling, idle = fit_sharpness(differences, outcomes, followed, np.ones(300), np.ones(2))
    assert telling > 5
    assert idle < 1


def test_the_hindcast_says_what_the_box_says_knowing_only_the_past(reports, members):
    library = unpack_library(members.get)
    until_s = SPLIT_S + 4 * 86_400
    hindcast = run_outlook_hindcast(
        library, reports.between(None, until_s), POSITION, SPLIT_S, OutlookSettings()
    )
    box = OutlookForecaster(library, *POSITION, OutlookSettings())
    assert len(hindcast.issued_s) == 96
    for index, now_s in enumerate(hindcast.issued_s):
        hours = box.issue(reports.between(now_s - 26 * 3600, now_s + 1)).hours
        assert [[h.visibility_m, h.ceiling_m] for h in hours] == hindcast.forecast_m[:, index].T.tolist()


def test_the_printed_skill_is_that_of_the_written_outlooks(files, reports, tmp_path):
    result = outlook(*files, "--details", "--out", tmp_path / "outlooks.csv")
    said = pd.read_csv(tmp_path / "outlooks.csv", parse_dates=["issue_time"]).query("lead_h >= 2").dropna()
    assert said.issue_time.min().timestamp() == SPLIT_S

    visibility_m, ceiling_m = reports.columns["visibility_m"], reports.columns["ceiling_m"]
    worse = [(visibility_m < 3200) | (ceiling_m < 180), (visibility_m < 4800) | (ceiling_m < 300)]
    seen = np.select(worse, ["below_alternate", "alternate"], "vfr")
    said["row"] = np.searchsorted(reports.time_s, [time.timestamp() for time in said.issue_time])
    said = said[said.row + said.lead_h < len(reports)]
    later = seen[said.row + said.lead_h]
    ours, persistence = (
        cohen_kappa_score(list(forecast), later) for forecast in (said.category, seen[said.row])
    )
    assert f"outlook {ours:.3f}, persistence {persistence:.3f}" in result.stdout
    assert ours > persistence + 0.3
    assert "By month, over hours 1 to 6: below alternate" in result.stdout
    summary = outlook(*files).stdout
    assert len(summary.splitlines()) < 15
    assert "below 800 m or 200 ft" in summary


def test_a_trained_bundle_gives_the_box_an_outlook_that_takes_hints(files, tmp_path):
    bundle = tmp_path / "site.fogmodel"
    options = ["--method", "markov", "--event", "vis_lt_1000", "--lead", "60", "--out", str(bundle)]
    assert CliRunner().invoke(main, ["train", str(files[1]), *options], catch_exceptions=False).exit_code == 0
    more = '[model]\nbundle = "site.fogmodel"\n[[feed]]\nname = "nwp"\ntopic = "nwp"\ninterval_s = 3600'
    site = write_site(tmp_path, more=more, site=f"latitude = {LATITUDE}\nlongitude = {LONGITUDE}")

    two_o_clock_s = SPLIT_S + 60 * 86_400 + 7200
    items = [SerialData(utc(two_o_clock_s + s), "visibility", fd12(150)) for s in range(-290, 90, 30)]
    assert {name for names in WIND_HINTS.values() for name in names} == WIND_HINT_RANGES.keys()
    items.insert(7, FeedMessage(items[6].time, "nwp", json.dumps(dict.fromkeys(WIND_HINT_RANGES, 2))))
    (tmp_path / "night.jsonl").write_bytes(b"".join(map(encode_input, items)))
    lines = map(
        json.loads, fogwatch("replay", tmp_path / "night.jsonl", "--config", site).stdout.splitlines()
    )
    *_, at_start, on_the_hour = (line["payload"] for line in lines if line["topic"].endswith("/outlook"))
    assert (at_start["wind_hints"], on_the_hour["wind_hints"]) == (False, True)
    assert [hour["time"][11:16] for hour in on_the_hour["hours"]] == [f"{h:02}:00" for h in range(3, 15)]
    assert on_the_hour["hours"][1]["category"] == "below_alternate"


def test_scores_of_finleys_tornado_table():
    counts = np.array([[28, 72, 0], [23, 2680, 0], [0, 0, 0]], float)
    table = event_table(counts, slice(1))
    assert (table.pod, table.far, heidke(counts)) == pytest.approx((0.549, 0.72, 0.355), abs=5e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "percentile=70"], "percentile"),
        (["--set", "colour=red"], "the names are"),
        (["--from", "2031-01-01"], "leave none"),
        (["--until", "2020-12-01"], "train with --until"),
        (["--from", "2020-09-14", "--until", "2020-09-17"], "no outlook could be scored"),
    ],
)
def test_mistakes_end_in_one_line(files, arguments, message):
    result = outlook(*files, *arguments)
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]


def test_the_starter_has_no_outlook(files):
    assert "no past cases" in outlook("starter", files[1]).stderr


def test_reports_keep_their_minute_and_three_hourly_ones_fill_the_hours(reports):
    late = History(reports.time_s + 51 * 60, reports.columns)
    assert unfitted_library(late, *POSITION).hourly.first_s == late.time_s[0]
    sparse = reports.rows(slice(None, None, 3))
    box = OutlookForecaster(unfitted_library(sparse, *POSITION), *POSITION, OutlookSettings())
    assert all(hour.category for hour in box.issue(reports).hours)


def test_archives_that_cannot_give_an_outlook_give_no_library(reports):
    assert library_members(reports.rows(slice(50 * 24)), *POSITION) == {}
    assert library_members(reports.rows(slice(None, None, 24)), *POSITION) == {}
    assert (
        library_members(History(reports.time_s, {"rvr_m": reports.columns["visibility_m"]}), *POSITION) == {}
    )


def test_a_stray_date_does_not_swell_the_library(reports):
    stray = History(np.append(-(10**9), reports.time_s[1:]), reports.columns)
    assert len(unfitted_library(stray, *POSITION).hourly) < len(reports) < MAX_HOURS


def test_a_site_where_nothing_ever_happens_keeps_the_starting_widths(reports):
    fine = History(reports.time_s[:1600], {"visibility_m": np.full(1600, 10_000.0)})
    fitted = unpack_library(library_members(fine, *POSITION).get)
    assert fitted.elements == unfitted_library(fine, *POSITION).elements


@pytest.mark.slow
def test_it_beats_persistence_at_santiago(data_dir):
    history = read_archives([data_dir / "archives" / "lest_2018-2021.metar.txt.xz"]).history
    split_s, position = 1_609_459_200, (42.896, -8.415)
    library = unpack_library(library_members(history.between(None, split_s), *position).get)
    _, gain = gain_in_heidke(run_outlook_hindcast(library, history, position, split_s, OutlookSettings()))
    assert gain.low > 0
