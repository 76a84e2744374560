import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from benchmarks.camera_spoiling import FAULTS as SPOILERS
from benchmarks.camera_spoiling import HARMLESS, spoiled
from camera.analyser import Conditions, ViewAnalyser
from camera.annotation import COLOURS
from camera.pictures import decode, encode_jpeg
from camera.settings import Landmark, VisionSettings
from camera.synthetic import Scene
from tests.support.drawn import DAY, NIGHT, SCENE, altered, make_judge, states

CLEAR = SCENE.render(100_000)
NAMES = [landmark.name for landmark in SCENE.landmarks]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    return make_judge(tmp_path_factory.mktemp("view"))


@pytest.mark.parametrize("sun_deg", [30, -3, -5, -7, -20])
def test_clear_air_is_at_least_the_farthest_landmark_in_any_light(judge, sun_deg):
    result = judge.measure(SCENE.render(100_000, sun_deg), Conditions(sun_elevation_deg=sun_deg))
    assert (result.visibility_m, result.bound) == (10_000, "at_least")


@pytest.mark.parametrize("mor_m", [90, 150, 300, 550, 900, 2000, 5000])
def test_fog_by_day_is_bounded_and_estimated(judge, mor_m):
    result = judge.measure(SCENE.render(mor_m), DAY)
    assert result.bound == "between"
    assert result.visibility_m <= mor_m <= result.upper_m * 1.4
    assert result.estimate_m == pytest.approx(mor_m, rel=0.15)


@pytest.mark.parametrize("sun_deg", [30, -3, -5, -7, -20])
@pytest.mark.parametrize("mor_m", [20, 40, 70, 300])
def test_dense_fog_is_fog_and_never_a_fault(judge, mor_m, sun_deg):
    result = judge.measure(
        SCENE.render(mor_m, sun_deg), Conditions(sun_elevation_deg=sun_deg, sensor_mor_m=mor_m)
    )
    assert result.obscured, result.reason
    assert result.visibility_m <= max(2 * mor_m, 50)


def test_a_bank_is_seen_while_the_sensor_is_clear(judge):
    result = judge.measure(SCENE.render(100, fog_from_m=700), replace(DAY, sensor_mor_m=20_000))
    assert result.limits_m == (650, 1000)


def test_overexposed_fog_is_not_taken_for_glare(judge):
    result = judge.measure(altered(SCENE.render(600), lambda pixels: pixels * 1.22), DAY)
    assert result.obscured
    assert result.visibility_m <= 650


def test_night_is_recognised_without_the_time(judge):
    assert judge.measure(SCENE.render(100_000, -20), Conditions()).light == "night"
    grey_fog = encode_jpeg(decode(SCENE.render(300)), 85)
    assert judge.measure(grey_fog, Conditions()).light == "day"


@pytest.mark.parametrize(("off", "seen_m"), [(NAMES[:1], 10_000), (NAMES[2:5], 10_000), (NAMES[-1:], 6500)])
def test_a_lamp_switched_off_is_not_fog(tmp_path, off, seen_m):
    lamps_only = [replace(landmark, day=False) for landmark in SCENE.landmarks]
    judge = ViewAnalyser(replace(SCENE.view("N", tmp_path), landmark=lamps_only), VisionSettings())
    result = judge.measure(SCENE.render(100_000, -20, lamps_off=off), NIGHT)
    assert (result.visibility_m, result.bound) == (seen_m, "at_least")


def test_blooming_lamps_are_visible(judge):
    def bloom(pixels):
        cores = (pixels.min(axis=2) > 150).astype(np.float32)
        return pixels + 4000 * cv2.GaussianBlur(cores, (0, 0), 4)[..., None]

    assert states(judge.measure(altered(SCENE.render(100_000, -20), bloom), NIGHT)) == "V" * 12


def test_declared_lamps_can_be_seen_but_not_missed_without_a_night_reference(tmp_path):
    view = SCENE.view("N", tmp_path)
    view = replace(view, reference=view.reference[:1])
    fog = SCENE.render(300, -20)
    assert not ViewAnalyser(view, VisionSettings()).measure(fog, NIGHT).obscured
    declared = replace(view, landmark=[replace(landmark, night=True) for landmark in view.landmark])
    result = ViewAnalyser(declared, VisionSettings()).measure(fog, NIGHT)
    assert result.bound == "at_least"
    assert 100 <= result.visibility_m <= 420


