import math

import msgspec
import pytest

from edge.errors import UserError
from edge.met.runways import OperationsSettings, RunwayMonitor, RunwaySettings
from edge.met.rvr import Lights

LIGHTS = [Lights(edge_cd=10_000)]
NIGHT = 2
ONE = RunwaySettings(name="17", touchdown="north", lights=LIGHTS)
DIMMED = RunwaySettings(name="17", touchdown="north", lights=LIGHTS, light_setting="desk")
THREE = RunwaySettings(name="17", touchdown="north", midpoint="middle", stop_end="south", lights=LIGHTS)


class Aerodrome:
    """Frames every 15 s. No luminance by default, so that RVR is the MOR given."""

    def __init__(self, *runways, **operations):
        self.monitor = RunwayMonitor(runways, OperationsSettings(**operations), "icao")
        self.time_s = 0

    def run(self, minutes=0.25, visibility_m=5000, ceiling_m=None, luminance=None, **mor_m):
        for _ in range(round(minutes * 4)):
            self.time_s += 15
            for sensor, value in mor_m.items():
                self.monitor.observe(self.time_s, sensor, value, luminance)
            if visibility_m is not None:
                self.monitor.observe_site(self.time_s, visibility_m)
            report = self.monitor.report(self.time_s, visibility_m, ceiling_m)
        return report


def touchdown(report):
    return report.runways[0].positions[0]


def state(report):
    return report.category, report.lvp


def test_rvr_follows_the_live_setting_and_the_group_stays_at_maximum():
    aerodrome = Aerodrome(DIMMED)
    report = aerodrome.run(10, visibility_m=550, luminance=NIGHT, north=200)
    assert (report.runways[0].lights, touchdown(report).rvr_m) == ("maximum", 681)
    aerodrome.monitor.set_lights(aerodrome.time_s, "desk", 10)
    report = aerodrome.monitor.report(aerodrome.time_s, 550, None)
    assert (report.runways[0].lights, report.runways[0].light_setting_pct) == ("live", 10)
    assert (touchdown(report).rvr_m, touchdown(report).reported_m) == (554, 550)
    assert report.groups == "0550 R17/0650N"
    assert aerodrome.monitor.touchdown_rvr_10min_m() == 681


@pytest.mark.parametrize("setting_pct", [None, 0, 3, 250, math.nan, "stale"])
def test_lights_that_are_off_count_as_maximum_and_a_lost_setting_holds(setting_pct):
    aerodrome = Aerodrome(DIMMED)
    aerodrome.monitor.set_lights(0, "desk", 10)
    if setting_pct == "stale":
        aerodrome.monitor.withdraw("desk")
    else:
        aerodrome.monitor.set_lights(0, "desk", setting_pct)
    report = aerodrome.run(luminance=NIGHT, north=200)
    expected = ("maximum", 681) if setting_pct in (0, 3) else ("held", 554)
    assert (report.runways[0].lights, touchdown(report).rvr_m) == expected


def test_a_setting_that_never_came_is_missing_only_where_it_matters():
    assert Aerodrome(DIMMED).run(luminance=NIGHT, north=900).missing == []
    report = Aerodrome(DIMMED).run(luminance=NIGHT, north=300)
    assert (state(report), report.missing) == (("unknown", "unknown"), ["17 lights"])


def test_the_report_says_what_sets_the_lvp_state_and_when_it_is_only_held():
    aerodrome = Aerodrome(THREE)
    report = aerodrome.run(ceiling_m=45, north=700, middle=484, south=3000)
    causes = [msgspec.structs.astuple(cause) for cause in report.lvp_set_by]
    assert causes == [("rvr", "17 midpoint", 450, 550), ("ceiling", None, 45, 60)]
    report = aerodrome.run(3, ceiling_m=900, north=3000, middle=3000, south=3000)
    assert (report.lvp, report.lvp_measured, report.lvp_held, report.lvp_set_by) == (
        "in_force",
        "off",
        True,
        [],
    )
    assert aerodrome.run(north=None).lvp_last_known == "in_force"


def test_a_fall_shows_at_once_and_a_rise_within_a_minute():
    aerodrome = Aerodrome(ONE)
    aerodrome.run(5, north=1000)
    assert touchdown(aerodrome.run(north=200)).rvr_m == 200
    assert touchdown(aerodrome.run(north=1000)).rvr_m < 1000
    assert touchdown(aerodrome.run(0.75, north=1000)).rvr_m == 1000


def test_tendency_and_discontinuity_reach_the_group():
    aerodrome = Aerodrome(ONE)
    assert aerodrome.run(10, north=1800).groups == "5000"
    report = aerodrome.run(3, visibility_m=260, north=260)
    assert (report.groups, touchdown(report).discontinuity) == ("0250 R17/0250D", True)


def test_no_rvr_without_lights():
    aerodrome = Aerodrome(RunwaySettings(name="17", touchdown="north"))
    report = aerodrome.run(luminance=NIGHT, north=100)
    assert (report.runways[0].lights, touchdown(report).rvr_m, report.groups) == (None, None, "5000")
    assert state(report) == ("below_cat_1", "in_force")
    assert aerodrome.monitor.touchdown_rvr_10min_m() is None


