import cv2
import numpy as np
import pytest

from benchmarks.camera_scenes import RealScene
from benchmarks.camera_spoiling import FAULTS, SHAPED_COVERS, laid_over, spoiled
from camera.analyser import Conditions
from camera.pictures import decode
from tests.support.drawn import DAY, SCENE, altered, make_judge

CLEAR = SCENE.render(100_000)


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    return make_judge(tmp_path_factory.mktemp("view"))


@pytest.mark.parametrize("level", [70, 130])
def test_a_round_cover_over_the_far_landmarks_is_not_fog(judge, level):
    def cover(pixels):
        for landmark in SCENE.landmarks[-2:]:
            x0, y0, x1, y1 = landmark.box
            cv2.circle(pixels, ((x0 + x1) // 2, (y0 + y1) // 2), 75, (level,) * 3, -1)
        return pixels

    assert not judge.measure(altered(CLEAR, cover), DAY).obscured


@pytest.mark.parametrize("seed", range(4))
def test_a_slanting_cover_is_not_fog(judge, seed):
    assert not judge.measure(spoiled(CLEAR, SHAPED_COVERS["a slanting cover"], seed), DAY).obscured


@pytest.mark.parametrize("side", [1, -1])
def test_a_bank_over_one_side_of_the_view_still_hides_landmarks(judge, side):
    bank = decode(SCENE.render(100, fog_from_m=500), colour=True)
    opacity = np.tile(0.5 + side * np.linspace(-4, 4, 960, dtype=np.float32), (540, 1))
    result = judge.measure(altered(CLEAR, lambda pixels: laid_over(pixels, opacity, bank)), DAY)
    assert any(landmark.state == "hidden" for landmark in result.landmarks), result.reason


def test_fog_under_a_dark_cover_is_not_at_least_the_foreground(judge):
    def cover(pixels):
        pixels[:290] = 20
        return pixels

    assert judge.measure(altered(SCENE.render(150), cover), DAY).bound == "unknown"


def test_a_chance_spot_in_static_is_not_a_lamp(data_dir):
    scene = RealScene("debilt", data_dir / "frames")
    frame = spoiled(scene.view.reference[0].read_bytes(), FAULTS["static"], 900_132)
    assert scene.judge().measure(frame, Conditions()).bound == "unknown"
