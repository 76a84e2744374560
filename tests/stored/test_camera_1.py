"""A reference that release 0.1.0 learned from a drawn scene. It must serve for ever: never rewrite it."""

import shutil
from pathlib import Path

import msgspec

from camera.analyser import Conditions, ViewAnalyser
from camera.settings import View, VisionSettings
from camera.vision.learning import Learned
from tests.support.drawn import altered

STORED = Path(__file__).with_name("camera_1")


def test_a_learned_reference_is_still_used(tmp_path):
    view = msgspec.json.decode(
        (STORED / "view.json").read_bytes(), type=View, dec_hook=lambda _, name: STORED / name
    )
    (path,) = shutil.copytree(STORED / "learned", tmp_path / "learned").iterdir()
    learned = msgspec.msgpack.decode(path.read_bytes(), type=Learned)
    frame = altered(learned.jpeg, lambda pixels: pixels)  # a duller day than in the configured reference
    conditions = Conditions(learned.time_s + 86_400, 30, 170, None)
    without, with_it = (
        ViewAnalyser(view, VisionSettings(), directory).measure(frame, conditions).landmarks[0].contrast
        for directory in (None, path.parent)
    )
    assert without < 0.8 < 0.9 < with_it
