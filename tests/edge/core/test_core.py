from datetime import datetime
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from camera.aggregate import summarise
from camera.results import DirectionResult
from edge.core.inputs import ClockChanged, LinkChanged, Maintenance, SweepCompleted
from edge.core.payloads import TOPICS
from edge.storage.model_loading import load_model
from firmware_io.instruments.fd12 import Fd12
from firmware_io.instruments.settings import ProtocolSettings
from firmware_io.readings import Reading
from firmware_io.serial.line import Line
from tests.support.bench import Bench, probability
from tests.support.box import fd12, write_site


@pytest.fixture
def bench(tmp_path):
    return Bench(write_site(tmp_path, [("visibility", "fd12"), ("wxt", "wxt")]))


def sweep(bound, visibility_m):
    upper_m = 2 * visibility_m if bound == "between" else None
    north = DirectionResult(
        direction="N", bearing_deg=0, visibility_m=visibility_m, bound=bound, upper_m=upper_m
    )
    return summarise([north], None)


def test_every_payload_says_when_it_was_made_and_when_it_expires(bench):
    bench.hold(9000, 3)
    bench.tell(SweepCompleted, sweep("at_least", 310))
    assert {topic for topic, _ in bench.messages} >= set(TOPICS) - {"picture", "taf"}
    for _, payload in bench.messages:
        assert datetime.fromisoformat(payload["time"]) < datetime.fromisoformat(payload["expires"])
        assert payload["simulated"] is False


def test_a_frame_in_pieces_is_stamped_with_its_last_byte(bench):
    bench.send(fd12(1234)[:10])
    bench.wait(1.25)
    bench.send(fd12(1234)[10:] + fd12(1200))
    assert [(o["mor_1min_m"], o["time"][11:22]) for o in bench.all("observation")] == [
        (1234, "00:00:01.25"),
        (1200, "00:00:01.25"),
    ]


def test_the_ten_minute_mean_is_of_extinction(bench):
    bench.hold(20_000, 20)
    bench.hold(200, 5)
    bench.hold(2000, 5)
    assert bench.last("observation")["mor_10min_m"] == pytest.approx(364, abs=1)


def test_a_sudden_fog_is_believed_and_warned_of_at_once(bench):
    bench.hold(30_000, 30)
    assert bench.last("alert")["level"] == "none"
    assert probability(bench.last("nowcast")) < 0.01
    bench.wait(7)
    del bench.messages[:]
    bench.send(fd12(80))
    assert [topic for topic, _ in bench.messages] == [
        "observation",
        "nowcast",
        "alert",
        "alert/fog",
        "alert/lvp",
    ]
    assert bench.last("observation")["mor_1min_m"] == 80
    assert bench.last("alert/fog")["level"] == "warning"
    assert bench.last("alert")["level"] in ("warning", "active")
    assert "rule" not in {forecast["decided_by"] for forecast in bench.last("nowcast")["forecasts"]}
    bench.hold(80, 4)
    assert bench.last("alert")["level"] == "active"


@pytest.mark.parametrize(("every_s", "stale_after_s"), [(15, 90), (60, 180), (600, 1800)])
def test_silence_is_unknown_and_never_clear(bench, every_s, stale_after_s):
    bench.hold(150, 40, every_s)
    del bench.messages[:]
    bench.wait(stale_after_s - 1)
    assert not bench.all("observation")
    bench.wait(2)
    assert [bench.last("observation")[key] for key in ("mor_1min_m", "mor_10min_m", "visibility_m")] == [
        None
    ] * 3
    assert probability(bench.last("nowcast")) is None
    assert bench.sensor()["state"] == "silent"
    bench.wait(6 * 3600)
    assert {alert["level"] for alert in bench.all("alert")} == {"active", "unknown"}


def test_an_outage_is_not_taken_for_the_sensors_rhythm(bench):
    bench.send(fd12(9000))
    bench.wait(500)
    bench.send(fd12(9000))
    bench.wait(91)
    assert bench.last("observation")["mor_1min_m"] is None


