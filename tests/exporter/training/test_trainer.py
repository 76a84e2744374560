from dataclasses import replace

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from edge.errors import UserError
from edge.nowcast.bundle import STARTER_PATH, load_bundle
from edge.nowcast.history import History
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.model.forecaster import RULE
from edge.nowcast.model.gate import GateRule
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.scores import brier_score
from exporter.dataset.cases import SiteHistory
from exporter.methods.blend import boosting, method
from exporter.methods.compiling import convert
from exporter.methods.method import Method, Model
from exporter.training.trainer import TrainingOptions, train_site
from tests.support.training_sites import site_of
from tests.support.weather import (
    LATITUDE,
    LONGITUDE,
    as_hourly_reports,
    simulated_history,
    steady_history,
    with_drifting_fog,
)


def nowcaster_of(training, basis=None):
    return Nowcaster(training.bundle(), LATITUDE, LONGITUDE, basis)


def brier(nowcaster, history, event, lead_min, threshold_m):
    forecast = nowcaster.predict(ModelInputs(history)).probability[
        :, nowcaster.events.index(event), nowcaster.leads_min.index(lead_min)
    ]
    steps = lead_min * 60 // (history.time_s[1] - history.time_s[0])
    return brier_score(forecast[:-steps], history.columns["mor_m"][steps:] < threshold_m)


def logistic(*names, compiled_c=1.0):
    """The least that a method can be. With another `compiled_c` its graph is of a different model."""

    def fit(task):
        inputs, models = task.cases.columns(names), []
        for target, outcome in zip(task.targets, task.cases.outcomes_of(task.targets).T, strict=True):
            rows = ~np.isnan(outcome)
            used, compiled = (
                make_pipeline(SimpleImputer(), LogisticRegression(C=c, max_iter=500)).fit(
                    inputs[rows], outcome[rows]
                )
                for c in (1.0, compiled_c)
            )
            models.append(
                Model(
                    names,
                    (target,),
                    "probability",
                    used.predict_proba,
                    lambda m=compiled: convert(m, len(names)),
                )
            )
        return models

    return TrainingOptions("logistic", Method("", fit, events=("vis_lt_1000",), leads_min=(180,)))


def test_an_hourly_archive_takes_its_short_leads_from_the_starter(hourly_training):
    manifest = hourly_training.manifest
    assert manifest.own_leads_min == (60, 120, 180, 360, 720)
    assert {
        (target.lead_min, target.source) for target in manifest.targets if target.event == "vis_lt_1000"
    } == {
        *((lead_min, "starter") for lead_min in (10, 30)),
        *((lead_min, "site") for lead_min in manifest.own_leads_min),
    }
    resolution = manifest.resolution
    assert (resolution.basis, resolution.cadence_min, resolution.cap_m, resolution.temperature_step_c) == (
        "visibility_m",
        60,
        10_000,
        1,
    )
    assert [source.through_starter for source in manifest.sources] == [False] + [True] * 165
    assert {graph.output for graph in manifest.graphs} == {"log_odds", "probability"}  # networks and trees


def test_an_hourly_whole_degree_model_behaves_on_15_second_data(hourly_training):
    rng = np.random.default_rng(0)
    truth = simulated_history(5, step_min=1, seed=5)
    frames = np.repeat(truth.columns["mor_m"], 4) * np.exp(rng.normal(0, 0.2, 4 * len(truth)))
    extinction = np.convolve(1 / frames, np.ones(40))[: len(frames)] / np.minimum(
        np.arange(len(frames)) + 1, 40
    )
    box = History(truth.time_s, truth.columns | {"mor_m": 1 / extinction[3::4], "mor_1min_m": frames[3::4]})
    nowcaster = nowcaster_of(hourly_training, "mor_m")
    on_box = nowcaster.predict(ModelInputs(box)).probability
    on_reports = nowcaster_of(hourly_training).predict(ModelInputs(as_hourly_reports(box))).probability

    assert np.abs(on_box[::60, :, 2:] - on_reports[:, :, 2:]).mean() < 0.02
    assert np.abs(np.diff(on_box, axis=0)).mean() < 0.01  # it does not flicker
    chain = Nowcaster(load_bundle(STARTER_PATH, with_graphs=False), LATITUDE, LONGITUDE)
    for lead_min in (30, 60, 180):
        assert brier(nowcaster, box, "vis_lt_1000", lead_min, 1000) < brier(
            chain, box, "vis_lt_1000", lead_min, 1000
        )


