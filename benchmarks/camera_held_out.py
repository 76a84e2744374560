"""Frames and kinds of spoiling that are kept out of tuning. Score them, but choose nothing by them."""

import cv2
import numpy as np

from benchmarks.camera_spoiling import Change, blurred, grid, laid_over
from camera.pictures import Floats

FIRST_SEED = 900_000
ORIGINALS = {
    ("debilt", "clear"): ("1009_0940", "1009_1250", "1009_1610"),
    ("debilt", "fog"): ("1009_0720", "1009_0830", "0219_0850"),
    ("debilt", "clear night"): ("1009_2010", "1009_2140"),
    ("sanjuan", "clear"): ("8061", "8547", "9575"),
    ("sanjuan", "fog"): ("7575", "8477"),
    ("vancouver", "clear"): ("2016060511", "2016060512", "2016060516"),
    ("vancouver_far", "clear night"): ("2016110406", "2016112806"),
    ("twente", "clear"): ("08231720", "09170520"),
    ("poprad", "fog"): ("00800m",),
    ("highway", "fog"): ("02-08-08-55",),
}


def _clouds(pixels: Floats, random: np.random.Generator, cells: int) -> Floats:
    """Smooth noise from -1 to 1."""
    coarse = random.uniform(-1, 1, (cells, cells)).astype(np.float32)
    return cv2.resize(coarse, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _leaf(pixels: Floats, random: np.random.Generator) -> Floats:
    along, across = grid(pixels, random.uniform(0, 180), random.uniform(-0.4, 0.4, 2))
    inward = 0.5 * (1 - (along / 0.9) ** 2) - np.abs(across)
    shade = random.uniform(30, 120) * (1 + 0.2 * _clouds(pixels, random, 6))
    return laid_over(pixels, inward / 0.04, shade[..., None] * np.float32((0.5, 1, 0.8)))


def _snow(pixels: Floats, random: np.random.Generator) -> Floats:
    inward = grid(pixels)[1] + random.uniform(0, 0.4) + 0.2 * _clouds(pixels, random, 5)
    shade = pixels.mean() * random.uniform(0.9, 1.5) * (1 + 0.06 * _clouds(pixels, random, 8))
    return laid_over(pixels, inward / 0.08, shade[..., None])


def _smear(pixels: Floats, random: np.random.Generator) -> Floats:
    across = grid(pixels, random.uniform(0, 180), random.uniform(-0.3, 0.3, 2))[1]
    return laid_over(pixels, (random.uniform(0.2, 0.4) - np.abs(across)) / 0.1, blurred(pixels, 0.02) + 10)


def _frost(pixels: Floats, random: np.random.Generator) -> Floats:
    inward = np.hypot(*grid(pixels, 0, random.uniform(-0.5, 0.5, 2))) - random.uniform(0.4, 0.7)
    ice = 0.5 * blurred(pixels, 0.04) + 0.6 * pixels.mean() + 4 * _clouds(pixels, random, 60)[..., None]
    return laid_over(pixels, (inward + 0.1 * _clouds(pixels, random, 12)) / 0.1, ice)


def _refracting_drops(pixels: Floats, random: np.random.Generator) -> Floats:
    """Each shows the scene upside down and out of focus."""
    inverted = blurred(pixels, 0.025)[::-1, ::-1]
    for _ in range(4):
        inward = random.uniform(0.15, 0.3) - np.hypot(*grid(pixels, 0, random.uniform(-0.7, 0.7, 2)))
        pixels = laid_over(pixels, inward / 0.03, inverted)
    return pixels


FAULTS: dict[str, Change] = {
    "a leaf": _leaf,
    "heaped snow": _snow,
    "a smear": _smear,
    "frost from the rim": _frost,
    "refracting drops": _refracting_drops,
}
