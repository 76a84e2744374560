import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camera.aggregate import bounded, summarise
from camera.results import DirectionResult, LandmarkResult
from camera.settings import COMPASS_POINTS
from camera.vision.ranging import visibility_limits_m

INF = math.inf
CLEAR, UNKNOWN = (10_000, INF), (0, INF)


def sweep_of(*limits_m, previous=None, bearings_deg=range(0, 360, 45)):
    directions = []
    for limits, bearing_deg in zip(limits_m, bearings_deg, strict=True):
        visibility_m, bound, upper_m = bounded(*limits)
        name = COMPASS_POINTS[round(bearing_deg / 22.5)]
        directions.append(
            DirectionResult(
                direction=name,
                bearing_deg=bearing_deg,
                visibility_m=visibility_m,
                bound=bound,
                upper_m=upper_m,
            )
        )
    return summarise(directions, previous)


@pytest.mark.parametrize(
    ("code", "first_hidden", "farthest_visible"),
    [
        ("VVVV", (4, INF), (4, INF)),
        ("VVHH", (2, 3), (2, 3)),
        ("HHHH", (0, 1), (0, 1)),
        ("VHVH", (3, 4), (3, 4)),
        ("VHHV", (1, 2), (4, INF)),
        ("HVHV", (2, 3), (4, INF)),
        ("VUUH", (1, 4), (1, 4)),
        ("UUUU", (0, INF), (0, INF)),
    ],
)
def test_the_rules_for_one_direction(code, first_hidden, farthest_visible):
    state = {"V": "visible", "H": "hidden", "U": "unknown"}
    marks = [LandmarkResult("", distance, state[letter]) for distance, letter in enumerate(code, 1)][::-1]
    assert visibility_limits_m(marks, "first_hidden") == first_hidden
    assert visibility_limits_m(marks, "farthest_visible") == farthest_visible


def test_prevailing_is_the_fourth_largest_of_eight():
    sweep = sweep_of(*[(m, m + 50) for m in (800, 100, 700, 200, 600, 300, 500, 400)])
    assert (sweep.prevailing_m, sweep.prevailing_bound) == (500, "between")
    assert (sweep.minimum_m, sweep.minimum_direction) == (100, "NE")


def test_crowded_views_count_for_their_own_sectors_only():
    sweep = sweep_of(CLEAR, CLEAR, CLEAR, (200, 300), (200, 300), bearings_deg=(0, 20, 40, 140, 260))
    assert sweep.prevailing_m == 200


def test_a_near_farthest_landmark_is_not_fog():
    assert sweep_of((300, INF), *[CLEAR] * 7).minimum_bound == "at_least"
    sweep = sweep_of((300, INF), (2000, 3000), *[CLEAR] * 6)
    assert (sweep.minimum_m, sweep.minimum_direction) == (2000, "NE")


def test_an_unknown_direction_is_never_clear_all_round_and_hides_no_fog():
    sweep = sweep_of(UNKNOWN, *[CLEAR] * 7)
    assert (sweep.minimum_m, sweep.minimum_bound, sweep.unknown_directions) == (None, "unknown", ["N"])
    assert sweep.prevailing_m == 10_000
    assert sweep_of(UNKNOWN, (0, 100), *[CLEAR] * 6).minimum_bound == "below"
    assert sweep_of(*[UNKNOWN] * 5, *[CLEAR] * 3).prevailing_bound == "unknown"
    assert summarise([]).minimum_bound == "unknown"


@pytest.mark.parametrize(
    ("prevailing_m", "minimum_m", "reported"),
    [(2000, 1400, True), (4000, 1900, True), (4000, 2000, False), (20_000, 6000, False), (800, 800, False)],
)
def test_when_a_report_adds_the_minimum(prevailing_m, minimum_m, reported):
    sweep = sweep_of((minimum_m, minimum_m + 1), *[(prevailing_m, prevailing_m + 1)] * 7)
    assert sweep.minimum_reportable == reported


@given(st.lists(st.tuples(st.integers(1, 20_000), st.floats(0, 1), st.booleans()), min_size=8, max_size=8))
def test_the_true_prevailing_visibility_lies_within_the_bounds(directions):
    sweep = sweep_of(
        *[(true_m * share, INF if open_ended else true_m + 1) for true_m, share, open_ended in directions]
    )
    lower_m = sweep.prevailing_m if sweep.prevailing_bound in ("between", "at_least") else 0
    assert lower_m <= sorted(true_m for true_m, _, _ in directions)[-4] <= (sweep.prevailing_upper_m or INF)


def test_a_bank_closes_in_from_its_own_side_until_it_stands_or_retreats():
    sweep, seen = None, []
    for west, north in [(CLEAR, CLEAR), ((2000, 3000), CLEAR), ((1000, 2000), (600, 1000))] + 3 * [
        ((1000, 2000), (600, 1000))
    ]:
        sweep = sweep_of(north, *[CLEAR] * 5, west, CLEAR, previous=sweep)
        seen.append(sweep.closing_from if sweep.closing_in else None)
    assert seen == [None, "W", "W", "W", "W", None]
    arriving = sweep_of((1000, 2000), *[CLEAR] * 7, previous=sweep_of(*[CLEAR] * 8))
    assert not sweep_of((2000, 3000), *[CLEAR] * 7, previous=arriving).closing_in
    assert not sweep_of((1000, 2000), *[CLEAR] * 7, previous=sweep_of(*[UNKNOWN] * 8)).closing_in
