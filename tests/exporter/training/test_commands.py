import csv
import json
from datetime import datetime

import numpy as np
import pytest
from click.testing import CliRunner

from edge.nowcast.bundle import load_bundle
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.outlook.library import read_library
from edge.nowcast.table import write_table
from exporter.cli import main
from tests.support.weather import LATITUDE, LONGITUDE, START_S, simulated_history

POSITION = ("--latitude", LATITUDE, "--longitude", LONGITUDE)


def run(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], env={"FOGWATCH_DEBUG": None})


def saved(history, path):
    with path.open("w", newline="") as file:
        write_table(history, file)
    return path


@pytest.fixture(scope="module")
def history():
    history = simulated_history(14)
    history.columns["mor_m"][-5] = np.nan
    return history


@pytest.fixture(scope="module")
def table(history, tmp_path_factory):
    return saved(history, tmp_path_factory.mktemp("archive") / "table.csv")


@pytest.fixture(scope="module")
def trained(table):
    path = table.with_name("site.fogmodel")
    result = run(
        "train", table, *POSITION, "--until", "2020-09-24", "--lead", 30, "--lead", 120, "--out", path
    )
    assert result.exit_code == 0, result.output
    return path, result.stdout


def test_train_stops_before_until_and_prints_skill_beside_persistence(trained):
    path, printed = trained
    assert load_bundle(path).manifest.sources[0].last_s == START_S + 10 * 86_400 - 600
    assert "persistence" in printed
    assert printed.count("\nvis_") == 10


def test_the_hindcast_is_the_boxs_forecast_at_every_observation(history, table, trained, tmp_path):
    out = tmp_path / "hindcast.csv"
    result = run("hindcast", trained[0], table, "--from", "2020-09-24", "--no-learning", "--out", out)
    assert (result.exit_code, "Warning" in result.stderr) == (0, False)
    lines = list(csv.DictReader(out.read_text().splitlines()))
    assert len(lines) == (4 * 144 - 1) * 10
    nowcaster = Nowcaster(load_bundle(trained[0]), LATITUDE, LONGITUDE)
    for line in lines[::131]:
        issue_s = datetime.fromisoformat(line["issue_time"]).timestamp()
        forecasts = nowcaster.issue(ModelInputs(history.between(issue_s - 26 * 3600, issue_s + 1))).forecasts
        (forecast,) = (
            f for f in forecasts if (f.event, str(f.lead_min)) == (line["event"], line["lead_min"])
        )
        assert float(line["probability"]) == pytest.approx(forecast.probability, abs=1e-5)
        assert line["predicted"] == str(int(forecast.predicted))


def test_a_hindcast_of_the_training_period_is_flagged(table, trained, tmp_path):
    assert "too optimistic" in run("hindcast", trained[0], table, "--out", tmp_path / "out.csv").stderr


def test_a_long_archive_gives_a_bundle_with_an_outlook_and_a_short_one_does_not(trained, tmp_path):
    archive, out = saved(simulated_history(62, 60), tmp_path / "long.csv"), tmp_path / "long.fogmodel"
    result = run("train", archive, *POSITION, "--method", "markov", "--lead", 60, "--out", out)
    assert (result.exit_code, "No outlook" in result.stderr) == (0, False)
    assert len(read_library(load_bundle(out)).hourly) == 62 * 24
    assert read_library(load_bundle(trained[0])) is None


def test_inspect(trained):
    assert "and steady, with humidity <=" in run("inspect", "starter").stdout
    assert json.loads(run("inspect", trained[0], "--json").stdout)["leads_min"] == [30, 120]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("train",), "--latitude"),
        (("train", *POSITION, "--until", "2019-01-01"), "leave none of it"),
        (("train", *POSITION, "--method", "magic"), "choose from blend"),
        (("train", *POSITION, "--set", "depth=3"), "no setting 'depth'"),
        (("train", *POSITION, "--gate", "humidity=damp"), "is not a gate"),
        (("hindcast", "starter"), "--latitude"),
        (("hindcast", "starter", *POSITION, "--from", "2030-01-01"), "leave none of it"),
        (("hindcast", "absent.fogmodel"), "cannot read the model"),
    ],
)
def test_a_mistake_ends_in_one_line_and_keeps_the_old_output(table, tmp_path, arguments, cause):
    out = tmp_path / "out"
    out.write_text("old")
    result = run(*arguments, table, "--out", out)
    assert result.exit_code == 1
    assert cause in result.stderr.splitlines()[-1]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
