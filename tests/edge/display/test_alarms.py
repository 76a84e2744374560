"""What the banner says and what sounds, from today's box and from one of release 0.1.0."""

import json
from datetime import datetime, timedelta

import pytest

from edge.display.alarms import alarms
from edge.display.banner import banner
from edge.display.box_clock import Instant
from edge.display.site import SiteState
from tests.support.bench import MIDNIGHT_S
from tests.support.tower import as_release_0_1_0, at_level, direction, observing, said

NOW_S = MIDNIGHT_S + 3600
RELEASES = pytest.mark.parametrize("release", [dict, as_release_0_1_0], ids=["today", "0.1.0"])


@pytest.fixture(scope="module")
def clear(tmp_path_factory):
    return said(tmp_path_factory.mktemp("box"), 20_000, NOW_S)


def shown(payloads, site=None):
    site, at = site or SiteState("test"), Instant(0, NOW_S)
    for topic, payload in payloads.items():
        site.take(topic, json.dumps(payload).encode(), True, at)
    return site.snapshot(at, False)


def sounding(payloads, site):
    snapshot = shown(payloads, site)
    return [alarm.id for alarm in alarms(snapshot, banner(snapshot))]


@RELEASES
@pytest.mark.parametrize(
    ("changes", "title"),
    [
        ({}, "NO ALERT"),
        ({"aviation": {"lvp": "in_force"}, "ceiling_m": 30}, "LOW VISIBILITY"),
        ({"aviation": {"lvp": "prepare"}}, "WATCH"),
        ({"aviation": {"lvp": "unknown", "missing": ["ceiling"]}}, "UNKNOWN"),
        ({"mor_1min_m": 900}, "WATCH"),
        ({"mor_10min_m": 900}, "WATCH"),
        ({"other_sensors_mor_m": {"far": 900, "dead": None}}, "WATCH"),
    ],
)
def test_no_alert_never_stands_above_bad_weather(clear, release, changes, title):
    assert banner(shown(observing(release(clear), **changes))).title == title


@RELEASES
@pytest.mark.parametrize(("upper_m", "title"), [(900, "WATCH"), (9000, "NO ALERT")])
def test_nor_above_fog_that_the_camera_sees(clear, tmp_path, release, upper_m, title):
    sweep = said(tmp_path, 20_000, NOW_S, [direction("N", 0, 500, "between", upper_m)])["camera"]
    assert banner(shown(release(clear) | {"camera": sweep})).title == title


def test_lvp_conditions_from_an_old_box_sound_once_and_again_when_they_return(clear):
    old, site = as_release_0_1_0(at_level(clear, "watch")), SiteState("test")
    earlier = (datetime.fromisoformat(old["observation"]["time"]) - timedelta(seconds=30)).isoformat()
    [first] = sounding(observing(old, {"lvp": "in_force"}, time=earlier), site)
    assert sounding(observing(old, {"lvp": "in_force"}), site) == [first]
    assert sounding(old, site) == []
    assert sounding(observing(old, {"lvp": "in_force"}), site) not in ([], [first])
    assert "lost" in sounding({"status": {"state": "offline"}}, site)[0]


def test_an_old_box_sounds_again_after_each_rise_but_not_after_a_fall(clear):
    site = SiteState("test")

    def go_to(level, ago_s, **changes):
        payloads = as_release_0_1_0(at_level(clear, level, ago_s, **changes))
        return sounding(payloads | {"alert": payloads["alert"] | {"time": payloads["alert"]["since"]}}, site)

    warning = go_to("warning", 70)
    assert len(warning) == 1 and go_to("warning", 70) == warning
    active = go_to("active", 60)
    assert active not in ([], warning) and go_to("warning", 50) == active
    assert go_to("unknown", 40, last_known_level="warning") not in ([], warning, active)
    assert go_to("warning", 30) == active
    assert go_to("none", 20) == []
    again = go_to("warning", 10)
    assert again not in ([], warning, active)
    assert go_to("warning", 0) not in ([], again)  # the fall in between was not heard


@pytest.mark.parametrize(("level", "count"), [("none", 0), ("watch", 0), ("warning", 1), ("active", 1)])
@pytest.mark.parametrize("loss", ["sensor", "box"])
def test_going_blind_sounds_only_during_a_warning_or_fog(clear, loss, level, count):
    site = SiteState("test")
    before = sounding(at_level(clear, level, 60), site)
    blind = at_level(clear, "unknown", last_known_level=level)
    after = sounding(blind if loss == "sensor" else {"status": {"state": "offline"}}, site)
    assert len(after) == count and not set(after) & set(before)


def test_each_alert_is_shown_and_sounds_by_itself(clear):
    fog = at_level(clear, "warning", 600)
    lvp = at_level(clear, "active", 60, "lvp")["alert"]
    payloads = fog | {"alert/lvp": lvp}  # `alert` has not caught up yet
    state = banner(shown(payloads))
    assert (state.title, [(line.label, line.title) for line in state.alerts]) == (
        "LOW VISIBILITY",
        [("Fog", "WARNING"), ("LVP", "ACTIVE")],
    )
    assert len(set(sounding(payloads, SiteState("test")))) == 2


def test_the_observation_from_before_a_restart_does_not_return(clear):
    [sensor] = clear["health"]["sensors"]
    health = clear["health"] | {"sensors": [sensor | {"state": "waiting", "age_s": None}]}
    earlier = (datetime.fromisoformat(health["time"]) - timedelta(seconds=10)).isoformat()
    payloads = observing(as_release_0_1_0(at_level(clear, "unknown")), time=earlier)
    assert shown(payloads).panel("observation").category == "CAT I"
    assert shown(payloads | {"health": health}).panel("observation") is None


def test_only_a_site_with_a_camera_has_its_panel(clear):
    assert shown(clear).has_camera is False
    assert shown(clear | {"health": clear["health"] | {"problems": {"camera": "no picture"}}}).has_camera
