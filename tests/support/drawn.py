"""A drawn scene with its judge, and ways to spoil its frames."""

import numpy as np

from camera.analyser import Conditions, ViewAnalyser
from camera.pictures import decode, encode_jpeg
from camera.settings import VisionSettings
from camera.synthetic import Scene

SCENE = Scene(3)
DAY = Conditions(sun_elevation_deg=30)
NIGHT = Conditions(sun_elevation_deg=-20)


def make_judge(directory, learned_directory=None, **settings):
    return ViewAnalyser(SCENE.view("N", directory), VisionSettings(**settings), learned_directory)


def altered(frame, change):
    pixels = change(decode(frame, colour=True).astype(np.float32))
    noise = np.random.default_rng(0).normal(0, 1.5, pixels.shape[:2])[..., None]
    return encode_jpeg(np.clip(pixels + noise, 0, 255).astype(np.uint8), 85)


def states(result):
    return "".join(landmark.state[0].upper() for landmark in result.landmarks)
