"""One view's frames to the visibility in its direction."""

import math
import zlib
from itertools import compress
from pathlib import Path

import cv2
from msgspec import Struct

from camera.aggregate import bounded
from camera.annotation import annotate
from camera.errors import CameraError
from camera.faults.blanks import Blank, blank_fault
from camera.faults.covers import cover_fault
from camera.faults.frames import FreezeDetector, commonest_reason, lamp_fault, view_fault
from camera.faults.window import window_fault
from camera.pictures import Floats, decode
from camera.results import DirectionResult, LandmarkResult, Light, State, unknown_direction
from camera.settings import View, VisionSettings
from camera.trust.ledger import Ledger
from camera.vision.detections import CHANGED, DARK, Detection, Detector, is_dark
from camera.vision.frame import Frame, Shift
from camera.vision.koschmieder import estimate_mor_m
from camera.vision.learning import CLEAR_SENSOR_M, LearnedReferences, light_slot
from camera.vision.ranging import cautious_limits_m
from camera.vision.references import Reference, lighting, load_references
from camera.vision.registration import Registration, reference_spectrum, register

DAY_ABOVE_DEG = 0
NIGHT_BELOW_DEG = -9
_FOG_M = 1000
_FOREGROUND_M = 100  # to see only so far says nothing about fog
_PICTURE_PX = 800  # the longer side
_SWEEP_PICTURE_PX = 480
_REFERENCES_TRIED = 3  # of each kind, day and night
_CLEAR_CONTRAST = 0.3  # of the farthest landmark, for a frame to be learned


class Conditions(Struct, frozen=True):
    time_s: float | None = None
    sun_elevation_deg: float | None = None
    sun_azimuth_deg: float | None = None
    sensor_mor_m: float | None = None