def test_a_site_model_copes_with_a_box_that_has_only_a_visibility_sensor(hourly_training):
    nowcaster = nowcaster_of(hourly_training)
    fog, clear = (
        nowcaster.predict(ModelInputs(steady_history(1, visibility_m=m))).probability[0, 2, 2]
        for m in (150, 20_000)
    )
    assert fog > 0.6
    assert clear < 0.05


def test_skill_is_measured_out_of_fold_and_the_gate_loses_under_one_percent(hourly_training):
    cases, forecast = hourly_training.cases, hourly_training.out_of_fold
    for target in hourly_training.manifest.targets:
        if target.skill:
            assert target.skill.brier_skill > 0.1
            happened = cases.outcomes_of([(target.event, target.lead_min)])[:, 0] == 1
            gated = (
                forecast.decided_by[
                    :, forecast.events.index(target.event), forecast.leads_min.index(target.lead_min)
                ]
                == RULE
            )
            assert (happened & gated).sum() < 0.01 * happened.sum()
    assert sum(target.skill is not None for target in hourly_training.manifest.targets) == 25
    assert (forecast.decided_by == RULE).mean() > 0.05


@pytest.mark.slow
def test_the_same_seed_gives_the_same_file():
    site = site_of(as_hourly_reports(simulated_history(50)))
    first, again, other = (
        train_site(site, TrainingOptions(leads_min=[60], seed=seed)).pack() for seed in (3, 3, 4)
    )
    assert first == again != other


@pytest.mark.parametrize("use_starter", [True, False])
def test_a_few_clear_days_do_not_unlearn_fog(use_starter):
    history = simulated_history(6)
    history.columns["mor_m"][:] = np.maximum(history.columns["mor_m"], 6000)
    nowcaster = nowcaster_of(train_site(site_of(history), TrainingOptions(use_starter=use_starter)))
    fog = steady_history(120, mor_m=120, temperature_c=5, humidity_pct=100, wind_speed_ms=1)
    assert nowcaster.predict(ModelInputs(fog)).probability[-1, 0, 1] > (0.6 if use_starter else 0.4)


@pytest.mark.slow
def test_the_camera_warns_of_simulated_drifting_fog(monkeypatch):
    monkeypatch.setattr(method, "_STEPS", 320)
    monkeypatch.setattr(boosting, "_EXAMPLES", 10_000)
    nowcaster = nowcaster_of(
        train_site(site_of(with_drifting_fog(90)), TrainingOptions(events=["vis_lt_1000"], leads_min=[30]))
    )
    used = {name for graph in nowcaster.bundle.manifest.graphs for name in graph.features}
    assert {"log_camera_minimum", "log_camera_minimum_lag_5min", "log_camera_minimum_lag_10min"} <= used
    later = with_drifting_fog(60, seed=1)
    blind = History(later.time_s, {"mor_m": later.columns["mor_m"]})
    with_camera, without = (brier(nowcaster, history, "vis_lt_1000", 30, 1000) for history in (later, blind))
    assert with_camera < 0.85 * without


