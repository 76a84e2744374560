"""`fogwatch report` on records that the real core and the real record writer have made."""

import json
import re
import shutil

import pytest
from click.testing import CliRunner

from camera.synthetic import Scene
from edge.cli import main
from edge.clock import utc
from edge.config.loading import load_config
from edge.core.changes import Change
from edge.core.inputs import ClockChanged, Maintenance, PartChanged
from edge.reporting.alert_scores import score_alert
from edge.reporting.pictures import MOST_PICTURES, choose_sweeps
from edge.reporting.series import MinuteSeries
from edge.storage.record import KeptPicture, Record
from tests.support.bench import MIDNIGHT_S
from tests.support.box import fd12
from tests.support.browser import browser, page  # noqa: F401
from tests.support.records import RecordingBench

MARKUP = "<img src=x onerror=alert(1)>"
SITE = f"""
[site]
id = "test"
name = "{MARKUP}"
latitude = 47
longitude = 8
[storage]
directory = "data"
[[sensor]]
name = "visibility"
driver = "fd12"
port = "visibility"
"""


class RecordedBench(RecordingBench):
    def about(self, mor_m, minutes):
        for minute in range(minutes):
            self.hold(round(mor_m * (1 + minute % 3 / 50)), 1, every_s=30)
        self.flush()


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    """A sudden fog at 01:00, mist from 03:30, a fog out of mist at 07:00, and a power cut at 09:00."""
    path = tmp_path_factory.mktemp("site") / "site.toml"
    path.write_text(SITE)
    bench = RecordedBench(path)
    for mor_m, minutes in ((18_000, 60), (100, 30), (18_000, 120), (330, 30), (18_000, 120)):
        bench.about(mor_m, minutes)
    bench.wait(20 * 60)  # the sensor is silent from 06:00
    for mor_m, minutes in ((18_000, 10), (330, 30), (150, 20), (18_000, 70)):
        bench.about(mor_m, minutes)
    order = Maintenance(bench.time(), "visibility", 600, by="technician 2", reason=MARKUP)
    bench.changes.maintenance(order, is_sensor=True)
    bench.keep(bench.core.handle(order))
    bench.about(18_000, 30)
    bench.changes.resume(MIDNIGHT_S + 10 * 3600, 0)
    bench.flush()
    bench = RecordedBench(path, 10 * 3600)
    bench.changes.number = 1000
    bench.about(18_000, 60)
    bench.changes.note(bench.time(), "service", "", "stopped")
    bench.flush()
    record = Record.of(bench.config)
    record.acknowledge(
        Change(utc(MIDNIGHT_S + 3700), "acknowledgement", "fog", "active", details={"by": "tower"})
    )
    picture = record.picture_path(MIDNIGHT_S + 3590, "N", True)
    picture.parent.mkdir()
    picture.write_bytes(Scene(0).render(500))
    return path


def run(config, start, end, out=None):
    out = out or config.with_name("report.html")
    arguments = ["report", "--config", config, "--from", start, "--until", end, "--out", out]
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def report(config, start="2024-01-01", end="2024-01-01T11:00"):
    result = run(config, start, end)
    assert result.exit_code == 0, result.output
    return json.loads(config.with_name("report.json").read_text())


def fog_alert(result):
    return next(alert for alert in result["alerts"] if alert["name"] == "fog")


def test_each_fog_has_its_notice_or_is_a_miss(config):
    sudden, announced = fog_alert(report(config))["fogs"]
    assert (sudden["onset"][11:15], sudden["outcome"], sudden["lowest_mor_m"]) == ("01:0", "missed", 100)
    assert sudden["watch_notice_min"] < 5
    assert (announced["onset"][11:15], announced["outcome"]) == ("07:0", "announced")
    assert 25 <= announced["watch_notice_min"] <= 35


def test_an_alert_that_no_fog_followed_is_false(config):
    (false,) = fog_alert(report(config))["alerts_without_event"]
    assert (false["since"][11:15], false["outcome"], false["lowest_mor_m"]) == ("03:3", "false", 330)


