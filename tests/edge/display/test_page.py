"""The page in Chromium, behind the real display server and broker."""

import base64
import json
import re
import signal
import threading
import time
from contextlib import contextmanager

import pytest

from camera.synthetic import Scene
from firmware_io.serial.pseudo_terminal import PseudoTerminal
from tests.support.box import Box, fd12, write_site
from tests.support.browser import expect_state
from tests.support.tower import MARKUP, RUNWAY, direction, said

expect = pytest.importorskip("playwright.sync_api").expect


def expect_no_numbers(page):
    expect(page.locator("#mor")).to_have_text("///")
    for part in ("#chart", "#chances", "#camera", "#hours", "#remarks", ".value"):
        assert page.locator(part).count()
        assert not re.search(r"\d", "".join(page.locator(part).all_text_contents()))


@contextmanager
def sensors(directory, mor_m):
    """Each sends the value that `mor_m` holds for it, unless that is None."""
    stopping = threading.Event()
    with PseudoTerminal(directory / "visibility") as first, PseudoTerminal(directory / "far") as second:

        def send():
            while not stopping.wait(0.2):
                for name, terminal in (("visibility", first), ("far", second)):
                    if mor_m[name] is not None:
                        terminal.write(fd12(mor_m[name]).encode("latin-1"))

        thread = threading.Thread(target=send)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()


def test_a_night_with_the_real_service(tower, page, tmp_path):
    config_path = write_site(
        tmp_path,
        sensors=(("visibility", "fd12"), ("far", "fd12")),
        more=f"{RUNWAY}[mqtt]\nport = {tower.broker.port}",
        site=f"latitude = 52\nlongitude = 5\nname = {json.dumps(MARKUP)}",
    )
    mor_m = {"visibility": 20_000, "far": 20_000}
    page.goto(tower.url)
    expect_state(page, "NO DATA")
    with (
        sensors(tmp_path, mor_m),
        Box(config_path, "--clock-start", "2024-01-01", "--clock-speed", 60) as box,
    ):
        expect_state(page, "NO ALERT")
        expect(page.locator("#mor")).to_have_text("20000")
        expect(page.locator("#name")).to_have_text(MARKUP)
        expect(page.locator("#notices")).to_contain_text("SIMULATION")
        expect(page.locator("html")).to_have_attribute("data-theme", "night")

        mor_m["far"] = 600
        expect_state(page, "WATCH")

        mor_m["visibility"] = 60
        expect_state(page, "LOW VISIBILITY")
        expect(page.locator("#mor")).to_have_text("60")
        expect(page.locator("#facts")).to_contain_text("Likely to")
        expect(page.locator("#category")).to_contain_text("CAT III")

        mor_m["visibility"] = None
        expect_state(page, "UNKNOWN")
        expect(page.locator("#mor")).to_have_text("///")
        expect(page.locator("#health")).to_contain_text("sensor visibility")

        mor_m["visibility"] = 70
        expect(page.locator("#mor")).to_have_text("70")
        box.stop(signal.SIGKILL)
        expect_state(page, "BOX OFFLINE")
        expect_no_numbers(page)


@pytest.mark.slow
@pytest.mark.parametrize("viewer_year", [2001, 2090])
def test_a_server_that_hangs_or_dies_is_noticed_whatever_the_viewers_clock(
    tower, page, tmp_path, viewer_year
):
    tower.publish(said(tmp_path, 20_000))
    page.clock.set_system_time(f"{viewer_year}-01-01")
    page.goto(tower.url)
    expect(page.locator("#mor")).to_have_text("20000")
    tower.process.send_signal(signal.SIGSTOP if viewer_year == 2001 else signal.SIGKILL)
    expect(page.locator("#state")).to_contain_text("lost the display server")
    expect_no_numbers(page)
    tower.stop()
    tower.start()
    expect(page.locator("#mor")).to_have_text("20000")


@pytest.mark.slow
def test_frames_from_before_a_sleep_are_not_believed(tower, page, tmp_path):
    tower.publish(said(tmp_path, 20_000))
    page.goto(tower.url)
    expect(page.locator("#mor")).to_have_text("20000")
    # Waking up: the time of day has leapt, the old stream still delivers, and no new one can be had yet.
    page.route("**/events", lambda route: route.abort())
    page.evaluate("""() => {
        EventSource.prototype.close = () => {};
        const now = Date.now;
        Date.now = () => now() + 3600_000;
    }""")
    expect_state(page, "NO DATA")
    page.wait_for_timeout(1500)
    assert page.locator("#mor").inner_text() == "///"
    page.unroute("**/events")
    expect(page.locator("#mor")).to_have_text("20000")


@pytest.mark.slow
def test_a_hidden_page_holds_no_numbers_and_a_stopped_one_is_covered(tower, page, tmp_path):
    tower.publish(said(tmp_path, 20_000))
    page.goto(tower.url)
    hide = """(value) => {
        Object.defineProperty(document, "hidden", {value, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    expect(page.locator("#mor")).to_have_text("20000")
    page.evaluate(hide, True)
    expect_no_numbers(page)
    page.evaluate(hide, False)
    expect(page.locator("#mor")).to_have_text("20000")
    expect(page.locator("#curtain")).to_have_css("opacity", "0")
    page.evaluate("() => { performance.now = () => NaN; }")  # the script neither draws nor withdraws
    expect(page.locator("#curtain")).to_have_css("opacity", "1")


@pytest.mark.slow
def test_names_stay_text_on_the_compass_the_pictures_and_the_overview(tower, page, tmp_path):
    views = [direction("N", 0, 8000), direction("W", 270, 200, "between", 450, landmark=MARKUP)]
    payloads = said(tmp_path, 20_000, directions=views)
    jpeg = base64.b64encode(Scene(0, (320, 180)).render(400)).decode()
    tower.publish(payloads | {"picture/W": payloads["status"] | {"direction": "W", "jpeg": jpeg}})
    fog = said(tmp_path, 120)
    tower.publish(fog | {"status": fog["status"] | {"name": MARKUP}}, "other")
    tower.publish(said(tmp_path, 20_000, time.time() - 3600), "stale")
    page.goto(tower.url)
    expect(page.locator("#compass .worst text")).to_have_text("W")
    page.click("#camera")
    expect(page.locator("figure.worst")).to_contain_text(MARKUP)
    expect(page.locator("figure.worst img")).to_have_js_property("naturalWidth", 320)

    page.click("text=All 3 sites")
    expect(page.locator("#overview .title")).to_have_text(["LOW VISIBILITY", "NO DATA", "WATCH"])
    expect(page.locator("[data-site=other] h2 span")).to_have_text(MARKUP)
    assert "20000" not in page.locator("[data-site=stale]").inner_text()
    assert page.locator("img, b").count() == 0
    page.click("[data-site=other]")
    expect(page.locator("#mor")).to_have_text("120")
