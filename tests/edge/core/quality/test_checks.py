"""Each way for a sensor to fail, through the real core."""

import io

import numpy as np
import pytest

from camera.aggregate import summarise
from camera.results import DirectionResult
from edge.core.history_buffer import HistoryBuffer
from edge.core.inputs import FeedMessage, SweepCompleted
from edge.met.quantities import QUALITY_FLAGS
from edge.nowcast.history import History
from edge.nowcast.table import doubted_columns, write_table
from tests.support.bench import MIDNIGHT_S, Bench
from tests.support.box import fd12, write_site

WITH_WXT = [("visibility", "fd12"), ("wxt", "wxt")]
TWO = [("visibility", "fd12"), ("other", "fd12")]
NUMBER_FEED = '[[feed]]\nname = "{0}"\ntopic = "{0}"\nformat = "number"\nquantity = "{1}"\n'


def doubts(bench):
    return [(d["sensor"], d["quantity"], d["check"]) for d in bench.last("observation")["doubted"]]


def run(bench, minutes, mor_m=None, wxt=None, other_m=None):
    """Once a minute, with a last digit that moves."""
    for minute in range(minutes):
        bench.wait(60)
        if wxt:
            bench.send(f"0R0,{wxt}\r\n", "wxt")
        if other_m:
            bench.send(fd12(other_m + minute % 3), "other")
        if mor_m:
            bench.send(fd12(mor_m + minute % 3))


def restarted(bench, path):
    return Bench(path, bench.now_s + 20, state=bench.core.state(with_skill=False))


def frame(mor_m, mean_m):
    return f"\x01FD  1\x0200 {mor_m:>6} {mean_m:>6} //// // /////\x03\r\n"


def sweep(*limits_m, estimate_m=None):
    results = [
        DirectionResult(
            direction=str(place),
            bearing_deg=100 + 90 * place,
            visibility_m=lower_m or upper_m,
            bound="at_least" if not upper_m else "between" if lower_m else "below",
            upper_m=upper_m,
            estimate_m=estimate_m,
        )
        for place, (lower_m, upper_m) in enumerate(limits_m)
    ]
    return summarise(results)


@pytest.mark.parametrize("mor_m", [1200, 3500, 8400, 12_345])
def test_a_frozen_clear_value_is_unknown_through_a_restart_and_until_it_moves(tmp_path, mor_m):
    path = write_site(tmp_path)
    bench = Bench(path)
    bench.hold(mor_m, 10)
    bench = restarted(bench, path)
    bench.hold(mor_m, 7)
    observation = bench.last("observation")
    assert (observation["mor_1min_m"], observation["mor_10min_m"]) == (mor_m, None)
    assert (observation["aviation"]["category"], bench.last("alert")["level"]) == ("unknown", "unknown")
    assert f"exactly {mor_m} m" in bench.last("health")["problems"]["sensor visibility"]
    assert "mor_m" not in bench.rows[-1].values
    assert bench.rows[-1].withheld["mor_m"] == mor_m
    bench = restarted(bench, path)
    bench.send(fd12(mor_m))
    assert doubts(bench) == [("visibility", "mor_1min_m", "stuck")]
    bench.hold(700, 0.25)
    assert (doubts(bench), bench.last("observation")["mor_10min_m"]) == ([], 700)


def test_one_odd_frame_does_not_mend_a_frozen_sensor(tmp_path):
    bench = Bench(write_site(tmp_path))
    bench.hold(8400, 16)
    bench.hold(8401, 0.25)
    bench.hold(8400, 1)
    assert bench.sensor()["state"] == "doubted"


@pytest.mark.parametrize(
    ("before_m", "mor_m", "more", "rests"),
    [(1500, 2000, "", True), (2600, 2000, "", False), (900, 3000, "range_m = 3000", True)],
)
def test_a_sensor_rests_only_at_the_end_of_its_own_range(tmp_path, before_m, mor_m, more, rests):
    bench = Bench(write_site(tmp_path, more=more))
    run(bench, 3, before_m)
    bench.hold(mor_m, 20, 60)
    assert (bench.last("observation")["mor_at_least"], not doubts(bench)) == (rests, rests)


