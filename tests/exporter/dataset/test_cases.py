import numpy as np
import pytest

from edge.nowcast.history import History
from edge.nowcast.model.thresholds import Thresholds
from exporter.dataset.cases import build_cases, folds
from exporter.dataset.outages import outage_masks
from exporter.dataset.resolution import basis_of, describe
from exporter.training.calibration import calibrate, decision_threshold
from exporter.training.chain_fitting import fit_chain
from tests.support.training_sites import site_of
from tests.support.weather import START_S, simulated_history, steady_history


def cases_of(history, leads_min, events=("vis_le_300", "vis_lt_1000")):
    return build_cases(site_of(history), describe(history), Thresholds(events), leads_min)


def test_an_outcome_is_the_observation_one_lead_later_or_unknown():
    minutes, metres = np.array([(0, 5000), (60, 300), (121, 1000), (240, 999), (300, np.nan)]).T
    cases = cases_of(History(START_S + 60 * minutes.astype(np.int64), {"mor_m": metres}), [60, 120])
    np.testing.assert_array_equal(cases.outcomes_of([("vis_le_300", 60)])[:, 0], [1, 0, np.nan, np.nan])
    np.testing.assert_array_equal(cases.outcomes_of([("vis_lt_1000", 120)])[:, 0], [0, np.nan, 1, np.nan])


def test_a_few_special_reports_do_not_support_a_short_lead():
    history = simulated_history(20)
    specials = np.random.default_rng(0).random(len(history)) < 0.02
    assert cases_of(
        history.rows((history.time_s % 3600 == 0) | specials), [10, 30, 60]
    ).observed_leads_min == (60,)


@pytest.mark.parametrize(("step_min", "lead_min"), [(1, 15), (1, 10), (5, 45), (10, 30)])
def test_close_rows_are_thinned_but_any_may_be_an_outcome(step_min, lead_min):
    history = simulated_history(3, step_min)
    cases = cases_of(history, [lead_min])
    assert len(cases) == 3 * 144
    assert cases.future_m[7, 0, 0] == history.columns["mor_m"][(70 + lead_min) // step_min]


def test_folds_hold_each_case_out_once_and_learn_nothing_of_it():
    cases = cases_of(simulated_history(130, 60), [360])
    splits = list(folds(cases))
    assert sorted(np.concatenate([held_out for _, held_out in splits])) == list(range(len(cases)))
    for learned, held_out in splits:
        assert not set(held_out) & {*learned, *(learned + 6)}


def test_whole_fahrenheit_is_recognised():
    history = simulated_history(9, 60)
    history.columns["temperature_c"] = (
        (np.rint(history.columns["temperature_c"] * 1.8 + 32) - 32) / 1.8
    ).round(1)
    assert describe(history).temperature_step_c == 5 / 9


def test_mor_is_the_target_where_a_table_has_both():
    both = steady_history(20, mor_m=200, visibility_m=500)
    assert (basis_of(both), basis_of(both, "visibility_m")) == ("mor_m", "visibility_m")
    assert basis_of(steady_history(20, visibility_m=500, mor_m=np.nan)) == "visibility_m"


def test_the_chain_recovers_known_transitions():
    rng, foggy = np.random.default_rng(0), [False]
    for chance in rng.random(8000):
        foggy.append(chance < (0.7 if foggy[-1] else 0.1))
    history = History(START_S + 3600 * np.arange(len(foggy)), {"mor_m": np.where(foggy, 200.0, 9000.0)})
    half_hour, hour = fit_chain(cases_of(history, [30, 60], ["vis_lt_1000"]))[0]
    assert hour == pytest.approx([0.1, 0.7], abs=0.02)
    assert 0 < half_hour[0] < hour[0] < hour[1] < half_hour[1] < 1


def test_calibration_undoes_overconfidence_and_the_threshold_is_near_the_best():
    rng = np.random.default_rng(0)
    truth = rng.normal(-3, 2, 40_000)
    probability = 1 / (1 + np.exp(-truth))
    observed = rng.random(len(truth)) < probability
    assert calibrate(4 * truth + 2, np.zeros(len(truth)), observed, False)[::2] == pytest.approx(
        (0.25, -0.5), abs=0.05
    )

    def csi(threshold):
        return ((probability >= threshold) & observed).sum() / ((probability >= threshold) | observed).sum()

    assert csi(decision_threshold(probability, observed)) > max(map(csi, np.arange(0.05, 0.9, 0.01))) - 0.005


def test_outages_go_down_to_a_lone_sensor_that_has_just_started():
    names = ["log_visibility", "log_visibility_change_30min", "spread_c", "wind_speed_ms", "log_ceiling"]
    masks = outage_masks(names, 4000, 0.5, np.random.default_rng(0))
    assert masks[:, 0].all()
    assert masks.all(axis=1).mean() > 0.5
    assert (masks.sum(axis=1) == 1).any()
