import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config.tables import Feed
from edge.core.feeds import decode_feed
from edge.core.inputs import FeedMessage
from firmware_io.readings import Rejected
from tests.support.bench import MIDNIGHT_S, Bench
from tests.support.box import fd12, write_site

JSON = Feed("awos", "awos/values")
METAR = Feed("metar", "awos/metar", "metar", station="lest")
LIGHTS = Feed("lights", "awos/lights", "number", "light_setting_pct")


def test_json_keys_can_be_renamed_and_numbers_may_be_quoted():
    feed = Feed("awos", "t", fields={"temperature_c": "TA", "humidity_pct": "RH", "pressure_hpa": "QNH"})
    _, reading = decode_feed(feed, '{"TA": "4.5", "RH": null, "other": [1]}', False, MIDNIGHT_S)
    assert reading.values == {"temperature_c": 4.5, "humidity_pct": None}


def test_a_metar_from_before_midnight_keeps_its_own_time():
    measured_s, reading = decode_feed(
        METAR, "LEST 312330Z 00000KT 0200 FG VV001 05/05 Q1020", True, MIDNIGHT_S
    )
    assert measured_s == MIDNIGHT_S - 1800
    assert (reading.values["pressure_hpa"], reading.weather) == (1020, "FG")


@pytest.mark.parametrize(
    ("feed", "payload", "retained", "reason"),
    [
        (JSON, '{"temperature_c": 4}', True, "old"),
        (JSON, '{"time": "2023-12-31T20:00:00Z", "temperature_c": 4}', False, "old"),
        (JSON, '{"time": "2024-01-01T02:00:00Z", "temperature_c": 4}', False, "old"),
        (JSON, '{"temperature_c": "warm"}', False, "garbled"),
        (JSON, '{"temp": 4}', False, "garbled"),
        (JSON, '{"a":' * 5000, False, "garbled"),
        (METAR, "LEST 311200Z 9999 05/05 Q1020", True, "old"),
        (METAR, "LEVX 010000Z 9999 05/05 Q1020", False, "garbled"),
    ],
    ids=range(8),
)
def test_what_cannot_be_trusted_is_refused(feed, payload, retained, reason):
    assert decode_feed(feed, payload, retained, MIDNIGHT_S).reason == reason


@given(st.integers(0, 39), st.integers(0, 29), st.integers(0, 59))
def test_a_metar_of_any_time_is_recent_or_rejected(day, hour, minute):
    report = f"LEST {day:02}{hour:02}{minute:02}Z 00000KT 0200 FG 05/05 Q1020"
    decoded = decode_feed(METAR, report, False, MIDNIGHT_S)
    assert isinstance(decoded, Rejected) or MIDNIGHT_S - 5400 < decoded[0] <= MIDNIGHT_S


@given(
    st.sampled_from([JSON, METAR, LIGHTS]),
    st.text() | st.from_regex(r'\{"(time|humidity_pct)": ?-?[0-9e.]+\}'),
)
def test_any_payload_is_a_reading_or_a_rejection(feed, payload):
    decoded = decode_feed(feed, payload, False, MIDNIGHT_S)
    assert isinstance(decoded, Rejected) or decoded[0] <= MIDNIGHT_S


def test_the_light_setting_from_a_feed_reaches_the_rvr(tmp_path):
    more = """
        [[feed]]
        name = "lights"
        topic = "awos/lights"
        format = "number"
        quantity = "light_setting_pct"
        [[runway]]
        name = "17"
        touchdown = "visibility"
        light_setting = "lights"
        lights = [{edge_cd = 10000, centre_line_cd = 5000}]
    """
    bench = Bench(write_site(tmp_path, more=more))

    def runway():
        bench.send(fd12(200))
        return bench.last("observation")["aviation"]["runways"][0]

    at_maximum = runway()
    bench.tell(FeedMessage, "lights", "10", True)
    dimmed = runway()
    bench.hold(200, 3)
    assert [at_maximum["lights"], dimmed["lights"], runway()["lights"]] == ["maximum", "live", "live"]
    assert 200 < dimmed["positions"][0]["rvr_m"] < at_maximum["positions"][0]["rvr_m"]


def test_a_feed_can_be_the_visibility_sensor(tmp_path):
    more = '[[feed]]\nname = "awos"\ntopic = "t"\nfields = {mor_1min_m = "MOR"}'
    bench = Bench(write_site(tmp_path, [], more))
    bench.tell(FeedMessage, "awos", '{"MOR": 120}')
    assert (bench.last("observation")["mor_1min_m"], bench.last("alert")["level"]) == (120, "active")


AWOS = """
    [[feed]]
    name = "awos"
    topic = "t"
    fields = {mor_1min_m = "MOR", light_setting_pct = "LIGHTS", temperature_c = "TA"}
    [[runway]]
    name = "17"
    touchdown = "awos"
    light_setting = "awos"
    lights = [{edge_cd = 10000}]
"""


def publish(bench, age_s=0, **values):
    bench.tell(FeedMessage, "awos", json.dumps({"time": MIDNIGHT_S + bench.now_s - age_s, **values}))


def test_a_late_message_does_not_replace_a_newer_value(tmp_path):
    bench = Bench(write_site(tmp_path, [], AWOS), 600)
    publish(bench, MOR=120)
    publish(bench, 20, MOR=9000, TA=4)
    publish(bench, 40, MOR=9000)
    bench.wait(61)
    assert {observation["mor_1min_m"] for observation in bench.all("observation")} == {120}
    assert (bench.rows[-1].values["mor_m"], bench.rows[-1].values["temperature_c"]) == (120, 4)
    assert bench.sensor("awos")["errors"] == {"old": 1}


def test_a_message_that_is_stale_on_arrival_gives_no_value(tmp_path):
    bench = Bench(write_site(tmp_path, [], AWOS), 600)
    publish(bench, 300, MOR=9000)
    observation = bench.last("observation")
    assert (observation["mor_1min_m"], observation["rvr_m"]) == (None, None)
    assert observation["time"] == "2024-01-01T00:10:00Z"


def test_a_message_sent_twice_does_not_hide_the_interval(tmp_path):
    bench = Bench(write_site(tmp_path, [], AWOS))
    for _ in range(4):
        bench.wait(300)
        publish(bench, MOR=120)
        publish(bench, MOR=120)
    bench.wait(299)
    assert bench.last("observation")["mor_1min_m"] == 120


@pytest.mark.parametrize(
    ("still_sent", "lights", "has_rvr"), [({"LIGHTS": 30}, "live", False), ({"MOR": 900}, "live", True)]
)
def test_visibility_and_lights_from_one_feed_go_stale_apart(tmp_path, still_sent, lights, has_rvr):
    bench = Bench(write_site(tmp_path, [], AWOS))
    publish(bench, MOR=900, LIGHTS=30)
    for _ in range(12):
        bench.wait(15)
        publish(bench, **still_sent)
    observation = bench.last("observation")
    assert observation["aviation"]["runways"][0]["lights"] == lights
    assert (observation["rvr_m"] is not None) == has_rvr
    assert (observation["aviation"]["category"] != "unknown") == has_rvr


def test_a_metar_with_an_impossible_hour_is_rejected():
    feed = Feed("metar", "reports", "metar")
    assert decode_feed(feed, "LEST 012700Z 00000KT 0200 FG 05/05 Q1020", False, 0).reason == "garbled"


def test_a_day_night_switch_may_be_a_json_boolean():
    _, reading = decode_feed(Feed("mast", "mast"), '{"daylight": true, "temperature_c": 3}', False, 0)
    assert reading.values == {"temperature_c": 3, "daylight": 1}
