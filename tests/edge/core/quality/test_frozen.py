"""Frozen instruments that look like good weather, and sound ones that look frozen."""

import pytest

from edge.core.inputs import FeedMessage
from tests.support.bench import Bench
from tests.support.box import fd12, write_site
from tests.support.wire import frame, sensor

WITH_WXT = [("visibility", "fd12"), ("wxt", "wxt")]
FEED = '[[feed]]\nname = "awos"\ntopic = "awos"\nformat = "number"\nquantity = "mor_1min_m"\n'


def doubted(bench):
    return [doubt["quantity"] for doubt in bench.last("observation")["doubted"]]


def run(bench, values_m, humidity_pct=None):
    for minute, mor_m in enumerate(values_m):
        bench.wait(60)
        if humidity_pct:
            bench.send(f"0R0,Ta=9.0C,Ua={humidity_pct + minute % 2 / 10:.1f}P\r\n", "wxt")
        bench.send(fd12(mor_m))


@pytest.mark.parametrize(
    ("before_m", "end_m", "humidity_pct", "minutes"),
    [(19_000, 20_000, 99, 35), (19_000, 20_000, 98, 45), (14_000, 15_000, 99, 55), (5800, 20_000, 91, 15)],
)
def test_a_range_end_in_humid_air_is_doubted_while_fog_is_possible(
    tmp_path, before_m, end_m, humidity_pct, minutes
):
    bench = Bench(write_site(tmp_path, WITH_WXT))
    run(bench, [before_m] + [end_m] * minutes, humidity_pct)
    assert not doubted(bench)
    run(bench, [end_m] * 3, humidity_pct)
    assert bench.last("alert")["level"] == "unknown"
    run(bench, [end_m] * 2, 80)
    assert not doubted(bench)
    run(bench, [end_m] * 2, 95)
    assert doubted(bench) == ["mor_1min_m"]


@pytest.mark.parametrize(
    ("luminance", "mor_moved", "frozen"), [(7412, False, True), (7412, True, False), (20_000, False, False)]
)
def test_a_range_end_is_doubted_if_the_sensors_daylight_stopped_with_it(
    tmp_path, luminance, mor_moved, frozen
):
    bench = Bench(write_site(tmp_path, [("visibility", "lt31")]), 12 * 3600)
    for minute in range(25):
        bench.wait(60)
        mor_m = 14_000 + minute if mor_moved and minute < 5 else 15_000
        bench.send(frame(sensor("lt31"), mor_1min_m=mor_m, luminance_cd_m2=luminance).decode("latin-1"))
    assert ("mor_1min_m" in doubted(bench)) == frozen


def test_a_source_that_reports_every_half_hour_can_be_found_frozen(tmp_path):
    bench = Bench(write_site(tmp_path, [], FEED + "interval_s = 1800"))
    for _ in range(8):
        bench.wait(1800)
        bench.tell(FeedMessage, "awos", "7431")
    assert doubted(bench) == ["mor_1min_m"]


@pytest.mark.parametrize(
    ("changes_m", "humidity_pct", "sound"),
    [([7000, 8000], 80, True), ([7000, 8000], 95, False), ([7000, 8012], 80, False)],
)
def test_reporting_steps_may_repeat_while_the_air_is_too_dry_for_fog(
    tmp_path, changes_m, humidity_pct, sound
):
    bench = Bench(write_site(tmp_path, WITH_WXT))
    run(bench, changes_m * 11 + [6000] * 20, humidity_pct)
    assert (not doubted(bench)) == sound


@pytest.mark.parametrize(("approach_m", "learned"), [([5712, 5903], True), ([4000, 3100], False)])
def test_an_unusual_range_end_is_learned_from_gradual_arrivals(tmp_path, approach_m, learned):
    bench = Bench(write_site(tmp_path))
    run(bench, (approach_m + [6000] * 8) * 3 + [6000] * 10)
    assert (bench.last("observation")["mor_at_least"], not doubted(bench)) == (learned, learned)


def test_a_lagging_mean_shows_that_a_leap_to_the_range_end_is_real(tmp_path):
    bench = Bench(write_site(tmp_path, WITH_WXT))
    run(bench, [900], 96)
    bench.wait(60)
    bench.send("\x01FD  1\x0200  20000   1000 //// // /////\x03\r\n")
    run(bench, [20_000] * 25, 96)
    assert not doubted(bench)


@pytest.mark.parametrize(("before_m", "known_m"), [(300, None), (80_000, 100_000)])
def test_100_km_is_a_code_straight_after_fog(tmp_path, before_m, known_m):
    bench = Bench(write_site(tmp_path, [], FEED))
    for mor_m in (before_m, 100_000):
        bench.wait(60)
        bench.tell(FeedMessage, "awos", str(mor_m))
    assert bench.last("observation")["mor_1min_m"] == known_m


def test_a_lost_digit_is_found_between_slow_frames_too(tmp_path):
    bench = Bench(write_site(tmp_path, more="interval_s = 300"))
    for sent in ("20010", "20012", "2015", "20015", "0015", "20020"):
        bench.wait(300)
        bench.send(f"\x01FD  1\x0200 {sent} {9000 if sent == '2015' else 20200} //// // /////\x03\r\n")
    assert [o["mor_1min_m"] for o in bench.all("observation")][-3:] == [2015, 20_015, 20_020]
