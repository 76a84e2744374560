import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from edge.nowcast.bundle import STARTER_PATH, load_bundle
from edge.nowcast.events import DEFAULT_EVENTS, DEFAULT_LEADS_MIN
from edge.nowcast.history import History
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.model.forecaster import DECIDERS, Forecaster
from edge.nowcast.model.thresholds import Thresholds
from edge.nowcast.nowcaster import Nowcaster
from tests.support.weather import LATITUDE, LONGITUDE, simulated_history, steady_history, with_stratus

DRY = {"mor_m": 20_000, "temperature_c": 15, "humidity_pct": 35, "wind_speed_ms": 3}


@pytest.fixture(scope="module")
def starter():
    return Nowcaster(load_bundle(STARTER_PATH), LATITUDE, LONGITUDE)


def forecast(nowcast, event="vis_le_300", lead_min=30):
    return next(f for f in nowcast.forecasts if (f.event, f.lead_min) == (event, lead_min))


def test_the_starter_has_a_model_for_every_default_event_and_lead(starter):
    nowcast = starter.issue(ModelInputs(steady_history(60, mor_m=800, ceiling_m=900, cloud_oktas=8)))
    assert {(f.event, f.lead_min) for f in nowcast.forecasts} >= {*product(DEFAULT_EVENTS, DEFAULT_LEADS_MIN)}
    assert {f.decided_by for f in nowcast.forecasts} == {"model"}


def test_the_box_says_what_the_hindcast_says(starter):
    history = with_stratus(simulated_history(3, step_min=1))
    hindcast = starter.predict(ModelInputs(history))
    assert set(hindcast.decided_by.ravel()) == {0, 1}
    for row in range(0, len(history), 97):
        nowcast = starter.issue(ModelInputs(history.rows(slice(max(row - 1559, 0), row + 1))))
        assert [f.probability for f in nowcast.forecasts] == pytest.approx(
            hindcast.probability[row].ravel(), abs=3e-6
        )
        assert [f.predicted for f in nowcast.forecasts] == hindcast.predicted[row].ravel().tolist()
        assert [f.decided_by for f in nowcast.forecasts] == [
            DECIDERS[d] for d in hindcast.decided_by[row].ravel()
        ]
        assert all(f.predicted == (f.probability >= f.threshold) for f in nowcast.forecasts)


def test_forecasts_are_in_order_across_thresholds(starter):
    said = starter.predict(ModelInputs(with_stratus(simulated_history(20))))
    assert (np.diff(said.probability[:, :5], axis=1) >= 0).all()
    assert (np.diff(said.predicted[:, :5].astype(int), axis=1) >= 0).all()
    assert (np.diff(said.quantiles_m, axis=2) >= 0).all()
    assert said.probability.min() > 0
    assert said.predicted.any()


@pytest.mark.parametrize("minutes", [1, 5, 90, 1560])
@pytest.mark.parametrize("clock_trusted", [True, False])
def test_a_lone_sensor_and_minutes_of_history_are_enough(starter, minutes, clock_trusted):
    fog = starter.issue(ModelInputs(steady_history(minutes, mor_m=120)), clock_trusted)
    clear = starter.issue(ModelInputs(steady_history(minutes, mor_m=15_000)), clock_trusted)
    assert forecast(fog).probability > 0.6
    assert forecast(clear).probability < 0.01
    assert fog.ranges[0].low_m < 120 < fog.ranges[0].high_m < 1000
    assert clear.ranges[0].median_m == 10_000


@pytest.mark.parametrize(
    "history", [History(np.zeros(0, np.int64), {}), steady_history(90, **DRY | {"mor_m": np.nan})]
)
def test_unknown_visibility_is_never_good_weather(starter, history):
    nowcast = starter.issue(ModelInputs(history))
    assert {(f.probability, f.predicted) for f in nowcast.forecasts} == {(None, None)}
    assert nowcast.ranges == []


