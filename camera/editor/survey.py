"""Help with choosing landmarks: suggested boxes, warnings about poor ones, and gaps in distance."""

from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np

from camera.pictures import Floats, decode, picture_size, resized
from camera.settings import Box
from camera.vision.frame import CLIPPED_LEVEL, Frame, Layout, inside
from camera.vision.lamps import Spots
from camera.vision.patterns import MIN_EDGE_PX, edge_points, edges

_SURVEY_WIDTH_PX = 640
_SUGGESTED_SIDE_PX = 28
_WEAK_LEVELS = 3  # fainter edges sink into noise well before the fog reaches their distance
_GAP_RATIO = 2.5


def suggest_boxes(reference: bytes, count: int = 20) -> list[Box]:
    """Boxes that do not overlap, best first: strong edges in two directions by day, lamps by night."""
    width, height = picture_size(reference)
    scale = min(_SURVEY_WIDTH_PX / max(width, height), 1)
    grey = resized(decode(reference, width * scale), (round(width * scale), round(height * scale)))
    side = min(_SUGGESTED_SIDE_PX, max(grey.shape) // 14 + 4)
    score: Floats
    if Frame(reference, Layout((width, height), [])).looks_like_night:
        score = cv2.GaussianBlur(grey, (0, 0), 1.2) - cv2.medianBlur(grey, 31).astype(np.float32) - 30
    else:
        gradient = edges(grey)
        # Less the part that runs all one way: a lone straight edge is easily mimicked by a fog bank.
        strength = np.abs(gradient)
        doubled = gradient * gradient / (strength + 1e-3)
        total, real, imaginary = (
            cv2.GaussianBlur(np.ascontiguousarray(part), (0, 0), side / 4)
            for part in (strength, doubled.real, doubled.imag)
        )
        score = total - 0.7 * np.hypot(real, imaginary) - 0.6
    input_threads = side // 2 + 2
    score[: max(input_threads, len(score) // 16)] = score[-max(input_threads, len(score) // 12) :] = (
        0  # captions
    )
    score[:, :input_threads] = score[:, -input_threads:] = 0
    boxes: list[Box] = []
    while len(boxes) < count:
        _, best, _, (x, y) = cv2.minMaxLoc(score)
        if best <= 0:
            break
        x0, y0, x1, y1 = (round((value + half * side / 2) / scale) for half in (-1, 1) for value in (x, y))
        boxes.append((x0, y0, x1, y1))
        score[max(y - side, 0) : y + side + 1, max(x - side, 0) : x + side + 1] = 0
        # A spread of distances is wanted, so favour other objects, and other heights in the picture.
        score[max(y - 3 * side, 0) : y + 3 * side, max(x - 2 * side, 0) : x + 2 * side] *= 0.5
        score[max(y - side // 2, 0) : y + side // 2] *= 0.85
    return boxes


def box_warnings(reference: bytes, box: Box) -> list[str]:
    """What makes this box a poor landmark in this reference; nothing for a good one."""
    size = picture_size(reference)
    x0, y0, x1, y1 = box
    if not (0 <= x0 < x1 <= size[0] and 0 <= y0 < y1 <= size[1]):
        return ["The box must lie inside the picture."]
    warnings = []
    if min(x1 - x0, y1 - y0) < 12:
        warnings.append("The box is small: make it at least 12 pixels each way.")
    if (x1 - x0) * (y1 - y0) > size[0] * size[1] / 8:
        warnings.append("The box is large: everything in it should be at one distance.")
    if min(x0, y0, size[0] - x1, size[1] - y1) < size[0] / 100:
        warnings.append("The box is at the picture's edge: a small pointing error cuts it off.")
    layout = Layout(size, [box])
    frame = Frame(reference, layout)
    patch = frame.atlas((0, 0))[layout.slots[0]]
    if frame.looks_like_night:
        if not Spots(patch).lamps():
            warnings.append("No lamp shows in the box, so it will not be used at night.")
        return warnings
    gradient = edge_points(patch)[2]
    if len(gradient) < MIN_EDGE_PX:
        return [*warnings, "The box holds no pattern: include an outline, such as a roof against the sky."]
    if np.median(np.abs(gradient)) < _WEAK_LEVELS:
        warnings.append(
            "The contrast is weak: it will vanish before the fog is as thick as its distance says."
        )
    if abs(np.mean((gradient / np.abs(gradient)) ** 2)) > 0.85:
        warnings.append("Its edges all run one way, as a fog bank's do: include a corner, mast or gable.")
    if np.mean(inside(patch) >= CLIPPED_LEVEL) > 0.5:
        warnings.append("Most of the box is burnt out: take the reference in softer light.")
    if _is_crossed(frame, box):
        warnings.append(
            "A mast or wall runs right through the box: if it is nearer, it will show in any fog."
        )
    return warnings


def _is_crossed(frame: Frame, box: Box) -> bool:
    """Whether an upright edge in the box, as strong as its pattern, goes on both above and below it."""
    scale = frame.grey.shape[1] / frame.layout.size[0]
    x0, y0, x1, y1 = (round(value * scale) for value in box)
    reach = max(y1 - y0, 8)
    if y0 < reach or y1 + reach > len(frame.grey):
        return False
    gradient = edges(frame.grey[y0 - reach : y1 + reach, max(x0 - 6, 0) : x1 + 6])[:, 4:-4]
    least_levels = max(0.3 * np.quantile(np.abs(gradient[reach:-reach]), 0.98), 1.5)
    upright = cv2.dilate((np.abs(gradient.real) > least_levels).astype(np.uint8), np.ones((1, 3), np.uint8))
    return bool(
        (np.min([part.mean(axis=0) for part in np.split(upright, (reach, -reach))], axis=0) > 0.7).any()
    )


def distance_gaps(distances_m: Iterable[float]) -> list[str]:
    """Where one view's landmarks leave the visibility poorly bounded."""
    ordered = sorted(set(distances_m))
    if not ordered:
        return ["The view has no landmarks."]
    gaps = []
    if ordered[0] > 150:
        gaps.append(
            f"Nothing is nearer than {ordered[0]:.0f} m: dense fog cannot be told from a misted window."
        )
    gaps += [
        f"Nothing lies between {near_m:.0f} and {far_m:.0f} m."
        for near_m, far_m in pairwise(ordered)
        if far_m > _GAP_RATIO * near_m and far_m > 150 and near_m < 5000
    ]
    if ordered[-1] < 1000:
        gaps.append(f"Nothing is farther than {ordered[-1]:.0f} m: this view cannot rule fog out.")
    return gaps
