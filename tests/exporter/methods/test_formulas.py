"""Each method against its definition."""

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from edge.errors import UserError
from edge.nowcast.features.catalogue import FEATURE_INDEX, FEATURES
from edge.nowcast.model.gate import Gate, GateRule
from exporter.methods.adam import Adam
from exporter.methods.papers.classifiers import kernel_margin
from exporter.methods.papers.lstm import Lstm, fit_lstm, new_lstm
from exporter.methods.papers.poprad_gate import POPRAD_GATE
from exporter.methods.papers.predictors import choose_predictors, prepare
from exporter.methods.papers.regression import fit_pieces
from exporter.methods.papers.sampling import candidate_rows, draw, take_sample
from exporter.methods.papers.settings import Settings
from exporter.training.choices import parse_gate
from tests.support.training_sites import bare_sensors, fit, hourly_reports, with_columns
from tests.support.weather import with_drifting_fog


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_adam_takes_steps_of_the_learning_rate_and_decays_only_matrices():
    matrix, bias = np.ones((1, 2), np.float32), np.ones(2, np.float32)
    optimiser = Adam([matrix, bias], weight_decay=0.5, rate_factors=(1, 2))
    for _ in range(2):
        optimiser.step([np.array([[30, 0]]), np.array([-0.2, 0])], 0.1)
    np.testing.assert_allclose(matrix, [[0.85 * 0.95 - 0.1, 0.95**2]], 1e-4)
    np.testing.assert_allclose(bias, [1.4, 1], 1e-4)


def test_the_lstm_gradient_matches_finite_differences(rng):
    network = Lstm(*(rng.normal(0, 0.5, layer.shape) for layer in new_lstm(3, 4, 2, rng)))
    sequences, targets, weights = rng.normal(size=(6, 5, 3)), rng.normal(size=(6, 2)), rng.random((6, 2))
    for layer, slopes in zip(network, network.gradient(sequences, targets, weights), strict=True):
        for index in np.ndindex(layer.shape):
            losses = []
            for step in (1e-6, -2e-6, 1e-6):
                layer[index] += step
                losses.append((weights * (network.predict(sequences) - targets) ** 2).sum() / 2)
            assert slopes[index] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-6)


def test_the_lstm_remembers_its_first_step_and_ignores_unknown_targets(rng):
    sequences = rng.uniform(-1, 1, (2000, 4, 1)).astype(np.float32)
    targets = np.where(rng.random((2000, 1)) < 0.3, np.nan, sequences[:, 0])
    network = fit_lstm(sequences, targets, np.ones(2000), 12, 30, rng)
    assert np.abs(network.predict(sequences) - sequences[:, 0]).mean() < 0.05


def test_the_kernel_margin_is_the_librarys(rng):
    inputs = rng.normal(size=(200, 4)).astype(np.float32)
    fitted = SVC(gamma=0.25).fit(inputs, inputs[:, 0] * inputs[:, 1] > 0)
    np.testing.assert_allclose(
        kernel_margin(fitted).run(inputs)[:, 0], fitted.decision_function(inputs), atol=1e-6
    )


def test_smote_balances_by_interpolating_towards_neighbours(rng):
    labels = (np.arange(300) < 10).astype(int)
    inputs = rng.random((300, 2)) + 5 * labels[:, None]
    sample = take_sample(inputs, labels, Settings(balance="smote"), rng)
    made = sample.inputs[sample.labels == 1]
    assert len(np.unique(made, axis=0)) == 290 == (sample.labels == 0).sum()
    assert ((inputs[:10].min(0) <= made) & (made <= inputs[:10].max(0))).all()


def test_drawing_keeps_the_rare_rows_and_weighs_back_the_rest(rng):
    labels = np.repeat([0, 1, 2], [9000, 950, 50])
    rows, weights = draw(labels, 450, rng)
    assert np.bincount(labels[rows]).tolist() == [200, 200, 50]
    np.testing.assert_allclose(np.bincount(labels[rows], weights) / 450, [0.9, 0.095, 0.005])


def test_the_gate_undersamples_only_what_it_settles(rng):
    _, cases = fit("markov", hourly_reports())
    settled = Gate([POPRAD_GATE]).settles(cases.features)[:, 0]
    kept = settled[candidate_rows(cases, Settings(balance="gate"), rng)]
    assert (~kept).sum() == (~settled).sum()
    assert 0 < kept.sum() < 0.2 * settled.sum()


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_a_markov_chain_counts_what_followed_each_run_of_states(order):
    model, cases = fit("markov", hourly_reports(), order=order)
    foggy = hourly_reports().columns["visibility_m"] < 1000
    runs = np.lib.stride_tricks.sliding_window_view(foggy, order + 1)
    forecast = model.predict(cases.columns(model.features))[order - 1 : -1, 0]
    common = [state for state in np.unique(runs[:, :-1], axis=0) if (runs[:, :-1] == state).all(1).sum() > 30]
    assert len(common) > order
    for state in common:
        rows = (runs[:, :-1] == state).all(1)
        np.testing.assert_allclose(forecast[rows], runs[rows, -1].mean(), atol=0.03)


