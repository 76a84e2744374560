import math
from datetime import UTC, datetime

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.met.operations import OperationsSettings
from edge.nowcast.alerts.clearing import minutes_to_clearing
from edge.nowcast.alerts.settings import AlertSettings
from edge.nowcast.alerts.sightings import Sighting
from edge.nowcast.alerts.site_alerts import SiteAlerts
from edge.nowcast.alerts.tracker import AlertTracker
from edge.nowcast.alerts.wording import Surroundings
from edge.nowcast.bundle import STARTER_PATH, load_bundle
from edge.nowcast.events import DEFAULT_EVENTS, DEFAULT_LEADS_MIN
from edge.nowcast.forecasts import Forecast, Nowcast
from edge.nowcast.history import History
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.nowcaster import Nowcaster

START_S = int(datetime(2021, 1, 5, tzinfo=UTC).timestamp())
NAN = math.nan


class Night:
    """Feeds a tracker row by row. A warning takes a probability of 0.4 and a watch 0.1."""

    def __init__(self, events=DEFAULT_EVENTS, leads=DEFAULT_LEADS_MIN, basis="mor_m", **settings):
        self.settings = AlertSettings(**{"watch_fraction": 0.25, "warning_fraction": 1} | settings)
        self.alerts = SiteAlerts({"fog": self.settings}, OperationsSettings())
        self.events, self.leads, self.basis = events, leads, basis
        self.times, self.rows = [], []

    def step(self, mor_m=9000.0, chance=0.0, minutes=1, camera=None, **columns):
        self.times.append(self.times[-1] + 60 * minutes if self.times else START_S)
        self.rows.append({"mor_m": mor_m, **columns})
        names = {name for row in self.rows for name in row}
        history = History(
            np.array(self.times), {n: np.array([row.get(n, NAN) for row in self.rows], float) for n in names}
        )
        forecasts = []
        for event in self.events:
            for lead in self.leads:
                p = None if math.isnan(mor_m) else chance(event, lead) if callable(chance) else chance
                forecasts.append(Forecast(event, lead, p, None if p is None else p >= 0.4, "model", 0.4))
        around = Surroundings((camera,) if camera else ())
        _, self.alert = self.alerts.update(history, Nowcast(self.basis, forecasts, []), around)
        return self.alert

    def restart(self):
        state = self.alerts.state()
        self.alerts = SiteAlerts({"fog": self.settings}, OperationsSettings())
        self.alerts.restore(state)


def view(lower_m, upper_m, direction="NE", **more):
    return Sighting(direction, lower_m, upper_m, by_camera=True, **more)


def test_a_fog_night_is_one_episode_through_every_level():
    night = Night()
    script = [(9000, 0.01), (3000, 0.15), (800, 0.5), (200, 0.9), (900, 0.3), (4000, 0.1), (9000, 0.01)]
    alerts = [night.step(metres, chance, minutes=30) for metres, chance in script]
    assert [a.level for a in alerts] == ["none", "watch", "warning", "active", "warning", "watch", "none"]
    assert [a.episode_id for a in alerts] == [None, *["20210105T0030Z"] * 5, None]
    assert alerts[3].since == datetime(2021, 1, 5, 1, 30, tzinfo=UTC)
    assert [a.clearing is not None for a in alerts] == [False, False, False, True, False, False, False]


def test_a_probability_that_hovers_at_the_threshold_does_not_flap():
    night = Night(hold_min=0)
    assert night.step(chance=0.35).level == "watch"
    assert {night.step(chance=chance).level for chance in [0.41, 0.35] * 20} == {"warning"}
    assert night.step(chance=0.11).level == "watch"


def test_active_outlasts_a_short_gap_in_the_fog():
    night = Night()
    since = night.step(250).since
    for _ in range(10):
        alert = night.step(350)
        assert (alert.level, alert.since) == ("active", since)
    assert "350 m" in alert.reasons[0]
    assert alert.headline.endswith("until a few minutes ago")
    assert night.step(350).level == "watch"  # still fog


@pytest.mark.parametrize(("pause_min", "same"), [(30, True), (90, False)])
def test_an_alert_that_soon_returns_is_the_same_episode(pause_min, same):
    night = Night()
    first = night.step(chance=0.2)
    assert night.step(minutes=15).level == "none"
    assert (night.step(chance=0.2, minutes=pause_min).episode_id == first.episode_id) == same


