"""How much of each landmark's own pattern survives in a frame.

A pattern is a sample of the edges in a clear reference. Only a frame's contrast at those places and across
those edges counts, so dirt, a spider's web or the soft top of a fog bank does not pass for the landmark.
"""

from typing import NamedTuple

import cv2
import numpy as np

from camera.pictures import GAMMA, Floats, Pixels
from camera.vision.frame import CLIPPED_LEVEL, MARGIN_PX, Layout

POINTS = 128
_FAINTEST_EDGE_LEVELS = (0.8, 1.5)  # that count as pattern, in a clean and in a noisy reference
MIN_EDGE_PX = 8
_SEARCH_PX = 2  # round the registered position, for sway, slight rotation and zoom
_LEVEL_BAND = 0.75  # how nearly all edges run level: 0 for a square, 1 for a line
_BAND_TO_SKYLINE = (1 / 3, 1.4)  # the least and the most that a band survives, against its skyline
_NOISE_LEVELS = 0.15  # the direction of a fainter edge counts for less


def _gaussian(sigma_px: float, radius_px: int, *, slope: bool = False) -> Floats:
    x = np.arange(-radius_px, radius_px + 1, dtype=np.float32)
    bell = np.exp(-x * x / (2 * sigma_px**2))
    kernel: Floats = x * bell / (x * x * bell).sum() if slope else bell / bell.sum()
    return kernel


_SLOPE = _gaussian(1, 5, slope=True)
_BAND_PASS = _SLOPE - _gaussian(2.2, 5, slope=True)  # blind to even gradients of brightness
_SMOOTH = _gaussian(1.1, 3)
_TONE_SLOPE = np.arange(1, 257, dtype=np.float32) ** (GAMMA - 1)


def edges(pixels: Pixels, kernel: Floats = _BAND_PASS) -> Floats:
    """The gradient as complex numbers, in grey levels a pixel."""
    levels = pixels.astype(np.float32)
    across = cv2.sepFilter2D(levels, cv2.CV_32F, kernel, _SMOOTH)
    down = cv2.sepFilter2D(levels, cv2.CV_32F, _SMOOTH, kernel)
    return cv2.merge([across, down]).view(np.complex64)[..., 0]


def edge_points(patch: Pixels) -> tuple[Pixels, Pixels, Floats]:
    """Rows, columns and gradients along the crests of the clear edges inside a patch's margin."""
    gradient = edges(patch)
    strength = np.abs(gradient)
    border = MARGIN_PX + 1
    rows, columns = np.mgrid[border : patch.shape[0] - border, border : patch.shape[1] - border].reshape(
        2, -1
    )
    here = strength[rows, columns]
    normal = gradient[rows, columns] / (here + 1e-6)
    down, right = np.rint(normal.imag).astype(int), np.rint(normal.real).astype(int)
    crest = (here >= strength[rows + down, columns + right]) & (
        here >= strength[rows - down, columns - right]
    )
    # The band-pass filter rings beside an edge, where the plain slope is absent or reversed.
    crest &= (edges(patch, _SLOPE)[rows, columns] * normal.conj()).real > 0.8 * here
    if crest.any():
        above_noise = np.clip(7 * np.quantile(here, 0.25), *_FAINTEST_EDGE_LEVELS)
        crest &= here >= max(0.3 * np.quantile(here[crest], 0.9), above_noise)
    rows, columns = rows[crest], columns[crest]
    return rows, columns, gradient[rows, columns]


def _skyline_of_a_band(columns: Pixels, gradient: Floats) -> Pixels | None:
    """Which of its points are the outline against the sky, if the landmark is long and level like a shore."""
    if len(columns) < POINTS or np.mean((gradient / np.abs(gradient)) ** 2).real > -_LEVEL_BAND:
        return None
    under_sky = np.flatnonzero(gradient.imag < 0)
    highest = np.zeros(len(columns), bool)
    highest[under_sky[np.unique(columns[under_sky], return_index=True)[1]]] = True
    return highest if highest.mean() > 0.2 else None


class Match(NamedTuple):
    survival: float  # the median share of the reference's contrast across its edges
    contrast_levels: float  # the same contrast in grey levels a pixel
    agreement: float  # of the edges' directions: 0 by chance, 1 at best
    distinctness: float  # the agreement that parallel lines alone, such as a horizon, would not give
    level: float  # the median grey level at the edges
    dark_level: float  # and on their dark side
    clipped: float  # the share of the edges that lie in burnt-out white
    encoded_ratio: float  # of the contrast with the reference's own sign, in grey levels
    linear_ratio: float  # the same in linear light
    reference_contrast_levels: float
    reference_level: float
    reference_dark_level: float