def test_a_sensor_that_never_speaks_is_published_as_unknown(bench):
    bench.wait(121)
    assert bench.last("observation")["mor_1min_m"] is None
    assert probability(bench.last("nowcast")) is None
    assert bench.last("alert")["level"] == "unknown"


def test_a_hardware_error_is_unknown_at_once(bench):
    bench.hold(9000, 2)
    bench.send(fd12(None, status="01"))
    assert bench.last("observation")["mor_10min_m"] is None
    assert bench.last("alert")["level"] == "unknown"
    assert (bench.sensor()["state"], bench.sensor()["errors"]) == ("fault", {"hardware": 1})
    bench.send(fd12(9000))
    assert (bench.sensor()["state"], bench.last("alert")["level"]) == ("ok", "none")


def test_a_fault_in_a_status_report_does_not_wipe_the_fog_from_the_mean(bench, monkeypatch):
    bench.hold(200, 10)
    with monkeypatch.context() as patch:
        patch.setattr(Line, "feed", lambda *_: [("visibility", Reading({}, fault="hardware error"))])
        bench.send("status")
    assert (bench.last("observation")["mor_1min_m"], bench.last("alert")["level"]) == (None, "unknown")
    bench.hold(5000, 0.25)
    assert bench.last("observation")["mor_10min_m"] < 210


def test_bad_frames_are_counted_and_give_no_value(bench):
    bench.send(fd12(150)[:14] + fd12(9000).replace("9000", "9?00") + fd12(140))
    bench.wait(61)
    assert [observation["mor_1min_m"] for observation in bench.all("observation")] == [140]
    assert bench.sensor()["errors"] == {"cut": 1, "garbled": 1}


def test_health_tells_of_a_sensors_first_frame_at_once(bench):
    assert bench.sensor()["state"] == "waiting"
    bench.send(fd12(9000))
    assert bench.sensor()["state"] == "ok"


def test_one_valid_frame_ends_a_link_fault(bench):
    bench.tell(LinkChanged, "visibility", "unplugged")
    assert bench.last("health")["problems"] == {"sensor visibility": "unplugged"}
    bench.send(fd12(9000))
    assert bench.last("health")["problems"] == {}


def test_fog_that_stands_still_is_doubted_and_keeps_its_alert(bench):
    bench.hold(120, 65)
    assert bench.sensor("visibility")["state"] == "doubted"
    assert bench.last("alert")["doubted"] and "doubted" in bench.last("alert")["reasons"][1]
    assert (bench.last("observation")["mor_1min_m"], bench.last("alert")["level"]) == (120, "active")


def test_companions_are_completed_and_withdrawn_when_stale(tmp_path):
    site = "latitude = 52.0\nlongitude = 5.0\nelevation_m = 370"
    bench = Bench(
        write_site(tmp_path, [("visibility", "fd12"), ("wxt", "wxt")], "wind_offset_deg = 20", site)
    )
    for direction_deg, speed_ms in ((330, 1), (350, 3)):
        bench.send(f"0R0,Dm={direction_deg}D,Sm={speed_ms}.0M,Ta=20.0C,Ua=50.0P,Pa=970.0H\r\n", "wxt")
    bench.hold(9000, 1)
    observation = bench.last("observation")
    assert (observation["wind_direction_deg"], observation["wind_speed_ms"]) == (0, 2)
    assert observation["dewpoint_c"] == pytest.approx(9.3, abs=0.1)
    assert observation["pressure_hpa"] == pytest.approx(1013.7, abs=0.2)
    bench.hold(9000, 0.75)
    assert bench.last("observation")["temperature_c"] is None


def test_an_impossible_value_is_unknown_and_the_rest_stands(bench):
    bench.send("0R2,Ta=95.0C,Ua=50.0P,Pa=970.0H\r\n", "wxt")
    bench.send(fd12(9000))
    observation = bench.last("observation")
    assert (observation["temperature_c"], observation["station_pressure_hpa"]) == (None, 970)
    assert observation["pressure_hpa"] is None  # the site gave no elevation
    assert bench.sensor("wxt")["errors"] == {"out_of_range": 1}


