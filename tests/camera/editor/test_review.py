import csv

import cv2
import pytest
from msgspec.structs import replace

from camera.analyser import ViewAnalyser
from camera.editor.review import Draft, Mark, review, suggest
from camera.editor.survey import distance_gaps
from camera.settings import Landmark, View, VisionSettings
from tests.support.drawn import NIGHT, SCENE, altered

BUILDING, SKY, GRASS = SCENE.landmarks[3].box, (400, 20, 460, 60), (30, 480, 70, 520)


@pytest.fixture
def view(tmp_path):
    return SCENE.view("N", tmp_path)


def spoil(path, change):
    path.write_bytes(altered(path.read_bytes(), change))


def paled(pixels):
    x0, y0, x1, y1 = BUILDING
    around = pixels[y0 - 12 : y1 + 12, x0 - 12 : x1 + 12]
    around[:] = around / 9 + 100
    return pixels


def mark(box, metres=300, day=True, night=None):
    return Mark("mark", f"{metres} m", box, day, night)


def suggested(view, index):
    return suggest(view, index, [landmark.box for landmark in view.landmark])


def reviewed(view, *marks):
    return review(view, Draft("49, 20", list(marks)))


@pytest.mark.parametrize("index", [0, 1], ids=["day", "night"])
def test_suggestions_fall_on_the_buildings_though_the_night_picture_is_shifted(view, index):
    spoil(view.reference[1], lambda pixels: pixels.take(range(-40, 920), 1))
    boxes = suggested(view, index)[:8]
    assert len(boxes) == 8
    for x0, y0, x1, y1 in boxes:
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        assert any(m.box[0] < x < m.box[2] and m.box[1] < y < m.box[3] for m in SCENE.landmarks)


@pytest.mark.parametrize("order", [1, -1], ids=["day first", "night first"])
def test_each_box_is_judged_in_the_lights_that_it_is_for(view, order):
    marks = mark(BUILDING), mark(BUILDING, night=False), mark(BUILDING, day=False), mark(SKY)
    lamps = mark(GRASS, day=False, night=True), mark(GRASS, day=False)
    found = reviewed(replace(view, reference=view.reference[::order]), *marks, *lamps)
    assert [(verdict.day, verdict.night, bool(verdict.warnings)) for verdict in found.marks] == [
        ("good", "good", False),
        ("good", "unused", False),
        ("unused", "good", False),
        ("poor", "unused", True),
        *[("unused", "poor", True)] * 2,
    ]


@pytest.mark.parametrize(
    ("box", "change", "word"),
    [
        (SKY, None, "no pattern"),
        ((12, 215, 44, 240), None, "one way"),
        ((100, 100, 106, 106), None, "small"),
        ((900, 500, 1000, 600), None, "inside"),
        ((410, 60, 450, 90), lambda pixels: cv2.line(pixels, (430, 0), (430, 400), 0, 5), "nearer"),
        (BUILDING, paled, "weak"),
        ((400, 70, 450, 120), lambda pixels: cv2.circle(pixels, (425, 95), 6, (40, 40, 40), -1), "dirt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_poor_box_is_warned_of_and_covers_nothing(view, box, change, word):
    if change:
        spoil(view.reference[0], change)
    found = reviewed(view, mark(box))
    assert word in " ".join(found.marks[0].warnings)
    assert found.day.gaps_m == [(0, None)]


def test_day_and_night_have_their_own_gaps(view):
    found = reviewed(view, *(mark(m.box, m.distance_m, night=m.distance_m < 500) for m in SCENE.landmarks))
    assert (found.day.gaps_m, found.night.gaps_m) == ([], [(420, None)])
    assert "cannot rule fog out" in found.night.advice


def test_a_lamp_is_not_good_without_a_night_reference(view):
    view.reference[1].unlink()
    found = reviewed(view, mark(BUILDING, night=True))
    assert (found.marks[0].day, found.marks[0].night) == ("good", "poor")
    assert "N-night.jpg is missing" in found.problem and "no reference for the night" in found.night.advice


def test_a_broken_reference_leaves_boxes_unchecked(view):
    view.reference[1].write_text("<html>")
    found = reviewed(view, mark(BUILDING))
    assert "N-night.jpg" in found.problem and found.marks[0].day == "unchecked"


def test_gaps_in_distance():
    assert distance_gaps([100, 200, 2000]) == (
        [(200, 2000)],
        "There is no good landmark between 200 and 2000 m.",
    )
    assert distance_gaps([400, 600])[0] == [(0, 400), (600, None)]


@pytest.fixture
def de_bilt(data_dir):
    """The view with clear references, and a function from a time of that day to its frame's path."""
    folder = data_dir / "frames/knmi_debilt"
    with (folder / "landmarks.csv").open() as file:
        landmarks = [
            Landmark(name=name, distance_m=float(metres), box=tuple(map(int, rest[:4])))
            for name, metres, *rest in list(csv.reader(file))[1:]
        ]

    def at(time):
        return folder / f"frames/Meetterrein_20151009_{time}.jpg"

    return View(direction="N", reference=[at("1100"), at("2340")], landmark=landmarks), at


def test_lamps_suggested_at_de_bilt_give_no_fog_on_a_clear_night(de_bilt):
    view, at = de_bilt
    boxes = suggested(view, 1)
    assert len(boxes) >= 4
    lamps = [Landmark(name=str(box), distance_m=600, box=box, day=False, night=True) for box in boxes]
    judge = ViewAnalyser(replace(view, landmark=[*view.landmark, *lamps]), VisionSettings())
    for time in ("1900", "2000", "2100", "2300", "2350"):
        result = judge.measure(at(time).read_bytes(), NIGHT)
        assert (result.bound, result.visibility_m) == ("at_least", 600)


def test_no_box_on_the_dirty_sky_of_de_bilt_is_good_or_suggested(de_bilt):
    view, _ = de_bilt
    boxes = [(x, y, x + 40, y + 40) for x in range(10, 720, 35) for y in range(30, 180, 35)]
    found = reviewed(view, *map(mark, boxes))
    assert [box for box, verdict in zip(boxes, found.marks, strict=True) if verdict.day == "good"] == []
    assert [box for box in suggested(view, 0) if box[3] < 220] == []
