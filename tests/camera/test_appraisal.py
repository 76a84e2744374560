import cv2
import pytest
from msgspec.structs import replace

from benchmarks.camera_scenes import RealScene
from camera.analyser import Conditions, ViewAnalyser
from camera.appraisal import appraise
from camera.settings import Landmark, VisionSettings
from tests.support.drawn import DAY, NIGHT, SCENE, altered

DIRT = Landmark(name="dirt", distance_m=20_000, box=(400, 70, 450, 120))
GRASS = [
    Landmark(name=f"grass {x}", distance_m=20_000, box=(x, 490, x + 40, 530), night=True) for x in (30, 90)
]


def dirty(frame):
    return altered(frame, lambda pixels: cv2.ellipse(pixels, (425, 95), (9, 4), 30, 0, 360, (40, 40, 40), -1))


def with_landmarks(view, *more):
    return replace(view, landmark=[*view.landmark, *more])


def test_good_boxes_have_no_problem_and_a_night_reference_is_aligned(tmp_path):
    view = SCENE.view("N", tmp_path)
    night = view.reference[1]
    night.write_bytes(altered(night.read_bytes(), lambda pixels: pixels.take(range(-12, 948), 1)))
    found = appraise(view)
    assert {(box.day_problem, box.night_problem) for box in found.boxes} == {(None, None)}
    assert [reference.night for reference in found.references] == [False, True]
    assert found.references[1].shift_px == pytest.approx((12, 0), abs=1.5)


def test_declared_lamps_that_no_reference_shows_are_never_hidden(tmp_path):
    view = with_landmarks(SCENE.view("N", tmp_path), *GRASS)
    assert "No lamp" in appraise(view).boxes[-1].night_problem
    result = ViewAnalyser(view, VisionSettings()).measure(SCENE.render(100_000, -20), NIGHT)
    assert (result.visibility_m, result.bound) == (10_000, "at_least")


def test_a_passing_light_in_a_box_without_a_lamp_is_not_the_landmark(tmp_path):
    view = with_landmarks(SCENE.view("N", tmp_path), *GRASS)
    frame = altered(SCENE.render(300, -20), lambda pixels: cv2.circle(pixels, (50, 510), 3, (255,) * 3, -1))
    assert ViewAnalyser(view, VisionSettings()).measure(frame, NIGHT).landmarks[-2].state == "unknown"


def test_dirt_against_the_sky_is_never_visible(tmp_path):
    view = with_landmarks(SCENE.view("N", tmp_path), DIRT)
    view.reference[0].write_bytes(dirty(view.reference[0].read_bytes()))
    assert "dirt" in appraise(view).boxes[-1].day_problem
    judge = ViewAnalyser(view, VisionSettings(rule="farthest_visible"))
    for mor_m in (179, 100_000):
        assert judge.measure(dirty(SCENE.render(mor_m)), DAY).landmarks[-1].state == "unknown"


@pytest.mark.parametrize(
    "box", [(176, 98, 210, 132), (2, 230, 36, 264), (640, 200, 740, 260), (500, 100, 540, 140)], ids=str
)
def test_real_dirt_in_real_fog(data_dir, box):
    scene = RealScene("debilt", data_dir / "frames")
    scene.view = with_landmarks(scene.view, Landmark(name="sky", distance_m=600, box=box))
    frame = (scene.directory / "Meetterrein_20151009_0730.jpg").read_bytes()
    assert scene.judge().measure(frame, Conditions()).landmarks[-1].state == "unknown"
