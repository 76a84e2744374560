from statistics import harmonic_mean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from metar.Metar import Metar

from edge.met.reporting import RVR_DISCONTINUITIES_M, TenMinutes, rvr_group, rvr_tendency, visibility_group


def window_of(ranges_m, interval_s=15):
    window = TenMinutes(RVR_DISCONTINUITIES_M)
    for index, range_m in enumerate(ranges_m):
        window.add(index * interval_s, range_m, range_m)
    return window


@pytest.mark.parametrize(
    ("rvr_m", "tendency", "group"),
    [
        (49, None, "R24L/M0050"),
        (50, "steady", "R24L/0050N"),
        (399, "down", "R24L/0375D"),
        (449, "up", "R24L/0400U"),
        (799, None, "R24L/0750"),
        (899, None, "R24L/0800"),
        (2000, None, "R24L/2000"),
        (2001, "steady", "R24L/P2000N"),
        (None, None, "R24L/////"),
    ],
)
def test_rvr_groups_round_down(rvr_m, tendency, group):
    assert rvr_group("24L", rvr_m, tendency) == group


@pytest.mark.parametrize(
    ("visibility_m", "group"),
    [(49, "0000"), (799, "0750"), (4999, "4900"), (9999, "9000"), (10_000, "9999"), (None, "////")],
)
def test_visibility_groups_round_down(visibility_m, group):
    assert visibility_group(visibility_m) == group


def test_another_decoder_reads_the_groups():
    report = Metar(
        f"LEST 010600Z 00000KT {visibility_group(260)} {rvr_group('17', 570, 'down')} FG 05/05 Q1025"
    )
    assert (report.vis.value("M"), report.runway[0][1].value("M")) == (250, 550)


def test_tendency_needs_100_m_within_the_scale():
    assert [rvr_tendency(500, later) for later in (400, 401, 599, 600)] == ["down", "steady", "steady", "up"]
    assert (rvr_tendency(9000, 3000), rvr_tendency(9000, 1950)) == (None, "down")


@given(st.lists(st.floats(900, 50_000), min_size=1, max_size=300))
def test_the_mean_is_of_extinction_over_ten_minutes(ranges_m):
    assert window_of(ranges_m).mean_m() == pytest.approx(harmonic_mean(ranges_m[-40:]))


def test_a_steady_value_on_a_step_stays_on_it():
    assert all(300 <= window_of([300] * count).mean_m() < 300.01 for count in range(1, 200))


@pytest.mark.parametrize(("before_m", "after_m"), [(1500, 250), (250, 600), (900, 600)])
def test_a_sudden_lasting_change_restarts_the_mean(before_m, after_m):
    assert not window_of([before_m] * 40 + [after_m] * 8).discontinuity
    window = window_of([before_m] * 40 + [after_m] * 9)
    assert window.discontinuity
    assert window.mean_m() == pytest.approx(after_m)
    assert not window_of([before_m] * 40 + [after_m] * 41).discontinuity


@pytest.mark.parametrize(
    "ranges_m",
    [[1000] * 30 + [200] * 5 + [1000] * 10, range(330, 285, -1), [1900] * 30 + [900] * 15],
    ids=["brief", "gradual", "crosses no limit"],
)
def test_other_changes_do_not(ranges_m):
    assert not window_of(ranges_m).discontinuity


def test_halves_need_most_of_the_period():
    assert window_of([500] * 20).halves_m() is None
    assert window_of([900] * 5 + [500] * 5, interval_s=60).halves_m() == pytest.approx((900, 500))


@pytest.mark.parametrize("time_s", [-100, 5000])
def test_a_step_back_or_a_long_gap_starts_afresh(time_s):
    window = window_of([5000] * 40)
    window.add(time_s, 200, 200)
    assert (window.mean_m(), window.halves_m()) == (pytest.approx(200), None)