@pytest.mark.parametrize("mor_m", [100_000, 500])
def test_a_pointing_error_is_followed(judge, mor_m):
    frame = SCENE.render(mor_m)
    result = judge.measure(altered(frame, lambda pixels: np.roll(pixels, (-11, 23), (0, 1))), DAY)
    assert result.shift_px == pytest.approx((23, -11), abs=1.5)
    assert result.limits_m == judge.measure(frame, DAY).limits_m


def test_another_resolution_gives_the_same_answer(judge):
    frame = SCENE.render(500)
    doubled = altered(frame, lambda pixels: cv2.resize(pixels, None, fx=2, fy=2))
    assert judge.measure(doubled, DAY).limits_m == judge.measure(frame, DAY).limits_m


def card(colour):
    pixels = np.full((540, 960, 3), colour, np.uint8)
    return encode_jpeg(cv2.putText(pixels, "NO SIGNAL", (200, 230), 0, 3, (255, 255, 255), 6), 85)


def colour_bars():
    colours = [(blue, green, red) for green in (191, 0) for red in (191, 0) for blue in (191, 0)]
    return encode_jpeg(np.array([colours], np.uint8).repeat(120, axis=1).repeat(540, axis=0), 85)


FAULTS = {
    "misted": [altered(CLEAR, lambda pixels: 0.4 * cv2.GaussianBlur(pixels, (0, 0), 10) + 110)],
    "blocked": [altered(CLEAR, lambda pixels: pixels * 0 + 10)],
    "glare": [altered(CLEAR, lambda pixels: pixels + 255)],
    "moved": [altered(CLEAR, lambda pixels: np.roll(pixels, 200, 1)), altered(CLEAR, np.flipud)],
    "no_signal": [card((0, 0, 0)), card((200, 0, 0)), colour_bars()],
    "unreadable": [
        b"",
        b"<html>401</html>",
        CLEAR[:400],
        encode_jpeg(decode(CLEAR)[:, :500], 85),
        encode_jpeg(np.vstack([decode(CLEAR)[:200], np.full((340, 960), 128, np.uint8)]), 85),
    ],
}


@pytest.mark.parametrize(
    ("keyword", "frame"),
    [(k, f) for k, frames in FAULTS.items() for f in frames],
    ids=lambda v: v if isinstance(v, str) else "",
)
def test_a_fault_is_unknown_with_its_reason(judge, keyword, frame):
    result = judge.measure(frame, DAY)
    assert (result.visibility_m, result.bound, states(result)) == (None, "unknown", "U" * 12)
    assert result.reason.startswith(keyword)


def test_a_card_at_night_is_not_a_row_of_lamps(judge):
    assert judge.measure(card((0, 0, 0)), NIGHT).bound == "unknown"


def test_another_view_is_not_judged(judge):
    assert judge.measure(Scene(4).render(100_000), DAY).bound == "unknown"


def test_a_milky_window_is_told_from_dense_fog_by_the_sensor(judge):
    assert judge.measure(SCENE.render(20), replace(DAY, sensor_mor_m=15_000)).reason.startswith("misted")


def test_glare_over_far_landmarks_is_not_fog(judge):
    def dazzle(pixels):
        for landmark in SCENE.landmarks[-3:]:
            x0, y0, x1, y1 = landmark.box
            pixels[y0 - 5 : y1 + 5, x0 - 5 : x1 + 5] = 300
        return pixels

    result = judge.measure(altered(CLEAR, dazzle), DAY)
    assert (result.bound, states(result)) == ("at_least", "V" * 9 + "UUU")
    assert result.landmarks[-1].reason.startswith("glare")


def test_a_frozen_camera_is_unknown_until_it_moves_on(tmp_path):
    judge = make_judge(tmp_path)
    frames = [CLEAR, CLEAR, CLEAR, SCENE.render(100_000, seed=1)]
    results = [judge.measure(frame, replace(DAY, time_s=300 * step)) for step, frame in enumerate(frames)]
    assert [(result.reason or "")[:6] for result in results] == ["", "frozen", "frozen", ""]


