import zlib

import msgspec
import numpy as np
import pytest

from edge.errors import UserError
from edge.met.quantities import VERDICTS
from edge.nowcast.forecasts import Forecast, Nowcast
from edge.nowcast.history import History
from edge.nowcast.scores import Contingency, brier_score
from edge.nowcast.skill import SkillTracker

START_S = 18_000 * 86_400


def add(tracker, minute, metres, probability=0.5, event="vis_le_300", column="mor_m"):
    history = History(np.array([int(START_S + 60 * minute)]), {column: np.array([metres], float)})
    forecast = Forecast(event, 10, probability, probability >= 0.4, "model", 0.4)
    tracker.add(history, Nowcast("mor_m", [forecast], []))


def test_scores_match_those_worked_out_afterwards():
    random = np.random.default_rng(0)
    metres = np.repeat(random.choice([100, 5000, np.nan], 200, p=[0.3, 0.6, 0.1]), 15)
    probability = random.random(len(metres))
    tracker = SkillTracker()
    for minute, row in enumerate(zip(metres, probability.tolist(), strict=True)):
        add(tracker, minute, *row)
    known = np.isfinite(metres[:-10] + metres[10:])
    now, later, said = metres[:-10][known] <= 300, metres[10:][known] <= 300, probability[:-10][known]
    (target,) = tracker.report(START_S + 60 * len(metres)).recent
    assert (target.cases, target.events) == (known.sum(), later.sum())
    assert target.forecast.csi == pytest.approx(Contingency.count(said >= 0.4, later).csi, abs=1e-3)
    assert target.persistence.csi == pytest.approx(Contingency.count(now, later).csi, abs=1e-3)
    assert target.brier_skill == pytest.approx(
        1 - brier_score(said, later) / brier_score(now, later), abs=1e-3
    )


def test_clear_weather_claims_no_skill():
    tracker = SkillTracker()
    assert tracker.report(START_S).overall == []
    for minute in range(20):
        add(tracker, minute, 9000, 0.0)
    (target,) = tracker.report(START_S).recent
    assert (target.cases, target.forecast.csi, target.brier_skill) == (10, None, None)


def test_extra_nowcasts_are_not_scored():
    tracker = SkillTracker()
    for minute in (0, 0, 0.5, 10, 10.5):
        add(tracker, minute, 100)
    assert tracker.report(START_S).recent[0].cases == 1


def test_forecasts_from_before_a_clock_step_are_dropped():
    tracker = SkillTracker()
    add(tracker, 0, 100)
    tracker.forget_pending()
    add(tracker, 10, 100)
    add(tracker, 5, 100)
    add(tracker, 20, 100)
    assert tracker.report(START_S).overall == []


def test_rvr_events_are_scored_on_rvr():
    tracker = SkillTracker()
    for minute in (0, 10):
        add(tracker, minute, 400, event="rvr_lt_550", column="rvr_m")
    assert tracker.report(START_S).recent[0].events == 1


def test_old_days_leave_the_window_but_not_the_total_and_the_state_stays_small():
    tracker, sizes = SkillTracker(), []
    for day in range(200):
        add(tracker, day * 1440, 100)
        add(tracker, day * 1440 + 10, 100)
        sizes.append(len(tracker.state()))
    time_s = START_S + 199 * 86_400
    report = SkillTracker(tracker.state()).report(time_s)
    assert report == tracker.report(time_s)
    assert (report.recent[0].cases, report.overall[0].cases) == (30, 200)
    assert sizes[-1] < 1.3 * sizes[40]


@pytest.mark.parametrize(
    ("state", "cause"),
    [(b"junk", "damaged"), (zlib.compress(msgspec.msgpack.encode({"format_version": 2})), "newer")],
)
def test_unreadable_state_is_refused(state, cause):
    with pytest.raises(UserError, match=cause):
        SkillTracker(state)


def test_a_lead_of_zero_is_scored_at_once_and_nothing_piles_up():
    tracker = SkillTracker()
    for minute in range(50):
        history = History(np.array([START_S + 60 * minute]), {"mor_m": np.array([100.0])})
        tracker.add(history, Nowcast("mor_m", [Forecast("vis_le_300", 0, 0.9, True, "model", 0.4)], []))
    (target,) = tracker.report(START_S).recent
    assert (target.lead_min, target.cases, target.forecast.csi, target.brier_skill) == (0, 50, 1, None)
    assert not tracker._pending


def score_rows(event, **columns):
    """Rows ten minutes apart, each with a forecast for the next."""
    tracker = SkillTracker()
    for step, row in enumerate(zip(*columns.values(), strict=True)):
        values = {name: np.array([value], float) for name, value in zip(columns, row, strict=True)}
        nowcast = Nowcast("mor_m", [Forecast(event, 10, 0.5, True, "model", 0.4)], [])
        tracker.add(History(np.array([START_S + 600 * step]), values), nowcast)
    return [(target.cases, target.events) for target in tracker.report(START_S).overall]


def test_ceiling_events_are_scored_on_the_ceiling():
    assert score_rows("ceiling_lt_60", mor_m=[9000, 9000, 50, 50], ceiling_m=[900, 30, np.inf, 90]) == [
        (3, 1)
    ]


def test_a_joined_event_is_scored_only_while_all_its_parts_are_known():
    event, mor_m = "vis_lt_800_or_ceiling_lt_60", [9000, 9000, 500, 9000]
    assert score_rows(event, mor_m=mor_m, ceiling_m=[900, 30, 900, 900]) == [(3, 2)]
    assert score_rows(event, mor_m=[500, 500, 500, 9000]) == []


def test_doubted_values_are_not_scored():
    bit = next(bit for bit, verdict in VERDICTS.items() if "mor_m" in verdict.columns)
    flags = [np.nan, np.nan, bit, np.nan, np.nan]
    assert score_rows("vis_le_300", mor_m=[9000, 9000, 100, 9000, 9000], quality_flags=flags) == [(2, 0)]