@pytest.mark.parametrize(
    ("trusted", "source", "least_m", "most_m"), [(True, "sun", 900, 1000), (False, None, 400, 400)]
)
def test_lights_carry_farther_at_night_only_on_a_trusted_clock(tmp_path, trusted, source, least_m, most_m):
    bench = Bench(write_site(tmp_path), clock_trusted=trusted)
    bench.send(fd12(400))
    assert bench.last("observation")["luminance_source"] == source
    assert least_m <= bench.last("observation")["visibility_m"] <= most_m
    assert ("clock" in bench.last("health")["problems"]) != trusted


def test_maintenance_hides_the_cloth_and_runs_out(bench):
    bench.hold(20_000, 15)
    bench.tell(Maintenance, "visibility", 600)
    bench.hold(20, 9.75)
    assert bench.sensor()["state"] == "maintenance"
    assert bench.last("alert")["level"] == "unknown"
    bench.hold(20_000, 2)
    assert {alert["level"] for alert in bench.all("alert")} == {"none", "unknown"}
    assert bench.last("observation")["mor_10min_m"] == 20_000
    assert {row.values.get("mor_m") for row in bench.rows} == {20_000, None}


@pytest.mark.parametrize("step_s", [-14 * 86_400, -3600, -5, 5, 3600, 400 * 86_400])
def test_a_clock_step_keeps_ages_and_the_past_hours(bench, step_s):
    bench.hold(200, 30)
    bench.wait(20)
    del bench.messages[:]
    bench.now_s += step_s
    bench.tell(ClockChanged, step_s, True)
    assert bench.last("health")["clock"] == {"trusted": True, "steps": 1, "last_step_s": step_s}
    assert bench.last("alert")["level"] == "active"
    assert {datetime.fromisoformat(payload["time"]) for _, payload in bench.messages} == {bench.time()}
    bench.wait(69)
    assert bench.last("observation")["mor_1min_m"] == 200
    assert bench.last("trend")["mor_m"].count(200) >= 6
    bench.wait(2)
    assert bench.last("observation")["mor_1min_m"] is None


def test_a_near_landmark_in_plain_sight_is_not_fog(bench):
    bench.tell(SweepCompleted, sweep("at_least", 310))
    bench.hold(20_000, 2)
    assert bench.last("camera")["minimum_m"] == 310
    assert bench.last("alert")["level"] == "none"
    assert not any("camera_minimum_m" in row.values for row in bench.rows)


def test_fog_that_the_camera_sees_is_offered_to_the_model_until_it_is_stale(bench):
    bench.hold(20_000, 2)
    bench.tell(SweepCompleted, sweep("between", 170))
    assert bench.last("alert")["level"] in ("watch", "warning")
    bench.hold(20_000, 2)
    assert 170 < bench.rows[-1].values["camera_minimum_m"] < 340
    bench.hold(20_000, 15)
    assert "camera_minimum_m" not in bench.rows[-1].values


def test_fog_at_another_sensor_raises_a_warning(tmp_path):
    bench = Bench(write_site(tmp_path, [("visibility", "fd12"), ("stop end", "fd12")]))
    bench.hold(20_000, 2)
    bench.send(fd12(150), "stop end")
    assert bench.last("observation")["other_sensors_mor_m"] == {"stop end": 150}
    assert bench.last("alert")["level"] == "warning"
    assert "stop end" in bench.last("alert")["reasons"][0]


def test_a_model_that_fails_while_running_gives_way_to_the_chain(bench, monkeypatch):
    monkeypatch.setattr("edge.nowcast.model.graphs.Scorer.__call__", lambda *_: 1 / 0)
    bench.hold(150, 2)
    assert {forecast["decided_by"] for forecast in bench.last("nowcast")["forecasts"]} == {"fallback"}
    assert probability(bench.last("nowcast")) > 0.5
    assert bench.last("health")["model"]["state"] == "fallback"