class Patterns:
    """The patterns of all landmarks in one reference."""

    def __init__(self, atlas: Pixels, layout: Layout) -> None:
        count, atlas_width = len(layout.slots), atlas.shape[1]
        self.usable = [False] * count
        self.skylines: dict[int, Pixels] = {}
        self._places = np.zeros((count, POINTS), np.intp)
        gradients = np.ones((count, POINTS), np.complex64)
        for index, slot in enumerate(layout.slots):
            rows, columns, gradient = edge_points(atlas[slot])
            if len(rows) >= MIN_EDGE_PX:
                chosen = np.linspace(0, len(rows) - 1, POINTS).astype(int)
                self._places[index] = (
                    (rows[chosen] + slot[0].start) * atlas_width + columns[chosen] + slot[1].start
                )
                gradients[index] = gradient[chosen]
                self.usable[index] = True
                if (skyline := _skyline_of_a_band(columns, gradient)) is not None and skyline[chosen].any():
                    self.skylines[index] = skyline[chosen]
        self._strength = np.abs(gradients)
        self._turn = gradients.conj() / self._strength  # multiplying by it lays each edge's normal along 1
        to_dark = np.rint(-2 * self._turn.real) + np.rint(2 * self._turn.imag) * atlas_width
        self._to_dark_side = to_dark.astype(np.int32)
        dark, self._light_per_level = _sides(atlas, self._places, self._to_dark_side)
        self._medians = _median(np.stack([self._strength, atlas.take(self._places) + np.float32(1), dark]))
        steps = np.arange(-_SEARCH_PX, _SEARCH_PX + 1)
        offsets = (steps[:, None] * atlas_width + steps).ravel()
        self._offsets = offsets[np.argsort(np.hypot(steps[:, None], steps).ravel())]  # a tie stays in place

    def match(self, atlas: Pixels, gradient: Floats, landmarks: list[int]) -> list[Match]:
        places, turn, strength = self._places[landmarks], self._turn[landmarks], self._strength[landmarks]
        # A third of the points choose the position, which leaves chance less to work with.
        hindcasts = gradient.take(places[:, None, ::3] + self._offsets[:, None]) * turn[:, None, ::3]
        places = places + self._offsets[np.add(*_agreements(hindcasts)).argmax(axis=1)][:, None]

        turned = gradient.take(places) * turn
        unsigned, signed = _agreements(turned)
        directions = turned / turn / np.sqrt(np.abs(turned) ** 2 + _NOISE_LEVELS**2)
        parallel = ((directions * directions).mean(axis=1) * (turn * turn).mean(axis=1)).real
        levels = atlas.take(places).astype(np.float32) + 1
        ratio = turned.real / strength
        dark, light_per_level = _sides(atlas, places, self._to_dark_side[landmarks])
        linear = ratio * light_per_level / self._light_per_level[landmarks]
        survival, contrast, level, dark_level, encoded_ratio, linear_ratio = _median(
            np.stack([np.abs(ratio), np.abs(turned.real), levels, dark, ratio, linear])
        )
        # The foot of a band glitters or darkens with the sun, and still shows as a line under a bank of fog.
        for row, index in enumerate(landmarks):
            if index in self.skylines:
                skyline = np.median(np.abs(ratio[row, self.skylines[index]]))
                survival[row] = np.clip(survival[row], *(skyline * limit for limit in _BAND_TO_SKYLINE))
        columns = (
            survival,
            contrast,
            (unsigned + signed) / 2,
            unsigned - parallel,
            level,
            dark_level,
            (levels > CLIPPED_LEVEL).mean(axis=1),
            encoded_ratio,
            linear_ratio,
            *self._medians[:, landmarks],
        )
        return [Match(*row) for row in np.array(columns).T.tolist()]


def _sides(atlas: Pixels, places: Pixels, to_dark_side: Pixels) -> tuple[Floats, Floats]:
    """The grey level on each edge's dark side, and the tone curve's slope across the edge."""
    dark, bright = atlas.take(places + to_dark_side), atlas.take(places - to_dark_side)
    return dark.astype(np.float32), _TONE_SLOPE.take(dark) + _TONE_SLOPE.take(bright)


def _agreements(turned: Floats) -> tuple[Floats, Floats]:
    """Mean cosines of twice the angle, which ignores a swap of light and dark, and of the angle itself."""
    along, across = turned.real * turned.real, turned.imag * turned.imag
    energy = along + across + _NOISE_LEVELS**2
    even = np.full(turned.shape[-1], 1 / turned.shape[-1], np.float32)  # several times faster than mean()
    return ((along - across) / energy) @ even, (turned.real / np.sqrt(energy)) @ even


def _median(values: Floats) -> Floats:
    return np.sort(values, axis=-1)[..., POINTS // 2]
