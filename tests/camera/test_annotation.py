import numpy as np

from camera.annotation import annotate
from camera.pictures import decode
from camera.results import DirectionResult, LandmarkResult
from camera.settings import Landmark


def marked(state):
    """Where the mark is, without its colour: along the frame's lower edge, and in its middle."""
    result = DirectionResult(
        direction="N",
        bearing_deg=0,
        visibility_m=300,
        bound="at_least",
        landmarks=[LandmarkResult("mast", 300, state)],
    )
    landmark = Landmark(name="mast", distance_m=300, box=(100, 100, 160, 160))
    picture = decode(annotate(np.zeros((240, 320), np.uint8), 320, result, [landmark], (320, 240)))[20:] > 50
    return picture[160, 100:161].mean(), picture[128:133, 128:133].any()


def test_the_marks_differ_in_shape():
    assert marked("visible") == (1, False)
    assert marked("hidden") == (1, True)
    drawn_share, crossed = marked("unknown")
    assert 0.3 < drawn_share < 0.7 and not crossed
