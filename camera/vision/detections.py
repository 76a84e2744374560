"""The state of each landmark, from its pattern by day, its lamp by night, and either in between.

Seeing a landmark is proof in any light. Not seeing it counts as hidden only where its box looks as fog
would leave it: blank, lit, and not burnt out.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from camera.pictures import Floats
from camera.results import Light, State
from camera.settings import Landmark
from camera.trust.ledger import FINDINGS
from camera.trust.trials import Weather
from camera.vision.frame import CLIPPED_LEVEL, Frame, Shift, inside
from camera.vision.koschmieder import estimate_mor_m
from camera.vision.lamps import Spots
from camera.vision.patterns import POINTS, Match, edges
from camera.vision.references import Reference

CHANGED = "changed: something else is in its box"
GLARE = "glare: its box is burnt out"
DARK = "dark: too little light to judge it"
UNLIT = "unlit: its lamp seems to be off"
NO_LAMP = "dark: no lamp is known in its box"
_SELDOM_HIDDEN_M = 150
_AT_HAND_M = 50
_BLANK_SURVIVAL = 0.085
_FAINTEST_SURVIVAL = 0.03
_DIMMED_LAMP = 0.25  # in clear air, real lamps vary from night to night by a factor of three
_TWILIGHT_LAMP = 0.6
_MAX_GAIN = 4


@dataclass(slots=True, eq=False)
class Detection:
    landmark: Landmark
    state: State = "unknown"
    reason: str | None = "featureless: it has no pattern for use by day"
    contrast: float | None = None
    match: Match | None = None
    reference: Reference | None = None  # the one that gave the match
    lamp: float | None = None  # the share of its light that arrives, if it has a lamp
    overruled: State | None = None  # what was found of a landmark that is not believed

    def conclude(self, state: State, reason: str | None = None) -> None:
        self.state, self.reason = state, reason


class Detector:
    """One registered frame against references, the most alike first."""

    def __init__(
        self,
        frame: Frame,
        shift: Shift,
        landmarks: Sequence[Landmark],
        references: list[Reference],
        distrusted: Mapping[int, Weather],
    ) -> None:
        self._distrusted = distrusted
        self._frame = frame
        self._references = references
        self.atlas = frame.atlas(shift)
        self.all = [Detection(landmark) for landmark in landmarks]
        self._in_view: dict[int, Detection] = {}
        for index, share in enumerate(frame.layout.in_view(shift).tolist()):
            if share > 0.7:
                self._in_view[index] = self.all[index]
            else:
                self.all[index].conclude("unknown", "moved: it is outside the picture")

    def classify(self, light: Light, has_lamp: list[bool], sensor_mor_m: float | None) -> None:
        dark = is_dark(self._frame, light)
        if dark:
            self._look_for_lamps(has_lamp, dark)
        self._classify_patterns(dark)
        self._doubt_aloft(lambda seen: seen.reason == UNLIT if dark else seen.state == "hidden")
        if light == "twilight" and not dark:
            self._look_for_lamps(has_lamp, dark)
        self._overrule("visible")  # before it can vouch for nearer landmarks
        farthest_m = max(
            (seen.landmark.distance_m for seen in self.all if seen.state == "visible"), default=0
        )
        if dark:
            lamps_on = light == "night" or any(seen.lamp for seen in self.all)
            self._classify_missing_lamps(farthest_m, lamps_on, sensor_mor_m)
        else:
            for index, detection in enumerate(self.all):
                # A trace is enough where fog is unlikely: very near, or in front of something that is seen.
                expected = detection.landmark.distance_m < max(farthest_m, _SELDOM_HIDDEN_M)
                if expected and detection.match and _is_trace(detection.match, detection.landmark.distance_m):
                    detection.conclude("visible")
                elif detection.state == "hidden" and self._is_near_and_not_blank(index):
                    detection.conclude("unknown", CHANGED)
            self._doubt_full_boxes()
            self._doubt_lone_detection()
        self._overrule("visible")
        self._overrule("hidden")

    def _overrule(self, state: State) -> None:
        """A landmark that was seen in fog may still show fog, by being hidden."""
        for index, weather in self._distrusted.items():
            detection = self.all[index]
            if detection.state == state and (state, weather) != ("hidden", "fog"):
                detection.conclude("unknown", f"distrusted: it was {FINDINGS[weather]}")
                detection.overruled, detection.match, detection.lamp = state, None, None

    def hide_burnt_out_fog(self, mor_m: float | None) -> bool:
        """Overexposed fog is white too. It is told from glare by the fading of the nearer landmarks."""
        burnt_out = [seen for seen in self.all if seen.reason == GLARE]
        if burnt_out and mor_m is None and self._frame.sky_level >= CLIPPED_LEVEL:
            mor_m = self._faded_to_white_m()
        beyond = [seen for seen in burnt_out if seen.landmark.distance_m > (mor_m or math.inf)]
        for detection in beyond:
            detection.conclude("hidden")
        self._overrule("hidden")
        return bool(beyond)

    def _faded_to_white_m(self) -> float | None:
        """The distance of the last landmark seen, if it is far paler and fainter than the first."""
        visible = sorted(
            (s.landmark.distance_m, s.match) for s in self.all if s.state == "visible" and s.match
        )
        if not visible:
            return None
        (_, first), (last_m, last) = visible[0], visible[-1]
        paled = last.dark_level > max(0.8 * CLIPPED_LEVEL, 1.2 * last.reference_dark_level)
        return last_m if paled and last.survival < 0.5 * min(first.survival, 1) else None

    def _doubt_full_boxes(self) -> None:
        """A landmark shifted by zoom or rotation leaves strong edges in new places, and fog does not."""
        hidden = [
            (seen.landmark.distance_m, index) for index, seen in enumerate(self.all) if seen.state == "hidden"
        ]
        for _, index in sorted(hidden):
            detection, slot = self.all[index], self._frame.layout.slots[index]
            assert detection.match and detection.reference
            if index in detection.reference.patterns.skylines:  # the foot of a band moves with the tide
                return
            strong_levels = max(0.5 * detection.match.reference_contrast_levels, 2.5)
            strong = self._strength(index) > strong_levels
            if np.count_nonzero(strong) < POINTS / 4:
                return
            known = np.abs(inside(edges(detection.reference.atlas[slot])))
            if (strong & (known < strong_levels / 2)).sum() < 0.1 * (known > strong_levels).sum():
                return
            detection.conclude("unknown", CHANGED)

    def _strength(self, index: int) -> Floats:
        """Of the edges all over a landmark's box."""
        strength: Floats = np.abs(inside(self._gradient[self._frame.layout.slots[index]]))
        return strength

    @cached_property
    def _gradient(self) -> Floats:
        return edges(self.atlas)

    def _doubt_aloft(self, is_missing: Callable[[Detection], bool]) -> None:
        """A pattern high in the sky, behind ground that is all gone, is dirt or stands above the fog."""
        aloft = [
            seen
            for index, seen in enumerate(self.all)
            if seen.state == "visible" and not seen.lamp and seen.reference and index in seen.reference.aloft
        ]
        if not aloft:
            return
        grounded = [seen for seen in self.all if seen.state == "visible" and seen not in aloft]
        seen_m = max((seen.landmark.distance_m for seen in grounded), default=0)
        missing_m = [seen.landmark.distance_m for seen in self.all if is_missing(seen)]
        missing_m = [distance_m for distance_m in missing_m if distance_m > max(seen_m, _AT_HAND_M)]
        for detection in aloft:
            if detection.landmark.distance_m > min(missing_m, default=math.inf):
                detection.conclude("unknown", "changed: it shows in the sky, but nearer landmarks do not")
                detection.match = None

    def _doubt_lone_detection(self) -> None:
        """The one landmark seen beyond a hidden one is not believed if the fading of the nearer ones rules
        it out. Its box probably holds something nearer."""
        hidden_m = min(
            (seen.landmark.distance_m for seen in self.all if seen.state == "hidden"), default=math.inf
        )
        visible = [(seen.landmark.distance_m, seen) for seen in self.all if seen.state == "visible"]
        beyond = [seen for distance_m, seen in visible if distance_m > hidden_m]
        nearer = [
            (distance_m, seen.match) for distance_m, seen in visible if distance_m < hidden_m and seen.match
        ]
        if len(beyond) == 1 and nearer:
            mor_m = estimate_mor_m(nearer, (max(distance_m for distance_m, _ in nearer), math.inf))
            if mor_m is not None and mor_m < min(1.5 * hidden_m, beyond[0].landmark.distance_m / 1.2):
                beyond[0].conclude("unknown", "changed: something nearer seems to be in its box")
                beyond[0].match = None

    def _is_near_and_not_blank(self, index: int) -> bool:
        """Things near the camera are more often moved, mown or snowed on than hidden."""
        distance_m, match = self.all[index].landmark.distance_m, self.all[index].match
        if match is None or distance_m >= _SELDOM_HIDDEN_M:
            return False
        if match.survival >= 0.05 and match.contrast_levels >= 0.75:
            return True
        if distance_m >= _AT_HAND_M:
            return False
        return bool((self._strength(index) > max(0.15 * match.reference_contrast_levels, 1.5)).mean() > 0.04)

    def _classify_patterns(self, dark: bool) -> None:
        # What matches a night picture may be a halo, or the sensor's own flaws.
        for reference in (reference for reference in self._references if not reference.night):
            indices = [
                index
                for index, seen in self._in_view.items()
                if seen.state != "visible" and seen.landmark.day and reference.patterns.usable[index]
            ]
            if not indices:
                continue
            gain = min(max(reference.sky_level / self._frame.sky_level, 1), _MAX_GAIN)
            for index, match in zip(
                indices, reference.patterns.match(self.atlas, self._gradient, indices), strict=True
            ):
                detection = self.all[index]
                state, reason = _pattern_state(match, gain, self._frame.sky_level, dark)
                if state == "visible" or not (dark or detection.match):
                    detection.conclude(state, reason)
                    detection.match, detection.reference, detection.contrast = (
                        match,
                        reference,
                        match.survival * gain,
                    )

    def _look_for_lamps(self, has_lamp: list[bool], dark: bool) -> None:
        for index, detection in self._in_view.items():
            if not has_lamp[index] and dark:
                detection.conclude("unknown", NO_LAMP)
            if not has_lamp[index] or detection.state == "visible":
                continue
            spots = Spots(self.atlas[self._frame.layout.slots[index]])
            known = [lamp for reference in self._references for lamp in reference.lamps[index]]
            survival = spots.survival(known) if known else float(bool(spots.lamps()))
            # While there is daylight, any bright corner makes a faint spot.
            if survival > (0 if dark else _TWILIGHT_LAMP):
                detection.conclude("visible")
                detection.lamp = detection.contrast = survival
            elif dark:  # a lamp that no reference has shown cannot be missed
                detection.conclude("unknown", GLARE if spots.flooded else UNLIT if known else NO_LAMP)

    def _classify_missing_lamps(
        self, farthest_seen_m: float, lamps_on: bool, sensor_mor_m: float | None
    ) -> None:
        """A lamp missing in front of one that shows is off. So is one alone, without other signs of fog."""
        missing = [s for s in self.all if s.reason == UNLIT and s.landmark.distance_m > farthest_seen_m]
        _, last_lamp = max(
            ((seen.landmark.distance_m, seen.lamp) for seen in self.all if seen.lamp), default=(0, 1)
        )
        for detection in missing:
            sensed = sensor_mor_m is not None and sensor_mor_m < detection.landmark.distance_m
            if (lamps_on and len(missing) > 1) or last_lamp < _DIMMED_LAMP or sensed:
                detection.conclude("hidden")
                detection.contrast = 0


