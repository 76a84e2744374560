import numpy as np
import pytest
from click.testing import CliRunner

from edge.nowcast.bundle import load_bundle
from edge.nowcast.history import History
from edge.nowcast.table import write_table
from exporter.cli import main
from exporter.dataset.resolution import on_one_basis
from tests.support.other_inputs import upwind_neighbour
from tests.support.weather import (
    LATITUDE,
    LONGITUDE,
    START_S,
    as_hourly_reports,
    simulated_history,
    with_stratus,
)

SITE = f"""
[site]
id = "field"
latitude = {LATITUDE}
longitude = {LONGITUDE}
[[neighbour]]
station = "XFAR"
[alert.prepare]
event = "ceiling_lt_100_or_vis_lt_1200"
max_lead_min = 240
"""


def saved(history, path):
    with path.open("w", newline="") as file:
        write_table(history, file)
    return path


def train(folder, *arguments):
    (folder / "site.toml").write_text(SITE)
    options = "--config", folder / "site.toml", "--out", folder / "site.fogmodel"
    result = CliRunner().invoke(main, ["train", *map(str, (*arguments, *options))])
    assert result.exit_code == 0, result.output
    return load_bundle(folder / "site.fogmodel").manifest, result.output


def test_site_toml_gives_the_position_and_adds_its_alerts(tmp_path):
    history = with_stratus(as_hourly_reports(simulated_history(20)))
    neighbour = saved(upwind_neighbour(history).history, tmp_path / "xupw.csv")
    manifest, said = train(
        tmp_path, saved(history, tmp_path / "a.csv"), "--neighbour", neighbour, "--lead", 60
    )
    assert (manifest.name, manifest.latitude, manifest.neighbours) == ("field", LATITUDE, ("XUPW",))
    assert {"vis_le_300", "vis_lt_1200_or_ceiling_lt_100"} <= set(manifest.events)
    assert manifest.leads_min == (30, 60, 240)
    assert "will not use the neighbour XFAR" in said
    assert "will not receive XUPW" in said


def test_reports_and_the_boxs_own_rows_are_learned_together(tmp_path):
    history = simulated_history(44)
    reports = as_hourly_reports(history.between(None, START_S + 40 * 86_400))
    export = history.between(START_S + 40 * 86_400)
    manifest, said = train(tmp_path, saved(reports, tmp_path / "a.csv"), saved(export, tmp_path / "b.csv"))
    assert (manifest.basis, manifest.resolution.cadence_min) == ("visibility_m", 60)
    skill = next(t.skill for t in manifest.targets if (t.event, t.lead_min) == ("vis_lt_5000", 60))
    assert skill.cases > len(reports) + len(export) - 10
    assert "no ceilings" in said


def test_mor_and_reported_visibility_convert_by_the_height_of_the_sun():
    time_s = START_S + 3600 * np.array([0, 1, 12])
    reported = History(time_s, {"visibility_m": np.array([1000.0, 10_000, 3000])})
    mor_m = on_one_basis(reported, "mor_m", LATITUDE, LONGITUDE).columns["mor_m"]
    assert 350 < mor_m[0] < 500
    assert mor_m[1:].tolist() == [10_000, 3000]
    again = on_one_basis(History(time_s, {"mor_m": mor_m}), "visibility_m", LATITUDE, LONGITUDE)
    assert again.columns["visibility_m"] == pytest.approx(reported.columns["visibility_m"], rel=0.01)