def test_lost_data_is_unknown_and_keeps_the_episode():
    night = Night()
    fog = night.step(150, 0.9)
    for _ in range(4):
        alert = night.step(NAN, minutes=30)
        assert (alert.level, alert.last_known_level, alert.episode_id) == (
            "unknown",
            "active",
            fog.episode_id,
        )
    assert "was active" in alert.reasons[1]
    assert alert.probability is None
    assert night.step(150, 0.9).episode_id == fog.episode_id


def test_fog_after_a_long_outage_is_a_new_episode():
    night = Night()
    fog = night.step(150, 0.9)
    night.step(NAN, minutes=600)
    assert night.step(150, 0.9).episode_id != fog.episode_id


@pytest.mark.parametrize("mean_m", [5000, NAN])
def test_the_one_minute_value_warns_at_once(mean_m):
    alert = Night().step(mean_m, mor_1min_m=300)
    assert alert.level == "warning"
    assert "1-minute MOR is down to 300 m" in alert.reasons[0]


@pytest.mark.parametrize(
    ("camera", "settings", "level"),
    [
        (view(400, 800), {}, "watch"),
        (view(1200, 1800), {}, "none"),
        (view(900, 9000), {}, "none"),
        (view(900, 9000, estimate_m=950), {}, "watch"),
        (view(900, 9000, estimate_m=200), {}, "none"),
        (view(0, 1000), {}, "watch"),
        (view(950, 1000, estimate_m=1400), {}, "watch"),
        (view(310, None), {}, "none"),
        (view(1200, 1800, closing_from="W"), {}, "watch"),
        (view(1200, 1800), {"event": "vis_lt_2000"}, "watch"),
        (view(0, 100), {"camera_watch_m": 0}, "none"),
    ],
)
def test_fog_near_the_camera_raises_a_watch(camera, settings, level):
    alert = Night(**settings).step(camera=camera)
    assert alert.level == level
    assert any("to the NE" in reason for reason in alert.reasons) == (level == "watch")


def test_the_camera_is_quoted_but_does_not_stand_in_for_a_dead_sensor():
    alert = Night().step(NAN, camera=view(100, 200, "S"))
    assert alert.level == "unknown"
    assert "to the S" in alert.reasons[-1]


def test_another_sensor_in_fog_raises_a_watch_in_its_own_name():
    alert = Night().step(camera=Sighting("stop end", 420, 420))
    assert (alert.level, alert.reasons) == ("watch", ["1-minute MOR at the stop end sensor is 420 m"])


def test_without_any_forecast_only_the_rules_speak():
    night = Night(events=())
    assert (night.step().level, night.alert.note) == ("unknown", None)
    assert night.step(mor_1min_m=200).level == "warning"
    assert (night.step(200).level, night.alert.clearing) == ("active", None)


def test_the_warning_can_come_before_the_model_says_yes():
    assert Night(warning_fraction=0.5).step(chance=0.21).level == "warning"


def test_only_the_configured_event_and_leads_count():
    alert = Night().step(chance=lambda event, lead: 0.9 * (event != "vis_le_300" or lead > 30))
    assert (alert.level, alert.note) == ("none", None)


def test_a_missing_event_follows_the_next_wider_one_and_says_so():
    night = Night(event="vis_le_400")
    alert = night.step(chance=lambda event, lead: 0.5 * (event == "vis_lt_550"))
    assert alert.level == "warning"
    assert "does not forecast visibility at or below 400 m" in alert.note
    assert night.step(450, 0.9).level == "warning"
    assert night.step(400, 0.9).level == "active"


def test_a_missing_lead_follows_the_shortest_and_says_so():
    alert = Night(leads=(60, 120)).step(chance=lambda event, lead: 0.5 * (lead == 60))
    assert (alert.level, alert.lead_min) == ("warning", 60)
    assert "60 min ahead" in alert.note


def test_an_rvr_event_reads_rvr():
    night = Night(event="rvr_lt_550")
    alert = night.step()
    assert (alert.level, alert.basis) == ("unknown", "rvr_m")
    assert "RVR" in alert.reasons[0]
    assert night.step(rvr_m=2000).level == "none"
    assert night.step(200, rvr_m=484).reasons[0] == "10-minute RVR is 450 m"


def test_the_basis_decides_what_is_active():
    assert Night(basis="visibility_m").step(250, visibility_m=600).level == "watch"
    assert (
        Night(basis="visibility_m").step(100, visibility_m=250).reasons[0] == "10-minute visibility is 250 m"
    )
    assert Night().step(100, visibility_m=250).headline == "MOR is at or below 300 m"


