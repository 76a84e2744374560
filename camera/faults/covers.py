"""Whether something smooth, such as a leaf, snow or a slipped hood, covers part of the picture.

Like fog it leaves a blank. Unlike fog it ends at a border that is not in the scene.
"""

import cv2
import numpy as np

from camera.pictures import Floats, Pixels
from camera.vision.frame import Frame, Shift
from camera.vision.references import Reference

_LEAST_COVER = 0.15  # of the picture's width or height
_BORDER_LEVELS = 8
_BLANK_LEVELS = 1.2  # the mean step between neighbours in a thumbnail
_SOFT_BORDER_PX = 10


def cover_fault(frame: Frame, reference: Reference, shift: Shift) -> str | None:
    height = len(frame.thumbnail)
    rows = slice(height // 10, -height // 10)  # captions
    now, clear = frame.thumbnail[rows], reference.thumbnail[rows]
    down_px = (shift[1] - reference.shift[1]) * height / frame.layout.size[1]
    if _from_a_side(now, clear) or _from_above_or_below(now, clear, round(down_px)):
        return "blocked: something covers part of the picture"
    return None


def _from_a_side(now: Pixels, clear: Pixels) -> bool:
    """Blank from sky to foreground, beside a part that is as clear as ever."""
    detail = _mean_steps(now, axis=0)
    blank = detail < _BLANK_LEVELS
    if blank.mean() < _LEAST_COVER:
        return False
    clear_detail = _mean_steps(clear, axis=0)
    if np.mean(blank & (detail < 0.15 * clear_detail)) < _LEAST_COVER:
        return False
    if np.mean(detail > 0.4 * clear_detail) < _LEAST_COVER:
        return False
    across = cv2.absdiff(now[::2, _SOFT_BORDER_PX:], now[::2, :-_SOFT_BORDER_PX])
    borders = (across > _BORDER_LEVELS).mean(axis=0) > 0.6
    return bool((borders & (blank[_SOFT_BORDER_PX:] != blank[:-_SOFT_BORDER_PX])).any())


def _from_above_or_below(now: Pixels, clear: Pixels, down_px: int) -> bool:
    """Fog lies in level layers too, so here the border must be sharp."""
    borders = np.flatnonzero(_sharp_row_shares(now) > 0.75)
    if not len(borders):
        return False
    detail, in_scene = _mean_steps(now, axis=1), _sharp_row_shares(clear)
    reach = len(now) // 25
    for row in borders.tolist():
        if in_scene[max(row - down_px - reach, 0) : max(row - down_px + reach, 0) + 1].max(initial=0) < 0.6:
            for side in (detail[: max(row - 2, 0)], detail[row + 4 :]):
                if len(side) > _LEAST_COVER * len(now) and side.max() < _BLANK_LEVELS:
                    return True
    return False


def _mean_steps(pixels: Pixels, axis: int) -> Floats:
    """The fine detail of each column (axis 0) or row (axis 1), which is none for even shading."""
    one, other = (pixels[1:], pixels[:-1]) if axis == 0 else (pixels[:, 1:], pixels[:, :-1])
    return cv2.reduce(cv2.absdiff(one, other), axis, cv2.REDUCE_AVG, dtype=cv2.CV_32F).ravel()


def _sharp_row_shares(pixels: Pixels) -> Floats:
    sharp = cv2.threshold(cv2.absdiff(pixels[2:], pixels[:-2]), 2 * _BORDER_LEVELS, 1, cv2.THRESH_BINARY)[1]
    return cv2.reduce(sharp, 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F).ravel()