@pytest.mark.parametrize(
    ("humidity_pct", "camera", "frozen"), [(80, 0, False), (100, 0, True), (80, 1, True)]
)
def test_a_sensor_frozen_at_its_range_end_is_found_by_the_others(tmp_path, humidity_pct, camera, frozen):
    bench = Bench(write_site(tmp_path, WITH_WXT))
    for _ in range(18 if camera else 80):
        run(bench, 1, 15_000, f"Ta=9.0C,Ua={humidity_pct}.0P")
        if camera:
            bench.tell(SweepCompleted, sweep((200, 400), (300, 500)))
    assert bool(doubts(bench)) == frozen


def test_frozen_fog_stays_fog_but_never_gives_a_good_category(tmp_path):
    bench = Bench(write_site(tmp_path))
    bench.hold(900, 16)
    observation = bench.last("observation")
    assert (observation["mor_10min_m"], observation["aviation"]["missing"]) == (900, ["visibility"])
    assert bench.last("alert")["level"] != "none"


def test_a_failing_line_does_not_teach_a_slower_rhythm(tmp_path):
    path = write_site(tmp_path)
    bench = Bench(path)
    bench.hold(20_000, 2)
    bench.hold(20_000, 30, 600)
    bench = restarted(bench, path)
    bench.hold(20_000, 60, 600)
    bench.wait(91)
    assert bench.last("observation")["mor_1min_m"] is None


@pytest.mark.parametrize(
    ("mor_m", "mean_m", "cut"), [(20_003, 20_003, "0003"), (8012, 7990, "012"), (5214, 5100, "214")]
)
def test_a_lost_digit_leaves_no_trace(tmp_path, mor_m, mean_m, cut):
    bench = Bench(write_site(tmp_path))
    for sent in [mor_m] * 8 + [cut, mor_m + 1]:
        bench.wait(15)
        bench.send(frame(sent, mean_m))
    assert {alert["level"] for alert in bench.all("alert")} <= {"none", "unknown"}
    assert bench.last("observation")["mor_10min_m"] == pytest.approx(mor_m, abs=1)


@pytest.mark.parametrize("lasts", [False, True])
def test_a_sudden_fall_shows_at_once_and_stays_only_if_it_lasts(tmp_path, lasts):
    bench = Bench(write_site(tmp_path))
    for sent in [9000] * 8 + [80]:
        bench.wait(15)
        bench.send(frame(sent, 9000))
    assert (bench.last("observation")["mor_1min_m"], bench.last("observation")["aviation"]["lvp"]) == (
        80,
        "in_force",
    )
    assert bench.last("alert")["level"] in ("warning", "active")
    bench.wait(15)
    bench.send(frame(85 if lasts else 9001, 9000))
    observation = bench.last("observation")
    assert (observation["mor_10min_m"] < 500, observation["aviation"]["lvp"] == "in_force") == (lasts, lasts)
    assert (bench.last("alert")["level"] != "none") == lasts


@pytest.mark.parametrize("code", ["99999", "99999.9", "65535", "-9999", "199999", "9999"])
def test_a_code_for_a_missing_value_is_not_a_visibility(tmp_path, code):
    text = '[[sensor]]\nname = "line"\ndriver = "text"\nport = "p"\npattern = "V={mor_1min_m}"\n'
    bench = Bench(write_site(tmp_path, [], text + NUMBER_FEED.format("awos", "mor_1min_m")))
    for value in ("400", code):
        bench.wait(15)
        bench.send(f"V={value}\r\n", "line")
        bench.tell(FeedMessage, "awos", value)
    observation = bench.last("observation")
    assert observation["other_sensors_mor_m"] == {"awos": None}
    # The driver itself refuses a line beyond any instrument's range, so the last value stands until stale.
    assert observation["mor_1min_m"] == (None if 0 < float(code) < 100_000 else 400)


@pytest.mark.parametrize(
    ("air", "doubted"), [("Ua=35.0P", True), ("Ua=35.0P,Ri=30.0M", False), ("Ua=97.0P", False)]
)
def test_fog_in_dry_air_alerts_and_is_stored_as_doubted(tmp_path, air, doubted):
    bench = Bench(write_site(tmp_path, WITH_WXT))
    run(bench, 4, 150, f"Ta=20.0C,{air}")
    assert (bench.last("alert")["level"], bench.sensor()["state"] == "doubted") == ("active", doubted)
    history = HistoryBuffer().ending_with(bench.rows[-1])
    assert np.isnan(history.trusted().column("mor_m")[0]) == doubted
    write_table(history, table := io.StringIO())
    assert ("mor_m" in doubted_columns(table.getvalue().split(",")[-1])) == doubted