def test_the_edges_of_the_period_neither_cut_a_notice_nor_make_an_alert_false(config):
    assert fog_alert(report(config, "2024-01-01T06:58"))["fogs"][0]["watch_notice_min"] >= 25
    before_the_fog = fog_alert(report(config, "2024-01-01T06:00", "2024-01-01T06:50"))
    assert before_the_fog["fogs"] == before_the_fog["alerts_without_event"] == []


def test_a_fog_that_is_there_when_the_reading_begins_has_no_seen_onset(config):
    series = MinuteSeries(Record.of(load_config(config)), MIDNIGHT_S + 4500, MIDNIGHT_S + 9000)
    (fog,) = score_alert(series, "fog", slice(0, len(series))).fogs
    assert (fog.outcome, fog.watch_notice_min) == ("onset_not_seen", None)


def test_outages_maintenance_and_a_power_cut_count_against_availability(config):
    result = report(config)
    (cut,) = result["service_outages"]
    assert (cut["since"][11:15], cut["duration_min"]) == ("09:0", pytest.approx(60, abs=1))
    (sensor,) = result["sensors"]
    outages = {outage["state"]: outage for outage in sensor["outages"]}
    assert outages["silent"]["duration_min"] == pytest.approx(19, abs=1)
    assert outages["silent"]["cause"]
    assert outages["maintenance"]["duration_min"] == pytest.approx(10, abs=1)
    assert sensor["availability"] == pytest.approx(1 - (60 + 19 + 10) / 660, abs=0.01)
    assert result["maintenance"][0]["details"]["by"] == "technician 2"
    assert 50 / 60 < result["hours_by_lvp_state"]["in_force"] < 100 / 60  # two fogs, and their holds
    assert "acknowledgement" in {change["kind"] for change in result["changes"]}


def test_a_period_of_which_only_the_changes_are_left_is_still_reported(config, tmp_path):
    full = report(config)
    shutil.copytree(config.parent, tmp_path / "site")
    shutil.rmtree(tmp_path / "site/data/record/2024-01-01")
    old = report(tmp_path / "site/site.toml")
    assert old["values_since"]
    assert full["values_since"] is None
    assert [fog["outcome"] for fog in fog_alert(old)["fogs"]] == ["missed", "announced"]
    assert old["hours_by_lvp_state"]["in_force"] == pytest.approx(
        full["hours_by_lvp_state"]["in_force"], abs=0.05
    )
    assert old["service_availability"] == pytest.approx(full["service_availability"], abs=0.01)


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        ("2024-01-02", "2024-01-01", "earlier than"),
        ("2023-01-01", "2023-02-01", "it runs from 2024-01-01 00:00"),
        ("2090-01-01", "2090-02-01", "nothing from that period"),
        ("1990-01-01", "2024-02-01", "at most 3660 days"),
    ],
)
def test_a_wrong_period_is_one_line_and_writes_nothing(config, tmp_path, start, end, cause):
    result = run(config, start, end, tmp_path / "report.html")
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert cause in result.stderr


def test_the_page_stands_alone_and_names_stay_text(config, page):  # noqa: F811
    report(config)
    requests, address = [], config.with_name("report.html").as_uri()
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 420, "height": 900})
    page.goto(address)
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert MARKUP in page.inner_text("h1")
    assert page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth > 0)") == [True]
    assert page.locator('path[aria-label="MOR"]').bounding_box()["height"] > 20
    assert page.evaluate("document.documentElement.scrollWidth") <= 420


def test_the_pictures_at_an_alert_are_never_crowded_out(tmp_path):
    pictures = [
        KeptPicture(60 * minute, str(view), tmp_path, True) for minute in range(9000) for view in range(8)
    ]
    changes = [Change(utc(600 * step), "alert", "fog", "watch") for step in range(500)]
    sweeps = choose_sweeps(pictures, [*changes, Change(utc(499_990), "alert", "fog", "active")])
    assert sum(map(len, sweeps)) == MOST_PICTURES
    assert sweeps[-1][0].time_s == 499_980


def bench_at(directory, more=""):
    (directory / "site.toml").write_text(SITE + more)
    return RecordedBench(directory / "site.toml")


