"""Looking back: `status --at`, and the page in Chromium, on a record that the real core has filled."""

import json
import time
from datetime import timedelta

import pytest

from camera.aggregate import summarise
from camera.synthetic import Scene
from edge.core.inputs import PartChanged, SweepCompleted
from edge.core.payloads import Message, Picture
from tests.support.box import fogwatch, write_site
from tests.support.browser import expect_state
from tests.support.records import RecordingBench
from tests.support.tower import RUNWAY, at_level, direction, said

expect = pytest.importorskip("playwright.sync_api").expect

FOG_AT = "2024-01-01T00:30"


@pytest.fixture
def site(tmp_path):
    """Twenty clear minutes from midnight, twenty of fog, an hour without the box, and five more of fog."""
    config_path = write_site(tmp_path, more=f"{RUNWAY}[mqtt]\nport = 1")
    bench = RecordingBench(config_path)
    bench.hold(20_000, 20)
    bench.hold(120, 9)
    bench.tell(SweepCompleted, summarise([direction("N", 0, 100, "between", 200)]), None)
    jpeg, expires = Scene(0, (320, 180)).render(150), bench.time() + timedelta(minutes=10)
    picture = Picture(direction="N", jpeg=jpeg, time=bench.time(), expires=expires, simulated=False)
    bench.keep([Message("picture/N", picture)])
    bench.hold(120, 11)
    bench.flush()
    later = RecordingBench(config_path, 6000)
    later.hold(90, 5)
    later.flush()
    return config_path


@pytest.mark.slow
def test_status_prints_what_the_tower_saw_without_a_broker(site):
    def status(at, *more):
        return fogwatch("status", "--config", site, "--at", at, *more)

    clear, fog, gap = status("2024-01-01T00:19"), status(FOG_AT), status("2024-01-01T01:15")
    assert (clear.returncode, fog.returncode, gap.returncode) == (0, 0, 3)
    assert "NO ALERT" in clear.stdout and "20000 m" in clear.stdout
    assert fog.stdout.startswith("THE PAST: this is what the tower saw at 2024-01-01 00:30:00 UTC.")
    for words in ("LOW VISIBILITY", "MOR         120 m", "Fog ACTIVE, LVP ACTIVE", "between 100 m and 200 m"):
        assert words in fog.stdout
    assert "NO DATA" in gap.stdout and "last known level was LOW VISIBILITY" in gap.stdout
    assert "120 m" not in gap.stdout
    for result, complaint in (
        (status("2023-12-31"), "covers 2024-01-01 00:00 to 2024-01-01 01:45"),
        (status(FOG_AT, "--simulated"), "there is no record"),
        (status(FOG_AT, "--all"), "--all"),
    ):
        assert result.returncode == 1 and result.stderr.count("\n") == 1 and complaint in result.stderr


def test_the_server_answers_any_time(site, tower):
    def past(query):
        with tower.request(f"/past?{query}") as answer:
            return json.load(answer) if answer.status == 200 else answer.status

    assert past("at=-5")["banner"]["title"] == "NO RECORD"
    assert past("at=1e18")["head"]["at_s"] <= time.time()
    assert past("at=nan") == past("at=inf") == past("at=noon") == 400


@pytest.mark.slow
def test_the_page_steps_through_the_past_and_an_alarm_ends_that(site, tower, page, tmp_path):
    now = said(tmp_path, 15_000)
    tower.publish(now)
    page.goto(tower.url)

    def look_at(moment):
        page.click("#open-past")
        page.fill("#past-time", moment)
        expect(page.locator("#state")).to_contain_text(f"At {moment[-5:]}:00 UTC on 1 Jan 2024")

    look_at("2024-01-01T00:10")
    expect(page.locator("#mor")).to_have_text("20000")
    page.click("text=Next change")
    expect_state(page, "LOW VISIBILITY")
    expect(page.locator("#past-time")).to_have_value("2024-01-01T00:20")
    page.click("text=+10 min")
    page.click("#open-pictures")
    expect(page.locator("figure img")).to_have_js_property("naturalWidth", 320)
    expect(page.locator("#past h2")).to_contain_text("THE PAST")
    expect(page.locator("#leave-past")).to_contain_text("Now: NO ALERT")
    assert page.title().startswith("THE PAST") and page.locator("#acknowledge").is_hidden()

    tower.publish(at_level(now, "warning"))
    expect_state(page, "WARNING")
    expect(page.locator("#mor")).to_have_text("15000")
    assert page.locator("#past").is_hidden()
    page.click("#acknowledge")
    look_at(FOG_AT)
    page.click("#leave-past")
    expect_state(page, "WARNING")

    page.evaluate("() => { const set = setTimeout; setTimeout = (run, ms) => set(run, ms / 100); }")
    look_at(FOG_AT)  # and left alone for five minutes
    expect(page.locator("#past")).to_be_hidden()


def test_the_past_says_when_the_tower_received_nothing(tmp_path):
    bench = RecordingBench(config_path := write_site(tmp_path))
    bench.tell(PartChanged, "broker", "cannot reach it")
    bench.hold(120, 3)
    bench.flush()
    shown = fogwatch("status", "--config", config_path, "--at", "2024-01-01T00:02").stdout
    assert "NOT RECEIVED" in shown and "what the tower saw" not in shown
