"""Boxes whose pattern hangs in the sky. That is a cloud, or dirt on the window, which shows in any fog.

A landmark stands on the ground, so its outline runs on into the skyline. Dirt makes islands of edges, with
nothing but sky above and round them.
"""

from typing import NamedTuple

import cv2
import numpy as np

from camera.pictures import Floats, Pixels
from camera.vision.frame import Frame, Shift
from camera.vision.patterns import edges

_WIDTH_PX = 1000  # the most at which the picture is examined
_SPECK = 0.04  # of the picture's width: anything narrower is not the scene's broad shape
_RIDGE = 0.2  # of the width: a pale ridge may pass for sky, but its outline is this long
_RIDGE_HEIGHT = 0.17  # of the height: an outline that stays farther above the ground is a cloud
_RIM = 0.012  # of the width: the picture's own border, and what is as good as on the skyline
_ROUGH_LEVELS = 0.9
_SKY_STEP_LEVELS = 30  # across four pixels; clouds are softer than a skyline
_SKY_BRIGHTNESS = 0.62  # of the brightest part above
_JOINING_SHARE = 0.3  # of a pattern's strength: an edge this strong joins it to the ground
_JOINING_LEVELS = (1.0, 4.0)


class SkyBoxes(NamedTuple):
    aloft: set[int]  # above the skyline, as the top of a mast is
    floating: set[int]  # with most of their edges on islands in the sky


def sky_boxes(frame: Frame, shift: Shift) -> SkyBoxes:
    """The landmarks' numbers, from a clear daytime frame."""
    level = frame.layout.base_level
    while frame.at_level(level).shape[1] > _WIDTH_PX:
        level += 1
    grey = frame.at_level(level)
    strength = np.abs(edges(grey))
    sky = _open_sky(grey, strength, frame.sky_level)
    found = SkyBoxes(set(), set())
    boxes = np.maximum(np.rint((frame.layout.boxes + shift * 2) / 2**level), 0).astype(int)
    for index, (x0, y0, x1, y1) in enumerate(boxes.tolist()):
        box = slice(y0, y1), slice(x0, x1)
        sky_share = sky[box].sum() / max(sky[box].size, 1)
        if sky_share > 0.7:
            found.aloft.add(index)
        if sky_share > 0.5 and _floats(strength, sky, box):
            found.floating.add(index)
    return found


def _open_sky(grey: Pixels, strength: Floats, sky_level: int) -> Pixels:
    """From the top of each column down to the first broad thing that is dark, rough or sharply bordered."""
    height, width = grey.shape
    speck_px = round(_SPECK * width) | 1
    broad = cv2.medianBlur(grey, speck_px)
    step = cv2.morphologyEx(broad, cv2.MORPH_GRADIENT, np.ones((5, 1), np.uint8))
    brightest = np.maximum(np.maximum.accumulate(broad), sky_level)
    ground = broad < _SKY_BRIGHTNESS * brightest
    ground |= cv2.blur((strength > _ROUGH_LEVELS).astype(np.float32), (speck_px, speck_px)) > 0.7
    caption_px, rim_px = height // 12, round(_RIM * width)
    ground[:caption_px] = False
    ground[height * 3 // 4 :] = True
    low = np.arange(height)[:, None] > np.maximum(ground.argmax(axis=0) - _RIDGE_HEIGHT * height, caption_px)
    ground |= low & (step > _SKY_STEP_LEVELS)
    skyline = ground.argmax(axis=0)
    sky: Pixels = np.arange(height)[:, None] < np.where(skyline > caption_px, skyline - rim_px, 0)
    return sky


def _floats(strength: Floats, sky: Pixels, box: tuple[slice, slice]) -> bool:
    height, width = sky.shape
    strong_levels = float(np.quantile(strength[box], 0.98))
    joining_levels = float(np.clip(_JOINING_SHARE * strong_levels, *_JOINING_LEVELS))
    pattern = strength[box] > max(0.4 * strong_levels, joining_levels)
    joining = (strength > joining_levels).astype(np.uint8)
    rim_px = max(round(_RIM * width), 1)
    joining[: height // 20] = joining[:, :rim_px] = joining[:, -rim_px:] = 0
    count, parts, sizes, _ = cv2.connectedComponentsWithStats(joining)
    grounded = np.bincount(parts[~sky], minlength=count) > 0
    bottoms = sizes[:, cv2.CC_STAT_TOP] + sizes[:, cv2.CC_STAT_HEIGHT]
    low = bottoms > sky[:, box[1]].sum(axis=0).mean() - _RIDGE_HEIGHT * height
    grounded |= low & (sizes[:, cv2.CC_STAT_WIDTH] > _RIDGE * width)
    grounded[0] = False
    return bool(2 * grounded[np.asarray(parts[box][pattern], np.intp)].sum() <= pattern.sum())
