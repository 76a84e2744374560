"""Lights at night: a spot that is brighter than its surroundings on all sides."""

from functools import cached_property
from typing import NamedTuple

import cv2

from camera.pictures import Pixels
from camera.vision.frame import CLIPPED_LEVEL, MARGIN_PX, inside

_LAMP_LEVELS = 30  # a single hot pixel stays under this once it is smoothed
_FAINTEST_LEVELS = 8
_FAINTEST_SHARE = 0.06
_NOISE_MULTIPLE = 4
_DEPENDABLE_LEVELS = 50  # in a noisy picture a fainter spot is a hot pixel, or comes and goes in clear air
_LAMPS_IN_A_BOX = 3
_BLOOMING_LEVEL = 200
_SEARCH_PX = 3
_RING = ((0, 6), (4, 4), (6, 0), (4, -4))  # and the points opposite; twice as wide for a blooming lamp
_REACH_PX = 12
_SMOOTH = cv2.getGaussianKernel(7, 1.2)


class Lamp(NamedTuple):
    row: int  # within the box
    column: int
    prominence_levels: float


class Spots:
    """How far each pixel of a landmark's box stands above its surroundings."""

    def __init__(self, patch: Pixels) -> None:
        smooth = cv2.sepFilter2D(
            patch, -1, _SMOOTH, _SMOOTH, borderType=cv2.BORDER_REPLICATE | cv2.BORDER_ISOLATED
        )
        self._box = inside(smooth)
        border_px = _REACH_PX - MARGIN_PX
        self._padded = cv2.copyMakeBorder(
            smooth, border_px, border_px, border_px, border_px, cv2.BORDER_REPLICATE
        )
        self._darkest, self._brightest = cv2.minMaxLoc(smooth)[0], cv2.minMaxLoc(self._box)[1]

    def lamps(self) -> list[Lamp]:
        """The brightest lights in the box."""
        prominence = self._prominence.copy()
        found: list[Lamp] = []
        while len(found) < _LAMPS_IN_A_BOX:
            _, peak, _, (column, row) = cv2.minMaxLoc(prominence)
            dependable = found or peak >= min(_DEPENDABLE_LEVELS, 2.5 * self._noise_levels)
            if peak < max(_LAMP_LEVELS, self._noise_levels) or not dependable:
                break
            found.append(Lamp(row, column, peak))
            prominence[_around(row, column, 2 * _SEARCH_PX)] = 0
        return found

    def survival(self, lamps: list[Lamp]) -> float:
        """The share of its prominence that the best of these known lamps keeps; 0 if none shows."""
        best = 0.0
        for row, column, clear_levels in lamps:
            faintest = max(_FAINTEST_LEVELS, _FAINTEST_SHARE * clear_levels, best * clear_levels)
            if self._brightest - self._darkest >= faintest:
                peak = cv2.minMaxLoc(self._prominence[_around(row, column, _SEARCH_PX)])[1]
                if peak >= faintest and peak >= self._noise_levels:
                    best = peak / clear_levels
        return best

    @property
    def flooded(self) -> bool:
        return cv2.mean(self._box)[0] > 0.9 * CLIPPED_LEVEL

    @cached_property
    def _prominence(self) -> Pixels:
        blooming = self._brightest > _BLOOMING_LEVEL
        return cv2.subtract(self._box, cv2.min(self._ring(1), self._ring(2)) if blooming else self._ring(1))

    @cached_property
    def _noise_levels(self) -> float:
        """Noise is the same everywhere, unlike the scene. Its 35th percentile is 1/2.2 of its deviation."""
        grain = cv2.absdiff(self._box, self._pair(0, 3))[::2, ::2].flatten()
        grain.sort(kind="stable")  # a radix sort, for bytes
        return _NOISE_MULTIPLE * 2.2 * float(grain[len(grain) * 35 // 100])

    def _ring(self, scale: int) -> Pixels:
        """The brightest pair of opposite points: an edge or the flank of a halo does not stand above it."""
        a, b, c, d = [self._pair(scale * down, scale * right) for down, right in _RING]
        return cv2.max(cv2.max(a, b), cv2.max(c, d))

    def _pair(self, down: int, right: int) -> Pixels:
        height, width = self._box.shape
        top, left = _REACH_PX + down, _REACH_PX + right
        one = self._padded[top : top + height, left : left + width]
        top, left = _REACH_PX - down, _REACH_PX - right
        return cv2.addWeighted(one, 0.5, self._padded[top : top + height, left : left + width], 0.5, 0)


def _around(row: int, column: int, radius_px: int) -> tuple[slice, slice]:
    return (
        slice(max(row - radius_px, 0), row + radius_px + 1),
        slice(max(column - radius_px, 0), column + radius_px + 1),
    )
