"""Frames that say nothing about the weather. Each check gives a reason, as "keyword: explanation"."""

import math
import zlib

import cv2
import numpy as np

from camera.pictures import Pixels
from camera.vision.detections import CHANGED, GLARE, UNLIT, Detection
from camera.vision.frame import CLIPPED_LEVEL, Frame
from camera.vision.references import Reference
from camera.vision.registration import MAX_SHIFT, Registration

_FOREIGN_EDGE_SHARE = 0.035  # dirt and webs on the window stay under this
_EDGE_LEVELS = 24


class FreezeDetector:
    """A live camera's noise never repeats."""

    def __init__(self) -> None:
        self._first_seen: tuple[int, float] | None = None

    def fault(self, frame: Frame, time_s: float | None) -> str | None:
        if time_s is None:
            return None
        checksum = zlib.crc32(_without_captions(frame.grey)[::4].tobytes())  # a caption's clock may still run
        if self._first_seen is None or self._first_seen[0] != checksum:
            self._first_seen = checksum, time_s
        return "frozen: the camera sends the same picture again" if time_s != self._first_seen[1] else None


def view_fault(
    frame: Frame,
    reference: Reference,
    registration: Registration,
    detections: list[Detection],
    expect_light: bool,
    sensed_fog: bool,
) -> str | None:
    """Whether this is the view at all. Dense fog leaves little to recognise, but nothing foreign either."""
    if registration.confirmed and max(map(abs, registration.shift)) > MAX_SHIFT * max(frame.layout.size):
        right, down = registration.shift
        return f"moved: the scene is {right:.0f} pixels right and {down:.0f} down from its reference"
    visible = [seen for seen in detections if seen.state == "visible"]
    changed = sum(seen.reason == CHANGED for seen in detections)
    # A few spots on black can match by chance, as the letters of a card do.
    recognised = registration.confirmed and (expect_light or len(visible) > 1)
    if recognised and visible and changed <= 2 * len(visible):
        return None
    if frame.level_at(0.5) >= CLIPPED_LEVEL and not visible:
        return "glare: most of the picture is burnt out"
    edge_share = _edge_share(frame.thumbnail)
    if not recognised and (blank := _blank_fault(frame, reference, edge_share, expect_light)):
        return blank
    if not registration.confirmed and _bar_count(frame.thumbnail) >= _bar_count(reference.thumbnail) + 3:
        return "no_signal: the picture is a test pattern"
    lamps = [seen for seen in visible if seen.lamp]
    if not registration.confirmed and lamps:
        if _is_even(frame) and not sensed_fog:
            return "no_signal: the picture is even noise, without the glow that lamps have"
        missed_m = [seen.landmark.distance_m for seen in detections if seen.reason == UNLIT]
        if len(visible) == 1 and lamps[0].landmark.distance_m > min(missed_m, default=math.inf):
            return "unlit: one far spot of light is all that matches the view"
    certain = sum(
        bool(seen.lamp) or (seen.match is not None and seen.match.agreement >= 0.5) for seen in visible
    )
    if certain and 2 * certain >= sum(seen.state != "unknown" for seen in detections) + changed:
        return None
    glimpsed = registration.confirmed or any(seen.match and seen.match.agreement >= 0.25 for seen in visible)
    if not glimpsed and not sensed_fog and _is_even(frame):
        return "no_signal: the picture is an even grey, without the shading that fog has"
    if not expect_light and not reference.night:
        return "dark: it is night; add a clear night frame to the view's references"
    if expect_light and reference.night:
        return "featureless: it is day; add a clear daytime frame to the view's references"
    foreign_share = max(0.4 * _edge_share(reference.thumbnail), 0.002)
    if not visible and not reference.night:
        foreign_share = min(foreign_share, _FOREIGN_EDGE_SHARE)
    if not reference.night and _is_horizon_blank(frame, reference, detections):
        # It may be fog, over a foreground that tide, snow or mowing has changed.
        edge_share = max(_new_edge_share(frame.thumbnail, reference.thumbnail), 0.6 * edge_share)
    if (edge_share > foreign_share and not registration.confirmed) or 2 * changed > len(detections):
        return "moved: the picture does not show this view, or something stands in front of it"
    return None


