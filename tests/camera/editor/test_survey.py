import cv2
import pytest

from camera.editor.survey import box_warnings, distance_gaps, suggest_boxes
from tests.support.drawn import SCENE, altered

DAY, NIGHT = SCENE.render(200_000), SCENE.render(200_000, -20)


@pytest.mark.parametrize("reference", [DAY, NIGHT], ids=["day", "night"])
def test_suggestions_fall_on_the_buildings(reference):
    boxes = suggest_boxes(reference, 8)
    assert len(boxes) == 8
    for x0, y0, x1, y1 in boxes:
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        assert any(
            mark.box[0] < x < mark.box[2] and mark.box[1] < y < mark.box[3] for mark in SCENE.landmarks
        )


def test_a_good_box_has_no_warning():
    assert box_warnings(DAY, SCENE.landmarks[3].box) == box_warnings(NIGHT, SCENE.landmarks[3].box) == []


@pytest.mark.parametrize(
    ("reference", "box", "word"),
    [
        (DAY, (400, 20, 460, 60), "no pattern"),
        (DAY, (12, 215, 44, 240), "one way"),
        (DAY, (100, 100, 106, 106), "small"),
        (DAY, (900, 500, 1000, 600), "inside"),
        (
            altered(DAY, lambda pixels: cv2.line(pixels, (430, 0), (430, 400), 0, 5)),
            (410, 60, 450, 90),
            "nearer",
        ),
        (NIGHT, (400, 20, 460, 60), "No lamp"),
        (altered(DAY, lambda pixels: pixels / 9 + 120), SCENE.landmarks[3].box, "weak"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_poor_box_is_warned_of(reference, box, word):
    assert word in " ".join(box_warnings(reference, box))


def test_gaps_in_distance():
    assert distance_gaps(mark.distance_m for mark in SCENE.landmarks) == []
    assert distance_gaps([100, 200, 2000]) == ["Nothing lies between 200 and 2000 m."]
    assert len(distance_gaps([400, 600])) == 2