def is_dark(frame: Frame, light: Light) -> bool:
    """Whether only lamps can be expected to show."""
    return light == "night" or (light == "twilight" and frame.looks_like_night)


def _is_trace(match: Match, distance_m: float) -> bool:
    # Things at hand glint in a sunlit reference, so a smaller share of that is still plain to see.
    faintest = _FAINTEST_SURVIVAL / 2 if distance_m < _AT_HAND_M else _FAINTEST_SURVIVAL
    above_noise = match.agreement * match.contrast_levels >= 0.08
    return match.survival >= faintest and match.agreement >= 0.15 and above_noise


def _pattern_state(match: Match, gain: float, sky_level: int, dark: bool) -> tuple[State, str | None]:
    # Shade takes contrast away too, but unlike fog it makes the box darker.
    shade = (match.reference_level + 10) / (match.level + 10)
    gain = max(gain, min(shade / 1.5, _MAX_GAIN))
    survival, levels = match.survival * gain, match.contrast_levels * gain
    plain = survival >= _BLANK_SURVIVAL and (levels >= 0.75 or survival >= 0.25)
    faint_but_distinct = survival >= _FAINTEST_SURVIVAL and match.distinctness >= max(
        0.18, min(0.2 / levels, 0.35)
    )
    if dark:
        return ("visible", None) if plain and match.agreement >= 0.35 else ("unknown", DARK)
    if (plain and match.agreement >= 0.25) or faint_but_distinct:
        return "visible", None
    if match.clipped > 0.35:
        return "unknown", GLARE
    if sky_level < 50 or match.level < (0.4 if shade > 1.6 else 0.2) * sky_level:
        return "unknown", DARK
    if survival < _BLANK_SURVIVAL or (levels < 1 and survival < 0.3 and match.reference_contrast_levels > 2):
        return "hidden", None
    return "unknown", CHANGED
