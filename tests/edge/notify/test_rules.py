import json

from hypothesis import given
from hypothesis import strategies as st

from edge.clock import utc
from edge.config.network import NotifySettings
from edge.notify.rules import Memory, Rules
from edge.notify.sites import Sites


class Phone:
    """A box that speaks each minute, and the titles that reach one recipient."""

    def __init__(self, memory=None, **settings):
        self.rules = Rules(NotifySettings("unused", **settings), "lest", memory or Memory())
        self.sites = Sites({"lest"}, 0)
        self.sites.connection_changed(None, 0)
        self.now_s = 0

    def hear(self, topic, site="lest", age_s=0, **fields):
        time_s = self.now_s - age_s
        stamp = {"time": utc(time_s).isoformat(), "expires": utc(time_s + 150).isoformat()}
        payload = json.dumps(stamp | fields).encode()
        self.sites.take(f"fogwatch/{site}/{topic}", payload, bool(age_s), self.now_s, self.now_s)

    def minutes(self, count, level=None, problems=None):
        titles = []
        for _ in range(count):
            if level:
                self.hear("alert/fog", level=level, name="fog")
                self.hear("alert", level=level, name="fog")
                self.hear("health", problems=problems or {})
            titles += [
                notice.title.removeprefix("lest: ") for notice in self.rules.notices(self.sites, self.now_s)
            ]
            self.now_s += 60
        return titles


def test_rises_go_at_once_and_falls_when_they_have_lasted():
    phone = Phone()
    assert phone.minutes(30, "none") + phone.minutes(30, "watch") == []
    assert phone.minutes(1, "warning") + phone.minutes(1, "active") == ["fog WARNING", "fog ACTIVE"]
    for _ in range(10):
        assert phone.minutes(9, "none") + phone.minutes(1, "active") == []
    assert phone.minutes(30, "warning") == ["fog is down to warning"]
    assert phone.minutes(30, "none") == ["the fog alert has ended"]


def test_unknown_and_silence_never_end_an_alert():
    phone = Phone()
    phone.minutes(1, "active")
    assert phone.minutes(60, "unknown") == ["fog UNKNOWN"]
    assert phone.minutes(1, "active") == ["fog ACTIVE"]
    assert phone.minutes(1, "none") + phone.minutes(60) == ["the box has gone silent"]
    assert phone.minutes(5, "none") == ["the box is back"]


def test_whoever_is_not_told_of_faults_learns_that_the_alert_is_blind():
    assert Phone(faults=False).minutes(30, "unknown", {"sensor": "silent"}) == ["fog UNKNOWN"]
    assert Phone().minutes(30, "unknown", {"sensor": "silent"}) == ["fault in sensor"]


def test_a_brief_fault_is_not_sent_and_one_that_flaps_is_sent_once():
    phone, fault = Phone(), {"camera": "no answer"}
    assert phone.minutes(5, "none", fault) + phone.minutes(30, "none") == []
    flapping = [
        title for _ in range(20) for title in phone.minutes(2, "none", fault) + phone.minutes(3, "none")
    ]
    assert flapping + phone.minutes(20, "none") == ["fault in camera", "camera is well again"]


def test_a_restart_repeats_nothing_and_still_sends_the_end():
    before = Phone()
    before.minutes(20, "active", {"disk": "full"})
    phone = Phone(before.rules.memory)
    assert phone.minutes(20, "active", {"disk": "full"}) == []
    assert phone.minutes(20, "none") == ["disk is well again", "the fog alert has ended"]


def test_an_old_retained_alert_is_not_news_and_a_box_never_heard_is_silent():
    phone = Phone()
    phone.hear("alert/fog", age_s=3600, level="active", name="fog")
    assert phone.minutes(10) == ["the box has gone silent"]


def test_a_centre_hears_old_boxes_forgets_renamed_ones_and_tells_of_its_own_broker_once():
    phone = Phone(sites=["*"])
    phone.hear("alert", "old", level="warning")
    assert phone.minutes(1, "none") == ["old: fog WARNING"]
    phone.sites.take("fogwatch/old/status", b"", False, 60, 60)
    assert phone.minutes(30, "none") == []
    phone.sites.connection_changed("refused", phone.now_s)
    assert phone.minutes(30) == ["Fogwatch cannot reach its broker"]


def test_choices_of_site_alert_and_level():
    phone = Phone(alerts=["lvp"], level="watch")
    phone.hear("alert/lvp", level="watch", name="lvp")
    phone.hear("alert/lvp", "other", level="active", name="lvp")
    assert phone.minutes(1, "active") == ["lvp WATCH"]
    assert Phone(level="never").minutes(20, "active") == []


@given(
    st.lists(
        st.tuples(st.sampled_from(["none", "watch", "warning", "active", "unknown"]), st.integers(1, 12))
    )
)
def test_the_phone_never_shows_less_than_the_box(spells):
    phone, titles = Phone(), [""]
    for level, minutes in spells:
        titles += phone.minutes(minutes, level)
        if level == "active":
            assert titles[-1] == "fog ACTIVE"
        elif level == "warning":
            assert titles[-1] in ("fog ACTIVE", "fog WARNING", "fog is down to warning", "fog UNKNOWN")
        assert len(titles) < 2 or titles[-1] != titles[-2]


@given(st.sampled_from(["status", "health", "alert", "alert/fog"]), st.binary())
def test_any_payload_is_harmless(topic, payload):
    phone = Phone()
    phone.sites.take(f"fogwatch/lest/{topic}", payload, False, 0, 0)
    assert phone.minutes(1) == []


def test_a_box_in_a_loop_of_restarts_is_silent_once_and_back_when_it_stays():
    phone, titles = Phone(), []
    phone.minutes(5, "none")
    for state in ["offline", "online"] * 200:
        phone.hear("status", state=state)
        titles += [notice.title for notice in phone.rules.notices(phone.sites, phone.now_s)]
        phone.now_s += 5
    assert titles == ["lest: the box has gone silent"]
    assert phone.minutes(1, "active") == ["fog ACTIVE"]
    assert phone.minutes(2, "active") == ["the box is back"]


def test_restarts_that_are_far_apart_are_no_silence():
    phone = Phone()
    for _ in range(10):
        phone.hear("status", state="offline")
        assert phone.minutes(2) == []
        phone.hear("status", state="online")
        assert phone.minutes(3, "none") == []


def test_a_misspelt_alert_is_told_once():
    assert Phone(alerts=["Fog"]).minutes(60, "active") == ["the box has no alert named Fog"]
