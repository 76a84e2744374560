"""The screen as a controller uses it, in Chromium behind the real display server and broker."""

import base64
import re

import numpy as np
import pytest

from camera.pictures import decode
from camera.synthetic import Scene
from tests.support.browser import expect_state
from tests.support.tower import as_release_0_1_0, at_level, direction, observing, said, with_taf

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow

# A part that is cut off could pass for another number.
CUT_OFF = """() => [...document.querySelectorAll("#state h2, .big, .remark, dd, .figures td, #advisory")]
    .filter((part) => {
        const frame = part.closest(".range, .tile, #state, td, section, body").getBoundingClientRect();
        const range = new Range();
        range.selectNodeContents(part);
        const text = range.getBoundingClientRect();
        const panel = part.closest("section, body").getBoundingClientRect();
        return text.right > frame.right + 1 || (part.matches("td") && text.bottom > panel.bottom);
    })
    .map((part) => part.textContent)
"""
SMALLEST_TEXT = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const sizes = [];
    while (walker.nextNode()) {
        const parent = walker.currentNode.parentElement;
        if (!walker.currentNode.data.trim() || !parent.getClientRects().length) continue;
        const scale = parent.getScreenCTM?.().a ?? 1;
        sizes.push([scale * parseFloat(getComputedStyle(parent).fontSize), walker.currentNode.data]);
    }
    return sizes.sort((a, b) => a[0] - b[0])[0];
}"""
MONITORS = ((1920, 1080), (1280, 800), (1024, 768))
HANDHELDS = ((768, 1024), (800, 1280), (390, 844), (360, 640), (844, 390))
AIR = {"pressure_hpa": 1013.8, "cloud_oktas": 8, "cloud_base_m": 30.48, "ceiling_m": 30.48}


def with_camera(directory, mor_m):
    views = [direction("N", 0, 8000), direction("W", 270, 2000, "between", 4500)]
    payloads = said(directory, mor_m, directions=views)
    jpeg = base64.b64encode(Scene(0, (480, 270)).render(400)).decode()
    return payloads | {f"picture/{d}": payloads["status"] | {"direction": d, "jpeg": jpeg} for d in "NW"}


def test_a_low_overcast_from_an_old_box_is_not_no_alert(tower, page, tmp_path):
    aviation = {"lvp": "in_force", "ceiling_used": True, "missing": ["27 stop_end"]}
    tower.publish(observing(as_release_0_1_0(said(tmp_path, 20_000)), aviation, **AIR))
    page.goto(tower.url)
    expect_state(page, "LOW VISIBILITY")
    expect(page.locator("#acknowledge")).to_be_visible()
    expect(page.locator(".tile.ceiling")).to_have_text("Ceiling100ftOVC")
    expect(page.locator(".air")).to_contain_text("QNH1013 hPa")
    expect(page.locator("#groups")).to_have_text("9999")
    expect(page.locator("#remarks")).to_contain_text("There is no trusted value for runway 27 stop end.")
    assert page.locator("#camera").is_hidden() and "CSI" not in page.locator("footer").inner_text()


def test_fog_shows_each_alert_what_sets_lvp_and_the_hours_beside_the_taf(tower, page, tmp_path):
    tower.publish(with_taf(said(tmp_path, 60)))
    page.goto(tower.url)
    expect(page.locator("#alerts li")).to_have_text(["FogACTIVE", "LVPACTIVE"])
    expect(page.locator("#lvp-cause")).to_have_text(
        re.compile(r"set by RVR 27 TDZ \d*(00|25|50|75) m \(limit 550 m\)")
    )
    expect(page.locator("#chances .subject th")).to_have_text(["MOR ≤ 300 m", "LVP conditions"])
    expect(page.locator("#hours tbody th")).to_have_text(
        ["Chance of LVP, %", "TAF visibility, m", "TAF ceiling, ft"]
    )
    expect(page.locator("#hours thead th:not(:first-child)")).to_have_text([re.compile(r"^\d\d:00$")] * 12)
    page.click("#hours")
    expect(page.locator("#taf")).to_contain_text("TAF XDEM")


def test_one_panel_opens_below_the_numbers_and_closes_on_escape_or_a_warning(tower, page, tmp_path):
    payloads = at_level(with_camera(tmp_path, 20_000), "none")
    tower.publish(payloads)
    page.goto(tower.url)
    page.click("#open-pictures")
    expect(page.locator("#picture-key li")).to_have_count(3)
    small = page.locator("[data-key=W] img").bounding_box()
    page.click("[data-picture=W]")
    expect(page.locator("figure")).to_have_count(1)
    expect(page.locator("figure")).to_contain_text("Mast (4500 m) is hidden.")
    assert page.locator("figure img").bounding_box()["height"] > 1.5 * small["height"]
    page.click("#health")
    expect(page.locator("#panel-heading")).to_have_text("Health and scores")
    assert page.locator("figure").count() == 0
    numbers = page.locator("#weather").bounding_box()
    assert page.locator("#panel").bounding_box()["y"] >= numbers["y"] + numbers["height"]
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()
    expect(page.locator("#health")).to_be_focused()
    page.click("#open-forecasts")
    tower.publish(at_level(payloads, "warning"))
    expect(page.locator("#panel")).to_be_hidden()


def test_the_overview_keeps_clicks_and_focus_and_says_who_rings(tower, page, tmp_path):
    clear = said(tmp_path, 20_000)
    tower.publish(clear)
    tower.publish(at_level(clear, "watch"), "dead")
    tower.publish({"status": {"state": "offline"}}, "dead")
    page.goto(tower.url + "?overview")
    expect(page.locator("[data-site=dead]")).to_contain_text("The last known level was WATCH")
    card = page.locator("[data-site=test]")
    card.focus()
    tower.publish(at_level(clear, "warning"))
    expect(page.locator("#overview a").first).to_have_attribute("data-site", "test")
    expect(card).to_be_focused()
    expect(page.locator("a:has(mark)")).to_have_attribute("data-site", "test")
    expect(page.locator("#acknowledge")).to_have_text("Acknowledge test")
    card.locator(".numbers span").first.hover()
    page.mouse.down()
    tower.publish({"observation": clear["observation"] | {"mor_1min_m": 12_345}})
    expect(card).to_contain_text("12345")
    page.mouse.up()
    expect(page).to_have_url(re.compile("site=test"))


def test_no_white_shows_on_the_way_to_the_night_theme(tower, page, tmp_path):
    def brightness():
        return np.median(decode(page.screenshot()))

    page.route("**/*.css", lambda route: route.abort())  # as the page stands before its styles arrive
    page.goto(tower.url)
    assert brightness() < 40
    page.unroute("**/*.css")
    clear = said(tmp_path, 20_000)
    tower.publish(observing(clear, luminance_cd_m2=5000), "a_sunny_site")
    tower.publish(observing(clear, luminance_cd_m2=2))
    for address in ("", "?overview"):
        page.goto(tower.url + address)
        expect(page.locator("body")).to_contain_text("20000")
        assert brightness() < 40
    tower.publish(observing(clear, luminance_cd_m2=5000))
    expect(page.locator("html")).to_have_attribute("data-theme", "day")


@pytest.mark.parametrize("runway_count", [1, 3])
def test_monitors_need_no_scrolling_and_handhelds_keep_readable_text(tower, page, tmp_path, runway_count):
    page.goto(tower.url)
    for mor_m in (20_000, 60):
        payloads = observing(with_taf(with_camera(tmp_path, mor_m)), **AIR)
        [runway] = payloads["observation"]["aviation"]["runways"]
        places = ("touchdown", "midpoint", "stop_end")
        runway["positions"] = [runway["positions"][0] | {"position": place} for place in places]
        payloads["observation"]["aviation"]["runways"] *= runway_count
        tower.publish(payloads)
        expect(page.locator("#mor")).to_have_text(str(mor_m))
        expect(page.locator("#hours")).to_contain_text("TAF")
        for width, height in (*MONITORS, *HANDHELDS):
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate(
                "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
            )
            size = page.evaluate(
                "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
            )
            assert (size[0], page.evaluate(CUT_OFF)) == (width, [])
            assert size[1] == height or (width, height) in HANDHELDS
            assert page.evaluate(SMALLEST_TEXT)[0] >= (12 if (width, height) in HANDHELDS else 10), width
