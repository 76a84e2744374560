"""Several alerts on the whole core: what raises them, and what must not lower them."""

import logging

import pytest
from msgspec.structs import replace

from camera.aggregate import summarise
from camera.results import DirectionResult
from edge.core.inputs import ExternalMessage, SweepCompleted
from edge.core.model import objections
from edge.core.payloads import Message
from edge.service.journal import Journal
from edge.storage.model_loading import load_model
from firmware_io.instruments.drivers import DRIVERS
from firmware_io.instruments.settings import ProtocolSettings
from tests.support.bench import MIDNIGHT_S, Bench
from tests.support.box import fd12, write_site
from tests.support.fault_trials import LANDMARKS_M, RUNWAY, view
from tests.support.paths import ROOT

NOON_S = 12 * 3600
MAIN, SECOND, CLOUD = ("visibility", "fd12"), ("stop end", "fd12"), ("cloud", "cl31")
CLEAR_M = 20_000


def weather(bench, minutes, main=CLEAR_M, second=None, ceiling=None):
    """What is None is silent."""
    for _ in range(round(4 * minutes)):
        bench.wait(15)
        if ceiling:
            values = {"cloud_base_m": ceiling, "cloud_oktas": 8}
            bench.send(DRIVERS["cl31"].encode(values, ProtocolSettings()).decode(), "cloud")
        if second:
            bench.send(fd12(second), "stop end")
        if main:
            bench.send(fd12(main))


def sweep(bench, north_m, landmarks_m=LANDMARKS_M):
    bench.tell(SweepCompleted, summarise([view("N", 0, north_m, landmarks_m)]))


def levels(bench):
    return tuple(bench.last(topic)["level"] for topic in ("alert/fog", "alert/lvp", "alert"))


def restarted(bench, config_path):
    return Bench(config_path, bench.now_s + 5, state=bench.core.state(with_skill=False))


def test_a_low_overcast_is_active_in_good_visibility(tmp_path):
    bench = Bench(write_site(tmp_path, [MAIN, CLOUD]))
    weather(bench, 2, ceiling=900)
    assert levels(bench) == ("none", "none", "none")
    weather(bench, 0.25, ceiling=80)
    assert levels(bench)[2] in ("watch", "warning")
    weather(bench, 0.25, ceiling=30)
    assert levels(bench)[1:] == ("active", "active")
    assert (bench.last("alert")["name"], bench.last("alert")["reasons"][0]) == (
        "lvp",
        "The ceiling is 100 ft",
    )


def test_a_ceilometer_that_dies_is_unknown_also_after_a_restart(tmp_path):
    config_path = write_site(tmp_path, [MAIN, CLOUD])
    bench = Bench(config_path)
    weather(bench, 2, ceiling=30)
    weather(bench, 30)
    assert levels(bench) == ("none", "unknown", "unknown")
    bench = restarted(bench, config_path)
    weather(bench, 3, main=900)
    assert {alert["level"] for alert in bench.all("alert")} <= {"unknown", "warning", "active"}


def test_lvp_by_rvr_is_quoted_on_the_reporting_steps(tmp_path):
    runway = RUNWAY + 'stop_end = "stop end"'
    bench = Bench(write_site(tmp_path, [MAIN, SECOND], runway), NOON_S)
    weather(bench, 2, second=233)
    alert = bench.last("alert")
    reported_m = bench.last("observation")["aviation"]["runways"][0]["positions"][1]["reported_m"]
    assert (alert["name"], alert["level"]) == ("lvp", "active")
    assert alert["reasons"][0].startswith(f"1-minute RVR at 17 stop end is {reported_m} m")


@pytest.mark.parametrize("basis", ["mor_m", "visibility_m"])
def test_measured_fog_is_never_none_whatever_the_alerts_are_about(tmp_path, basis):
    more = f'[model]\nbasis = "{basis}"\n[alert]\nevent = "vis_le_50"\nwatch_fraction = 1\ncamera_watch_m = 0'
    for main_m, second_m in ((990, CLEAR_M), (CLEAR_M, 990)):
        bench = Bench(write_site(tmp_path, [MAIN, SECOND], more))
        weather(bench, 1, main_m, second_m)
        assert levels(bench)[2] in ("watch", "warning")


def test_another_sensor_warns_while_the_main_one_is_dead(tmp_path):
    bench = Bench(write_site(tmp_path, [MAIN, SECOND]))
    weather(bench, 3, None, 300)
    assert levels(bench) == ("warning", "warning", "warning")
    assert bench.last("alert")["reasons"][:2] == [
        "1-minute MOR at the stop end sensor is 300 m",
        "There is no current reading from the visibility sensor",
    ]


def test_the_main_sensors_death_does_not_turn_active_into_a_warning(tmp_path):
    bench = Bench(write_site(tmp_path, [MAIN, SECOND]))
    weather(bench, 2, 100, 120)
    del bench.messages[:]
    weather(bench, 30, None, 120)
    assert {alert["level"] for alert in bench.all("alert/fog")} == {"active"}


