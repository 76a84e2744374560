import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import aviation
from edge.met.rvr import Lights, lights_at, rvr_m
from edge.met.visibility import light_range_m

LIGHTS = Lights(edge_cd=10_000, centre_line_cd=1000)


def test_centre_line_counts_in_dense_fog_and_edge_lights_in_thin():
    assert rvr_m(50, LIGHTS, 1e-5) == light_range_m(50, 1000, 1e-5) < 200
    assert rvr_m(400, LIGHTS, 1e-5) == light_range_m(400, 10_000, 1e-5) > 550
    assert light_range_m(130, 1000, 1e-5) < rvr_m(130, LIGHTS, 1e-5) < light_range_m(130, 10_000, 1e-5)


@pytest.mark.parametrize("threshold_lx", [8e-7, 1e-4, 1e-2])
def test_no_jump_where_the_lights_change(threshold_lx):
    ranges_m = [rvr_m(mor_m, LIGHTS, threshold_lx) for mor_m in range(20, 800)]
    assert all(0 < ranges_m[i + 1] - ranges_m[i] < 5 for i in range(len(ranges_m) - 1))


@given(st.floats(0, 3000), st.floats(1, 1e5), st.none() | st.floats(1, 1e5), st.floats(1e-7, 1e-2))
def test_never_under_mor_and_never_better_in_denser_fog(mor_m, edge_cd, centre_line_cd, threshold_lx):
    lights = Lights(edge_cd=edge_cd, centre_line_cd=centre_line_cd)
    mor_m = round(mor_m, 1)
    assert mor_m - 1e-6 <= rvr_m(mor_m, lights, threshold_lx) <= rvr_m(mor_m + 5, lights, threshold_lx)


@pytest.mark.parametrize(
    ("setting_pct", "edge_cd", "centre_line_cd"),
    [(5, 200, 50), (10, 400, 100), (20, 1200, 550), (30, 2000, 1000), (100, 2000, 1000)],
)
def test_intensity_by_setting(setting_pct, edge_cd, centre_line_cd):
    table = [
        Lights(setting_pct=30, edge_cd=2000, centre_line_cd=1000),
        Lights(setting_pct=10, edge_cd=400, centre_line_cd=100),
    ]
    lights = lights_at(table, setting_pct)
    assert (lights.edge_cd, lights.centre_line_cd) == (edge_cd, centre_line_cd)


def test_agrees_with_an_airports_own_system(data_dir):
    rows = aviation.read_day(data_dir)
    lights = aviation.fit_lights([row for row in rows if row.time_s < aviation.FIT_UNTIL_S])
    close = [
        aviation.steps_apart(ours.rvr_m, row.rvr_1min_reported_m) <= 1
        for row, ours in zip(rows, aviation.assess(rows, lights), strict=True)
        if row.rvr_1min_reported_m < 2000
    ]
    assert sum(close) / len(close) >= 0.95
