import zlib
from dataclasses import replace
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.errors import UserError
from edge.met.quantities import QUALITY_FLAGS, VERDICTS
from edge.nowcast.bundle import STARTER_PATH, load_bundle
from edge.nowcast.history import History
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.learning.learner import Learner
from edge.nowcast.model.forecaster import Predictions
from edge.nowcast.nowcaster import Nowcaster
from tests.support.weather import LATITUDE, LONGITUDE, START_S, simulated_history

EVENTS, LEADS_MIN = ("vis_le_300", "vis_lt_1000"), (30, 60)


def model(name="a"):
    bundle = SimpleNamespace(id=name, scorer=True, manifest=SimpleNamespace(latitude=None))
    return SimpleNamespace(bundle=bundle, events=EVENTS, leads_min=LEADS_MIN, basis="mor_m")


def rows_of(mor_m, step_min=30, start_s=START_S, **columns):
    time_s = start_s + 60 * step_min * np.arange(len(mor_m))
    return History(time_s, {name: np.array(v, float) for name, v in {"mor_m": mor_m, **columns}.items()})


def corrected(learner, history, probability, nowcaster=None):
    """A model that gives every target the same probability, or one for each row."""
    probability = np.reshape(probability, (-1, 1, 1)) * np.ones((len(history), 2, 2))
    ranges_m = np.full((len(history), 2, 3), 5000.0)
    said = Predictions(
        history.time_s,
        EVENTS,
        LEADS_MIN,
        probability,
        probability >= 0.4,
        np.ones(probability.shape, np.int8),
        np.full((2, 2), 0.4),
        ranges_m,
    )
    return learner.correct(nowcaster or model(), history, np.arange(len(history)), said)


def lasting_fog(rows, seed=0):
    """Fog comes once in 50 rows, and goes once in 20."""
    fog, states = False, []
    for draw in np.random.default_rng(seed).random(rows):
        states.append(fog := draw > 0.05 if fog else draw < 0.02)
    return np.array(states)


def after_lasting_fog(learner, nowcaster=None, **columns):
    fog = lasting_fog(3000)
    corrected(learner, rows_of(np.where(fog, 200, 9000), **columns), np.where(fog, 0.5, 0.02), nowcaster)
    return learner


def chance_that_fog_lasts(learner, nowcaster=None):
    later = rows_of([200], start_s=START_S + 400 * 86_400)
    return corrected(learner, later, 0.5, nowcaster).probability[0, 0, 0]


@pytest.fixture(scope="module")
def starter():
    nowcaster = Nowcaster(load_bundle(STARTER_PATH), LATITUDE, LONGITUDE)
    history = simulated_history(4, step_min=5)
    return nowcaster, history, nowcaster.predict(ModelInputs(history))


def test_it_starts_from_the_bundle_and_then_moves(starter):
    nowcaster, history, said = starter
    learned = Learner().correct(nowcaster, history, np.arange(len(history)), said)
    np.testing.assert_array_equal(learned.probability[:6], said.probability[:6])
    np.testing.assert_array_equal(learned.predicted[:6], said.predicted[:6])
    assert np.nanmax(np.abs(learned.probability - said.probability)) > 0.01


def test_row_by_row_it_says_what_it_says_in_one_batch_so_no_row_sees_a_later_one(starter):
    nowcaster, history, said = starter
    whole, learner = Learner().correct(nowcaster, history, np.arange(len(history)), said), Learner()
    for row in range(len(history)):
        at = slice(row, row + 1)
        fields = ("time_s", "probability", "predicted", "decided_by", "quantiles_m")
        one = replace(said, **{name: getattr(said, name)[at] for name in fields})
        one = learner.correct(nowcaster, history, np.array([row]), one)
        np.testing.assert_allclose(one.probability, whole.probability[at], atol=2e-6)
        np.testing.assert_allclose(one.thresholds, whole.thresholds[at], atol=2e-6)


def test_events_and_ranges_stay_in_order():
    haze = np.where(lasting_fog(3000), 600, 9000)
    learned = corrected(Learner(), rows_of(haze), np.random.default_rng(0).random(3000))
    assert (np.diff(learned.probability, axis=1) >= 0).all()
    assert (learned.predicted[:, 1] >= learned.predicted[:, 0]).all()
    assert ((learned.quantiles_m[..., 1] <= 1000) == (learned.probability[:, 1] >= 0.5)).all()


