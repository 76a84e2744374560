"""A small picture of a view, with each landmark marked as visible, hidden or unknown."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from camera.pictures import Pixels, encode_jpeg, resized
from camera.results import DirectionResult, State
from camera.settings import Landmark

COLOURS = {"visible": (60, 200, 40), "hidden": (40, 40, 235), "unknown": (150, 150, 150)}  # BGR
_BANNER_PX = 20
_DASH_PX = 3
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotate(
    pixels: Pixels,
    longer_side_px: int,
    result: DirectionResult,
    landmarks: Sequence[Landmark],
    reference_size: tuple[int, int],
) -> bytes:
    """A JPEG, from a grey or coloured picture of any size."""
    scale = longer_side_px / max(reference_size)
    picture = resized(pixels, (round(reference_size[0] * scale), round(reference_size[1] * scale)))
    picture = cv2.copyMakeBorder(picture, _BANNER_PX, 0, 0, 0, cv2.BORDER_CONSTANT, value=(0, 0, 0))
    if picture.ndim == 2:
        picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
    view = picture[_BANNER_PX:]
    labelled, labels = np.zeros(view.shape[:2], bool), []
    right, down = result.shift_px or (0, 0)
    for landmark, detected in zip(landmarks, result.landmarks, strict=True):
        x0, y0, x1, y1 = landmark.box
        left, top = round((x0 + right) * scale), round((y0 + down) * scale)
        corner = round((x1 + right) * scale), round((y1 + down) * scale)
        _mark(view, (left, top), corner, detected.state)
        label = _label(landmark.distance_m, detected.state)
        row, column = max(top - len(label), 0), max(left, 0)
        area = np.s_[row : row + len(label), column : column + label.shape[1]]
        # Part of a number would read as another number.
        if view[area].shape == label.shape and not np.count_nonzero(labelled[area]):
            labelled[area] = True
            labels.append((area, label))
    for area, label in labels:
        view[area] = label
    cv2.putText(picture, f"{result.direction}: {_summary(result)}", (5, 15), _FONT, 0.45, (255, 255, 255))
    return encode_jpeg(picture, quality=75)


def _mark(view: Pixels, corner: tuple[int, int], opposite: tuple[int, int], state: State) -> None:
    """A thin, a thick and crossed, or a dashed frame: the shape tells the state without the colour."""
    (left, top), (right, bottom), colour = corner, opposite, COLOURS[state]
    if state == "unknown":
        across = [(x, min(x + _DASH_PX - 1, right)) for x in range(left, right + 1, 2 * _DASH_PX)]
        down = [(y, min(y + _DASH_PX - 1, bottom)) for y in range(top, bottom + 1, 2 * _DASH_PX)]
        dashes = [[(x0, y), (x1, y)] for x0, x1 in across for y in (top, bottom)]
        dashes += [[(x, y0), (x, y1)] for y0, y1 in down for x in (left, right)]
        cv2.polylines(view, list(np.array(dashes, np.int32)), False, colour)
        return
    cv2.rectangle(view, corner, opposite, colour, 1)
    if state == "hidden":
        cv2.rectangle(view, (left - 1, top - 1), (right + 1, bottom + 1), colour, 1)
        cv2.line(view, corner, opposite, colour)
        cv2.line(view, (left, bottom), (right, top), colour)


@lru_cache(maxsize=1024)
def _label(distance_m: float, state: State) -> Pixels:
    text = _distance(distance_m)
    (width, height), _ = cv2.getTextSize(text, _FONT, 0.33, 1)
    label = np.full((height + 3, width + 2, 3), COLOURS[state], np.uint8)
    return cv2.putText(label, text, (1, height), _FONT, 0.33, (0, 0, 0))


def _summary(result: DirectionResult) -> str:
    if result.visibility_m is None:
        return f"unknown ({result.reason})"
    if result.bound == "between" and result.upper_m:
        return f"{_distance(result.visibility_m)} to {_distance(result.upper_m)}"
    return f"{result.bound.replace('_', ' ')} {_distance(result.visibility_m)}"


def _distance(distance_m: float) -> str:
    return f"{distance_m:.0f} m" if distance_m < 1000 else f"{distance_m / 1000:.3g} km"