class ViewAnalyser:
    def __init__(self, view: View, settings: VisionSettings, learned_directory: Path | None = None) -> None:
        """Raises CameraError or OSError if a reference or a box cannot be used."""
        self._view = view
        self._rule = settings.rule
        self._layout, self._configured = load_references(view)
        # A declared lamp is taken on trust only while no night reference says otherwise.
        nights = [reference for reference in self._configured if reference.night]
        self._has_lamp = [
            landmark.night is not False and any(night.lamps[index] for night in nights)
            if nights
            else bool(landmark.night)
            for index, landmark in enumerate(view.landmark)
        ]
        self._learned = None
        if learned_directory is not None and settings.learn_references:
            days = [reference for reference in self._configured if not reference.night]
            floating = set.intersection(*(day.floating for day in days)) if days else set()
            self._learned = LearnedReferences(
                learned_directory, view.direction, self._layout, self._configured[0], floating
            )
        self._ledger = Ledger(
            learned_directory and learned_directory / f"{view.direction}.trials",
            view.landmark,
            sum(zlib.crc32(path.read_bytes()) for path in view.reference) % 2**32,
        )
        self._freeze_detector = FreezeDetector()
        self._spectrum: tuple[Reference, Floats] | None = None  # large, so only the latest is kept

    def survey_problems(self) -> list[str]:
        """The landmarks that the sensor has contradicted for long."""
        return self._ledger.problems()

    def measure(self, frame: bytes, conditions: Conditions) -> DirectionResult:
        """A frame that is broken, too large or not of this view gives `unknown`, with the reason."""
        return self._measure(frame, conditions)[0]

    def measure_and_annotate(self, frame: bytes, conditions: Conditions) -> tuple[DirectionResult, bytes]:
        """The result with a small annotated picture, in grey so that the frame is decoded only once."""
        result, decoded = self._measure(frame, conditions)
        if decoded is None:
            return result, self.picture(frame, result)
        pixels = decoded.at_least(_SWEEP_PICTURE_PX)
        return result, annotate(pixels, _SWEEP_PICTURE_PX, result, self._view.landmark, self._layout.size)

    def picture(self, frame: bytes, result: DirectionResult) -> bytes:
        """A larger annotated picture in colour, or nothing for a frame that cannot be decoded."""
        try:
            pixels = decode(frame, _PICTURE_PX, colour=True)
        except CameraError:
            return b""
        return annotate(pixels, _PICTURE_PX, result, self._view.landmark, self._layout.size)

    def _measure(self, frame: bytes, conditions: Conditions) -> tuple[DirectionResult, Frame | None]:
        try:
            decoded = Frame(frame, self._layout)
        except CameraError as damage:
            return unknown_direction(self._view, f"unreadable: {damage}"), None
        if not self._view.landmark:
            return unknown_direction(self._view, "unsurveyed: the view has no landmarks"), decoded
        if frozen := self._freeze_detector.fault(decoded, conditions.time_s):
            return unknown_direction(self._view, frozen), decoded
        result = self._analyse(decoded, conditions)
        self._learn(decoded, conditions, result)
        return result, decoded

    def _analyse(self, frame: Frame, conditions: Conditions) -> DirectionResult:
        light = _light(frame, conditions.sun_elevation_deg)
        dark = is_dark(frame, light)
        learned = (
            self._learned.at(conditions.time_s) if self._learned and conditions.time_s is not None else []
        )
        references = _most_alike(frame, self._configured + learned, dark)
        registration = self._register(frame, references[0])
        detections = Detector(
            frame, registration.shift, self._view.landmark, references, self._ledger.distrusted(light)
        )
        detections.classify(light, self._has_lamp, conditions.sensor_mor_m)

        matches = [
            (seen.landmark.distance_m, seen.match) for seen in detections.all if seen.match and not dark
        ]
        landmarks = [_published(detection) for detection in detections.all]
        limits_m = cautious_limits_m(landmarks, _as_found(detections), self._rule)
        estimate_m = estimate_mor_m(matches, limits_m)
        if detections.hide_burnt_out_fog(estimate_m):
            landmarks = [_published(detection) for detection in detections.all]
            limits_m = cautious_limits_m(landmarks, _as_found(detections), self._rule)
            estimate_m = estimate_m or estimate_mor_m(matches, limits_m)
        visibility_m, bound, upper_m = bounded(*limits_m)
        fault = _fault(frame, references[0], registration, detections, limits_m, dark, conditions)
        if not fault and conditions.time_s is not None and conditions.sensor_mor_m is not None:
            self._ledger.record(_as_found(detections), light, conditions.sensor_mor_m, conditions.time_s)
        if fault or bound == "unknown":
            return unknown_direction(self._view, fault or commonest_reason(detections.all))
        return DirectionResult(
            direction=self._view.direction,
            bearing_deg=self._view.bearing_deg,
            visibility_m=visibility_m,
            bound=bound,
            upper_m=upper_m,
            estimate_m=estimate_m,
            light=light,
            shift_px=(round(registration.shift[0], 1), round(registration.shift[1], 1)),
            landmarks=landmarks,
        )

    def _register(self, frame: Frame, reference: Reference) -> Registration:
        """The shift from the first reference, found by way of this one."""
        if self._spectrum is None or self._spectrum[0] is not reference:
            self._spectrum = reference, reference_spectrum(reference.thumbnail, self._layout)
        (right, down), confirmed = register(frame, self._spectrum[1])
        return Registration((right + reference.shift[0], down + reference.shift[1]), confirmed)

    def _learn(self, frame: Frame, conditions: Conditions, result: DirectionResult) -> None:
        time_s, elevation_deg, azimuth_deg = (
            conditions.time_s,
            conditions.sun_elevation_deg,
            conditions.sun_azimuth_deg,
        )
        if self._learned is None or time_s is None or elevation_deg is None or azimuth_deg is None:
            return
        if (
            (conditions.sensor_mor_m or 0) < CLEAR_SENSOR_M
            or result.light is None
            or result.shift_px is None
            or any(landmark.state == "hidden" for landmark in result.landmarks)
            or not self._is_clear_by_configured(frame, result.shift_px, result.light)
        ):
            self._learned.interrupt()
            return
        unseen = [index for index, landmark in enumerate(result.landmarks) if landmark.state != "visible"]
        light = "night" if is_dark(frame, result.light) else result.light
        self._learned.offer(
            frame, result.shift_px, unseen, light_slot(light, elevation_deg, azimuth_deg), time_s
        )

    def _is_clear_by_configured(self, frame: Frame, shift: Shift, light: Light) -> bool:
        """Whether the farthest landmark for this light keeps much of a configured reference's contrast."""
        detections = Detector(
            frame, shift, self._view.landmark, self._configured, self._ledger.distrusted(light)
        )
        detections.classify(light, self._has_lamp, None)
        if is_dark(frame, light):
            measured = [seen for seen in compress(detections.all, self._has_lamp) if not seen.overruled]
        else:
            measured = [seen for seen in detections.all if seen.match]
        farthest = max(measured, key=lambda seen: seen.landmark.distance_m, default=None)
        return (
            farthest is not None
            and farthest.state == "visible"
            and (farthest.contrast or 0) >= _CLEAR_CONTRAST
        )