@pytest.mark.parametrize(("second_m", "level"), [(150, "warning"), (900, "watch")])
def test_a_sensor_that_dies_in_fog_is_not_forgotten(tmp_path, second_m, level):
    config_path = write_site(tmp_path, [MAIN, SECOND])
    bench = Bench(config_path)
    weather(bench, 2, second=second_m)
    del bench.messages[:]
    weather(bench, 20)
    assert {alert["level"] for alert in bench.all("alert/fog")} == {level, "unknown"}
    assert f"stop end sensor read {second_m} m" in bench.last("alert")["reasons"][0]
    bench = restarted(bench, write_site(tmp_path, [MAIN]))
    weather(bench, 2)
    assert levels(bench)[0] == "unknown"
    bench = restarted(bench, write_site(tmp_path, [MAIN, SECOND]))
    weather(bench, 1, second=CLEAR_M)
    assert levels(bench)[0] == "none"


def test_a_sensor_that_dies_in_clear_air_costs_no_alert(tmp_path):
    bench = Bench(write_site(tmp_path, [MAIN, SECOND]))
    weather(bench, 2, second=CLEAR_M)
    weather(bench, 5)
    assert levels(bench)[2] == "none"


@pytest.mark.parametrize("landmarks_m", [None, (), (150,), (150, 9000)], ids=str)
def test_a_camera_that_goes_blind_in_fog_is_not_forgotten(tmp_path, landmarks_m):
    bench = Bench(write_site(tmp_path))
    weather(bench, 1)
    sweep(bench, 200)
    del bench.messages[:]
    for _ in range(6):
        weather(bench, 5)
        if landmarks_m is not None:
            sweep(bench, 200, landmarks_m)
    assert "none" not in {alert["level"] for alert in bench.all("alert")}
    assert levels(bench)[0] == "unknown"
    sweep(bench, CLEAR_M)
    assert levels(bench)[0] == "none"


def test_lost_fog_is_given_up_after_twelve_hours(tmp_path):
    config_path = write_site(tmp_path)
    bench = Bench(config_path)
    sweep(bench, 200)
    for hours, level in ((11.9, "unknown"), (0.1, "none")):
        bench.now_s += 3600 * hours
        bench = restarted(bench, config_path)
        weather(bench, 1)
        assert levels(bench)[0] == level


@pytest.mark.parametrize(
    ("north_m", "landmarks_m", "words"),
    [
        (3000, (900, 9000), None),
        (500, (1000, 3000), "The camera sees fog to the N: under 1000 m"),
        (50, (17, 108), "The camera sees fog to the N: between 17 m and 108 m"),
    ],
)
def test_the_cameras_bounds_are_not_values(tmp_path, north_m, landmarks_m, words):
    bench = Bench(write_site(tmp_path))
    weather(bench, 1)
    sweep(bench, north_m, landmarks_m)
    assert words in bench.last("alert")["reasons"] if words else levels(bench)[2] == "none"


def test_fog_closes_in_from_where_the_compass_says(tmp_path):
    bench = Bench(write_site(tmp_path))
    weather(bench, 1)
    west = DirectionResult(direction="W", bearing_deg=270, visibility_m=400, bound="between", upper_m=1000)
    views = summarise([west, view("N", 0, 200, LANDMARKS_M)])
    bench.tell(SweepCompleted, replace(views, closing_in=True, closing_from="W"))
    words = "The camera sees fog to the N: between 150 m and 400 m; it is closing in from the W"
    assert words in bench.last("alert")["reasons"]


def test_a_reload_keeps_each_level_and_when_it_rose(tmp_path):
    before = Bench(write_site(tmp_path), NOON_S)
    weather(before, 2, 200)
    after = restarted(before, write_site(tmp_path, more='[alert]\nevent = "vis_lt_550"'))
    weather(after, 2)
    for topic in ("alert/fog", "alert/lvp", "alert"):
        assert {alert["level"] for alert in after.all(topic)} <= {"unknown", "active"}
        assert after.last(topic)["raised_since"] == before.last(topic)["raised_since"] is not None


def test_each_rise_has_its_own_time(tmp_path):
    bench = Bench(write_site(tmp_path, [MAIN, SECOND], "[alert]\nhold_min = 0\nwarning_fraction = 1"))
    seen = []
    for second_m in (150, 900, CLEAR_M, 150):
        weather(bench, 1, second=second_m)
        seen.append((bench.last("alert")["level"], bench.last("alert")["raised_since"]))
    assert [level for level, _ in seen] == ["warning", "watch", "none", "warning"]
    assert seen[0][1] == seen[1][1] < seen[3][1] and seen[2][1] is None


