"""Frames and kinds of spoiling that are kept out of tuning. Score them, but choose nothing by them."""

import numpy as np

from benchmarks.camera_spoiling import Change, blurred, clouds, grid, laid_over
from camera.pictures import Floats

FIRST_SEED = 700_000
ORIGINALS = {
    ("debilt", "clear"): ("1009_0950", "1009_1310", "1009_1630"),
    ("debilt", "fog"): ("1009_0710", "1009_0750", "0219_1000"),
    ("debilt", "clear night"): ("1009_1940", "1009_2220"),
    ("sanjuan", "clear"): ("8085", "8577", "9580"),
    ("sanjuan", "fog"): ("7445", "8479"),
    ("vancouver", "clear"): ("2016060507", "2016100312", "2016101114"),
    ("vancouver_far", "clear night"): ("2016110806", "2016112906"),
    ("twente", "clear"): ("08231750", "08231820"),
    ("poprad", "fog"): ("00150m",),
    ("highway", "fog"): ("02-08-08-10",),
}


def _mud(pixels: Floats, random: np.random.Generator) -> Floats:
    shade = random.uniform(40, 110) * (1 + 0.15 * clouds(pixels, random, 30))
    return laid_over(pixels, (clouds(pixels, random, 9) - 0.2) / 0.2, shade[..., None])


def _runnels(pixels: Floats, random: np.random.Generator) -> Floats:
    """Water that runs down the window in wavering streaks."""
    across = grid(pixels)[0] + 0.05 * clouds(pixels, random, 7)
    wet = np.sin(random.uniform(6, 14) * across + random.uniform(0, 6))
    return laid_over(pixels, wet / 0.3, blurred(pixels, 0.015))


def _slipped_hood(pixels: Floats, random: np.random.Generator) -> Floats:
    along, down = grid(pixels, random.uniform(-15, 15))
    shade = pixels.mean() * random.uniform(0.3, 1.2) * (1 + 0.2 * down + 0.05 * along)
    return laid_over(pixels, (random.uniform(-0.1, 0.5) - down) / 0.1, shade[..., None])


FAULTS: dict[str, Change] = {"mud": _mud, "runnels": _runnels, "a slipped hood": _slipped_hood}