def _fault(
    frame: Frame,
    reference: Reference,
    registration: Registration,
    detections: Detector,
    limits_m: tuple[float, float],
    dark: bool,
    conditions: Conditions,
) -> str | None:
    """What is wrong with the camera, if anything. The less that is seen, the more is checked."""
    seen_m, hidden_m = limits_m
    obscured = hidden_m < math.inf
    sensed_fog = (conditions.sensor_mor_m or math.inf) < _FOG_M
    # Without the sun's position a black picture may as well be a covered camera at noon.
    expect_light = not dark or (conditions.sun_elevation_deg is None and frame.level_at(0.999) < 50)
    fault = view_fault(frame, reference, registration, detections.all, expect_light, sensed_fog)
    if obscured or (not dark and any(seen.state != "visible" for seen in detections.all)):
        fault = fault or cover_fault(frame, reference, registration.shift)
    if obscured and reference.night and not sensed_fog:
        fault = fault or lamp_fault(frame, reference, registration, detections.all)
    if obscured or not seen_m:
        fault = fault or window_fault(frame, reference, detections, hidden_m, conditions.sensor_mor_m)
    if fault or (obscured and sensed_fog):
        return fault
    beyond = sorted(
        (seen for seen in detections.all if seen.landmark.distance_m > seen_m),
        key=lambda seen: seen.landmark.distance_m,
    )
    if obscured:
        lost = [seen for seen in beyond if seen.state == "hidden"]
    else:
        lost = [seen for seen in beyond if not dark and seen.reason in (DARK, CHANGED)]
    if lost:
        blank = Blank(frame, reference, registration.shift, [seen.landmark.box for seen in lost])
        fault = blank_fault(blank, limits_m, dark)
    if beyond and not obscured and 0 < seen_m < _FOREGROUND_M:
        fault = fault or commonest_reason(beyond, "nothing beyond the foreground can be judged")
    return fault


def _light(frame: Frame, sun_elevation_deg: float | None) -> Light:
    if sun_elevation_deg is None:
        return "night" if frame.looks_like_night else "day"
    if sun_elevation_deg < NIGHT_BELOW_DEG:
        return "night"
    return "twilight" if sun_elevation_deg < DAY_ABOVE_DEG else "day"


def _most_alike(frame: Frame, references: list[Reference], dark: bool) -> list[Reference]:
    """The few references nearest to the frame in lighting, those of its own kind (day or night) first."""
    own, other = ([r for r in references if r.night == night] for night in (dark, not dark))
    if max(len(own), len(other)) > 1:
        now = lighting(frame.thumbnail)
        for kind in (own, other):
            kind.sort(key=lambda r: -cv2.matchTemplate(now, r.lighting, cv2.TM_CCOEFF_NORMED).item())
    return own[:_REFERENCES_TRIED] + other[:_REFERENCES_TRIED]


def _as_found(detections: Detector) -> list[State]:
    return [seen.overruled or seen.state for seen in detections.all]


def _published(detection: Detection) -> LandmarkResult:
    contrast = None if detection.contrast is None else round(detection.contrast, 3)
    return LandmarkResult(
        detection.landmark.name, detection.landmark.distance_m, detection.state, contrast, detection.reason
    )
