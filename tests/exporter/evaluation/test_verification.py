"""The scoring, on forecasts made up so that the right answer is known."""

import numpy as np
import pytest

from edge.nowcast.alerts.sightings import Sighting
from edge.nowcast.alerts.tracker import AlertSettings, AlertTracker
from edge.nowcast.alerts.wording import Surroundings
from edge.nowcast.fog_events import find_fog_events
from edge.nowcast.forecasts import Forecast, Nowcast
from exporter.evaluation.bootstrap import DayBootstrap, estimate
from exporter.evaluation.target_scores import score_target
from exporter.evaluation.verification.alerts import RANKS, AlertHindcast
from exporter.evaluation.verification.clearing import score_clearing
from exporter.evaluation.verification.ranges import score_ranges
from tests.exporter.evaluation.hindcasts import FOG, LEADS_MIN, make_hindcast

SETTINGS = AlertSettings(watch_fraction=0.25, warning_fraction=1)


def random_fog(rows, seed=0):
    random = np.random.default_rng(seed)
    return np.repeat(np.where(random.random(rows // 12) < 0.1, 100.0, 9000.0), 12)


def foresight(metres):
    return np.column_stack([np.roll(metres, -lead // 10) <= 300 for lead in LEADS_MIN])


def test_perfect_forecasts_score_one_and_the_references_score_as_defined():
    metres = random_fog(144 * 60)
    hindcast = make_hindcast(metres, foresight(metres))
    target = score_target(hindcast, FOG.name, 30, DayBootstrap(hindcast.days))
    model, persistence = target.scores["model"], target.scores["persistence"]
    for score in (model.csi, model.hss, model.onset, model.ending, model.brier_skill):
        assert (score.low, score.value, score.high) == (1, 1, 1)
    now, later = metres[:-3] <= 300, metres[3:] <= 300
    assert (target.cases, target.events) == (len(later), later.sum())
    assert persistence.csi.value == pytest.approx((now & later).sum() / (now | later).sum())
    assert persistence.csi.low < persistence.csi.value < persistence.csi.high
    assert persistence.onset.value == persistence.ending.value == persistence.csi_gain.high == 0
    assert target.scores["markov"].brier_skill.value == 0
    assert target.scores["climatology"].brier_skill.value < 0


def test_references_learn_only_from_before_the_period():
    hours = np.arange(24 * 400)
    start = 24 * 370
    # Fog comes at 04:00 before the period, and at 16:00 within it.
    metres = np.where(hours % 24 == np.where(hours < start, 4, 16), 100, 9000)
    hindcast = make_hindcast(metres, np.zeros(len(hours)), start, step_s=3600)
    climatology = score_target(hindcast, FOG.name, 60, DayBootstrap(hindcast.days)).scores["climatology"]
    assert (climatology.hits, climatology.false_alarms) == (0, 30)


def test_special_reports_do_not_make_a_lead_verifiable():
    time_s = np.sort(np.append(np.arange(100) * 3600, 1800))
    assert list(make_hindcast(np.ones(101), np.zeros(101), time_s=time_s).later_rows) == [60, 120]


def test_a_loggers_jitter_still_pairs():
    time_s = np.arange(100) * 600 + np.random.default_rng(0).integers(0, 20, 100)
    assert len(make_hindcast(np.ones(100), np.zeros(100), time_s=time_s).pairs(FOG.name, 30)[0]) == 97


def test_the_trend_is_compared_on_its_own_reports():
    metres = random_fog(144 * 10)
    trend_m = np.where(np.arange(len(metres)) % 2, np.roll(metres, -6), np.nan)
    hindcast = make_hindcast(metres, np.ones(len(metres)), trend_visibility_m=trend_m)
    scores = score_target(hindcast, FOG.name, 60, DayBootstrap(hindcast.days)).scores
    assert scores["trend"].csi.value == 1
    assert scores["trend"].hits == scores["model_beside_trend"].hits == scores["model"].hits / 2


def test_calibrated_forecasts_lie_on_the_diagonal():
    random = np.random.default_rng(1)
    chance = random.random(144 * 100)
    hindcast = make_hindcast(np.where(random.random(len(chance)) < np.roll(chance, 1), 100, 9000), chance)
    for point in score_target(hindcast, FOG.name, 10, DayBootstrap(hindcast.days)).reliability:
        assert point.frequency.value == pytest.approx(point.probability, abs=0.03)


def test_day_intervals_cover_the_truth_though_rows_within_a_day_agree():
    random, bootstrap, covered = np.random.default_rng(2), DayBootstrap(150), 0
    for _ in range(200):
        foggy_rows = 144 * (random.random(150) < 0.3)
        rate = estimate(bootstrap.totals(foggy_rows) / (150 * 144))
        covered += rate.low <= 0.3 <= rate.high
    assert 180 <= covered < 200


def test_fog_events_bridge_short_breaks_and_know_what_was_not_seen():
    minutes = np.array([0, 10, 20, 30, 40, 100, 110, 120, 500, 510])
    fog = np.array([1, 0, 1, 0, 0, 0, 1, 1, 1, 0], bool)
    fog_events = find_fog_events(60 * minutes, fog, np.ones(10, bool))
    assert (fog_events.first.tolist(), fog_events.last.tolist()) == ([0, 6, 8], [2, 7, 8])
    assert fog_events.onset_seen.tolist() == [False, True, False]
    assert fog_events.ending_seen.tolist() == [True, False, True]


def test_alert_episodes_notice_and_misses_are_counted():
    metres, chance = np.full(432, 9000), np.zeros(432)
    metres[50:60] = metres[200:230] = 100
    chance[46:60], chance[49] = 0.2, 0.5  # a watch 40 minutes ahead, and a warning 10
    chance[[120, 121, 124]] = 0.2  # one false watch, with a pause
    chance[300] = 0.5  # and a false warning
    hindcast = make_hindcast(metres, chance)
    scores = AlertHindcast(hindcast, SETTINGS).score(DayBootstrap(hindcast.days))
    watch, warning = scores.watch, scores.warning
    assert (scores.onsets, watch.announced, watch.median_notice_min, warning.median_notice_min) == (
        2,
        1,
        40,
        10,
    )
    assert (watch.episodes, watch.false_episodes, warning.false_episodes) == (4, 2, 1)
    assert watch.false_episodes_a_month.value == pytest.approx(2 / 3 * 30.44)
    assert watch.onset == 0.5
    assert scores.by_watch_fraction[0.1].false_episodes == 2
    assert [(miss.onset.timestamp(), miss.duration_min) for miss in scores.worst_misses] == [(200 * 600, 300)]


def test_the_alert_levels_are_what_the_box_would_have_published():
    random = np.random.default_rng(3)
    metres = random_fog(600)
    camera_m = random.choice([np.nan, 500, 6000], 600, p=[0.8, 0.03, 0.17])
    mor_1min_m = np.where(random.random(600) < 0.02, 200, metres)
    chance = random.random((600, 4)) ** 30
    hindcast = make_hindcast(metres, chance, step_s=240, camera_minimum_m=camera_m, mor_1min_m=mor_1min_m)
    tracker, ranks = AlertTracker(SETTINGS), []
    for row in range(600):
        forecasts = [
            Forecast(FOG.name, *f, f[1] >= 0.4, "model", 0.4)
            for f in zip(LEADS_MIN, chance[row], strict=True)
        ]
        camera = Surroundings((Sighting("N", 500, 500, by_camera=True),) if camera_m[row] == 500 else ())
        alert = tracker.update(hindcast.history.rows(slice(row + 1)), Nowcast("mor_m", forecasts, []), camera)
        ranks.append(RANKS[alert.level])
    assert AlertHindcast(hindcast, SETTINGS).levels.rank.tolist() == ranks
    assert set(ranks) == {0, 1, 2, 3}


def test_clearing_is_judged_against_the_end_of_the_fog():
    metres = np.tile(np.repeat([9000, 100], [30, 12]), 20)
    good = score_clearing(AlertHindcast(make_hindcast(metres, foresight(metres)), SETTINGS))
    assert good.time.fog_events == 19  # the last was not seen to end
    assert good.time.mean_error_min < 15 < good.time.usual_mean_error_min
    assert all(chance.mean_chance == pytest.approx(chance.cleared_share) for chance in good.chances)
    hasty = score_clearing(AlertHindcast(make_hindcast(metres, np.zeros(len(metres))), SETTINGS))
    assert hasty.time.outlasted_share == pytest.approx(5 / 12)


def test_ranges_count_each_side():
    metres = np.tile([100, 1000, 1000, 1000, 8000], 101)[:-4]
    first, *_ = score_ranges(make_hindcast(metres, np.zeros(len(metres)), quantiles_m=(500, 1000, 2000)))
    assert (first.below, first.inside, first.above) == pytest.approx((0.2, 0.6, 0.2))
    assert first.error_factor == pytest.approx(80**0.2)