def test_a_box_without_a_pattern_is_never_judged(tmp_path):
    sky = Landmark(name="sky", distance_m=20_000, box=(400, 20, 460, 60))
    view = replace(SCENE.view("N", tmp_path), landmark=[*SCENE.landmarks, sky])
    result = ViewAnalyser(view, VisionSettings()).measure(CLEAR, DAY)
    assert (result.visibility_m, result.bound, result.landmarks[-1].state) == (10_000, "at_least", "unknown")


def test_the_pictures_show_each_state_in_its_colour(judge):
    frame = SCENE.render(500)
    result, small = judge.measure_and_annotate(frame, DAY)
    assert result == judge.measure(frame, DAY)
    for encoded in (small, judge.picture(frame, result)):
        picture = decode(encoded, colour=True).astype(int)
        for state in ("visible", "hidden"):
            assert (np.abs(picture - COLOURS[state]).sum(axis=2) < 60).sum() > 200
    assert judge.measure_and_annotate(b"junk", DAY)[1] == b""


@pytest.mark.parametrize("change", HARMLESS)
def test_a_harmless_change_makes_neither_fog_nor_a_fault(judge, change):
    assert judge.measure(spoiled(CLEAR, HARMLESS[change], 0), DAY).bound == "at_least"
    assert judge.measure(spoiled(SCENE.render(300), HARMLESS[change], 0), DAY).obscured


@pytest.mark.parametrize("part", [np.s_[:, :500], np.s_[:, 450:], np.s_[:300], np.s_[200:]], ids=str)
def test_a_grey_cover_over_part_of_the_picture_is_not_fog(judge, part):
    def cover(pixels):
        pixels[part] = 150
        return pixels

    assert judge.measure(altered(CLEAR, cover), DAY).reason.startswith("blocked")


def test_an_even_grey_is_fog_only_if_the_sensor_agrees(judge):
    grey = spoiled(CLEAR, SPOILERS["grey"], 0)
    assert judge.measure(grey, DAY).reason.startswith("no_signal")
    assert judge.measure(grey, replace(DAY, sensor_mor_m=40)).bound == "below"


def test_a_night_without_any_light_is_not_fog(judge):
    assert judge.measure(SCENE.render(100_000, -20, lamps_off=NAMES), NIGHT).bound != "below"
    assert judge.measure(altered(CLEAR, lambda pixels: pixels * 0 + 12), NIGHT).bound == "unknown"


def test_something_near_in_the_farthest_box_does_not_clear_the_fog(tmp_path):
    view = SCENE.view("N", tmp_path)
    landmarks = [*view.landmark[1:6], view.landmark[7], replace(view.landmark[0], distance_m=9000)]
    result = ViewAnalyser(replace(view, landmark=landmarks), VisionSettings()).measure(SCENE.render(900), DAY)
    assert result.limits_m == (650, 1600)
    assert "nearer" in result.landmarks[-1].reason


@pytest.mark.parametrize(("kept", "sun_deg", "remedy"), [(0, -20, "night frame"), (1, 30, "daytime frame")])
def test_a_missing_reference_is_named(tmp_path, kept, sun_deg, remedy):
    view = SCENE.view("N", tmp_path)
    judge = ViewAnalyser(replace(view, reference=[view.reference[kept]]), VisionSettings())
    assert remedy in judge.measure(SCENE.render(100, sun_deg), Conditions(sun_elevation_deg=sun_deg)).reason


@pytest.mark.parametrize("seed", [5, 6, 7])
def test_distant_fog_at_night_is_not_taken_for_a_cover(tmp_path, seed):
    scene = Scene(seed, (640, 360))
    analyser = ViewAnalyser(scene.view("W", tmp_path), VisionSettings(), None)
    for number, mor_m in enumerate((3500, 2100, 1300, 890)):
        result = analyser.measure(
            scene.render(mor_m, -40, number), Conditions(60.0 * number, -40, None, 6000)
        )
        assert (result.bound, result.reason) == ("between", None)