def test_own_events_and_leads_with_rvr():
    reports = as_hourly_reports(simulated_history(40))
    visibility_m = reports.columns["visibility_m"]
    reports.columns["rvr_m"] = np.where(visibility_m < 1500, 2.5 * visibility_m, np.nan)
    training = train_site(
        site_of(reports), TrainingOptions(events=["rvr_lt_550", "vis_lt_400"], leads_min=[240, 15])
    )
    nowcaster = nowcaster_of(training)
    nowcast = nowcaster.issue(ModelInputs(steady_history(9, visibility_m=300, rvr_m=750)))
    assert [(f.event, f.lead_min, f.decided_by) for f in nowcast.forecasts] == [
        ("vis_lt_400", 15, "fallback"),
        ("vis_lt_400", 240, "model"),
        ("rvr_lt_550", 15, "fallback"),
        ("rvr_lt_550", 240, "model"),
    ]
    assert nowcast.forecasts[0].probability > 0.5
    # A measured RVR raises the chance that the visibility implies, and never lowers it.
    usual, low = (
        nowcaster.issue(ModelInputs(steady_history(9, visibility_m=900, rvr_m=rvr_m)))
        .forecasts[2]
        .probability
        for rvr_m in (2000, 400)
    )
    assert low > 0.5 > usual
    without_rvr = nowcaster.issue(ModelInputs(steady_history(9, visibility_m=300))).forecasts
    assert [f.probability is None for f in without_rvr] == [False, False, True, True]


@pytest.mark.parametrize("source", load_bundle(STARTER_PATH, False).manifest.sources, ids=lambda s: s.name)
def test_training_never_starts_from_weights_that_saw_the_site(source):
    reports = as_hourly_reports(simulated_history(8))
    site = SiteHistory("here", reports, round(source.latitude), round(source.longitude))
    manifest = train_site(site, TrainingOptions(method=Method("", lambda _: []), leads_min=[30, 60])).manifest
    inherited = {other.name for other in manifest.sources if other.through_starter}
    assert inherited
    assert source.name not in inherited


def test_another_method_is_calibrated_and_exported():
    training = train_site(
        site_of(simulated_history(40)), logistic("log_visibility", "spread_c", "hour_cosine")
    )
    (target,) = (target for target in training.manifest.targets if target.skill)
    assert (target.source, len(training.manifest.graphs)) == ("site", 1)
    assert target.skill.brier_skill > 0.1
    forecast = nowcaster_of(training).predict(ModelInputs(simulated_history(40)))
    assert forecast.probability.mean() == pytest.approx(target.skill.events / target.skill.cases, abs=0.02)


def test_a_target_without_skill_uses_the_chain():
    def contrary(task):
        return fit(replace(task, cases=replace(task.cases, future_m=200_000 / task.cases.future_m)))

    options = logistic("spread_c", "hour_cosine")
    fit = options.method.fit
    training = train_site(
        site_of(simulated_history(40)), replace(options, method=replace(options.method, fit=contrary))
    )
    assert {target.source for target in training.manifest.targets} == {"chain"}
    assert (
        nowcaster_of(training).issue(ModelInputs(steady_history(9, mor_m=200))).forecasts[0].decided_by
        == "fallback"
    )


def test_a_graph_that_differs_from_its_model_is_not_exported():
    with pytest.raises(UserError, match=r"ONNX and scikit-learn differ .* vis_lt_1000 at 180 min"):
        train_site(site_of(simulated_history(40)), logistic("spread_c", "hour_cosine", compiled_c=0.3))


def test_a_hand_written_gate_gets_its_measured_rate():
    options = replace(logistic("spread_c"), gate=GateRule(5000, 95, None))
    training = train_site(site_of(simulated_history(40)), options)
    (target,) = (target for target in training.manifest.targets if target.gate)
    gated = training.out_of_fold.decided_by[:, 0, 0] == RULE
    assert target.gate.rate == pytest.approx(
        np.nanmean(training.cases.outcomes_of([("vis_lt_1000", 180)])[gated]), rel=0.1
    )


@pytest.mark.parametrize(
    ("history", "options", "cause"),
    [
        (simulated_history(0.3), TrainingOptions(), "at least 100 observations"),
        (steady_history(9, temperature_c=3), TrainingOptions(), "no visibility"),
        (simulated_history(2), TrainingOptions(events=["rvr_lt_550"]), "no RVR"),
        (simulated_history(2), TrainingOptions(events=["fog"]), "not an event"),
        (simulated_history(2), TrainingOptions(leads_min=[3000]), "leads of 0 to 1440"),
        (simulated_history(9, 60), TrainingOptions(leads_min=[25]), "about 60 min apart"),
    ],
)
def test_mistakes_are_named(history, options, cause):
    with pytest.raises(UserError, match=cause):
        train_site(site_of(history), options)
