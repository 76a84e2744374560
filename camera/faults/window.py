"""Whether the camera's window, and not the air, hides the landmarks.

Fog takes more from far things than from near ones, and leaves edges sharp. Water, mist or ice on the window
blurs them, and takes no account of distance.
"""

import math
from functools import lru_cache
from itertools import pairwise
from statistics import fmean, median, median_high

import cv2
import numpy as np

from camera.pictures import Floats, Pixels
from camera.vision.detections import Detection, Detector
from camera.vision.frame import Frame, inside
from camera.vision.references import Reference

_SENSOR_CLEAR_M = 2000
_NEAR_M = 200  # no fog that hides this can miss a sensor on the same field
_FAR_RATIO = 3  # fog that leaves 5 % at a distance leaves 37 % at a third of it


def window_fault(
    frame: Frame, reference: Reference, detections: Detector, hidden_m: float, sensor_mor_m: float | None
) -> str | None:
    """For a frame whose visibility ends at `hidden_m`, or in which nothing could be judged."""
    if not any(map(_is_sharp, detections.all)) and _is_all_blurred(frame, reference):
        return "misted: the scene is there, but nothing in it is sharp"
    if _fades_alike(frame, detections, hidden_m):
        return "wet: water, mist or ice on the window blurs near and far alike"
    if _is_patchy(detections.all):
        return "blocked: hidden landmarks alternate with clear ones, as behind drops or dirt"
    nothing_seen = all(seen.state != "visible" for seen in detections.all)
    if nothing_seen and hidden_m <= _NEAR_M and (sensor_mor_m or 0) >= _SENSOR_CLEAR_M:
        return "misted: the nearest landmarks are gone, yet the sensor finds no fog"
    return None


def _is_sharp(seen: Detection) -> bool:
    return (seen.contrast or 0) > 0.4 and (seen.match is None or seen.match.agreement > 0.8)


def _is_all_blurred(frame: Frame, reference: Reference) -> bool:
    height = len(frame.thumbnail)
    # Clouds lie above the highest landmark, and a caption at the foot.
    top = min(int(frame.layout.boxes[:, 1].min() * height / frame.layout.size[1]), height * 2 // 3)
    rows = slice(max(top, height // 12), -height // 10)
    sharpest, broad = _sharpest_and_broad(frame.thumbnail[rows])
    clear_sharpest, clear_broad = _clear_sharpest_and_broad(reference, rows.start, rows.stop)
    share, likeness = _share_and_likeness(broad, clear_broad)
    if reference.night:  # haloes add broad contrast
        return likeness >= 0.45 and sharpest < 0.22 * share * clear_sharpest
    # Drops bend the scene out of recognition, but leave more broad contrast than a fog that took all detail.
    least_sharpness = max(0.3 if likeness >= 0.45 else 0, min(share - 0.1, 0.38))
    return sharpest < least_sharpness * share * clear_sharpest


@lru_cache(maxsize=16)
def _clear_sharpest_and_broad(reference: Reference, top: int, bottom: int) -> tuple[float, Floats]:
    return _sharpest_and_broad(reference.thumbnail[top:bottom])


def _sharpest_and_broad(thumbnail: Pixels) -> tuple[float, Floats]:
    fine = cv2.absdiff(thumbnail, cv2.blur(thumbnail, (3, 3)))
    up_to = cv2.calcHist([fine], [0], None, [256], [0, 256]).cumsum()
    soft = cv2.boxFilter(thumbnail, cv2.CV_32F, (9, 9))
    sharpest = np.interp(0.995 * fine.size, up_to, np.arange(256))
    return float(sharpest), soft - cv2.blur(soft, (25, 25))


def _fades_alike(frame: Frame, detections: Detector, hidden_m: float) -> bool:
    distances_m = [seen.landmark.distance_m for seen in detections.all]
    near_m = _FAR_RATIO * min(distances_m)
    far_m = max(near_m, hidden_m if hidden_m < math.inf else 0)
    patches = [
        (seen.landmark.distance_m, detections.atlas[slot], seen.reference.atlas[slot])
        for seen, slot in zip(detections.all, frame.layout.slots, strict=True)
        if seen.reference is not None and not seen.lamp
    ]
    patches.sort(key=lambda patch: patch[0])
    far = [_outline(now, clear) for _, now, clear in [patch for patch in patches if patch[0] >= far_m][:3]]
    far_share = median_high([share if sharpness else 0 for share, sharpness in far] or [0])
    if not far_share:
        return False
    near = [_outline(now, clear) for distance_m, now, clear in patches[:3] if distance_m <= near_m]
    near_shares = [share for share, _ in near]
    if not near or far_share <= 0.35 * max(near_shares):
        return False
    # Dull light fades them alike too, and a fog bank's top is soft, so both must be blurred.
    if any(min((sharpness for _, sharpness in part if sharpness), default=0) > 0.82 for part in (near, far)):
        return False
    least_sharpness = 0.8 if median(near_shares) < 0.6 else 0.6
    return fmean(sharpness for _, sharpness in near + far if sharpness) < least_sharpness


def _outline(patch: Pixels, clear: Pixels) -> tuple[float, float | None]:
    """The share of a box's coarse contrast that is left and, if it is the landmark's, its sharpness."""
    both = cv2.merge([patch, clear]).astype(np.float32)
    soft, broad = (
        inside(cv2.GaussianBlur(both, (side, side), sigma)) for side, sigma in ((11, 1.6), (25, 4))
    )
    share, likeness = _share_and_likeness(*cv2.split(soft - broad))
    if share < 0.04 or abs(likeness) < 0.35:
        return share, None
    sharp = inside(cv2.GaussianBlur(both, (7, 7), 0.8))
    return share, _share_and_likeness(*cv2.split(sharp - soft))[0] / share


def _share_and_likeness(now: Floats, clear: Floats) -> tuple[float, float]:
    """The ratio of two patterns' strengths, and their correlation."""
    strength, clear_strength = cv2.norm(now) + 1e-6, cv2.norm(clear) + 1e-6
    return strength / clear_strength, float((now * clear).sum()) / (strength * clear_strength)


def _is_patchy(detections: list[Detection]) -> bool:
    """Ground fog makes one gap in front of clear landmarks, and cloud on a slope a second, not a third."""
    decided = [
        s for s in detections if s.state == "hidden" or (s.state == "visible" and (s.contrast or 0) > 0.5)
    ]
    decided.sort(key=lambda seen: seen.landmark.distance_m)
    return sum((near.state, far.state) == ("hidden", "visible") for near, far in pairwise(decided)) >= 3
