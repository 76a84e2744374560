import numpy as np
import pytest

from edge.errors import UserError
from edge.nowcast.bundle import Bundle
from edge.nowcast.events import DEFAULT_EVENTS, LVP_EVENTS, event_state, implies
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.nowcaster import Nowcaster
from exporter.dataset.cases import subject_metres
from exporter.training.trainer import TrainingOptions, train_site
from tests.support.training_sites import hourly_reports, site_of, training_options
from tests.support.weather import (
    LATITUDE,
    LONGITUDE,
    as_hourly_reports,
    simulated_history,
    steady_history,
    with_stratus,
)

LVP = LVP_EVENTS[0]
DRY_AND_WINDY = {"visibility_m": 20_000, "temperature_c": 15, "humidity_pct": 35, "wind_speed_ms": 12}


def cloudy_reports(days, seed=0):
    return with_stratus(as_hourly_reports(simulated_history(days, seed=seed)), seed)


@pytest.fixture(scope="module")
def training(short_fits):
    return train_site(site_of(cloudy_reports(150)), TrainingOptions(leads_min=(30, 60, 180)))


@pytest.fixture(scope="module", params=["model", "chain"])
def bundle(training, request):
    return Bundle(training.pack(), with_graphs=request.param == "model")


def forecast(bundle, event, lead_min=60, **weather):
    nowcaster = Nowcaster(bundle, LATITUDE, LONGITUDE, events=[event])
    nowcast = nowcaster.issue(ModelInputs(steady_history(300, **weather)))
    return next(f for f in nowcast.forecasts if (f.event, f.lead_min) == (event, lead_min))


def test_the_lvp_events_join_the_defaults_and_beat_the_chain(training):
    assert training.manifest.events == (*DEFAULT_EVENTS, *LVP_EVENTS)
    learned = [t for t in training.manifest.targets if t.event in LVP_EVENTS and t.lead_min >= 60]
    assert all(target.source == "site" and target.skill.brier_skill > 0.05 for target in learned)


def test_outcomes_follow_the_one_definition_of_an_event(training):
    state = event_state(LVP, subject_metres(cloudy_reports(150), "visibility_m"))
    assert np.array_equal(training.cases.outcomes_of([(LVP, 60)])[:-1, 0], state[1:])


def test_no_event_is_less_likely_than_one_that_implies_it(bundle):
    further = ["vis_lt_800", "ceiling_lt_60", "ceiling_lt_75", "vis_lt_900_or_ceiling_lt_75", "rvr_lt_550"]
    inputs = ModelInputs(cloudy_reports(30, seed=5))
    said = Nowcaster(bundle, LATITUDE, LONGITUDE, events=further).predict(inputs)
    for rarer, name in enumerate(said.events):
        for commoner in np.flatnonzero([implies(name, other) for other in said.events]):
            assert not (said.probability[:, rarer] > said.probability[:, commoner]).any()
            assert not (said.predicted[:, rarer] > said.predicted[:, commoner]).any()
    alone = Nowcaster(bundle, LATITUDE, LONGITUDE).predict(inputs)
    assert np.array_equal(said.probability[:, [*map(said.events.index, alone.events)]], alone.probability)


@pytest.mark.parametrize("event", [LVP, "ceiling_lt_60", "rvr_lt_550_or_ceiling_lt_60"])
@pytest.mark.parametrize("lead_min", [30, 60])
def test_good_visibility_does_not_rule_out_a_low_ceiling(bundle, event, lead_min):
    low = forecast(bundle, event, lead_min, **DRY_AND_WINDY, ceiling_m=15, cloud_oktas=8)
    assert low.probability > 0.25
    assert low.decided_by != "rule"
    assert forecast(bundle, event, lead_min, **DRY_AND_WINDY, cloud_oktas=0).probability < 0.05


def test_the_gate_asks_for_a_high_ceiling_and_ignores_the_wind(training):
    rules = [target.gate for target in training.manifest.targets if target.event == LVP and target.gate]
    assert rules
    assert all(rule.min_ceiling_m >= 1000 and rule.min_wind_ms is None for rule in rules)


def test_with_the_ceiling_unknown_a_joined_event_may_say_yes_but_never_no(bundle):
    assert forecast(bundle, LVP, **DRY_AND_WINDY).probability is None
    assert forecast(bundle, "ceiling_lt_60", visibility_m=100).probability is None
    assert forecast(bundle, LVP, visibility_m=150, temperature_c=5, humidity_pct=100).predicted


def test_an_archive_without_ceilings_cannot_teach_them():
    with pytest.raises(UserError, match="no ceilings"):
        train_site(site_of(hourly_reports()), TrainingOptions(events=[LVP]))


def test_a_papers_method_leaves_the_ceiling_to_the_chain():
    manifest = train_site(
        site_of(cloudy_reports(60)), training_options("lda", ["vis_lt_1000", LVP], [60])
    ).manifest
    assert {target.source for target in manifest.targets if target.event == LVP} == {"chain"}


def test_a_model_from_an_archive_without_ceilings_keeps_the_starters(hourly_training):
    low = forecast(hourly_training.bundle(), "ceiling_lt_60", visibility_m=3000, ceiling_m=15, cloud_oktas=8)
    assert (low.predicted, low.decided_by) == (True, "model")