def lamp_fault(
    frame: Frame, reference: Reference, registration: Registration, detections: list[Detection]
) -> str | None:
    """Why lamps may be missing at night, other than fog. Fog glows, and it adds no new lights."""
    if registration.confirmed:
        return None
    glows = frame.level_at(0.5) > 1.2 * reference.median_level + 4
    lit = np.mean(_without_captions(frame.thumbnail) >= 50) > 0.001
    if not glows and not lit and all((seen.contrast or 0) < 0.25 for seen in detections):
        return "blocked: no light shows at all, as under a cover or in a power cut"
    new_share = _new_edge_share(frame.thumbnail, reference.thumbnail)
    if new_share > max(0.002, 0.3 * _edge_share(frame.thumbnail)):
        return "moved: the lights are not where the reference has them"
    return None


def _blank_fault(frame: Frame, reference: Reference, edge_share: float, expect_light: bool) -> str | None:
    if expect_light and frame.level_at(0.995) < 50:
        return "blocked: the picture is dark"
    sample = _without_captions(frame.grey)[::3, ::3]
    counts = np.bincount(sample.ravel())
    flat_share = counts.max() / sample.size
    # A night sky can be one flat black, and compression flattens fog, but fog has no lettering on it.
    lettered = edge_share > 0.005 and flat_share > (0.6 if expect_light or counts.argmax() > 30 else 0.85)
    if flat_share > 0.97 or lettered:
        return "no_signal: the picture is a flat colour or a card"
    if frame.level_at(0.5) < 0.3 * reference.median_level and (reference.night or expect_light):
        return "blocked: the picture is much darker than its reference"
    return None


def _is_horizon_blank(frame: Frame, reference: Reference, detections: list[Detection]) -> bool:
    """Whether the farthest landmark is hidden, and little is left at its height in the picture."""
    farthest = max(detections, key=lambda seen: (seen.reason != GLARE, seen.landmark.distance_m))
    if farthest.state != "hidden":
        return False
    height = len(frame.thumbnail)
    top, bottom = (round(y * height / frame.layout.size[1]) for y in farthest.landmark.box[1::2])
    rows = slice(max(top - height // 20, 0), bottom + height // 20)
    return _edge_share(frame.thumbnail[rows]) < 0.25 * _edge_share(reference.thumbnail[rows])


def _is_even(frame: Frame) -> bool:
    """Lit, and as bright in one part as in another. A lens darkens the corners of the densest fog."""
    parts = cv2.resize(_without_captions(frame.thumbnail), (4, 3), interpolation=cv2.INTER_AREA)
    return bool(parts.min() > 50 and np.ptp(parts) <= 3)


def _bar_count(thumbnail: Pixels) -> int:
    """The sharp upright borders that run down half of the picture."""
    steps = thumbnail[:, 2:].astype(np.int16) - thumbnail[:, :-2]
    borders = np.abs(np.median(steps, axis=0)) > 6
    return int(np.count_nonzero(borders[1:] & ~borders[:-1]))


def commonest_reason(detections: list[Detection], explanation: str = "no landmark can be judged") -> str:
    """Why none of these landmarks could be judged."""
    reasons = [seen.reason for seen in detections if seen.reason]
    keyword = (GLARE if GLARE in reasons else max(reasons, key=reasons.count)).partition(":")[0]
    return f"{keyword}: {explanation}"


def _without_captions(pixels: Pixels) -> Pixels:
    return pixels[len(pixels) // 8 : -len(pixels) // 8]


def _edge_share(thumbnail: Pixels) -> float:
    return float(np.mean(_spread(thumbnail) > _EDGE_LEVELS))


def _new_edge_share(thumbnail: Pixels, clear: Pixels) -> float:
    """Counts only the edges where the clear view has none nearby."""
    smooth = cv2.dilate(_spread(clear), np.ones((5, 5), np.uint8)) <= _EDGE_LEVELS
    return float(np.mean((_spread(thumbnail) > _EDGE_LEVELS) & smooth))


def _spread(thumbnail: Pixels) -> Pixels:
    return cv2.morphologyEx(_without_captions(thumbnail), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
