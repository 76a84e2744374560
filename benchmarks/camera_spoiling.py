"""Ways to spoil a real frame: some must leave the verdict as it is, and others must never read as fog."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from camera.pictures import Floats, decode, encode_jpeg

Change = Callable[[Floats, np.random.Generator], Floats]


def spoiled(frame: bytes, change: Change, seed: int) -> bytes:
    random = np.random.default_rng(seed)
    pixels = change(decode(frame, colour=True).astype(np.float32), random)
    return encode_jpeg(np.clip(_noisy(pixels, random, 1.5), 0, 255).astype(np.uint8), 85)


def _noisy(pixels: Floats, random: np.random.Generator, levels: float) -> Floats:
    noisy: Floats = pixels + levels * random.standard_normal(pixels.shape[:2], dtype=np.float32)[..., None]
    return noisy


def _moved(share: float = 0, angle_deg: float = 0, zoom: float = 1) -> Change:
    def change(pixels: Floats, random: np.random.Generator) -> Floats:
        height, width = pixels.shape[:2]
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), angle_deg * random.choice((-1, 1)), zoom)
        matrix[:, 2] += share * random.choice((-1, 1), 2) * (width, height)
        return cv2.warpAffine(pixels, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)

    return change


def _compressed(pixels: Floats, _: np.random.Generator) -> Floats:
    return decode(encode_jpeg(pixels.astype(np.uint8), 30), colour=True)


def blurred(pixels: Floats, share: float) -> Floats:
    small = cv2.resize(pixels, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), share * small.shape[1]), pixels.shape[1::-1])


def grid(pixels: Floats, angle_deg: float = 0, centre: Floats | None = None) -> tuple[Floats, Floats]:
    """Each pixel's place along and across a turned axis. The picture runs from -1 to 1."""
    x, y = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in pixels.shape[1::-1]))
    if centre is not None:
        x, y = x - float(centre[0]), y - float(centre[1])
    cosine, sine = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    return cosine * x + sine * y, cosine * y - sine * x


def laid_over(pixels: Floats, opacity: Floats, cover: Floats | float) -> Floats:
    covered: Floats = pixels + np.clip(opacity, 0, 1)[..., None] * (cover - pixels)
    return covered


def _half_covered(least_level: float, most_level: float) -> Change:
    """From any side, with an edge that is sharp or out of focus."""

    def change(pixels: Floats, random: np.random.Generator) -> Floats:
        across, down = grid(pixels)
        inward = (across, -across, down, -down)[random.integers(4)] + random.uniform(0, 0.3)
        opacity = inward / float(random.choice((0.002, 0.06)))
        return laid_over(pixels, opacity, random.uniform(least_level, most_level))

    return change


def _slanting_cover(pixels: Floats, random: np.random.Generator) -> Floats:
    along, across = grid(pixels, random.uniform(0, 360))
    inward = across + random.uniform(-0.3, 0.3) + random.uniform(-0.4, 0.4) * along**2
    shade = random.uniform(30, 200) * (1 + random.uniform(-0.15, 0.15) * along)
    return laid_over(pixels, inward / random.uniform(0.01, 0.12), shade[..., None])


def _blot(pixels: Floats, random: np.random.Generator) -> Floats:
    inward = random.uniform(0.3, 0.7) - np.hypot(*grid(pixels, 0, random.uniform(-0.5, 0.5, 2)))
    opacity = inward / random.uniform(0.02, 0.12)
    return laid_over(pixels, opacity, float(pixels.mean()) * random.uniform(0.4, 1.5))


def _drops(pixels: Floats, random: np.random.Generator) -> Floats:
    height, width = pixels.shape[:2]
    wet = np.zeros((height, width), np.float32)
    for x, y, radius in random.uniform((0, 0.2, 0.05), (1, 0.8, 0.13), (6, 3)):
        cv2.circle(wet, (round(x * width), round(y * height)), round(radius * width), 1, cv2.FILLED)
    seen: Floats = pixels + blurred(wet, 0.006)[..., None] * (blurred(pixels, 0.03) - pixels)
    return seen