def test_a_fog_is_reported_though_its_values_were_lost(config, tmp_path):
    shutil.copytree(config.parent, tmp_path / "site")
    for path in tmp_path.glob("site/data/record/2024-01-01/0[12].*"):
        path.unlink()
    result, full = report(tmp_path / "site/site.toml"), report(config)
    assert [fog["outcome"] for fog in fog_alert(result)["fogs"]] == ["missed", "announced"]
    assert result["hours_by_lvp_state"] == full["hours_by_lvp_state"]
    assert (result["values_missing_min"], full["values_missing_min"]) == (120, 0)


def test_no_state_lasts_through_a_leap_of_the_clock_or_past_a_kill(tmp_path):
    bench = bench_at(tmp_path)
    bench.about(18_000, 10)
    bench.now_s += 3600
    bench.changes.note(bench.time(), "clock", "", "stepped", details={"step_s": 3600})
    bench.tell(ClockChanged, 3600, True)
    bench.about(18_000, 10)
    bench.record.acknowledge(Change(utc(MIDNIGHT_S + 7000), "acknowledgement", "fog", "unknown"))
    outages = report(tmp_path / "site.toml", end="2024-01-01T02:00")["service_outages"]
    assert [outage["duration_min"] for outage in outages] == pytest.approx([60, 40], abs=1)


def test_the_report_says_when_the_tower_received_nothing(tmp_path):
    bench = bench_at(tmp_path)
    bench.about(18_000, 10)
    bench.tell(PartChanged, "broker", "cannot reach it")
    bench.about(330, 30)
    bench.about(100, 10)
    bench.tell(PartChanged, "broker", None)
    bench.about(100, 10)
    result = report(tmp_path / "site.toml", "2024-01-01T00:20", "2024-01-01T01:00")
    (part,) = result["problems"]
    assert (part["name"], part["outages"][0]["cause"]) == ("broker", "cannot reach it")
    assert part["problem_min"] == pytest.approx(30, abs=1)
    assert [(fog["outcome"], fog["broker_lost"]) for fog in fog_alert(result)["fogs"]] == [
        ("announced", True)
    ]
    page_text = (tmp_path / "report.html").read_text()
    assert "The tower did not receive" in page_text and 'aria-label="No connection' in page_text


def test_a_dip_between_two_whole_minutes_is_the_lowest_value(tmp_path):
    bench = bench_at(tmp_path)
    bench.about(200, 12)
    for mor_m in (160, 130, 160, 200):
        bench.wait(15)
        bench.send(fd12(mor_m))
    bench.about(200, 3)
    (fog,) = fog_alert(report(tmp_path / "site.toml"))["fogs"]
    assert fog["lowest_mor_m"] == 130


def test_an_onset_is_when_the_ten_minute_value_falls_whatever_the_basis(tmp_path):
    bench = bench_at(tmp_path, '[model]\nbasis = "visibility_m"')
    for mor_m, minutes in ((900, 15), (60, 1), (900, 15), (60, 15)):
        bench.about(mor_m, minutes)
    (fog,) = fog_alert(report(tmp_path / "site.toml"))["fogs"]
    active = next(alert for alert in bench.all("alert/fog") if alert["level"] == "active")
    assert fog["onset"][11:15] == active["time"][11:15] >= "00:3"


def test_an_alert_that_became_active_is_never_false(tmp_path):
    bench = bench_at(tmp_path, '[alert.lvp]\nevent = "vis_le_100"')
    bench.about(18_000, 15)
    bench.about(200, 20)  # the LVP state is in force, though not by the alert's own event
    bench.about(18_000, 60)
    lvp = next(alert for alert in report(tmp_path / "site.toml")["alerts"] if alert["name"] == "lvp")
    assert ([fog["outcome"] for fog in lvp["fogs"]], lvp["alerts_without_event"]) == (["missed"], [])


def test_the_summary_names_the_period_that_it_covers_and_does_not_round_a_short_fog_away(config):
    printed = run(config, "2023-06-01", "2024-01-01T01:03").stdout
    assert re.search(r"From 202\S+ \S+ to 2024-01-01 01:03,", printed) and "2023-06-01" not in printed
    assert re.search(r"LVP conditions lasted [123] min", printed)
