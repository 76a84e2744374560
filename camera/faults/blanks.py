"""Whether the blank in which landmarks are lost looks as fog would, beside the rest of the scene.

Fog has the sky's brightness, lies in level layers with soft sides, and takes more from what is farther.
A leaf, snow or a drop of any shape breaks one of these rules. A bank over part of the view breaks none.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from camera.pictures import Floats, Pixels
from camera.settings import Box
from camera.vision.frame import CLIPPED_LEVEL, Frame, Shift
from camera.vision.references import Reference

# Slopes are in grey levels for each pixel of the halved thumbnail.
_BLANK_SLOPE = 1.8
_BORDER_SLOPE = 3.2
_BANK_SLOPE = 7  # the side of a fog bank is softer than this
_SCENE_SLOPE = 3
_CELL_PX = 4
_FOG_BRIGHTNESS = 0.88  # of the sky: a blank this bright may be fog, whatever it hides
_NEAR_M = 2000  # a farther landmark may be in cloud or rain, which can be dark
_BANK_M = 500  # the side of a nearer bank is spread over much of the picture
_OUTLINED_M = 300
_AT_HAND_M = 50


class Blank:
    """A frame beside its aligned reference, and the smooth part of it that holds the lost boxes."""

    def __init__(self, frame: Frame, reference: Reference, shift: Shift, lost: Sequence[Box]) -> None:
        """`lost` begins with the nearest."""
        self._now = cv2.pyrDown(frame.thumbnail)
        height, width = self._now.shape
        scale = np.array((width / frame.layout.size[0], height / frame.layout.size[1]))
        right, down = (np.array(shift) - reference.shift) * scale
        self._clear = cv2.warpAffine(
            cv2.pyrDown(reference.thumbnail),
            np.array(((1, 0, right), (0, 1, down))),
            (width, height),
            borderMode=cv2.BORDER_REPLICATE,
        )
        corners = np.maximum((np.array(lost).reshape(-1, 2) + shift) * scale, 0).astype(int).reshape(-1, 4)
        self._boxes = [(slice(y0, y1 + 1), slice(x0, x1 + 1)) for x0, y0, x1, y1 in corners.tolist()]
        self._valid = np.zeros((height, width), bool)  # without captions and the picture's own border
        top = min(height // 12, self._boxes[0][0].start)
        self._valid[top : -height // 10, width // 20 : -width // 20] = True
        self._across, self._down, self._slope = _slopes(self._now)
        self._clear_across, self._clear_down, self._clear_slope = _slopes(self._clear)
        self._level, self._clear_level = (cv2.mean(p[self._boxes[0]])[0] for p in (self._now, self._clear))
        self._sky_levels = frame.sky_level, reference.sky_level
        self.box_width = (lost[0][2] - lost[0][0]) / frame.layout.size[0]
        self.brightness = self._level / frame.sky_level
        self.clear_brightness = self._clear_level / reference.sky_level

    @cached_property
    def area(self) -> Pixels:
        smooth = cv2.erode(((self._slope < _BLANK_SLOPE) & self._valid).view(np.uint8), np.ones((2, 2)))
        count, parts = cv2.connectedComponents(smooth, connectivity=4)
        chosen = np.zeros(count, np.uint8)
        for box in self._boxes:
            sizes = np.bincount(parts[box].ravel(), minlength=1)
            sizes[0] = 0
            chosen[sizes.argmax()] = 1
        chosen[0] = 0
        return chosen.take(np.asarray(parts, np.intp))

    @cached_property
    def border(self) -> Pixels:
        """The blank's edge, where the scene has none. Thin things, such as a spider's web, do not count."""
        new = self._slope > cv2.max(2 * cv2.dilate(self._clear_slope, np.ones((2, 2))), _BORDER_SLOPE)
        new &= self._valid
        if np.count_nonzero(new) < len(new) / 10:
            return np.zeros_like(new)
        across, down, slope = (cv2.blur(part, (5, 5)) for part in (self._across, self._down, self._slope))
        new &= cv2.magnitude(across, down) > 0.8 * slope
        border: Pixels = new & cv2.dilate(self.area, np.ones((9, 9))).view(bool)
        return border

    def steep_border(self, least_slope: float) -> float:
        """The share of the picture's height over which the border is not level."""
        if not self.border.any():
            return 0
        steep = self.border & (np.abs(self._across) > 0.3 * np.abs(self._down)) & (self._slope > least_slope)
        return float(steep.any(axis=1).mean())

    @cached_property
    def is_bordered(self) -> bool:
        return bool(np.count_nonzero(self.border.any(axis=0)) > 0.12 * self.border.shape[1])

    def share(self) -> float:
        return cv2.countNonZero(self.area) / self.area.size

    def foot(self) -> float:
        """The share of the nearest ground that is in the blank."""
        return float(self.area[-len(self.area) // 10 - 3].mean())

    @cached_property
    def _cells(self) -> tuple[Pixels, Pixels, Pixels]:
        """Which cells have something to see in the reference, keep their contrast, and are unchanged."""
        energy, clear_energy = (_in_cells(slope * slope) for slope in (self._slope, self._clear_slope))
        shared = _in_cells(self._across * self._clear_across + self._down * self._clear_down)
        valid = _in_cells(self._valid.astype(np.float32)) > 0.8
        energies = np.sort(clear_energy[valid])
        scene = valid & (clear_energy > max(_SCENE_SLOPE**2, 0.1 * energies[len(energies) * 9 // 10]))
        kept = scene & (energy > 0.25 * clear_energy)
        return scene, kept, kept & (shared > 0.7 * np.sqrt(energy * clear_energy))

    def kept(self) -> float:
        scene, kept, _ = self._cells
        return _count(kept) / max(_count(scene), 1)

    def intact(self, *, as_high: bool = False) -> float:
        """The unchanged share of the scene, or of the part as high as the first box, and so about as far."""
        scene, _, intact = self._cells
        rows = self._boxes[0][0]
        end = (rows.start + rows.stop) // (2 * _CELL_PX) + 1 if as_high else None
        return _count(intact[:end]) / max(_count(scene[:end]), 4)

    def smudges(self) -> int:
        """Dark cells round the first box that have lost their detail, but have not paled as in fog."""
        scene, kept, _ = self._cells
        now, clear = _in_cells(self._now) / self._sky_levels[0], _in_cells(self._clear) / self._sky_levels[1]
        smudged = scene & ~kept & (clear < 0.75) & (now < clear + 0.3 * (1 - clear))
        near = tuple(
            slice(max(side.start // _CELL_PX - 1, 0), side.stop // _CELL_PX + 2) for side in self._boxes[0]
        )
        return _count(smudged[near])

    @cached_property
    def is_even(self) -> bool:
        """Large, not burnt out, and without the shading that the sky and the lens give to fog."""
        if self.share() < 0.1:
            return False
        level, spread = cv2.meanStdDev(self._now, mask=cv2.erode(self.area, np.ones((3, 3))))
        return bool(spread.item() < 0.8 and level.item() < 0.95 * CLIPPED_LEVEL)

    def against_intact(self) -> tuple[float, float]:
        """The first box's brightness as a multiple of the unchanged scene's, now and in the reference."""
        now, clear = (_in_cells(pixels)[self._cells[2]].mean() + 1 for pixels in (self._now, self._clear))
        return self._level / now, self._clear_level / clear


def blank_fault(blank: Blank, limits_m: tuple[float, float], dark: bool) -> str | None:
    seen_m, hidden_m = limits_m
    fault = _shape_fault(blank, seen_m, hidden_m, dark)
    if hidden_m < math.inf:
        fault = fault or _brightness_fault(blank, hidden_m, dark)
        fault = fault or (None if dark else _surroundings_fault(blank, seen_m, hidden_m))
    return fault


def _shape_fault(blank: Blank, seen_m: float, hidden_m: float, dark: bool) -> str | None:
    if dark and seen_m >= _OUTLINED_M:  # distant fog glows, and outlines the dark ground in front of it
        return None
    may_be_bank = not dark and blank.brightness > _FOG_BRIGHTNESS and hidden_m > _BANK_M
    if blank.steep_border(_BANK_SLOPE if may_be_bank else 0) > 0.13:
        return "blocked: the landmarks are lost in a blank with a border that fog does not have"
    # Fog that hides the nearest ground hides the sky too.
    if blank.foot() > 0.5 and (blank.is_bordered or (blank.share() < 0.55 and (not seen_m or blank.is_even))):
        return "blocked: something covers the lower part of the picture"
    if not dark and blank.brightness < min(0.3, blank.clear_brightness / 2) and blank.share() > 0.15:
        return "blocked: something dark covers part of the picture"
    return None


def _brightness_fault(blank: Blank, hidden_m: float, dark: bool) -> str | None:
    """Fog makes a box paler beside the ground that is still seen."""
    dim = dark or blank.brightness <= _FOG_BRIGHTNESS
    little_paler = blank.brightness < blank.clear_brightness + 0.35
    even = hidden_m <= _NEAR_M and little_paler and blank.is_even
    if not (dim or even) or blank.intact() < 0.02:
        return None
    now, clear = blank.against_intact()
    sky_darkened = blank.clear_brightness > 0.9 and blank.brightness < 0.55
    if (
        (even and now < (0.7 if dark else 1.05) * clear)
        or (not dark and blank.intact() > 0.3 and (sky_darkened or now < min(0.8, 0.65 * clear)))
        or (blank.is_bordered and blank.intact() > 0.05 and now < min(0.6, 0.4 * clear))
    ):
        return "blocked: the landmarks are lost in something darker than fog"
    return None


def _surroundings_fault(blank: Blank, seen_m: float, hidden_m: float) -> str | None:
    kept, intact = blank.kept(), blank.intact()
    if hidden_m <= _AT_HAND_M and (intact > 0.2 or (not seen_m and kept > 0.3)):
        return "blocked: the nearest landmarks are gone, but much of the scene is clear"
    if hidden_m <= _BANK_M and kept > 0.55 and intact < kept / 3:
        return "moved: the picture is full of detail, but little of it is in its place"
    if intact <= 0.2:
        return None
    # A dark bank can pass for a smudge on a long shore, and its top for the skyline.
    long = blank.box_width > 0.3
    smudged = not long and hidden_m <= _NEAR_M and blank.smudges() >= (1 if intact > 0.45 else 5)
    paled = blank.brightness > min(
        blank.clear_brightness + 0.25 * abs(1 - blank.clear_brightness), _FOG_BRIGHTNESS
    )
    if smudged or (not paled and intact > 0.3 and blank.intact(as_high=True) > (0.52 if long else 0.22)):
        return "wet: a landmark is blotted out, but it is no paler and the scene beside it is clear"
    return None


def _count(mask: Pixels) -> int:
    return int(np.count_nonzero(mask))


def _slopes(pixels: Pixels) -> tuple[Floats, Floats, Floats]:
    across = cv2.Sobel(pixels, cv2.CV_32F, 1, 0, scale=1 / 8)
    down = cv2.Sobel(pixels, cv2.CV_32F, 0, 1, scale=1 / 8)
    return across, down, cv2.magnitude(across, down)


def _in_cells(values: Floats) -> Floats:
    return cv2.blur(values, (_CELL_PX, _CELL_PX))[_CELL_PX // 2 :: _CELL_PX, _CELL_PX // 2 :: _CELL_PX]
