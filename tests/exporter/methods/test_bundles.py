import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner

from edge.clock import utc
from edge.core.inputs import SerialData, encode_input
from edge.errors import UserError
from edge.nowcast.bundle import load_bundle
from edge.nowcast.history import History
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.model.graphs import open_graph
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.table import write_table
from exporter.cli import main
from exporter.methods.table import METHODS
from exporter.training.trainer import train_site
from tests.support.box import fd12, fogwatch, write_site
from tests.support.paths import ROOT
from tests.support.training_sites import (
    PAPER_METHODS,
    bare_sensors,
    fit,
    hourly_reports,
    site_of,
    training_options,
    with_columns,
)
from tests.support.weather import LATITUDE, LONGITUDE, START_S, simulated_history

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@cache
def trained_on_reports(name):
    return train_site(site_of(hourly_reports()), training_options(name))


@pytest.mark.slow
@pytest.mark.parametrize("name", PAPER_METHODS)
def test_a_bundle_from_hourly_reports_runs_in_the_daemon_with_a_lone_sensor(name, tmp_path):
    training = trained_on_reports(name)
    (tmp_path / "site.fogmodel").write_bytes(training.pack())
    frames = [
        SerialData(utc(START_S + 60 * minute), "visibility", fd12(20_000 if minute < 5 else 80))
        for minute in range(20)
    ]
    (tmp_path / "day.jsonl").write_bytes(b"".join(map(encode_input, frames)))
    config = write_site(tmp_path, more='[model]\nbundle = "site.fogmodel"')

    result = fogwatch("replay", tmp_path / "day.jsonl", "--config", config)
    assert result.returncode == 0, result.stderr
    messages = [json.loads(line) for line in result.stdout.splitlines()]
    nowcasts = [m["payload"]["forecasts"] for m in messages if m["topic"].endswith("/nowcast")]
    clear, *_, dense = [forecasts for forecasts in nowcasts if forecasts and forecasts[0]["probability"]]
    modelled = {(c.event, c.lead_min) for c in training.manifest.targets if c.source == "site"}
    assert modelled
    assert {(f["event"], f["lead_min"]) for f in dense if f["decided_by"] == "model"} == modelled
    fog = [(f["event"], f["lead_min"]) for f in dense].index(("vis_lt_1000", 60))
    assert clear[fog]["probability"] < 0.15 < 0.4 < dense[fog]["probability"]


@pytest.mark.parametrize("name", PAPER_METHODS)
def test_a_bundle_from_bare_sensors_forecasts_other_weeks(name):
    bundle = train_site(site_of(bare_sensors()), training_options(name, ("vis_lt_1000",), (30,))).bundle()
    later = simulated_history(10, seed=2)
    forecast = Nowcaster(bundle, LATITUDE, LONGITUDE).predict(ModelInputs(later)).probability[:-3, 0, 0]
    observed = later.columns["mor_m"][3:] < 1000
    assert bundle.manifest.graphs
    assert np.mean((forecast - observed) ** 2) < 0.5 * observed.var()


VARIANTS = [
    *((name, {}) for name in PAPER_METHODS),
    *((name, {"pca": True}) for name in ("tree", "knn", "lda", "naive-bayes", "linear-svm", "mlp")),
    *((name, {"balance": "smote", "window": 4}) for name in ("tree", "svm", "lda")),
    *(("markov", {"order": order}) for order in (1, 4)),
    ("tree", {"classes": True, "leaf": 1}),
    ("knn", {"neighbours": 1}),
    ("experts", {"window": 1}),
    ("lstm", {"window": 1, "correction": False}),
]


@pytest.mark.parametrize(("name", "changes"), VARIANTS)
def test_the_graph_agrees_whatever_is_missing(name, changes):
    history = with_columns(
        hourly_reports(), rvr_m=np.minimum(2 * hourly_reports().columns["visibility_m"], 2000)
    )
    model, cases = fit(name, history, ("vis_le_300", "vis_lt_1000", "rvr_lt_2000"), **changes)
    values = cases.columns(model.features)
    values[np.random.default_rng(0).random(values.shape) < 0.25] = np.nan
    values[0] = np.nan
    compiled = open_graph(model.compile().SerializeToString())(values)
    assert compiled.shape == (len(cases), 3)
    assert np.isfinite(compiled).all()
    np.testing.assert_allclose(compiled, model.predict(values), atol=1e-4)


@pytest.mark.parametrize("name", PAPER_METHODS)
def test_an_archive_without_fog_leaves_everything_to_the_chain(name):
    clear = with_columns(hourly_reports(), visibility_m=np.full(len(hourly_reports()), 10_000.0))
    manifest = train_site(site_of(clear), training_options(name)).bundle().manifest
    assert {target.source for target in manifest.targets} == {"chain"}


@pytest.mark.parametrize("name", PAPER_METHODS)
def test_visibility_alone_is_enough(name):
    history = replace(bare_sensors(), columns={"mor_m": bare_sensors().columns["mor_m"]})
    model, cases = fit(name, history, leads_min=(10,))
    scores, outcomes = model.predict(cases.columns(model.features))[:, 0], cases.outcomes[:, 0]
    assert scores[outcomes == 1].mean() > np.quantile(scores[outcomes == 0], 0.9)


def test_lda_refuses_an_archive_in_which_nothing_varies_within_a_class():
    visibility_m = np.where(np.arange(len(hourly_reports())) % 20 < 6, 200.0, 10_000)
    with pytest.raises(UserError, match="varies within a class"):
        fit("lda", History(hourly_reports().time_s, {"visibility_m": visibility_m}), leads_min=(1200,))


def test_the_same_seed_gives_the_same_file():
    assert (
        train_site(site_of(hourly_reports()), training_options("experts")).pack()
        == trained_on_reports("experts").pack()
    )


@pytest.fixture
def train(tmp_path):
    with (tmp_path / "site.csv").open("w") as file:
        write_table(hourly_reports().rows(slice(700)), file)
    common = [
        "train",
        str(tmp_path / "site.csv"),
        "--latitude=47",
        "--longitude=0",
        f"--out={tmp_path}/model",
    ]
    return lambda *options: CliRunner().invoke(main, [*common, *options])


def test_the_command_covers_the_usual_events_and_leads(train, tmp_path):
    result = train("--method", "tree", "--gate", "poprad", "--set", "pca=true")
    assert result.exit_code == 0, result.output
    manifest = load_bundle(tmp_path / "model").manifest
    assert (len(manifest.events), manifest.leads_min) == (5, (10, 30, 60, 120, 180, 360, 720))
    assert manifest.settings["pca"] == "True"
    assert any("wind_speed_ms outside 0.2 to 3" in str(target.gate) for target in manifest.targets)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--method markov --set order=5", "the setting order is not allowed"),
        ("--method svm --set balance=fair", "the setting balance is not allowed"),
        ("--method knn --set balance=smote", "use gate or none"),
        ("--method tree --set predictors=poprad-camera-10", "need log_camera_minimum_lag_10min"),
        ("--method tree --set predictors=oslo", "neither a feature nor a predictor set"),
    ],
)
def test_a_mistake_is_one_line(train, options, words, monkeypatch):
    monkeypatch.delenv("FOGWATCH_DEBUG", raising=False)
    result = train(*options.split())
    assert result.exit_code == 1
    assert words in result.output.splitlines()[-1]


def test_the_page_on_methods_names_every_one():
    page = (ROOT / "docs/methods.md").read_text()
    assert all(f"`{name}`" in page for name in METHODS)
