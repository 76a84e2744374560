"""The `fogwatch camera edit` process, used through Chromium."""

import http.client
import json
import re
from urllib.parse import urlsplit

import pytest

from camera.synthetic import Scene
from edge.config.loading import load_config
from tests.support.broker import wait_until
from tests.support.browser import browser, page  # noqa: F401
from tests.support.camera_sites import SITE, run_camera
from tests.support.drawn import altered
from tests.support.editor import EditorProcess, drag, expect, on_screen, open_editor, press, row, save

pytestmark = pytest.mark.slow

SCENE = Scene(1)
TEXT = f"""{SITE}
# North, over the runway.
[[camera.view]]
direction = "N"
reference = ["north.jpg", "night.jpg"]

[[camera.view.landmark]]
name = "mast"  # red and white
distance_m = 310
box = [100, 200, 160, 260]

[[camera.view]]
direction = "E"
reference = ["missing.jpg"]

[[camera.view.landmark]]
name = "sock"
distance_m = 90
box = [100, 200, 160, 260]
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    path = tmp_path_factory.mktemp("editor") / "site.toml"
    path.write_text(TEXT)
    path.with_name("north.jpg").write_bytes(SCENE.render(100_000))
    night = altered(SCENE.render(100_000, -20), lambda pixels: pixels.take(range(-20, 940), 1))
    path.with_name("night.jpg").write_bytes(night)
    with EditorProcess(path) as process:
        yield process


@pytest.fixture
def site(served):
    served.site.write_text(TEXT)
    served.site.with_name(".site.toml.unsaved.json").unlink(missing_ok=True)
    return served.site


@pytest.fixture
def editor(page, served, site):  # noqa: F811
    return open_editor(page, served.url)


def with_more(editor, site, landmarks):
    """Adds (name, distance, box) to the view to the north."""
    tables = "".join(
        f'[[camera.view.landmark]]\nname = "{name}"\ndistance_m = {metres}\nbox = {list(box)}\n'
        for name, metres, box in landmarks
    )
    east = '[[camera.view]]\ndirection = "E"'
    site.write_text(TEXT.replace(east, tables + east))
    open_editor(editor, editor.url)


def rename(editor, old, new):
    row(editor, old).click()
    editor.get_by_label("Name").fill(new)


def go_to(editor, view_index):
    editor.locator("#views button").nth(view_index).click()


def test_a_box_is_drawn_named_and_saved(editor, site):
    name = '<img src=x onerror="alert(1)"> "é"'
    drag(editor, (500, 60), (450, 20))
    editor.keyboard.type(name)
    expect(editor.locator("#warnings")).to_contain_text("no pattern")
    editor.get_by_role("button", name="Save", exact=True).click()
    expect(editor.locator("#status")).to_contain_text("needs a distance")
    editor.keyboard.type("2.5")
    expect(editor.locator("#understood")).to_contain_text("2.5 m or 2.5 km")
    editor.keyboard.type(" km")
    editor.get_by_label("Used").select_option("By day only")
    _, drawn = save(editor, site)
    assert (drawn.name, drawn.distance_m, drawn.day, drawn.night) == (name, 2500, True, False)
    assert drawn.box == pytest.approx((450, 20, 500, 60), abs=1)
    assert site.read_text().startswith(TEXT[: TEXT.index('[[camera.view]]\ndirection = "E"')])
    editor.reload()
    expect(editor.locator("#list")).to_contain_text(name)
    expect(editor.locator("img")).to_have_count(0)


def test_a_box_is_moved_and_resized_while_zoomed(editor, site):
    editor.mouse.move(*on_screen(editor, 130, 230))
    editor.mouse.wheel(0, -100)
    expect(editor.locator("#picture")).to_have_attribute("viewBox", re.compile(r" 768 432$"))
    drag(editor, (130, 230), (150, 240))
    drag(editor, (182, 272), (202, 302))
    press(editor, *["ArrowLeft"] * 5)
    (mast,) = save(editor, site)
    assert mast.box == pytest.approx((115, 210, 195, 300), abs=1)
    assert "# red and white" in site.read_text()


def test_a_drag_moves_the_chosen_box_and_a_click_reaches_the_other(editor, site):
    with_more(editor, site, [("fence", 400, (120, 220, 140, 240))])
    row(editor, "mast").click()
    drag(editor, (130, 230), (140, 230))
    mast, fence = save(editor, site)
    assert mast.box == pytest.approx((110, 200, 170, 260), abs=1) and fence.box == (120, 220, 140, 240)
    editor.wait_for_timeout(600)  # or it is the second half of a double click
    editor.mouse.click(*on_screen(editor, 130, 230))
    expect(editor.get_by_label("Name")).to_have_value("fence")


def test_a_double_click_on_any_row_only_chooses_it(editor, site):
    with_more(editor, site, [(mark.name, mark.distance_m, mark.box) for mark in SCENE.landmarks])
    for button in editor.locator("#list button").all():
        button.scroll_into_view_if_needed()
        before = button.bounding_box()
        button.dblclick()
        expect(button).to_have_attribute("aria-pressed", "true")
        assert button.bounding_box() == before
        press(editor, "Escape")
    expect(editor.locator("#undo")).to_be_disabled()


def test_keys_act_on_a_box_that_was_chosen_from_the_list(editor, site):
    row(editor, "mast").click()
    press(editor, "ArrowDown", "Shift+ArrowRight", "Delete")
    expect(editor.locator("#list button")).to_have_count(0)
    press(editor, "Control+z", "ArrowDown")
    assert save(editor, site)[0].box == (100, 202, 161, 262)
    press(editor, "Control+z", "Control+z", "Control+y")
    assert save(editor, site)[0].box == (100, 201, 161, 261)
    assert "# red and white" in site.read_text()
    press(editor, "Delete")
    assert save(editor, site) == []


def test_keys_act_on_a_box_that_was_just_drawn(editor, site):
    for key in ("Delete", "Control+z"):
        drag(editor, (450, 20), (500, 60))
        expect(editor.locator("#list button")).to_have_count(2)
        press(editor, key)
        expect(editor.locator("#list button")).to_have_count(1)
    drag(editor, (450, 20), (500, 60))
    press(editor, *["ArrowRight"] * 5)
    editor.keyboard.type("shed\n1.125 km")
    shed = save(editor, site)[1]
    assert (shed.name, shed.distance_m, shed.box[0]) == ("shed", 1125, pytest.approx(455, abs=1))


def test_undo_in_a_field_never_brings_in_another_landmarks_text(editor, site):
    rename(editor, "mast", "pylon")
    go_to(editor, 1)
    rename(editor, "sock", "cone")
    press(editor, "Control+z")
    expect(editor.get_by_label("Name")).to_have_value("sock")
    press(editor, "Control+z")
    expect(editor.get_by_label("Name")).to_have_value("mast")
    expect(editor.locator("#save")).to_be_disabled()


def test_the_night_picture_is_aligned_checked_and_has_its_own_suggestions(editor, site):
    editor.get_by_role("button", name="Suggest boxes").click()
    expect(editor.locator(".suggested").first).to_be_visible()
    editor.get_by_role("button", name="2 Night").click()
    expect(editor.locator("image")).to_have_attribute("href", re.compile("/1$"))
    assert float(editor.locator("image").get_attribute("x")) == pytest.approx(-20, abs=1.5)
    editor.locator(".suggested").first.click()
    editor.keyboard.type("lamp\n200")
    expect(row(editor, "lamp")).to_have_class("good")
    drag(editor, (30, 480), (70, 520))
    editor.keyboard.type("grass\n900")
    expect(row(editor, "grass")).to_contain_text("poor at night")
    expect(editor.locator("#warnings")).to_contain_text("No lamp")
    expect(editor.locator("#night-gaps")).to_contain_text("nearer than 200 m, or farther than")
    expect(editor.locator("#night-gaps")).not_to_contain_text("900")
    assert [(mark.day, mark.night) for mark in save(editor, site)[-2:]] == [(False, True)] * 2


def test_a_picture_that_cannot_be_aligned_says_so(editor, site):
    site.with_name("noise.jpg").write_bytes(altered(SCENE.render(100_000), lambda pixels: 0 * pixels + 20))
    site.write_text(TEXT.replace("night.jpg", "noise.jpg"))
    open_editor(editor, editor.url).get_by_role("button", name="2 Night").click()
    expect(editor.locator("#problem")).to_contain_text("could not align")


@pytest.mark.parametrize("size", [(1440, 900), (1024, 700)], ids=str)
def test_every_gap_is_in_sight(editor, site, size):
    distances_m = (160, 410, 1100, 2900, 9000)
    boxes = [mark.box for mark in SCENE.landmarks[3:8]]
    with_more(editor, site, zip("abcde", distances_m, boxes, strict=True))
    editor.set_viewport_size({"width": size[0], "height": size[1]})
    for light in ("day", "night"):
        expect(editor.locator(f"#{light}-gaps")).to_contain_text(re.compile("nearer than 160.*2900 and 9000"))
        expect(editor.locator(f"#{light}-gaps")).to_be_in_viewport(ratio=1)


def test_coordinates_are_saved_at_once_and_follow_the_camera_in_every_view(editor, site):
    distance = editor.get_by_label("Distance, or coordinates")
    row(editor, "mast").click()
    distance.fill("49.06, 20.2411")
    press(editor, "Control+s")
    expect(editor.locator("#status")).to_contain_text("not saved")
    expect(editor.locator("#understood")).to_contain_text("faces 0°")
    distance.fill("49.0826, 20.2411")
    assert save(editor, site)[0].distance_m == 1001
    go_to(editor, 1)
    row(editor, "sock").click()
    distance.fill("490425N 0201528E")
    assert save(editor, site, 1)[0].distance_m == 1219

    open_editor(editor, editor.url)
    editor.get_by_label("Camera's position").fill("49.0746, 20.2421")
    assert save(editor, site)[0].distance_m == 893
    east = load_config(site).camera.view[1]
    assert (east.landmark[0].distance_m, east.camera_position) == (1151, (49.0746, 20.2421))


def test_coordinates_never_undo_a_distance_that_was_corrected_in_the_file(editor, site):
    site.write_text(TEXT.replace("= 310", "= 310\nposition = [49.0826, 20.2411]"))
    rename(open_editor(editor, editor.url), "mast", "pylon")
    (pylon,) = save(editor, site)
    assert (pylon.distance_m, pylon.position) == (310, (49.0826, 20.2411))


def test_a_missing_reference_is_explained_and_its_boxes_are_not_called_good(editor, site):
    rename(editor, "mast", "pylon")
    go_to(editor, 1)
    expect(editor.get_by_role("alert")).to_contain_text("fogwatch camera capture")
    expect(row(editor, "sock")).to_have_text(re.compile("not checked90 m"))
    assert save(editor, site)[0].name == "pylon"


@pytest.mark.parametrize(
    ("choice", "kept"), [("Save my version", ("pylon", 310)), ("Use the version in the file", ("mast", 330))]
)
def test_a_conflict_holds_up_only_its_own_view(editor, site, choice, kept):
    rename(editor, "mast", "pylon")
    go_to(editor, 1)
    rename(editor, "sock", "cone")
    site.write_text(TEXT.replace("310", "330"))
    press(editor, "Control+s")
    expect(editor.locator("#status")).to_contain_text(re.compile("View N.*changed elsewhere.*saved: E"))
    assert site.read_text() == TEXT.replace("310", "330").replace("sock", "cone")
    editor.get_by_role("button", name=choice).click()
    expect(editor.locator("#save")).to_be_disabled()
    expect(row(editor, kept[0])).to_contain_text(f"{kept[1]} m")
    (mark,) = load_config(site).camera.view[0].landmark
    assert (mark.name, mark.distance_m) == kept and "# red and white" in site.read_text()


def test_an_unfinished_landmark_holds_up_only_its_own_view(editor, site):
    drag(editor, (450, 20), (500, 60))
    go_to(editor, 1)
    rename(editor, "sock", "cone")
    press(editor, "Control+s")
    expect(editor.locator("#status")).to_contain_text("needs a distance")
    assert site.read_text() == TEXT.replace("sock", "cone")


def test_unsaved_work_outlasts_the_editor_and_the_browser(editor, served, site):
    editor.on("dialog", lambda dialog: dialog.accept())
    unsaved = site.with_name(".site.toml.unsaved.json")
    served.stop()
    rename(editor, "mast", "pylon")  # only the browser can keep this
    expect(editor.locator("#status")).to_contain_text("has stopped")
    open_editor(editor, served.start().url)
    expect(editor.locator("#status")).to_contain_text("restored")
    rename(editor, "pylon", "tower")
    wait_until(lambda: unsaved.exists() and "tower" in unsaved.read_text())
    editor.evaluate("localStorage.clear()")  # and only the file can keep this
    served.stop()
    open_editor(editor, served.start().url)
    assert save(editor, site)[0].name == "tower"
    assert not unsaved.exists() and editor.evaluate("localStorage.length") == 0


def test_restored_work_does_not_overwrite_a_later_change(editor, site):
    editor.on("dialog", lambda dialog: dialog.accept())
    rename(editor, "mast", "pylon")
    site.write_text(TEXT.replace("310", "330"))
    for _ in range(2):
        open_editor(editor, editor.url)
        expect(editor.locator("#conflict")).to_be_visible()
        rename(editor, "pylon", "pylon ")
    press(editor, "Control+s")
    expect(editor.locator("#status")).to_contain_text("changed elsewhere")
    assert "pylon" not in site.read_text()


def test_the_overlapping_markers_of_poprad(page, data_dir, tmp_path):  # noqa: F811
    poprad, path = data_dir / "frames/poprad_airport", tmp_path / "site.toml"
    frame = poprad / "frames/az000_vis10000m.png"  # there is no picture to the north-east
    path.write_text(f'{SITE}[[camera.view]]\ndirection = "NE"\nreference = ["{frame}"]\n')
    assert run_camera("import", path, poprad / "example_annotation.xml").exit_code == 0
    before = load_config(path).camera.view[0].landmark
    with EditorProcess(path) as process:
        row(open_editor(page, process.url), "Stožiar").filter(has_text="650 m").dblclick()
        drag(page, (539, 228), (539, 300))
        after = save(page, path)
    assert [(new.name, new.distance_m) for old, new in zip(before, after, strict=True) if old != new] == [
        ("Stožiar", 650)
    ]


def test_only_its_own_page_is_answered(served, site):
    url = urlsplit(served.url)

    def request(path, body=None, **headers):
        connection = http.client.HTTPConnection(url.netloc)
        connection.request("POST" if body else "GET", path, body, headers)
        with connection.getresponse() as response:
            return response.status, response.read()

    revision = json.loads(request(url.path + "site")[1])["views"][0]["revision"]
    clearing = (
        url.path + "views/N/landmarks",
        json.dumps({"revision": revision, "camera": "49, 20", "marks": []}),
    )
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