def test_one_sensor_serves_two_directions():
    reverse = RunwaySettings(name="35", touchdown="south", midpoint="middle", stop_end="north", lights=LIGHTS)
    weather = {"north": 2500, "middle": 700, "south": 320}
    report = Aerodrome(THREE, reverse).run(**weather)
    assert [[(p.reported_m, p.bound) for p in runway.positions] for runway in report.runways] == [
        [(2000, "above"), (700, None), (300, None)],
        [(300, None), (700, None), (2000, "above")],
    ]
    assert [runway.category for runway in report.runways] == ["cat_2", "cat_2"]
    report = Aerodrome(THREE, reverse, controlling="touchdown").run(**weather)
    assert [runway.category for runway in report.runways] == ["cat_1", "cat_2"]
    assert (report.category, report.groups) == ("cat_2", "5000 R35/0300")


@pytest.mark.parametrize(
    ("rvr_m", "ceiling_m", "expected"),
    [
        (800, math.inf, ("cat_1", "off")),
        (550, None, ("cat_1", "prepare")),
        (549, None, ("cat_2", "in_force")),
        (299, None, ("cat_3a", "in_force")),
        (174, None, ("cat_3b", "in_force")),
        (0, None, ("below_cat_3b", "in_force")),
        (3000, 80, ("cat_1", "prepare")),
        (3000, 45, ("cat_2", "in_force")),
        (3000, 15, ("cat_3a", "in_force")),
    ],
)
def test_limits(rvr_m, ceiling_m, expected):
    assert state(Aerodrome(ONE).run(ceiling_m=ceiling_m, north=rvr_m)) == expected


@pytest.mark.parametrize(
    ("visibility_m", "expected"),
    [
        (1500, ("cat_1", "off")),
        (800, ("cat_1", "prepare")),
        (100, ("below_cat_1", "in_force")),
        (None, ("unknown", "unknown")),
    ],
)
def test_a_site_without_runways_goes_by_visibility(visibility_m, expected):
    assert state(Aerodrome().run(visibility_m=visibility_m)) == expected


def test_improvement_needs_a_margin_and_time():
    aerodrome = Aerodrome(ONE)
    aerodrome.run(north=500)
    assert state(aerodrome.run(30, north=580)) == ("cat_2", "in_force")
    assert state(aerodrome.run(1.5, north=2000)) == ("cat_2", "in_force")
    assert state(aerodrome.run(7, north=2000)) == ("cat_1", "in_force")
    aerodrome.run(north=560)
    assert state(aerodrome.run(9, north=2000)) == ("cat_1", "in_force")
    assert state(aerodrome.run(3, north=2000)) == ("cat_1", "off")


def test_a_dead_sensor_never_reads_as_good_or_better():
    aerodrome = Aerodrome(THREE)
    assert state(aerodrome.run(north=5000, middle=5000)) == ("unknown", "unknown")
    aerodrome.run(north=500, middle=100, south=5000)
    aerodrome.monitor.withdraw("middle")
    report = aerodrome.run(30, north=500, south=5000)
    assert (state(report), report.missing) == (("unknown", "in_force"), ["17 midpoint"])
    assert report.runways[0].positions[1].rvr_m is None
    assert aerodrome.run(north=100, south=5000).category == "cat_3b"


def test_a_hardware_error_withdraws_the_value():
    aerodrome = Aerodrome(ONE)
    aerodrome.run(10, north=5000)
    report = aerodrome.run(north=None)
    assert (state(report), report.groups) == (("unknown", "unknown"), "5000 R17/////")
    assert aerodrome.monitor.touchdown_rvr_10min_m() is None


def test_a_silent_ceilometer_is_not_a_clear_sky():
    aerodrome = Aerodrome(ONE, needs_ceiling=True)
    aerodrome.run(ceiling_m=40, north=5000)
    assert state(aerodrome.run(30, north=5000)) == ("unknown", "unknown")
    assert Aerodrome(ONE, needs_ceiling=True).run(north=5000).missing == ["ceiling"]


def test_a_clock_step_does_not_serve_the_hold_time():
    aerodrome = Aerodrome(ONE)
    aerodrome.run(north=200)
    aerodrome.run(1.5, north=5000)
    aerodrome.monitor.shift(86_400)
    aerodrome.time_s += 86_400
    assert state(aerodrome.run(north=5000)) == ("cat_3a", "in_force")


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"name": "17/35"}, "one direction"),
        ({"light_setting": "desk"}, "no ..runway.lights"),
        ({"lights": [{"edge_cd": 1}, {"edge_cd": 2}]}, "same setting_pct"),
        ({"lights": [{"edge_cd": 1, "setting_pct": 5}, {"edge_cd": 2, "centre_line_cd": 1}]}, "or in none"),
        ({"lights": [{"edge_cd": 0}]}, "edge_cd"),
    ],
)
def test_mistakes_in_a_runway(settings, complaint):
    with pytest.raises(msgspec.ValidationError, match=complaint):
        msgspec.convert({"name": "17", "touchdown": "north"} | settings, RunwaySettings)


def test_limits_must_be_in_order():
    with pytest.raises(UserError, match=r"prepare_rvr_m .800. must not be under lvp_rvr_m .900."):
        OperationsSettings(lvp_rvr_m=900)