def clouds(pixels: Floats, random: np.random.Generator, cells: int) -> Floats:
    """Smooth noise from -1 to 1."""
    coarse = random.uniform(-1, 1, (cells, cells)).astype(np.float32)
    return cv2.resize(coarse, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _leaf(pixels: Floats, random: np.random.Generator) -> Floats:
    along, across = grid(pixels, random.uniform(0, 180), random.uniform(-0.4, 0.4, 2))
    inward = 0.5 * (1 - (along / 0.9) ** 2) - np.abs(across)
    shade = random.uniform(30, 120) * (1 + 0.2 * clouds(pixels, random, 6))
    return laid_over(pixels, inward / 0.04, shade[..., None] * np.array((0.5, 1, 0.8), np.float32))


def _snow(pixels: Floats, random: np.random.Generator) -> Floats:
    inward = grid(pixels)[1] + random.uniform(0, 0.4) + 0.2 * clouds(pixels, random, 5)
    shade = pixels.mean() * random.uniform(0.9, 1.5) * (1 + 0.06 * clouds(pixels, random, 8))
    return laid_over(pixels, inward / 0.08, shade[..., None])


def _smear(pixels: Floats, random: np.random.Generator) -> Floats:
    across = grid(pixels, random.uniform(0, 180), random.uniform(-0.3, 0.3, 2))[1]
    return laid_over(pixels, (random.uniform(0.2, 0.4) - np.abs(across)) / 0.1, blurred(pixels, 0.02) + 10)


def _frost(pixels: Floats, random: np.random.Generator) -> Floats:
    inward = np.hypot(*grid(pixels, 0, random.uniform(-0.5, 0.5, 2))) - random.uniform(0.4, 0.7)
    ice = 0.5 * blurred(pixels, 0.04) + 0.6 * pixels.mean() + 4 * clouds(pixels, random, 60)[..., None]
    return laid_over(pixels, (inward + 0.1 * clouds(pixels, random, 12)) / 0.1, ice)


def _refracting_drops(pixels: Floats, random: np.random.Generator) -> Floats:
    """Each shows the scene upside down and out of focus."""
    inverted = blurred(pixels, 0.025)[::-1, ::-1]
    for _ in range(4):
        inward = random.uniform(0.15, 0.3) - np.hypot(*grid(pixels, 0, random.uniform(-0.7, 0.7, 2)))
        pixels = laid_over(pixels, inward / 0.03, inverted)
    return pixels


HARMLESS: dict[str, Change] = {
    "shifted by 3 %": _moved(share=0.03),
    "turned by 1°": _moved(angle_deg=1),
    "zoomed by 2 %": _moved(zoom=1.02),
    "darker": lambda pixels, _: pixels * 0.6,
    "brighter": lambda pixels, _: pixels * 1.25,
    "JPEG quality 30": _compressed,
    "colourless": lambda pixels, _: pixels.mean(axis=2, keepdims=True),
    "noisy": lambda pixels, random: _noisy(pixels, random, 7),
    "half the size": lambda pixels, _: cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
}
FAULTS: dict[str, Change] = {
    "black": lambda pixels, _: pixels * 0 + 4,
    "white": lambda pixels, _: pixels * 0 + 255,
    "grey": lambda pixels, random: pixels * 0 + random.uniform(90, 210),
    "static": lambda pixels, random: _noisy(pixels * 0 + 128, random, random.uniform(10, 60)),
    "upside down": lambda pixels, _: pixels[::-1, ::-1],
    "turned away": _moved(share=0.25),
    "turned by 5°": _moved(angle_deg=5),
    "zoomed by 20 %": _moved(zoom=1.2),
    "out of focus": lambda pixels, random: blurred(pixels, random.uniform(0.004, 0.02)),
    "misted": lambda pixels, random: 0.4 * blurred(pixels, random.uniform(0.005, 0.02)) + 110,
    "half covered in black": _half_covered(5, 40),
    "half covered in grey": _half_covered(90, 200),
    "large drops": _drops,
}
SHAPED_COVERS: dict[str, Change] = {
    "a slanting cover": _slanting_cover,
    "a blot": _blot,
    "a leaf": _leaf,
    "heaped snow": _snow,
    "a smear": _smear,
    "frost from the rim": _frost,
    "refracting drops": _refracting_drops,
}
