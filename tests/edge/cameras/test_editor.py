"""The `fogwatch camera edit` process, used through Chromium."""

import http.client
import json
import re
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from camera.synthetic import Scene
from edge.config.loading import load_config
from tests.support.browser import browser, page  # noqa: F401
from tests.support.camera_sites import SITE

TEXT = f"""{SITE}
# North, over the runway.
[[camera.view]]
direction = "N"
reference = ["north.jpg"]

[[camera.view.landmark]]
name = "mast"  # red and white
distance_m = 310
box = [100, 200, 160, 260]

[[camera.view]]
direction = "E"
reference = ["missing.jpg"]
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    path = tmp_path_factory.mktemp("editor") / "site.toml"
    path.write_text(TEXT)
    path.with_name("north.jpg").write_bytes(Scene(1, size=(960, 540)).render(100_000))
    command = [sys.executable, "-c", "from edge.cli import main; main()", "camera", "edit", "--port", "0"]
    with subprocess.Popen([*command, "--config", path], stdout=subprocess.PIPE, text=True) as process:
        yield path, process.stdout.readline().strip()
        process.send_signal(signal.SIGTERM)


@pytest.fixture
def site(served):
    served[0].write_text(TEXT)
    return served[0]


@pytest.fixture
def editor(page, served, site):  # noqa: F811
    page.goto(served[1])
    expect(page.get_by_role("button", name="Add a box")).to_be_enabled()
    expect(page.locator("#gaps")).to_contain_text("farther than 310 m")
    return page


def on_screen(editor, x, y):
    script = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    point = editor.locator("#picture").evaluate(script, [x, y])
    return point["x"], point["y"]


def drag(editor, start, end):
    editor.mouse.move(*on_screen(editor, *start))
    editor.mouse.down()
    editor.mouse.move(*on_screen(editor, *end), steps=3)
    editor.mouse.up()


def save(editor, site):
    editor.get_by_role("button", name="Save").click()
    expect(editor.locator("#status")).to_contain_text("Saved.")
    return load_config(site).camera.view[0].landmark


@pytest.mark.slow
def test_a_box_is_drawn_named_and_saved(editor, site):
    name = '<img src=x onerror="alert(1)"> "é"'
    drag(editor, (500, 60), (450, 20))
    editor.keyboard.insert_text(name)
    expect(editor.locator("#warnings")).not_to_be_empty()
    editor.get_by_role("button", name="Save").click()
    expect(editor.locator("#status")).to_contain_text("needs a distance")
    editor.keyboard.type("2.5 km")
    editor.get_by_label("Used").select_option("Day only")
    expect(editor.locator("#gaps")).to_contain_text("between 310 and 2500 m")
    _, drawn = save(editor, site)
    assert (drawn.name, drawn.distance_m, drawn.day, drawn.night) == (name, 2500, True, False)
    assert drawn.box == pytest.approx((450, 20, 500, 60), abs=1)
    assert site.read_text().startswith(TEXT[: TEXT.index('[[camera.view]]\ndirection = "E"')])
    editor.reload()
    expect(editor.locator("#list")).to_contain_text(name)
    expect(editor.locator("img")).to_have_count(0)


@pytest.mark.slow
def test_a_box_is_moved_and_resized_while_zoomed(editor, site):
    editor.mouse.move(*on_screen(editor, 130, 230))
    editor.mouse.wheel(0, -100)
    expect(editor.locator("#picture")).to_have_attribute("viewBox", re.compile(r" 768 432$"))
    drag(editor, (130, 230), (150, 240))
    drag(editor, (180, 270), (200, 300))
    for _ in range(5):
        editor.keyboard.press("ArrowLeft")
    (mast,) = save(editor, site)
    assert mast.box == pytest.approx((115, 210, 195, 300), abs=1)
    assert "# red and white" in site.read_text()


@pytest.mark.slow
def test_deleting_can_be_undone(editor, site):
    for key in "Control+z", "Escape":
        editor.get_by_role("button", name="mast").click()
        editor.keyboard.press("Delete")
        expect(editor.locator("#list li")).to_have_count(0)
        editor.keyboard.press(key)
    assert save(editor, site) == []


@pytest.mark.slow
def test_a_suggested_box_gets_its_distance_from_coordinates(editor, site):
    editor.get_by_role("button", name="Suggest boxes").click()
    editor.locator(".suggested").first.click()
    editor.get_by_text("Distance from coordinates").click()
    for position, answer in (
        ("20.2411, 49.0826", "latitude come first"),
        ("49.06, 20.2411", "faces 0°"),
        ("49.0826, 20.2411", "1 km at 0°"),
    ):
        editor.get_by_label("Landmark's latitude").fill(position)
        editor.keyboard.press("Tab")
        expect(editor.locator("#placed")).to_contain_text(answer)
    assert save(editor, site)[1].distance_m == 1001


@pytest.mark.slow
def test_an_ambiguous_distance_is_not_guessed(editor):
    editor.get_by_role("button", name="mast").click()
    editor.get_by_label("Distance in metres").fill("1,200")
    expect(editor.locator("#list")).to_contain_text("needs a distance")


@pytest.mark.slow
def test_a_missing_reference_is_explained_and_edits_survive_a_change_of_view(editor, site):
    editor.get_by_role("button", name="mast").click()
    editor.get_by_label("Name").fill("pylon")
    editor.locator("#views button").nth(1).click()
    expect(editor.get_by_role("alert")).to_contain_text("fogwatch camera capture")
    assert save(editor, site)[0].name == "pylon"


@pytest.mark.slow
def test_a_change_made_elsewhere_is_not_overwritten(editor, site):
    editor.get_by_role("button", name="mast").click()
    editor.get_by_label("Name").fill("pylon")
    site.write_text(TEXT.replace("310", "330"))
    editor.keyboard.press("Control+s")
    expect(editor.locator("#status")).to_contain_text("changed elsewhere")
    assert "pylon" not in site.read_text()


def test_only_its_own_page_is_answered(served, site):
    url = urlsplit(served[1])

    def request(path, body=None, **headers):
        connection = http.client.HTTPConnection(url.netloc)
        connection.request("POST" if body else "GET", path, body, headers)
        with connection.getresponse() as response:
            return response.status, response.read()

    revision = json.loads(request(url.path + "site")[1])["views"][0]["revision"]
    clearing = url.path + "views/N/landmarks", json.dumps({"revision": revision, "edits": []})
    foreign = f"other.example:{url.port}"
    assert url.hostname == "127.0.0.1"
    assert request("/site")[0] == request("/")[0] == request(url.path + "../site.toml")[0] == 404
    assert request(url.path + "site", Host=foreign)[0] == 403
    assert request(*clearing, Host=foreign, Origin=f"http://{foreign}")[0] == 403
    for origin in (
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "http://other.example"},
    ):
        assert request(*clearing, **origin)[0] == 403
    assert request(clearing[0], "{", Origin=f"http://{url.netloc}")[0] == 400
    assert site.read_text() == TEXT
    assert request(*clearing, Origin=f"http://{url.netloc}")[0] == 200
