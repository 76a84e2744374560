"""One grey picture at the scales at which it is examined, and where the landmarks lie in it."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from camera.errors import CameraError
from camera.pictures import Floats, Pixels, decode, halved, picture_size, resized
from camera.settings import Box

Shift = tuple[float, float]  # right and down, in the first reference's pixels

MARGIN_PX = 7  # round each patch, for the filters and the local search
CLIPPED_LEVEL = 250
_DETAIL_WIDTH_PX = 1300  # finer detail than this is mostly noise and shake
_PATCH_AREA_PX = 4096
_ATLAS_WIDTH_PX = 384
_NIGHT_SKY_LEVEL = 55
_UNDECODED_LEVEL = 128
_THUMBNAIL_AREA_PX = 240 * 135


class Layout:
    """The geometry of a view. Each box is examined at a level: the number of times the picture is halved."""

    def __init__(self, size: tuple[int, int], boxes: Sequence[Box]) -> None:
        self.size = width, height = size
        self.boxes = np.array(boxes, np.float64).reshape(-1, 4)
        self.levels = [_level(box, width) for box in boxes]
        self.base_level = min([*self.levels, max(int(np.log2(width / 640)), 0)])
        sizes = [
            (round((x1 - x0) / 2**level) + 2 * MARGIN_PX, round((y1 - y0) / 2**level) + 2 * MARGIN_PX)
            for (x0, y0, x1, y1), level in zip(boxes, self.levels, strict=True)
        ]
        self.slots, self.atlas_shape = _shelve(sizes)
        scale = min((_THUMBNAIL_AREA_PX / (width * height)) ** 0.5, 1)
        self.thumbnail_size = (
            cv2.getOptimalDFTSize(round(width * scale)),
            cv2.getOptimalDFTSize(round(height * scale)),
        )

    def in_view(self, shift: Shift) -> Floats:
        """The share of each box that is still inside the picture."""
        boxes = self.boxes + shift * 2
        inside = np.clip(boxes, 0, self.size * 2)
        shares: Floats = np.prod((inside[:, 2:] - inside[:, :2]) / (boxes[:, 2:] - boxes[:, :2]), axis=1)
        return shares


class Frame:
    def __init__(self, encoded: bytes, layout: Layout) -> None:
        """Raises CameraError for a broken picture. One of another resolution is scaled to the layout."""
        self.layout = layout
        self.encoded = encoded
        width, height = layout.size
        base_size = (width >> layout.base_level, height >> layout.base_level)
        self.grey = decode(encoded, base_size[0])
        if abs(self.grey.shape[1] / self.grey.shape[0] * height / width - 1) > 0.03:
            found = "x".join(map(str, picture_size(encoded)))
            raise CameraError(f"the picture is {found}, another shape than the reference's {width}x{height}")
        foot = self.grey[-4:]
        if foot.min() == foot.max() == _UNDECODED_LEVEL and self.grey[len(self.grey) // 8].std() > 0:
            raise CameraError("the picture ends in a grey band, as when a transfer is cut short")
        self.grey = resized(self.grey, base_size)
        self._pyramid = [self.grey]
        level = max(int(np.log2(width / layout.thumbnail_size[0])), layout.base_level)
        self.thumbnail = resized(self.at_level(level), layout.thumbnail_size)

    def at_level(self, level: int) -> Pixels:
        while len(self._pyramid) <= level - self.layout.base_level:
            self._pyramid.append(halved(self._pyramid[-1]))
        return self._pyramid[level - self.layout.base_level]

    def at_least(self, longer_side_px: int) -> Pixels:
        """The smallest of the scales already made that is so large, or else the largest."""
        return next((p for p in reversed(self._pyramid) if max(p.shape) >= longer_side_px), self.grey)

    def atlas(self, shift: Shift) -> Pixels:
        """Every landmark's box with its margin, side by side, so that one call filters them all."""
        layout = self.layout
        atlas = np.zeros(layout.atlas_shape, np.uint8)
        for (x0, y0, x1, y1), level, slot in zip(
            layout.boxes.tolist(), layout.levels, layout.slots, strict=True
        ):
            pixels = self.at_level(level)
            height, width = atlas[slot].shape
            # Whole pixels: interpolation would blur some frames more than others.
            left = round(((x0 + x1) / 2 + shift[0]) / 2**level - width / 2)
            top = round(((y0 + y1) / 2 + shift[1]) / 2**level - height / 2)
            patch = pixels[max(top, 0) : top + height, max(left, 0) : left + width]
            if patch.shape != (height, width):
                rows, columns = np.arange(top, top + height), np.arange(left, left + width)
                patch = pixels.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
            atlas[slot] = patch
        return atlas

    @cached_property
    def _share_up_to_level(self) -> Floats:
        counts = cv2.calcHist([self.thumbnail], [0], None, [256], [0, 256])
        return np.cumsum(counts / self.thumbnail.size)

    def level_at(self, quantile: float) -> int:
        return int(self._share_up_to_level.searchsorted(quantile))

    @cached_property
    def sky_level(self) -> int:
        """The brightness of the bright parts, which shows the exposure and is also that of fog."""
        return max(self.level_at(0.9), 1)

    @cached_property
    def looks_like_night(self) -> bool:
        """Dark, or in the monochrome mode of a camera short of light: colourless, and dim or noisy."""
        if self.sky_level < _NIGHT_SKY_LEVEL:
            return True
        if self.level_at(0.5) > 140:
            return False
        grain = np.median(np.abs(np.diff(self.grey[::8].astype(np.int16))))
        if self.sky_level > 120 and grain < 4:
            return False
        colour = decode(self.encoded, 0, colour=True)
        return bool(np.ptp(colour, axis=2).mean() < 1.5)


def inside(patch: Floats) -> Floats:
    """A patch without its margin."""
    return patch[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX]


def _level(box: Box, picture_width_px: int) -> int:
    width, height = box[2] - box[0], box[3] - box[1]
    level = 0
    while (picture_width_px >> level > _DETAIL_WIDTH_PX and min(width, height) >= 24) or (
        width * height > _PATCH_AREA_PX and min(width, height) >= 48
    ):
        level, width, height = level + 1, width / 2, height / 2
    return level


def _shelve(sizes: list[tuple[int, int]]) -> tuple[list[tuple[slice, slice]], tuple[int, int]]:
    """Pack rectangles in rows, tallest first. Gives each one's place, and the whole's shape."""
    atlas_width = max([_ATLAS_WIDTH_PX, *(width for width, _ in sizes)])
    slots = {}
    left = top = bottom = 0
    for index, (width, height) in sorted(enumerate(sizes), key=lambda item: -item[1][1]):
        if left + width > atlas_width:
            left, top = 0, bottom
        slots[index] = (slice(top, top + height), slice(left, left + width))
        left, bottom = left + width, max(bottom, top + height)
    return [slots[index] for index in range(len(sizes))], (max(bottom, 1), atlas_width)