def test_the_experts_vote_and_a_tie_is_fog():
    model, cases = fit("experts", hourly_reports(), leads_min=(180,))
    votes = cases.holds_now.astype(int)
    for name, changes in (
        ("elm", {"window": 3}),
        ("svm", {"predictors": "valladolid", "balance": "smote", "window": 3}),
    ):
        expert, _ = fit(name, hourly_reports(), leads_min=(180,), **changes)
        votes += expert.decide(cases.columns(expert.features))
    chain, _ = fit("markov", hourly_reports(), leads_min=(180,), order=3)
    votes += chain.predict(cases.columns(chain.features)) > 0.5
    assert {1, 2, 3} <= set(votes.flat)
    np.testing.assert_array_equal(model.decide(cases.columns(model.features)), votes >= 2)


def test_one_neighbour_remembers_its_own_row():
    model, cases = fit("knn", bare_sensors(), neighbours=1, balance="none", rows=10_000)
    assert (model.decide(cases.columns(model.features)) != (cases.outcomes == 1)).mean() < 0.002


def test_the_camera_set_sees_drifting_fog_that_the_sensor_set_cannot():
    def onsets_caught(predictors):
        model, cases = fit("tree", with_drifting_fog(60), leads_min=(20,), predictors=predictors, rows=10_000)
        onsets = (cases.outcomes == 1) & ~cases.holds_now
        return model.decide(cases.columns(model.features))[onsets].mean()

    assert onsets_caught("poprad-camera-5") > 0.5 > 0.1 > onsets_caught("poprad-sensor-5")


def test_sets_join_and_windows_add_earlier_observations():
    observed = (
        "log_visibility",
        "log_visibility_step_1",
        "log_visibility_step_2",
        "wind_sine",
        "log_ceiling",
    )
    chosen = choose_predictors(Settings(predictors="poprad+log_ceiling", window=2), observed)
    assert chosen == ("log_visibility", "wind_sine", "log_ceiling", "log_visibility_step_1")


def test_a_gap_in_fog_reads_as_fog_and_not_as_a_change():
    _, cases = fit("markov", bare_sensors())
    inputs = prepare(cases, Settings(predictors="humidity_pct+temperature_c", window=2))
    row = {"log_visibility": np.log(150), "temperature_c": 15}
    values = inputs.stage.run(np.array([[row.get(name, np.nan) for name in inputs.features]], np.float32))
    scores = dict(zip(inputs.predictors, values[0], strict=True))
    assert scores["humidity_pct"] > 1
    assert scores["temperature_c_step_1"] == pytest.approx(scores["temperature_c"], abs=0.02)


def test_at_lead_0_a_forest_is_blind_to_visibility_and_finds_the_stability_index():
    history = hourly_reports()
    aloft_c = history.columns["temperature_c"] + 10 - 2 * np.log(history.columns["visibility_m"]) ** 1.5
    sounded = with_columns(history, temperature_850_c=aloft_c, wind_speed_850_ms=np.full(len(history), 5.0))
    model, _ = fit("forest", sounded, leads_min=(0,), trees=30)
    importance = model.estimators[0].importance
    assert "log_visibility" not in importance
    assert "fog_stability_index" in sorted(importance, key=importance.get)[-2:]
    assert "fog_stability_index" not in fit("forest", history, leads_min=(0,))[0].features


def test_the_pieces_recover_sofias_printed_correction():
    estimated_m = np.linspace(100, 7000, 200)
    observed_m = np.where(estimated_m <= 3500, 0.33 * estimated_m + 516, 0.47 * estimated_m + 4339)
    np.testing.assert_allclose(
        fit_pieces(estimated_m, observed_m, estimated_m), [[0.33, 516], [0.47, 4339]], 1e-5
    )


FAVOURABLE = {"lowest_visibility_m": 9000, "visibility_fall": 0, "wind_speed_ms": 0.2, "humidity_pct": 86}


@pytest.mark.parametrize(
    ("changes", "settled"),
    [
        ({}, False),
        ({"humidity_pct": 100, "wind_speed_ms": 3, "temperature_c": 16, "log_precipitation": 0}, False),
        ({"humidity_pct": 85.9}, True),
        ({"wind_speed_ms": 3.1}, True),
        ({"wind_speed_ms": 0.1}, True),
        ({"temperature_c": -15}, True),
        ({"solar_w_m2": 301}, True),
        ({"log_precipitation": 0.5}, True),
        ({"wind_speed_ms": 9, "lowest_visibility_m": 200}, False),
        ({"wind_speed_ms": 9, "visibility_fall": 1}, False),
    ],
)
def test_poprads_gate(changes, settled):
    features = np.full((1, len(FEATURES)), np.nan, np.float32)
    for name, value in (FAVOURABLE | changes).items():
        features[0, FEATURE_INDEX[name]] = value
    gate = Gate([parse_gate("poprad"), None, GateRule(5000, 10, None)])
    assert gate.settles(features).tolist() == [[settled, False, False]]


def test_written_limits_mix_bounds_and_ranges():
    rule = parse_gate("visibility=8000, wind=7, temperature=-14..16, spread_c=0..2.5")
    assert rule == GateRule(8000, None, 7, outside=(("temperature_c", -14, 16), ("spread_c", 0, 2.5)))


@given(st.lists(st.sampled_from(["wind", "solar", "mood", "=", "..", ",", "-", "3", "0.5", "inf", "nan"])))
def test_any_gate_text_is_refused_or_survives_a_bundle(words):
    try:
        rule = parse_gate("wind=" + "".join(words))
    except UserError as mistake:
        assert "is not a gate" in str(mistake)
    else:
        assert msgspec.json.decode(msgspec.json.encode(rule), type=GateRule) == rule
