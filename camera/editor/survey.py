"""Help with choosing landmarks: suggested boxes, warnings about poor ones, and gaps in distance."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import cv2
import numpy as np

from camera.pictures import Floats, Pixels, decode, resized
from camera.settings import Box
from camera.vision.frame import CLIPPED_LEVEL, Frame, Layout, Shift, inside
from camera.vision.patterns import MIN_EDGE_PX, edge_points, edges

_SURVEY_WIDTH_PX = 640
_SUGGESTED_SIDE_PX = 28
_LAMP_PX = 17
_LAMP_LEVELS = 35
_WEAK_LEVELS = 3  # fainter edges sink into noise well before the fog reaches their distance
_GAP_RATIO = 2.5
_NEAR_M = 150
_FOG_M = 1000
_MIST_M = 5000


def candidate_boxes(reference: bytes, size: tuple[int, int], shift: Shift, count: int) -> list[Box]:
    """Boxes that do not overlap, best first: strong edges in two directions by day, lamps by night.

    Here and below, `size` is the first reference's, and `shift` leads from that one to this one.
    """
    width, height = size
    scale = min(_SURVEY_WIDTH_PX / max(width, height), 1)
    grey = resized(decode(reference, width * scale), (round(width * scale), round(height * scale)))
    side = min(_SUGGESTED_SIDE_PX, max(grey.shape) // 14 + 4)
    score: Floats
    if Frame(reference, Layout((width, height), [])).looks_like_night:
        # A lamp stands out in every direction. A lit wall, a mast or a strip of sky goes on along one.
        smooth, diagonal = cv2.GaussianBlur(grey, (0, 0), 1.2), np.eye(_LAMP_PX, dtype=np.uint8)
        lines = (
            diagonal,
            diagonal[::-1].copy(),
            np.ones((1, _LAMP_PX), np.uint8),
            np.ones((_LAMP_PX, 1), np.uint8),
        )
        score = np.min(
            [cv2.morphologyEx(smooth, cv2.MORPH_TOPHAT, line) for line in lines], axis=0
        ) - np.float32(_LAMP_LEVELS)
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
    margin = side // 2 + 2
    score[: max(margin, len(score) // 16)] = score[-max(margin, len(score) // 12) :] = 0  # captions
    score[:, :margin] = score[:, -margin:] = 0
    boxes: list[Box] = []
    while len(boxes) < count:
        _, best, _, (x, y) = cv2.minMaxLoc(score)
        if best <= 0:
            break
        centre = x / scale - shift[0], y / scale - shift[1]
        x0, y0, x1, y1 = (round(value + half * side / 2 / scale) for half in (-1, 1) for value in centre)
        boxes.append((x0, y0, x1, y1))
        score[max(y - side, 0) : y + side + 1, max(x - side, 0) : x + side + 1] = 0
        # A spread of distances is wanted, so favour other objects, and other heights in the picture.
        score[max(y - 3 * side, 0) : y + 3 * side, max(x - 2 * side, 0) : x + 2 * side] *= 0.5
        score[max(y - side // 2, 0) : y + side // 2] *= 0.85
    return boxes


def shape_warnings(box: Box, size: tuple[int, int]) -> list[str]:
    """What makes this box poor in any light."""
    x0, y0, x1, y1 = box
    warnings = []
    if min(x1 - x0, y1 - y0) < 12:
        warnings.append("The box is small. Make it at least 12 pixels wide and high.")
    if (x1 - x0) * (y1 - y0) > size[0] * size[1] / 8:
        warnings.append("The box is large. Everything in it should be at one distance.")
    if min(x0, y0, size[0] - x1, size[1] - y1) < size[0] / 100:
        warnings.append("The box is at the edge of the picture. A small pointing error will cut it off.")
    return warnings


def pattern_warnings(
    reference: bytes, size: tuple[int, int], shift: Shift, boxes: Sequence[Box]
) -> list[list[str]]:
    """For each box, what makes its pattern poor in this daytime reference, though measuring can use it."""
    frame = Frame(reference, Layout(size, boxes))
    atlas = frame.atlas(shift)
    return [
        _pattern_warnings(atlas[slot], crossed=_is_crossed(frame, box))
        for slot, box in zip(frame.layout.slots, (frame.layout.boxes + shift * 2).tolist(), strict=True)
    ]


def _pattern_warnings(patch: Pixels, *, crossed: bool) -> list[str]:
    gradient = edge_points(patch)[2]
    warnings = []
    if len(gradient) < MIN_EDGE_PX or np.median(np.abs(gradient)) < _WEAK_LEVELS:
        warnings.append("The contrast is weak. The landmark will disappear too early as fog thickens.")
    if len(gradient) and abs(np.mean((gradient / np.abs(gradient)) ** 2)) > 0.85:
        warnings.append("All edges run one way, like the top of a fog bank. Include a corner or a mast.")
    if np.mean(inside(patch) >= CLIPPED_LEVEL) > 0.5:
        warnings.append("Most of the box is overexposed. Capture the reference in softer light.")
    if crossed:
        warnings.append("A mast or wall crosses the box. If it is nearer, it will stay visible in fog.")
    return warnings


def _is_crossed(frame: Frame, box: Sequence[float]) -> bool:
    """Whether an upright edge in the box, as strong as its pattern, goes on both above and below it."""
    scale = frame.grey.shape[1] / frame.layout.size[0]
    x0, y0, x1, y1 = (round(value * scale) for value in box)
    reach = max(y1 - y0, 8)
    if y0 < reach or y1 + reach > len(frame.grey) or x0 < 0 or x1 > frame.grey.shape[1]:
        return False
    gradient = edges(frame.grey[y0 - reach : y1 + reach, max(x0 - 6, 0) : x1 + 6])[:, 4:-4]
    least_levels = max(0.3 * np.quantile(np.abs(gradient[reach:-reach]), 0.98), 1.5)
    upright = cv2.dilate((np.abs(gradient.real) > least_levels).astype(np.uint8), np.ones((1, 3), np.uint8))
    return bool(
        (np.min([part.mean(axis=0) for part in np.split(upright, (reach, -reach))], axis=0) > 0.7).any()
    )


def distance_gaps(distances_m: Iterable[float]) -> tuple[list[tuple[float, float | None]], str]:
    """Where the good landmarks of one light leave the visibility poorly bounded, and the same in words."""
    ordered = sorted(set(distances_m))
    if not ordered:
        return [(0, None)], "There is no good landmark."
    gaps: list[tuple[float, float | None]] = [
        (near_m, far_m)
        for near_m, far_m in pairwise(ordered)
        if far_m > _GAP_RATIO * near_m and far_m > _NEAR_M and near_m < _MIST_M
    ]
    places = [f"between {near_m:.0f} and {far_m:.0f} m" for near_m, far_m in gaps]
    effects = ""
    if ordered[0] > _NEAR_M:
        gaps.insert(0, (0, ordered[0]))
        places.insert(0, f"nearer than {ordered[0]:.0f} m")
        effects += " Dense fog cannot be told from a misted window."
    if ordered[-1] < _FOG_M:
        gaps.append((ordered[-1], None))
        places.append(f"farther than {ordered[-1]:.0f} m")
        effects += " This view cannot rule fog out."
    return gaps, f"There is no good landmark {', or '.join(places)}.{effects}" if gaps else ""
