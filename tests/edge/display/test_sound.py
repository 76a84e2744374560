"""The chime and its acknowledgement, in Chromium behind the real display server and broker."""

import json
import signal

import pytest

from edge.storage.record import Record
from tests.support.broker import Mosquitto, wait_until
from tests.support.browser import expect_state
from tests.support.tower import Tower, at_level, said

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow

COUNT_TONES = """
    window.tones = 0;
    const start = OscillatorNode.prototype.start;
    OscillatorNode.prototype.start = function (...when) { window.tones++; start.apply(this, when); };
"""


@pytest.fixture
def clear(tmp_path):
    return said(tmp_path, 20_000)


def listen(page, url):
    page.add_init_script(COUNT_TONES)
    page.goto(url)
    page.click("#name")


def expect_chime_and_silence_it(page):
    page.wait_for_function("() => tones > 0")
    page.click("#acknowledge")
    expect(page.locator("#acknowledge")).to_be_hidden()
    page.evaluate("tones = 0")


def ringing(tower, site="test"):
    return next(card["alarms"] for card in next(tower.frames())["cards"] if card["id"] == site)


def stored(directory):
    return [(change.subject, change.state) for change in Record(directory).changes(0, float("inf"))]


def test_every_rise_sounds_and_no_fall_does(tower, page, clear):
    def go_to(title, *level):
        tower.publish(at_level(clear, *level))
        expect_state(page, title)

    listen(page, tower.url)
    go_to("WATCH", "watch", 900)
    assert page.locator("#acknowledge").is_hidden() and page.evaluate("tones") == 0
    go_to("WARNING", "warning", 800)
    expect_chime_and_silence_it(page)
    go_to("NO ALERT", "none", 700)
    go_to("WARNING", "warning", 600)
    expect_chime_and_silence_it(page)
    go_to("LOW VISIBILITY", "active", 500)
    expect_chime_and_silence_it(page)
    go_to("WARNING", "warning", 500)
    assert page.locator("#acknowledge").is_hidden() and page.evaluate("tones") == 0

    page.goto("about:blank")  # the level falls and rises while the page is not open
    tower.publish(at_level(clear, "active", 100))
    listen(page, tower.url)
    expect_chime_and_silence_it(page)


def test_an_acknowledgement_reaches_other_screens_and_the_record_and_outlasts_a_restart(
    tower, browser, page, clear, tmp_path
):
    tower.publish(at_level(clear, "warning"))
    tower.publish(at_level(clear, "active"), "other")
    with browser.new_context() as elsewhere:
        screen, tab = elsewhere.new_page(), page.context.new_page()
        for each in (screen, tab, page):
            each.goto(tower.url)
            expect(each.locator("#acknowledge")).to_be_visible()
        page.click("#acknowledge")
        for each in (screen, tab):
            expect(each.locator("#acknowledge")).to_be_hidden()
        assert ringing(tower, "other")
        screen.goto(tower.url + "?site=other")
        screen.click("#acknowledge")
        wait_until(lambda: stored(tmp_path / "data/acknowledgements/sites/other") == [("fog", "active")])
    page.goto("about:blank")
    tab.close()
    assert stored(tmp_path / "data") == [("fog", "warning")]
    tower.stop()
    tower.start()
    parts = tower.frame_where(lambda parts: [c["level"] for c in parts["cards"]] == ["active", "warning"])
    assert [card["alarms"] for card in parts["cards"]] == [[], []]


def test_going_blind_during_a_warning_sounds(tower, page, clear):
    warning = at_level(clear, "warning", 600)
    listen(page, tower.url)
    tower.publish(warning)
    expect_chime_and_silence_it(page)
    for blind in (
        at_level(clear, "unknown", 60, last_known_level="warning"),
        {"status": {"state": "offline"}},
    ):
        tower.publish(blind)
        expect_chime_and_silence_it(page)
        tower.publish(warning)
        expect_state(page, "WARNING")
        expect(page.locator("#acknowledge")).to_be_hidden()
    tower.process.send_signal(signal.SIGSTOP)
    expect_state(page, "NO DATA")
    expect_chime_and_silence_it(page)


def test_another_sites_page_cannot_acknowledge(tower, page, clear):
    tower.publish(at_level(clear, "warning"))
    [alarm] = wait_until(lambda: ringing(tower))
    body = json.dumps([{"site": "test", "id": alarm}])
    page.route("**/foreign", lambda route: route.fulfill(content_type="text/html", body="<p>"))
    page.goto(tower.url.replace("127.0.0.1", "localhost") + "foreign")
    send = """([url, body]) => Promise.allSettled([
        fetch(url, {method: "POST", body, mode: "no-cors"}),
        fetch(url, {method: "POST", body, headers: {"Content-Type": "application/json"}}),
    ])"""
    page.evaluate(send, [tower.url + "acknowledge", body])

    def post(body=body, **headers):
        with tower.request(
            "/acknowledge", "POST", body, **{"Content_Type": "application/json"} | headers
        ) as answer:
            return answer.status

    assert post(Origin="http://other.example") == post(Sec_Fetch_Site="same-site") == 403
    assert post(Content_Type="text/plain") == 403
    assert (post("{"), post(b"\xff"), post("[" + " " * 2**19 + "]")) == (400, 400, 413)
    assert post(body.replace("raised", "lost")) == 204  # no such alarm stands
    assert ringing(tower) == [alarm]
    assert post(Origin=tower.url.rstrip("/")) == 204
    wait_until(lambda: not ringing(tower))


def test_a_computer_that_may_not_acknowledge_silences_only_itself(page, clear, tmp_path):
    with (
        Mosquitto(tmp_path) as broker,
        Tower(tmp_path, broker, "--acknowledge-from", "192.0.2.0/24") as tower,
    ):
        tower.publish(at_level(clear, "warning"))
        page.goto(tower.url)
        with page.expect_response("**/acknowledge") as answer:
            page.click("#acknowledge")
        page.reload()
        expect_state(page, "WARNING")
        assert answer.value.status == 403 and page.locator("#acknowledge").is_hidden() and ringing(tower)