@pytest.mark.parametrize("kind", ["timid", "noise", "backwards"])
def test_it_ends_no_worse_than_a_chain_learned_on_the_spot(kind):
    fog = lasting_fog(30_000)
    noise = np.random.default_rng(1).random(len(fog))
    said = {"timid": np.where(fog, 0.5, 0.001), "noise": noise, "backwards": np.where(fog, 0.02, 0.9)}[kind]
    learner = Learner()
    learned = corrected(learner, rows_of(np.where(fog, 200, 9000)), said).probability[:, 0, 0]
    now, later = fog[20_000:-1], fog[20_001:]
    chain = np.where(now, fog[1:20_000][fog[:19_999]].mean(), fog[1:20_000][~fog[:19_999]].mean())
    assert np.mean((learned[20_000:-1] - later) ** 2) < 1.01 * np.mean((chain - later) ** 2)
    assert learner.gains()[0].brier_skill > 0.3


def test_minute_rows_teach_no_more_than_half_hourly_reports():
    def chance(step_min):
        history = rows_of(np.full(6 * 60 // step_min + 1, 200), step_min)
        return corrected(Learner(), history, 0.5).probability[-1, 0, 0]

    assert 0.55 < chance(30) < 0.9
    assert chance(1) == pytest.approx(chance(30), abs=0.02)


@pytest.mark.parametrize(
    "now",
    [{"mor_m": [200]}, {"mor_m": [700]}, {"mor_m": [9000], "minimum_visibility_m": [400]}],
    ids=["here", "near", "seen around"],
)
def test_a_clear_year_of_false_alarms_does_not_lower_the_chance_of_fog_that_is_measured(now):
    learner = Learner()
    assert corrected(learner, rows_of(np.full(17_000, 20_000)), 0.3).probability[-1].max() < 0.01
    learned = corrected(learner, rows_of(**now, start_s=START_S + 400 * 86_400), 0.6)
    assert learned.probability.min() == 0.6 and learned.predicted.all()


def test_a_season_of_mist_does_not_lower_the_chance_of_fog_that_the_last_minute_shows():
    learner = Learner()
    assert corrected(learner, rows_of(np.full(5000, 600)), 0.3).probability[-1, 0].max() < 0.01
    arriving = rows_of([600], start_s=START_S + 400 * 86_400, mor_1min_m=[150])
    assert corrected(learner, arriving, 0.6).probability.min() >= 0.6


def test_doubted_values_teach_nothing():
    bit = next(bit for bit, verdict in VERDICTS.items() if "mor_m" in verdict.columns)
    doubted = after_lasting_fog(Learner(), **{QUALITY_FLAGS: np.where(lasting_fog(3000), bit, np.nan)})
    assert chance_that_fog_lasts(doubted) == 0.5
    assert doubted.gains()[0].events == 0


def test_unknown_stays_unknown():
    history = rows_of([np.nan], start_s=START_S + 400 * 86_400)
    learned = corrected(after_lasting_fog(Learner()), history, np.nan)
    assert np.isnan(learned.probability).all() and not learned.predicted.any()


def test_it_survives_a_restart():
    learner = after_lasting_fog(Learner())
    restarted = Learner(learner.state())
    assert chance_that_fog_lasts(restarted) == pytest.approx(chance_that_fog_lasts(learner), abs=1e-3)
    assert chance_that_fog_lasts(restarted) > 0.9
    assert restarted.gains() == learner.gains()


def test_a_new_bundle_inherits_the_site_but_not_the_old_one_s_faults():
    def after_a_foggy_night(learner):
        history = rows_of(np.full(12, 200), start_s=START_S + 300 * 86_400)
        return corrected(learner, history, 0.5, model("b")).probability[:, 0, 0]

    learner = after_lasting_fog(Learner())
    cases = learner.gains()[0].cases
    chances = after_a_foggy_night(learner)
    assert chances[0] == 0.5 and chances[-1] > after_a_foggy_night(Learner())[-1]
    assert learner.gains()[0].cases > cases
    assert chance_that_fog_lasts(learner, model("a")) > 0.9


def test_a_clock_that_steps_back_pairs_nothing_wrongly():
    learner, nowcaster = Learner(), model()
    corrected(learner, rows_of([200], start_s=START_S + 1800), 0.5, nowcaster)
    corrected(learner, rows_of([200]), 0.5, nowcaster)
    corrected(learner, rows_of([200], start_s=START_S + 3600), 0.5, nowcaster)
    assert [gain.lead_min for gain in learner.gains()] == [60, 60]


def test_a_newer_state_is_refused():
    with pytest.raises(UserError, match="newer"):
        Learner(zlib.compress(msgspec.msgpack.encode({"format_version": 2, "site": 1})))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0), st.binary(min_size=1, max_size=4))
def test_a_damaged_state_is_refused_or_works(place, damage):
    learner = Learner()
    corrected(learner, rows_of([200] * 4), 0.5)
    packed = zlib.decompress(learner.state())
    place %= len(packed)
    try:
        learner = Learner(zlib.compress(packed[:place] + damage + packed[place + len(damage) :]))
    except UserError:
        return
    assert 0 <= chance_that_fog_lasts(learner) <= 1