@pytest.mark.parametrize("step_s", [-3600, 3600])
def test_a_clock_step_neither_ends_nor_revives_a_held_alert(bench, step_s):
    bench.hold(200, 15)
    bench.hold(30_000, 6)
    assert bench.last("observation")["mor_10min_m"] > 300
    bench.now_s += step_s
    bench.tell(ClockChanged, step_s, True)
    assert bench.last("alert")["level"] == "active"
    bench.hold(30_000, 30, 60)
    del bench.messages[:]
    bench.hold(30_000, 40, 60)
    assert "active" not in {alert["level"] for alert in bench.all("alert")}


def test_an_alert_restored_from_the_future_does_not_lie_in_wait(tmp_path):
    before = Bench(write_site(tmp_path), 3600)
    before.hold(200, 1)
    after = Bench(write_site(tmp_path), 0, state=before.core.state(with_skill=False))
    after.hold(30_000, 30, 60)
    del after.messages[:]
    after.hold(30_000, 40, 60)
    assert {alert["level"] for alert in after.all("alert")} == {"none"}


def test_a_damaged_stored_alert_does_not_cost_the_scores(tmp_path):
    before = Bench(write_site(tmp_path))
    before.hold(200, 15, 60)
    after = Bench(write_site(tmp_path), 1000, state=before.core.state(with_skill=True) | {"alerts": b"{"})
    after.wait(60)
    assert after.last("skill")["overall"]


def test_haze_at_another_sensor_does_not_hide_fog_that_is_closing_in(tmp_path):
    bench = Bench(write_site(tmp_path, [("visibility", "fd12"), ("stop end", "fd12")]))
    bench.hold(20_000, 2)
    bench.send(fd12(1200), "stop end")
    bench.tell(SweepCompleted, replace(sweep("between", 1200), closing_in=True, closing_from="N"))
    assert bench.last("alert/fog")["level"] == "watch"


def test_an_outlook_that_fails_costs_only_itself(bench):
    broken = SimpleNamespace(issue=lambda *_: 1 / 0)
    bench.keep(bench.core.use(load_model(bench.config)._replace(outlook_forecaster=broken)))
    bench.hold(150, 2)
    assert "cannot be searched" in bench.last("outlook")["reason"]
    assert bench.last("alert")["level"] == "active"


@pytest.mark.parametrize(
    ("hour", "trusted", "daylight", "source"),
    [
        (0, True, 1, "switch"),
        (0, True, 0, "sun"),
        (12, True, 0, "sun"),
        (12, True, 1, "sun"),
        (0, False, 0, None),
    ],
)
def test_a_day_night_switch_can_only_lower_the_visibility(tmp_path, hour, trusted, daylight, source):
    bench = Bench(write_site(tmp_path), 3600 * hour, clock_trusted=trusted)
    bench.send(fd12(200))
    without = bench.last("observation")
    bench.send(Fd12(ProtocolSettings(message=7)).encode({"mor_1min_m": 200, "daylight": daylight}).decode())
    assert len(bench.all("observation")) == 2
    observed = bench.last("observation")
    assert observed["luminance_source"] == source
    if source == "switch":
        assert observed["luminance_cd_m2"] == 1000
        assert 200 < observed["visibility_m"] < 0.7 * without["visibility_m"]
    else:
        assert observed["visibility_m"] == without["visibility_m"]


def test_a_frame_just_after_the_minute_leaves_that_minutes_row_as_it_is_stored(tmp_path):
    def minutely_chances(offset_s):
        bench = Bench(write_site(tmp_path), offset_s)
        for step in range(25):
            bench.wait(60)
            bench.send(fd12(6000 * 0.87**step))
        return [probability(n) for n in bench.all("nowcast") if n["time"].endswith(":00Z")]

    assert len(early := minutely_chances(0.3)) > 20
    assert early == minutely_chances(5)