def test_reasons_name_the_chance_and_the_signs():
    night = Night()
    night.step(6000, temperature_c=5)
    alert = night.step(1240, 0.45, minutes=30, temperature_c=4, humidity_pct=99, wind_speed_ms=0.2)
    assert alert.reasons == [
        "45 % chance of MOR at or below 300 m in 10 min",
        "10-minute MOR fell from 6 km to 1200 m in 30 min",
        "The air is at or near saturation (99 % humidity) and cooling",
        "The wind is calm",
    ]


def test_clearing_is_where_the_chance_of_fog_falls_to_a_half():
    by_lead = {10: 0.95, 30: 0.8, 60: 0.7, 120: 0.3, 180: 0.6, 360: 0.1, 720: 0.1}
    clearing = Night().step(100, lambda event, lead: by_lead[lead]).clearing
    assert clearing.likely_time == datetime(2021, 1, 5, 1, 30, tzinfo=UTC)
    assert (clearing.chances[2].lead_min, clearing.chances[2].probability) == (60, 0.3)
    assert Night().step(100, 0.9).clearing.likely_time is None
    assert minutes_to_clearing([(10, 0.0)]) == 5


def test_the_likely_time_ignores_a_flicker_but_follows_a_real_change():
    night = Night()

    def likely_in_min(at_60):
        clearing = night.step(
            100, lambda event, lead: 0.9 if lead < 60 else at_60 - (lead - 60) / 1000
        ).clearing
        return (clearing.likely_time.timestamp() - START_S) / 60

    assert {likely_in_min(chance) for chance in [0.6, *[0.65, 0.55] * 5]} == {160}
    for _ in range(30):
        latest = likely_in_min(0.1)
    assert 0 < latest - len(night.times) < 60


@pytest.mark.parametrize(("down_min", "same"), [(2, True), (600, False)])
def test_a_restart_keeps_a_recent_episode(down_min, same):
    night = Night()
    for _ in range(9):
        fog = night.step(100, 0.9, minutes=60)
    night.restart()
    assert night.step(NAN, minutes=down_min).last_known_level == "active"
    assert (night.step(100, 0.9).episode_id == fog.episode_id) == same


def test_a_clock_that_steps_back_does_not_freeze_the_level():
    night = Night()
    night.step(100, 0.9)
    night.times, night.rows = [START_S - 86_400], [{}]
    alert = night.step()
    assert (alert.level, alert.since.timestamp()) == ("active", night.times[-1])
    assert night.step(minutes=11).level == "none"


def test_the_fallback_chain_alone_can_raise_an_alert():
    nowcaster, tracker, levels = (
        Nowcaster(load_bundle(STARTER_PATH, with_graphs=False), 50, 5),
        AlertTracker(AlertSettings()),
        [],
    )
    for hour, metres in enumerate([20_000, 450, 100, NAN]):
        history = History(np.array([START_S + 3600 * hour]), {"mor_m": np.array([metres], float)})
        levels.append(tracker.update(history, nowcaster.issue(ModelInputs(history))).level)
    assert levels in (["none", raised, "active", "unknown"] for raised in ("watch", "warning"))


def test_a_misspelt_event_is_refused():
    with pytest.raises(msgspec.ValidationError, match="write it like"):
        msgspec.convert({"event": "fog"}, AlertSettings)


@given(
    st.lists(
        st.tuples(
            st.sampled_from([NAN, 0, 300, 301, 9000]),
            st.sampled_from([NAN, 200, 9000]),
            st.floats(0, 1),
            st.sampled_from([1, 10, 60, 1000]),
        ),
        max_size=15,
    )
)
def test_the_alert_never_says_less_than_the_evidence(rows):
    night = Night()
    for metres, mor_1min_m, chance, minutes in rows:
        alert = night.step(metres, chance, minutes, mor_1min_m=mor_1min_m)
        if metres <= 300:
            assert alert.level == "active"
        elif mor_1min_m <= 300 or (chance >= 0.4 and metres > 0):
            assert alert.level in ("warning", "active")
        elif math.isnan(metres):
            assert alert.level == "unknown"
        if alert.level != "none":
            assert alert.reasons
        if alert.level != "unknown":
            assert (alert.episode_id is None) == (alert.level == "none")