def test_the_gate_settles_dry_clear_air_at_a_rate_above_zero(starter):
    settled = forecast(starter.issue(ModelInputs(steady_history(90, **DRY))))
    assert settled.decided_by == "rule"
    assert 0 < settled.probability < 0.001


@pytest.mark.parametrize(
    "now",
    [
        {"mor_m": 3000},
        {"mor_m": 9000},  # good, but halved
        {"mor_1min_m": 900},
        {"mor_1min_m": 8000},
        {"camera_minimum_m": 400},
        {"humidity_pct": np.nan},
        {"humidity_pct": 97},
    ],
)
def test_the_gate_stays_open_when_visibility_is_low_or_falling_or_the_air_is_in_doubt(starter, now):
    history = steady_history(90, **DRY, mor_1min_m=20_000, camera_minimum_m=np.nan)
    for name, value in now.items():
        history.columns[name][-1] = value
    assert "rule" not in {f.decided_by for f in starter.issue(ModelInputs(history)).forecasts}


def test_a_site_may_choose_another_basis(starter):
    history = steady_history(60, mor_m=200, visibility_m=600)
    reported = Nowcaster(starter.bundle, LATITUDE, LONGITUDE, "visibility_m").issue(ModelInputs(history))
    assert reported.basis == "visibility_m"
    assert (
        forecast(reported, lead_min=10).probability
        < 0.5
        < forecast(starter.issue(ModelInputs(history)), lead_min=10).probability
    )


def test_scores_that_are_not_numbers_give_way_to_the_chain(starter):
    history = steady_history(60, mor_m=150)
    features = starter.features(ModelInputs(history), np.array([59]))
    said = Forecaster(starter.bundle.manifest)(
        history.time_s[-1:], features, lambda _, gate: np.full(gate.shape, np.nan)
    )
    chain = Nowcaster(load_bundle(STARTER_PATH, with_graphs=False), LATITUDE, LONGITUDE).predict(
        ModelInputs(history), np.array([59])
    )
    np.testing.assert_array_equal(said.probability, chain.probability)
    assert {DECIDERS[decider] for decider in said.decided_by.ravel()} == {"fallback"}


def test_the_fallback_needs_no_onnxruntime():
    program = """
import sys; sys.modules["onnxruntime"] = None
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.inputs import ModelInputs
from tests.support.weather import steady_history
from edge.nowcast.bundle import STARTER_PATH, load_bundle
chain = Nowcaster(load_bundle(STARTER_PATH, with_graphs=False), 47, 0)
for mor_m in (120, 400, 20_000):
    said = chain.issue(ModelInputs(steady_history(1, mor_m=mor_m))).forecasts[1]
    assert said.decided_by == "fallback"
    print(said.probability)
"""
    root = STARTER_PATH.parents[2]
    dense, near, clear = map(
        float, subprocess.check_output([sys.executable, "-c", program], cwd=root).split()
    )
    assert dense > 0.6 > near > 0.05 > clear > 0


def test_quantiles_interpolate_between_thresholds():
    thresholds = Thresholds(["vis_lt_100", "vis_lt_1000", "vis_lt_10000", "rvr_lt_550"])
    cumulative = np.array([0.1, 0.9, 1.0, 0.3]), np.array([0.0, 0.0, 0.2, 0.3])
    metres = thresholds.quantiles_m(np.array(cumulative)[:, :, None])
    assert metres[:, 0].tolist() == [[100, 316, 1000], [3162, 10_000, 10_000]]


def test_the_last_minute_counts_when_fog_arrives_but_not_when_it_thins(starter):
    def chance(mor_m, mor_1min_m):
        history = steady_history(60, mor_m=mor_m, mor_1min_m=mor_m)
        history.columns["mor_1min_m"][-1] = mor_1min_m
        return forecast(starter.issue(ModelInputs(history)), lead_min=10).probability

    assert chance(1500, 1500) < 0.05
    assert chance(1500, 150) > 0.4
    assert chance(150, 1500) == chance(150, 150)
