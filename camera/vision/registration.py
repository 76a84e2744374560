"""How far the scene has shifted since a reference was taken, from the directions of its edges.

Directions outlast changes of light, and count the same whether an edge is strong or faded by fog.
"""

from typing import NamedTuple

import cv2
import numpy as np

from camera.pictures import Floats, Pixels
from camera.vision.frame import Frame, Layout, Shift

MAX_SHIFT = 0.1  # of the picture's longer side; past it, perspective changes too
_MOVED_SIGMAS = 12  # the few edges left in dense fog can match far away by chance
_CONFIRMED_SIGMAS = 7  # the highest of so many chance values is about 4.3
_CONFIRMED_NEARBY_SIGMAS = 5  # chance seldom puts its peak within the usual shift
_LIKELY_SIGMAS = 4
_USUAL_SHIFT = 0.03
_FAINT_EDGE = 0.03  # in log brightness; fainter edges count for less
_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 16)


class Registration(NamedTuple):
    shift: Shift
    confirmed: bool  # that this is the reference's view


def reference_spectrum(thumbnail: Pixels, layout: Layout) -> Floats:
    """Landmarks count most. The top and bottom count for nothing: a caption never moves with the scene."""
    height, width = thumbnail.shape
    weight = np.zeros((height, width), np.float32)
    weight[height // 8 : -height // 12] = 0.4
    scale = (width / layout.size[0], height / layout.size[1]) * 2
    for x0, y0, x1, y1 in (layout.boxes * scale).astype(int):
        weight[max(y0 - 3, 0) : y1 + 4, max(x0 - 3, 0) : x1 + 4] = 1
    return cv2.dft(_edge_directions(thumbnail) * cv2.blur(weight, (5, 5))[..., None])


def register(frame: Frame, spectrum: Floats) -> Registration:
    product = cv2.mulSpectrums(cv2.dft(_edge_directions(frame.thumbnail)), spectrum, 0, conjB=True)
    match = cv2.extractChannel(cv2.idft(product), 0)
    height, width = match.shape
    _, peak, _, (x, y) = cv2.minMaxLoc(match)
    sigmas = peak / (cv2.norm(match) / match.size**0.5 + 1e-9)
    right = (x + width // 2) % width - width // 2 + _vertex(*match[y].take((x - 1, x, x + 1), mode="wrap"))
    down = (
        (y + height // 2) % height - height // 2 + _vertex(*match[:, x].take((y - 1, y, y + 1), mode="wrap"))
    )
    nearby = max(abs(right), abs(down)) <= _USUAL_SHIFT * max(width, height)
    too_far = max(abs(right), abs(down)) > MAX_SHIFT * max(width, height)
    if sigmas < (_LIKELY_SIGMAS if nearby else _MOVED_SIGMAS if too_far else _CONFIRMED_SIGMAS):
        return Registration((0, 0), confirmed=False)
    shift = right * frame.layout.size[0] / width, down * frame.layout.size[1] / height
    return Registration(shift, confirmed=sigmas >= _CONFIRMED_NEARBY_SIGMAS)


def _edge_directions(thumbnail: Pixels) -> Floats:
    """Unit vectors at twice each edge's angle, so that dark on light equals light on dark."""
    logs = cv2.GaussianBlur(cv2.LUT(thumbnail, _LOG_LEVELS), (3, 3), 0)
    across, down = cv2.Sobel(logs, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(logs, cv2.CV_32F, 0, 1, ksize=1)
    product = cv2.multiply(across, down, scale=2)
    across, down = cv2.multiply(across, across), cv2.multiply(down, down)
    energy = cv2.addWeighted(across, 1, down, 1, _FAINT_EDGE**2)
    doubled = cv2.merge([cv2.divide(across - down, energy), cv2.divide(product, energy)])
    return cv2.subtract(doubled, cv2.blur(doubled, (7, 7)))


def _vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three equally spaced values peaks, from the middle one."""
    return float(0.5 * (before - after) / (before - 2 * peak + after - 1e-9))
