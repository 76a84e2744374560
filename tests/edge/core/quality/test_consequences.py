"""What follows from a doubt: for the ceiling, the history, the learning and the camera."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from edge.core.inputs import FeedMessage, SerialData
from edge.service.input_threads import InputThreads
from edge.storage.store import Store
from tests.support.bench import MIDNIGHT_S, Bench
from tests.support.box import fd12, write_site
from tests.support.wire import frame, sensor

CEILOMETER = [("visibility", "fd12"), ("cloud", "cl31")]
LIGHTS = (
    '[[feed]]\nname = "lights"\ntopic = "l"\nformat = "number"\nquantity = "light_setting_pct"\n'
    '[[runway]]\nname = "17"\ntouchdown = "visibility"\nlight_setting = "lights"\n'
    "lights = [{edge_cd = 10000}]"
)


def sky(bench, bases_m):
    for base_m in bases_m:
        bench.wait(60)
        values = {"cloud_base_m": base_m, "ceiling_m": base_m, "cloud_oktas": 8 if base_m else 0}
        bench.send(frame(sensor("cl31"), **values).decode("latin-1"), "cloud")
        bench.send(fd12(20_000))
    return bench.last("alert")["level"], bench.last("observation")["aviation"]["category"]


@pytest.mark.parametrize("next_m", [1230, None])
def test_a_frozen_ceilometer_is_unknown_through_a_restart_and_until_it_moves(tmp_path, next_m):
    path = write_site(tmp_path, CEILOMETER)
    bench = Bench(path)
    assert sky(bench, [1220] * 44) == ("none", "cat_1")
    assert sky(bench, [1220] * 4) == ("unknown", "unknown")
    assert "exactly 1220 m" in bench.sensor("cloud")["problem"]
    assert bench.rows[-1].withheld["ceiling_m"] == 1220
    bench = reloaded(bench, path)
    assert sky(bench, [1220]) == ("unknown", "unknown")
    assert sky(bench, [next_m] * 2) == ("none", "cat_1")


@pytest.mark.parametrize(
    ("bases_m", "level"), [([None], "none"), ([900] * 20 + [None] * 2, "none"), ([30], "active")]
)
def test_a_clear_sky_passing_cloud_and_steady_low_cloud_are_believed(tmp_path, bases_m, level):
    bench = Bench(write_site(tmp_path, CEILOMETER))
    assert sky(bench, (bases_m * 125)[:125])[0] == level
    assert not any(observation["doubted"] for observation in bench.all("observation"))


def feed(bench, name, payload):
    bench.tell(FeedMessage, name, payload, False)


def metar(bench, groups):
    feed(bench, "metar", f"TEST {bench.time():%d%H%M}Z 00000KT 9999 {groups} 05/03 Q1020")


METAR_FEED = '[[feed]]\nname = "metar"\ntopic = "m"\nformat = "metar"'


def test_a_clear_sky_gives_way_to_the_low_ceiling_in_the_sites_metar(tmp_path):
    path = write_site(tmp_path, CEILOMETER, METAR_FEED)
    bench = Bench(path)
    assert sky(bench, [None] * 15) == ("none", "cat_1")
    metar(bench, "OVC001")
    assert sky(bench, [None] * 2)[0] == "active"
    assert "the METAR has a low ceiling" in bench.sensor("cloud")["problem"]
    bench = reloaded(bench, path)
    assert sky(bench, [None] * 120)[0] != "none"  # although the METAR has gone stale
    metar(bench, "NSC")
    assert sky(bench, [None] * 30) == ("none", "cat_1")


def test_cloud_that_has_lifted_since_the_metar_is_believed(tmp_path):
    bench = Bench(write_site(tmp_path, CEILOMETER, METAR_FEED))
    sky(bench, [30] * 5)
    metar(bench, "OVC001")
    sky(bench, [None] * 60)
    assert bench.last("observation")["aviation"]["lvp"] == "off"
    assert not any(observation["doubted"] for observation in bench.all("observation"))


@pytest.mark.parametrize(
    ("weather", "doubted"), [("-RA", True), ("FZDZ", True), ("BLSN", False), ("VCSH", False)]
)
def test_lasting_precipitation_needs_cloud(tmp_path, weather, doubted):
    bench = Bench(write_site(tmp_path, CEILOMETER, METAR_FEED))
    for minutes in (20, 20, 10):
        assert not bench.all("observation") or not bench.last("observation")["doubted"]
        metar(bench, f"{weather} NSC")
        sky(bench, [None] * minutes)
    assert (bench.sensor("cloud")["state"] == "doubted") == doubted
    assert sky(bench, [30])[0] == "active"


def test_one_feed_may_give_both_the_visibility_and_a_frozen_clear_sky(tmp_path):
    awos = '[[feed]]\nname = "awos"\ntopic = "a"\nfields = {mor_1min_m = "mor", cloud_oktas = "cover"}\n'
    bench = Bench(write_site(tmp_path, [], awos + METAR_FEED))
    for minute in range(18):
        if minute == 15:
            metar(bench, "OVC001")
        feed(bench, "awos", f'{{"mor": {8000 + minute}, "cover": 0}}')
        bench.wait(60)
    assert bench.last("alert")["level"] == "active"


@pytest.mark.parametrize(
    ("weather", "clear_for_min", "level"),
    [("FG", 15, "unknown"), ("FZFG", 15, "unknown"), ("BCFG", 15, "none"), ("FG", 5, "none")],
)
def test_a_lone_sensor_at_its_range_end_is_checked_against_the_metar(tmp_path, weather, clear_for_min, level):
    bench = Bench(write_site(tmp_path, more=METAR_FEED))
    bench.hold(19_000, 5)
    bench.hold(20_000, clear_for_min)
    metar(bench, f"{weather} NSC")
    bench.hold(20_000, 20)
    assert bench.last("alert")["level"] == level


def test_the_minutes_before_a_doubt_are_flagged_in_the_store(tmp_path):
    bench = Bench(write_site(tmp_path))
    for minute in range(30):
        bench.hold(6000 + min(minute, 10), 1)
    with closing(Store(tmp_path / "history.sqlite3")) as store:
        store.write(bench.rows, {}, None)
        history = store.last_day(MIDNIGHT_S + 3600)
    trusted_m = history.trusted().column("mor_1min_m")
    assert (6010 in history.column("mor_1min_m"), 6010 in trusted_m) == (True, False)
    assert trusted_m[:8].tolist() == list(range(6000, 6008))


def test_the_box_unlearns_the_frozen_minutes(tmp_path):
    def cases(frozen_min):
        bench = Bench(write_site(tmp_path))
        for minute in range(151):
            bench.wait(60)
            bench.send(fd12(150 + minute % 2 if minute < 61 else 150 if minute < 61 + frozen_min else None))
        return sum(gain["cases"] for gain in bench.last("skill")["learning"])

    assert 0 < cases(frozen_min=80) <= cases(frozen_min=0)


def test_a_frozen_humidity_is_flagged_from_the_start_unless_another_probe_was_in_use(tmp_path):
    feeds = '[[feed]]\nname = "a"\ntopic = "a"\n[[feed]]\nname = "b"\ntopic = "b"\n'
    for frozen in "ab":
        bench = Bench(write_site(tmp_path, more=feeds))
        for minute in range(0, 130, 5):
            bench.wait(300)
            for name in "ab":
                humidity_pct = 61.3 if name == frozen else 70 + minute / 10
                bench.tell(FeedMessage, name, f'{{"humidity_pct": {humidity_pct}}}')
            bench.send(fd12(20_000))
        assert [v.span_s > 7000 for row in bench.rows for v in row.backdated] == [True] * (frozen == "a")


def test_the_camera_is_not_told_of_a_doubted_sensors_clear_air(tmp_path):
    """It takes hidden landmarks for a misted window only while it is told that the air is clear."""
    bench, threads, told_m = Bench(write_site(tmp_path)), SimpleNamespace(), []
    for minutes in (10, 6):
        bench.hold(8400, minutes)
        for message in bench.core.handle(SerialData(bench.time(), "visibility", fd12(8400))):
            if message.topic == "observation":
                InputThreads.observed(threads, message.payload)
        told_m.append(threads._sensor_mor_m)
    assert told_m == [8400, None]


@pytest.mark.parametrize(
    "more",
    [
        "",
        "[alert]\nhold_min = 0\ncamera_watch_m = 0\nwatch_fraction = 1\nwarning_fraction = 1",
        '[alert.lvp]\nevent = "vis_lt_100"\n[operations]\nlvp_visibility_m = 100\nprepare_visibility_m = 100',
        "[operations]\nlvp_visibility_m = 0\nprepare_visibility_m = 0",
        '[model]\nbasis = "visibility_m"\n[operations]\nlvp_visibility_m = 0\nprepare_visibility_m = 0',
        '[[runway]]\nname = "17"\ntouchdown = "visibility"\nlights = [{edge_cd = 10000}]',
    ],
)
@pytest.mark.parametrize("mor_m", [400, 950])
def test_no_configuration_calls_measured_fog_clear(tmp_path, more, mor_m):
    bench = Bench(write_site(tmp_path, more=more))
    bench.hold(mor_m, 3)
    assert "none" not in {alert["level"] for alert in bench.all("alert")}
    fog = bench.last("alert/fog")
    assert fog["level"] != "none" or (fog["headline"].startswith("Fog is measured") and fog["reasons"])


def test_a_further_sensor_that_freezes_straight_after_fog_counts_as_lost_in_fog(tmp_path):
    bench = Bench(write_site(tmp_path, [("visibility", "fd12"), ("other", "fd12")]))
    for minute in range(150):
        bench.wait(60)
        bench.send(fd12(9000 + minute))
        bench.send(fd12(240 + minute if minute < 3 else 5100), "other")
        if minute > 18:
            assert bench.last("alert")["level"] != "none"
    assert bench.last("alert")["level"] == "unknown"
    assert "240 m" in bench.last("alert")["reasons"][0]
    bench.send(fd12(5200), "other")
    assert bench.last("alert")["level"] == "none"


def reloaded(bench, path, after_s=5):
    return Bench(path, bench.now_s + after_s, state=bench.core.state(with_skill=False))


@pytest.mark.parametrize(
    ("base_m", "after_s", "level"), [(30, 5, "unknown"), (30, 22_000, "none"), (900, 5, "none")]
)
def test_removing_the_ceilometer_does_not_lift_low_cloud(tmp_path, base_m, after_s, level):
    bench = Bench(write_site(tmp_path, CEILOMETER))
    sky(bench, [base_m] * 2)
    bench = reloaded(bench, write_site(tmp_path), after_s)
    bench.hold(20_000, 25, 60)
    assert bench.last("alert")["level"] == level


def test_a_runway_that_is_put_back_still_has_its_light_setting(tmp_path):
    bench = Bench(write_site(tmp_path, more=LIGHTS))
    bench.tell(FeedMessage, "lights", "10")
    ranges_m = []
    for more in ("", LIGHTS, ""):
        bench.send(fd12(270))
        ranges_m += [r["positions"][0]["rvr_m"] for r in bench.last("observation")["aviation"]["runways"]]
        bench = reloaded(bench, write_site(tmp_path, more=more))
    assert ranges_m == [ranges_m[0]] * 2
