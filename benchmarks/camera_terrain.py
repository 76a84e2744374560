"""Fog of known MOR rendered into photographs that have a distance for every pixel."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from camera.analyser import Conditions, ViewAnalyser
from camera.pictures import Floats, Pixels, decode, encode_jpeg
from camera.results import DirectionResult
from camera.settings import Landmark, View, VisionSettings
from camera.vision.patterns import edges

PHOTOGRAPHS = ("matterhorn", "town_alps_1", "town_alps_2")


class Survey(NamedTuple):
    """How the boxes are chosen, and how widely the light varies."""

    box_scale: tuple[float, float] = (1, 1)
    distance_step: float = 1.5
    boxes_a_step: int = 2
    passed_over: float = 0  # the share of each step's boxes, the best, that are not used
    airlight: tuple[float, float] = (0.65, 0.85)
    exposure: tuple[float, float] = (0.7, 1.15)


def random_survey(seed: int) -> Survey:
    """Other sizes of box, fewer and poorer landmarks, and a wider range of light."""
    random = np.random.default_rng(seed)
    return Survey(
        box_scale=(random.uniform(0.7, 1.4), random.uniform(1, 1.6)),
        distance_step=random.uniform(1.4, 2.2),
        boxes_a_step=int(random.integers(1, 3)),
        passed_over=random.uniform(0, 0.2),
        airlight=(0.6, 0.9),
        exposure=(0.6, 1.25),
    )


def within_icao_accuracy(estimate_m: float | None, mor_m: float) -> bool:
    """Annex 3's operationally desirable accuracy."""
    tolerance_m = 50 if mor_m <= 600 else mor_m * (0.1 if mor_m <= 1500 else 0.2)
    return estimate_m is not None and abs(estimate_m - mor_m) <= tolerance_m


def hindcasts(
    path: Path, survey: Survey, gamma: float, count: int, seed: int
) -> Iterator[tuple[float, DirectionResult]]:
    """MOR is drawn evenly in its logarithm, from twice the nearest landmark's distance to 10 km."""
    distance_m = np.load(path.with_name(f"{path.stem}_distance.npz"))["distance_m"].astype(np.float32)
    distance_m[distance_m <= 0] = 1e6
    encoded = path.read_bytes()
    landmarks = _landmarks(encoded, distance_m, survey)
    judge = ViewAnalyser(View(direction="N", reference=[path], landmark=landmarks), VisionSettings())
    light = (decode(encoded, colour=True) / np.float32(255)) ** np.float32(gamma)
    random = np.random.default_rng(seed)
    for mor_m in np.exp(random.uniform(np.log(2 * landmarks[0].distance_m), np.log(10_000), count)).tolist():
        frame = encode_jpeg(
            _fogged(light, distance_m, mor_m, gamma, survey, random), int(random.integers(70, 93))
        )
        yield mor_m, judge.measure(frame, Conditions())


def _landmarks(encoded: bytes, distance_m: Floats, survey: Survey) -> list[Landmark]:
    """For each step in distance, the boxes of a grid with most edge in the clear picture."""
    strength = np.abs(edges(decode(encoded)))
    height, width = distance_m.shape
    box_width = round(max(width // 24, 28) * survey.box_scale[0])
    box_height = round(max(width // 48, 12) * survey.box_scale[1])
    by_step: dict[int, list[tuple[float, Landmark]]] = {}
    # The photographs have black borders.
    for y in range(height // 12, height * 11 // 12 - box_height, box_height // 3):
        for x in range(width // 16, width * 15 // 16 - box_width, box_width):
            area = np.s_[y : y + box_height, x : x + box_width]
            if (box_m := _distance_of(distance_m[area])) is not None:
                mark = Landmark(name=f"{x},{y}", distance_m=box_m, box=(x, y, x + box_width, y + box_height))
                step = int(np.log(box_m) / np.log(survey.distance_step))
                by_step.setdefault(step, []).append((strength[area].mean(), mark))
    chosen = []
    for boxes in by_step.values():
        boxes.sort(key=lambda item: -item[0])
        chosen += [mark for _, mark in boxes[int(survey.passed_over * len(boxes)) :][: survey.boxes_a_step]]
    return sorted(chosen, key=lambda mark: mark.distance_m)


def _distance_of(box_m: Floats) -> float | None:
    """Of a box that lies at one distance, or that shows one ridge against something far behind."""
    front_m = box_m[box_m < 3 * box_m.min()]
    if front_m.size < box_m.size / 3 or front_m.max() > 1.6 * front_m.min() or front_m.min() > 30_000:
        return None
    return float(np.median(front_m))


def _fogged(
    light: Floats, distance_m: Floats, mor_m: float, gamma: float, survey: Survey, random: np.random.Generator
) -> Pixels:
    transmission = (0.05 ** (distance_m / mor_m))[..., None]
    airlight = random.uniform(*survey.airlight) ** gamma
    levels = 255 * cv2.pow(light * transmission + airlight * (1 - transmission), 1 / gamma)
    shake = np.array([[1, 0, random.uniform(-3, 3)], [0, 1, random.uniform(-3, 3)]])
    levels = cv2.warpAffine(levels, shake, distance_m.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    noise = random.uniform(1, 4) * random.standard_normal(distance_m.shape, dtype=np.float32)[..., None]
    pixels: Pixels = np.clip(levels * random.uniform(*survey.exposure) + noise, 0, 255).astype(np.uint8)
    return pixels
