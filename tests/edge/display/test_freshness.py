"""What may be shown, whichever clock is wrong. Time is scripted."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.clock import utc
from edge.display.banner import banner, notices
from edge.display.box_clock import Instant
from edge.display.frames import chances, site_cards, site_frame
from edge.display.site import SiteState
from edge.display.terminal import describe
from tests.support.bench import MIDNIGHT_S
from tests.support.tower import direction, observing, said

START_S = MIDNIGHT_S + 3600
LIFETIMES_S = {"status": 150, "observation": 90, "alert": 150, "health": 150, "camera": 750}


@pytest.fixture(scope="module")
def clear(tmp_path_factory):
    views = [direction("N", 0, 5000), direction("S", 180, 4000, "between", 6000)]
    return said(tmp_path_factory.mktemp("box"), 20_000, START_S, views)


class Desk:
    """`true_s` passes for everyone. Each clock is off by its own error."""

    def __init__(self, payloads, box_error_s=0, own_error_s=0, speed=None, synchronised=False):
        self.payloads, self.site, self.true_s = payloads, SiteState("test"), 0
        self.box_error_s, self.own_error_s = box_error_s, own_error_s
        self.speed, self.synchronised = speed, synchronised

    @property
    def at(self):
        return Instant(1000 + self.true_s, START_S + self.true_s + self.own_error_s)

    def send(self, *topics, age_s=0, retained=False, **changes):
        time_s = START_S + (self.true_s - age_s) * (self.speed or 1) + self.box_error_s
        for topic in topics or LIFETIMES_S:
            stamp = {
                "time": utc(time_s).isoformat(),
                "expires": utc(time_s + LIFETIMES_S[topic]).isoformat(),
                "simulated": bool(self.speed),
                "clock_speed": self.speed,
            }
            self.raw(topic, json.dumps(self.payloads[topic] | stamp | changes).encode(), retained)

    def raw(self, topic, data, retained=False):
        self.site.take(topic, data, retained, self.at)

    def run(self, count, every_s=15, **options):
        for _ in range(count):
            self.true_s += every_s
            self.send(**options)

    def after(self, wait_s=0):
        self.true_s += wait_s
        return self.site.snapshot(self.at, self.synchronised)


def is_blank(site):
    return not site.current and banner(site).level == "unknown"


@pytest.mark.parametrize("box_error_s", [0, -86_400, 7200])
@pytest.mark.parametrize("own_error_s", [0, -3600, 40])
def test_values_last_until_they_expire_whichever_clock_is_wrong(clear, box_error_s, own_error_s):
    desk = Desk(clear, box_error_s, own_error_s)
    desk.run(2)
    site = desk.after(89)
    assert banner(site).level == "none"
    assert any("clock is" in line for line in notices(site)) == (box_error_s != own_error_s)
    site = desk.after(2)
    assert "observation" not in site.current and "alert" in site.current
    assert banner(site).level == "unknown"
    assert is_blank(desk.after(60))  # the camera's sweep goes with the silent box


@pytest.mark.parametrize("retained", [True, False])  # a bridge forwards retained messages as new ones
@pytest.mark.parametrize("own_error_s", [0, -86_400, 86_400])
def test_old_messages_are_never_shown(clear, retained, own_error_s):
    desk = Desk(clear, own_error_s=own_error_s)
    for age_s in (600, 615, 630):  # the same ones again at each reconnect
        desk.send(age_s=age_s, retained=retained)
        assert is_blank(desk.after())
        desk.after(15)


def test_a_backlog_does_not_pass_for_a_running_box(clear):
    desk = Desk(clear)
    for age_s in range(3600, 600, -60):
        desk.send(age_s=age_s)
        assert is_blank(desk.after(2))


def test_recent_retained_messages_show_at_once_with_a_notice(clear):
    desk = Desk(clear)
    desk.send(age_s=60, retained=True)
    assert banner(desk.after()).level == "none"
    assert notices(desk.after()) == ["The age of these values is uncertain until the box sends new ones."]
    assert "observation" not in desk.after(31).current
    desk.run(2)
    assert notices(desk.after()) == []


def test_retained_messages_need_no_notice_between_synchronised_clocks(clear):
    desk = Desk(clear, synchronised=True)
    desk.send(age_s=60, retained=True)
    assert banner(desk.after()).level == "none" and notices(desk.after()) == []
    assert "observation" not in desk.after(31).current


@pytest.mark.parametrize(("missing", "shown"), [([], False), (["ceiling"], True)])
def test_chances_of_a_ceiling_show_only_where_one_is_measured(clear, missing, shown):
    desk = Desk(observing(clear, {"missing": missing}))
    desk.run(2)
    now = utc(desk.at.wall_s)
    stamp = {"time": now.isoformat(), "expires": utc(desk.at.wall_s + 150).isoformat()}
    desk.raw("nowcast", json.dumps(clear["nowcast"] | stamp).encode())
    assert any("ceiling" in event for event in chances(desk.after()).events) == shown


def test_steady_delay_between_synchronised_clocks_is_age(clear):
    desk = Desk(clear, synchronised=True)
    desk.run(5, age_s=600)
    assert is_blank(desk.after())


def test_a_box_that_doubts_its_clock_is_followed(clear):
    desk = Desk(clear, box_error_s=-600, synchronised=True)
    desk.run(2, clock={"trusted": False, "steps": 0, "last_step_s": None})
    assert banner(desk.after()).level == "none"


@pytest.mark.parametrize("confirmed", [True, False])
def test_setting_our_clock_back_renews_nothing(clear, confirmed):
    desk = Desk(clear)
    desk.run(1 + confirmed)
    desk.own_error_s = -200
    assert is_blank(desk.after(200))


@pytest.mark.parametrize("step_s", [-3600, 3600])
def test_after_a_step_of_the_box_clock_earlier_messages_stay_withdrawn(clear, step_s):
    desk = Desk(clear)
    desk.run(2)
    desk.box_error_s = step_s
    for count in range(300):
        desk.send("status", "observation", "alert")
        site = desk.after(15)
        assert count < 2 or (banner(site).level == "none" and "camera" not in site.current)


def test_a_message_from_the_future_costs_only_itself(clear):
    desk = Desk(clear)
    desk.run(2)
    desk.after(5)
    desk.send("camera", age_s=-1e6)
    assert desk.after().current.keys() == LIFETIMES_S.keys() - {"camera"}


def test_observations_that_a_feed_delays_do_not_drag_the_clock(clear):
    desk = Desk(clear)
    desk.send("status")
    for _ in range(3):
        desk.after(15)
        desk.send("observation", age_s=60)
    assert desk.after().now_s == START_S + 45


def test_a_simulated_clock_expires_at_its_own_speed(clear):
    desk = Desk(clear, box_error_s=-1e7, speed=10)
    desk.send(retained=True)
    assert is_blank(desk.after())
    desk.run(2, every_s=1.5)
    site = desk.after(8.9)
    assert banner(site).level == "none"
    assert notices(site) == ["SIMULATION, not real weather, at 10× speed"]
    assert "observation" not in desk.after(0.2).current


def test_a_simulated_payload_is_not_shown_among_real_ones(clear):
    desk = Desk(clear)
    desk.run(2)
    desk.send("camera", simulated=True)
    assert desk.after().current.keys() == LIFETIMES_S.keys() - {"camera"}


@pytest.mark.parametrize(
    ("level", "reasons"),
    [("none", []), ("warning", ["The last known level was WARNING, at 01:00 on 1 Jan."])],
)
def test_the_last_will_withdraws_everything(clear, level, reasons):
    desk = Desk(clear)
    desk.run(2, level=level)
    desk.raw("status", b'{"state":"offline"}')
    site = desk.after()
    assert is_blank(site)
    assert (banner(site).title, banner(site).reasons) == ("BOX OFFLINE", reasons)


def test_no_alert_needs_a_known_visibility(clear):
    desk = Desk(clear)
    desk.run(2, mor_1min_m=None)
    assert banner(desk.after()).level == "unknown"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: "\xff",
        lambda text: "[]",
        lambda text: text[:-5],
        lambda text: text.replace('Z"', '"'),
        lambda text: text.replace("20000.0", '"far"'),
        lambda text: text.replace("20000.0", "1e999"),
        lambda text: text + " " * 2**20,
        lambda text: '{"x":' + "[" * 100_000,
    ],
)
def test_a_malformed_payload_costs_only_itself(clear, spoil):
    desk = Desk(clear)
    desk.run(2)
    desk.raw("observation", spoil(json.dumps(clear["observation"])).encode("latin-1"))
    assert desk.after().current.keys() == LIFETIMES_S.keys()
    assert notices(desk.after()) == ["An unreadable observation message was ignored."]
    desk.run(1)
    assert notices(desk.after()) == []


ODD_VALUES = st.sampled_from(
    [None, True, 0, -1, 1e308, -1e308, 10**18, "", "\x1b[2J", [], {}, "0001-01-01T00:00:00Z"]
) | st.sampled_from(["9999-12-31T23:59:59Z", "2024-01-01T01:00:00", "2024-01-01T01:00:00+05:00"])


@given(st.data())
def test_no_field_can_break_the_page_or_steer_a_terminal(clear, data):
    desk = Desk(clear)
    for topic, payload in clear.items():
        parent = spoilt = copy.deepcopy(payload)
        while True:
            key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
            if not (isinstance(parent[key], dict | list) and parent[key]):
                break
            parent = parent[key]
        parent[key] = data.draw(ODD_VALUES)
        for version in (payload, spoilt):
            desk.raw(topic, json.dumps(version).encode())
    site = desk.after(1)
    assert json.loads(site_frame(site, site_cards({"test": site}, lambda *_: False))["banner"])["title"]
    assert "\x1b[2J" not in describe(site)
