import itertools

import pytest
from msgspec.structs import replace

from camera.analyser import ViewAnalyser
from camera.results import LandmarkResult
from camera.settings import Landmark, VisionSettings
from camera.trust.ledger import Ledger
from camera.vision.ranging import cautious_limits_m
from tests.support.drawn import DAY, SCENE, altered

MARKS = [Landmark(name=f"{m} m", distance_m=m, box=(m, 0, m + 20, 20)) for m in (50, 300, 600, 1500)]
STATES = {"V": "visible", "H": "hidden", "U": "unknown"}
DAY_S = 86_400


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path / "N.trials", MARKS, 1)


def show(ledger, letters, mor_m, hours, days=1, first_day=0, light="day"):
    for day, minute in itertools.product(range(days), range(0, round(hours * 60), 5)):
        time_s = (20_000 + first_day + day) * DAY_S + 60 * minute
        ledger.record([STATES[letter] for letter in letters], light, mor_m, time_s)


def test_an_hour_seen_beyond_hidden_ones_ends_belief_in_that_light(ledger):
    show(ledger, "VHVH", 179, hours=0.8)
    assert ledger.problems() == []
    show(ledger, "VHVH", 179, hours=0.2, first_day=1)
    assert [ledger.distrusted(light) for light in ("day", "twilight", "night")] == [
        {2: "fog"},
        {2: "fog"},
        {},
    ]
    assert ledger.problems() == ["600 m is not believed by day, as it was seen in fog that should hide it"]


@pytest.mark.parametrize(
    ("letters", "mor_m"),
    [("VVVV", 80), ("VVVV", 2000), ("VHHH", 3000), ("VHVH", 400), ("VUUU", 20_000)],
    ids=["dirty sensor", "sensor of short range", "haze", "near the MOR", "not judged"],
)
def test_what_proves_nothing(ledger, letters, mor_m):
    show(ledger, letters, mor_m, hours=3, days=15)
    assert ledger.problems() == []


def test_a_bank_that_comes_every_morning_is_always_believed(ledger):
    for day in range(20):
        show(ledger, "VVHH", 20_000, hours=8, first_day=day)
        assert ledger.problems() == []
        show(ledger, "VVVV", 20_000, hours=0.1, first_day=day + 0.5)


def test_a_standing_bank_is_reported_after_three_days_and_believed_for_two_weeks(ledger):
    show(ledger, "VVHH", 20_000, hours=3, days=13)
    assert (ledger.distrusted("day"), ["suspect" in text for text in ledger.problems()]) == ({}, [True] * 2)
    show(ledger, "VVHH", 20_000, hours=3, first_day=13)
    assert ledger.distrusted("day") == {2: "clear", 3: "clear"}


@pytest.mark.parametrize(
    ("bad", "good", "mor_m", "hours"), [("VHVH", "VHHH", 179, 1), ("VHVV", "VVVV", 9000, 3)]
)
def test_lasting_good_behaviour_restores_belief(ledger, bad, good, mor_m, hours):
    show(ledger, bad, mor_m, hours=2, days=3)
    show(ledger, good, mor_m, hours=hours - 0.2, first_day=3)
    assert ledger.distrusted("day")
    show(ledger, bad, mor_m, hours=0.1, first_day=4)
    show(ledger, good, mor_m, hours=hours - 0.2, first_day=5)
    assert ledger.distrusted("day")
    show(ledger, good, mor_m, hours=0.2, first_day=6)
    assert ledger.problems() == []


def test_distrust_outlasts_a_restart_and_a_new_name_but_not_a_new_survey(ledger, tmp_path):
    show(ledger, "VHVH", 179, hours=1)
    path = tmp_path / "N.trials"
    assert Ledger(path, [replace(MARKS[2], name="mast")], 1).distrusted("day") == {0: "fog"}
    assert not Ledger(path, [replace(MARKS[2], distance_m=60)], 1).problems()
    assert not Ledger(path, [replace(MARKS[2], box=(5, 5, 30, 30))], 1).problems()
    assert not Ledger(path, MARKS, 2).problems()


def test_a_damaged_file_is_reported_and_a_sound_view_writes_nothing(tmp_path, caplog):
    path = tmp_path / "N.trials"
    path.write_bytes(b'{"version": 1, "tall')
    show(Ledger(path, MARKS, 1), "VVVV", 20_000, hours=1)
    assert "ignoring" in caplog.text
    assert path.read_bytes().endswith(b"tall")


def test_distrust_does_not_let_the_rule_pass_over_a_believed_landmark():
    def limits_m(believed, found):
        marks = [
            LandmarkResult(m.name, m.distance_m, STATES[s]) for m, s in zip(MARKS, believed, strict=True)
        ]
        return cautious_limits_m(marks, [STATES[letter] for letter in found], "first_hidden")

    assert limits_m("VUHV", "VHHV") == (50, 600)
    assert limits_m("VHUV", "VHHV") == (50, 300)
    assert limits_m("VUVV", "VHVV")[0] == 1500


def test_a_near_thing_with_a_far_distance_stops_clearing_the_fog(tmp_path):
    view = SCENE.view("N", tmp_path)
    near = [replace(mark, distance_m=9000 + mark.distance_m) for mark in view.landmark[:2]]
    view = replace(view, landmark=[*view.landmark[2:8], *near])

    def judge():
        return ViewAnalyser(view, VisionSettings(rule="farthest_visible"), tmp_path)

    frames = [SCENE.render(500, seed=seed) for seed in range(2)]
    doubted, sound = judge(), judge()
    for step in range(6):
        conditions = replace(DAY, time_s=1.8e9 + 600 * step)
        doubted.measure(frames[step % 2], conditions)
        assert sound.measure(frames[step % 2], replace(conditions, sensor_mor_m=500)).bound == "at_least"
    assert (len(doubted.survey_problems()), len(sound.survey_problems())) == (0, 2)
    result = judge().measure(frames[0], DAY)
    assert result.upper_m <= 650
    assert result.landmarks[-1].reason.startswith("distrusted")
    assert judge().measure(SCENE.render(30), replace(DAY, sensor_mor_m=30)).landmarks[-1].state == "hidden"


def test_a_demolished_landmark_becomes_unknown(tmp_path):
    def demolish(pixels):
        x0, y0, x1, y1 = SCENE.landmarks[6].box
        pixels[y0 - 6 : y1 + 6, x0 - 6 : x1 + 6] = 200
        return pixels

    judge = ViewAnalyser(SCENE.view("N", tmp_path), VisionSettings(learn_references=False), tmp_path)
    frames = [altered(SCENE.render(100_000, seed=seed), demolish) for seed in range(2)]
    states = [
        judge.measure(frames[step % 2], replace(DAY, time_s=1.8e9 + 7200 * step, sensor_mor_m=20_000))
        .landmarks[6]
        .state
        for step in range(38)
    ]
    assert states == ["hidden"] * 36 + ["unknown"] * 2