def test_a_restart_keeps_doubted_fog_in_the_history_and_drops_doubted_clear_air():
    metres = np.array([150.0, 8400, 9000])
    columns = {"mor_1min_m": metres, "mor_m": metres, QUALITY_FLAGS: np.array([4, 1, np.nan])}
    buffer = HistoryBuffer()
    buffer.restore(History(np.array([60, 120, 180]), columns))
    np.testing.assert_equal(buffer._rows(0, 3).column("mor_m"), [150, np.nan, 9000])


def test_frozen_humidity_and_wind_are_withheld(tmp_path):
    bench = Bench(write_site(tmp_path, WITH_WXT))
    run(bench, 123, 9000, "Dm=213D,Sm=3.4M,Ta=9.1C,Ua=61.3P")
    observation, row = bench.last("observation"), bench.rows[-1]
    assert {quantity for _, quantity, _ in doubts(bench)} == {
        "humidity_pct",
        "wind_speed_ms",
        "wind_direction_deg",
    }
    assert [observation[name] for name in ("dewpoint_c", "wind_speed_ms", "temperature_c")] == [
        None,
        None,
        9.1,
    ]
    assert (row.withheld["humidity_pct"], QUALITY_FLAGS in row.values) == (61.3, True)


@pytest.mark.parametrize(("other_m", "drifts"), [(3000, True), (7000, False)])
def test_of_two_sensors_that_drift_apart_the_clearer_is_doubted(tmp_path, other_m, drifts):
    bench = Bench(write_site(tmp_path, TWO))
    run(bench, 63, 12_000, other_m=other_m)
    assert doubts(bench) == [("visibility", "mor_1min_m", "drift")] * drifts


@pytest.mark.parametrize(("hour", "meter"), [(12, ["0"]), (0, ["40", "null"])])
def test_a_dark_or_lost_luminance_meter_never_lengthens_the_range(tmp_path, hour, meter):
    bench = Bench(write_site(tmp_path, more=NUMBER_FEED.format("meter", "luminance_cd_m2")), 3600 * hour)
    ranges_m = []
    for payload in [None] * (hour == 12) + meter:
        if payload:
            bench.tell(FeedMessage, "meter", payload)
        bench.send(fd12(200))
        ranges_m.append(bench.last("observation")["visibility_m"])
    assert ranges_m[0] == ranges_m[1]
    assert doubts(bench) == [("meter", "luminance_cd_m2", "dark")] * (hour == 12)


def test_a_clock_in_1970_does_not_say_that_it_is_night(tmp_path):
    bench = Bench(write_site(tmp_path), 60 - MIDNIGHT_S, clock_trusted=True)
    bench.send(fd12(200))
    assert bench.last("observation")["visibility_m"] == 200


@pytest.mark.parametrize(
    ("limits_m", "estimate_m", "camera_m", "minimum_m"),
    [
        ((900, 9000), None, None, None),
        ((900, 9000), 2450, 2450, 2400),
        ((None, 1000), None, 500, 500),
        ((400, 900), None, 600, 600),
        ((310, None), None, None, None),
        ((4000, 6000), None, 4899, None),  # over half the prevailing visibility
    ],
)
def test_the_cameras_bounds_as_predictors(tmp_path, limits_m, estimate_m, camera_m, minimum_m):
    bench = Bench(write_site(tmp_path))
    bench.tell(SweepCompleted, sweep(limits_m, estimate_m=estimate_m))
    run(bench, 3, 8000)
    values = bench.rows[-1].values
    assert (values.get("camera_minimum_m"), values.get("minimum_visibility_m")) == (camera_m, minimum_m)
    assert values.get("minimum_visibility_direction_deg") == (90 if minimum_m else None)


@pytest.mark.parametrize(("other_m", "minimum_m"), [(1230, 1200), (4500, None)])
def test_a_further_sensor_gives_the_minimum_visibility(tmp_path, other_m, minimum_m):
    bench = Bench(write_site(tmp_path, TWO))
    run(bench, 3, 8000, other_m=other_m)
    assert bench.rows[-1].values.get("minimum_visibility_m") == minimum_m