@pytest.mark.parametrize("frame_s", [15, 60])
@pytest.mark.parametrize("runway", ["", RUNWAY])
def test_one_lost_digit_raises_nothing_that_lasts(tmp_path, runway, frame_s):
    bench = Bench(write_site(tmp_path, more=runway), frame_s % 60)
    for mor_m in range(20_001, 20_010):
        bench.hold(mor_m, frame_s / 60, frame_s)
    del bench.messages[:]
    bench.wait(frame_s)
    bench.send(fd12(20_003).replace("20003", "0003", 1))
    for mor_m in (20_011, 20_007):
        bench.hold(mor_m, frame_s / 60, frame_s)
    assert "active" not in {alert["level"] for alert in bench.all("alert")}
    assert levels(bench) == ("none", "none", "none")


@pytest.mark.parametrize("mor_m", [3500, 8437])
def test_a_frozen_clear_value_is_unknown_and_says_why(tmp_path, mor_m):
    bench = Bench(write_site(tmp_path))
    weather(bench, 20, mor_m)
    assert levels(bench) == ("unknown", "unknown", "unknown")
    assert bench.last("alert")["reasons"][0].startswith("The visibility sensor is doubted: it ")


def test_a_spider_alerts_and_is_doubted(tmp_path):
    bench = Bench(write_site(tmp_path, [MAIN, ("wxt", "wxt")]), NOON_S)
    for step in range(60):
        bench.send(f"0R2,Ta={20 + step % 3 / 10}C,Ua={35 + step % 4 / 10}P,Pa=970.0H\r\n", "wxt")
        weather(bench, 0.25, 150 + step % 7)
    alert = bench.last("alert")
    assert (alert["level"], alert["doubted"]) == ("active", True)
    assert "doubted" in alert["reasons"][1]


def test_a_range_that_ends_at_2000_m_says_nothing_about_5000_m(tmp_path):
    bench = Bench(write_site(tmp_path, more='range_m = 2000\n[alert.haze]\nevent = "vis_lt_5000"'))
    weather(bench, 30, 2000)
    assert bench.last("alert/haze")["level"] == "unknown"
    assert levels(bench)[:2] == ("none", "none")
    chances = {f["event"]: f["probability"] for f in bench.last("nowcast")["forecasts"]}
    assert chances["vis_lt_5000"] is None and chances["vis_lt_2000"] is not None


def test_a_clock_in_1970_is_not_trusted(tmp_path):
    bench = Bench(write_site(tmp_path), -MIDNIGHT_S + 600)
    assert "long past" in bench.last("health")["problems"]["clock"]


def test_a_further_alert_has_its_own_topic(tmp_path):
    bench = Bench(write_site(tmp_path, more='[alert.haze]\nevent = "vis_lt_5000"'))
    weather(bench, 1, 4200)
    assert (bench.last("alert/haze")["level"], bench.last("alert")["name"]) == ("active", "haze")


def test_a_neighbour_in_fog_is_named(tmp_path):
    more = '[[neighbour]]\nstation = "EHAM"\nname = "Schiphol"\nlatitude = 52.3\nlongitude = 4.8'
    bench = Bench(write_site(tmp_path, more=more), 3600)
    bench.tell(ExternalMessage, "input/metar/EHAM", "EHAM 010055Z 00000KT 0100 FG VV001 02/02 Q1020")
    weather(bench, 1, 900)
    assert any("Schiphol" in reason for reason in bench.last("alert")["reasons"])
    assert bench.last("health")["inputs"][0]["state"] == "ok"


def test_changes_of_lvp_and_of_each_alert_are_logged_once(tmp_path, caplog):
    bench, journal = Bench(write_site(tmp_path), NOON_S), Journal()
    bench.keep = lambda outputs: [journal.read(o.payload) for o in outputs if isinstance(o, Message)]
    with caplog.at_level(logging.INFO):
        weather(bench, 3, 200)
    for start in ("LVP: in_force, was unknown", "alert fog: active: ", "alert lvp: active: "):
        assert sum(line.startswith(start) for line in caplog.messages) == 1


def test_health_objects_to_a_bundle_from_another_place(tmp_path):
    more = f'[model]\nbundle = "{ROOT}/tests/stored/format_1/site.fogmodel"'
    bench = Bench(write_site(tmp_path, more=more, site="latitude = -33.9\nlongitude = 151.2"))
    assert "another place" in bench.last("health")["problems"]["model"]
    manifest = load_model(bench.config).nowcaster.bundle.manifest
    home = f"latitude = {manifest.latitude + 0.05}\nlongitude = {manifest.longitude}"
    assert "another place" not in str(Bench(write_site(tmp_path, more=more, site=home)).last("health"))


def test_an_alert_that_only_the_fallback_serves_is_objected_to(tmp_path):
    bundle = f'[model]\nbundle = "{ROOT}/tests/stored/format_1/site.fogmodel"\n'
    more = '[alert]\nmax_lead_min = 60\n[alert.cloud]\nevent = "ceiling_lt_60"'
    config = Bench(write_site(tmp_path, more=bundle + more)).config
    found = [line for line in objections(config, load_model(config).nowcaster) if "fallback" in line]
    assert len(found) == 1 and "the alert cloud" in found[0]
    assert "model" not in Bench(write_site(tmp_path)).last("health")["problems"]
