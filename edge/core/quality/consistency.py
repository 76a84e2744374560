"""Visibility against the other quantities, the camera and the other visibility sensors."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from edge.core.quality.doubts import FOG_UNDER_M
from edge.core.quality.persistence import MOR_LIMIT_S
from edge.core.quality.sensor import LUMINANCE, MOR, SensorQuality

_DRY_UNDER_PCT = 70
_LOWERS_VISIBILITY_WHEN_DRY = re.compile("RA|DZ|SN|SG|PL|GR|GS|IC|UP|FU|DU|SA|SS|DS|VA")

_SATURATED_PCT = 99
_SATURATED_LIMIT_S = 4500  # sound records hold 10 km or more in saturated air for an hour at most
_FAR_RANGE_END_M = 10_000
_DAYLIGHT_CD_M2 = 300
_NIGHT_CD_M2 = 10

_DRIFT_RATIO = 3
_AGREEMENT_RATIO = 2
_DRIFT_LIMIT_S = 3600
_STEADY_RATIO = 1.5


class Air(NamedTuple):
    """What the site's other instruments say. Unknown is None."""

    humidity_pct: float | None
    precipitation_mm_h: float | None
    weather: str | None


class Measured(NamedTuple):
    quality: SensorQuality
    latest_m: float
    mean_m: float


def check_dry_fog(quality: SensorQuality, mor_m: float, air: Air) -> bool:
    """Fog needs moisture. Without a humidity the verdict stands as it is. Returns whether a doubt ended."""
    explained = air.precipitation_mm_h or _LOWERS_VISIBILITY_WHEN_DRY.search(air.weather or "")
    if mor_m >= FOG_UNDER_M or explained or (air.humidity_pct or 0) >= _DRY_UNDER_PCT:
        return quality.end_doubt(MOR, "dry")
    if air.humidity_pct is not None:
        reason = "reads fog in dry air without precipitation, so a web or dirt may be in its beam"
        quality.raise_doubt(MOR, "dry", reason)
    return False


def check_range_end(
    sensor: Measured, step_s: float, air: Air, fog_elsewhere: bool, sky_cd_m2: float | None
) -> None:
    """A sensor may rest at the end of its range, but not while everything else says that it is frozen."""
    quality, mor_m = sensor.quality, sensor.latest_m
    run, meter = quality.state.runs.get(MOR), quality.state.runs.get(LUMINANCE)
    rests = run is not None and run.duration_s >= step_s and quality.is_range_end(mor_m)
    saturated = mor_m >= _FAR_RANGE_END_M and (air.humidity_pct or 0) >= _SATURATED_PCT
    daylight_at_night = bool(
        meter
        and meter.value >= _DAYLIGHT_CD_M2
        and meter.lasts(MOR_LIMIT_S)
        and sky_cd_m2 is not None
        and sky_cd_m2 < _NIGHT_CD_M2
    )
    for finding, found, limit_s in (
        ("while fog is seen all around it", fog_elsewhere, MOR_LIMIT_S),
        ("while the air is saturated", saturated, _SATURATED_LIMIT_S),
        ("and still reports daylight at night", daylight_at_night, MOR_LIMIT_S),
    ):
        if _lasted_s(quality, finding, rests and found, step_s) >= limit_s:
            quality.raise_doubt(MOR, "stuck", f"has stayed at exactly {mor_m:g} m {finding}")


def check_drift(sensors: Sequence[Measured], step_s: float) -> None:
    """Of two sensors that disagree the clearer is doubted; of more, the one that differs from all others."""
    sound = [s for s in sensors if not (s.quality.doubt(MOR, "stuck") or s.quality.doubt(MOR, "dry"))]
    for sensor in sound:
        quality = sensor.quality
        others = [other for other in sound if other is not sensor and _are_comparable(sensor, other)]
        ratios = [sensor.mean_m / other.mean_m for other in others]
        too_high = bool(ratios) and min(ratios) >= _DRIFT_RATIO
        too_low = len(ratios) > 1 and max(ratios) <= 1 / _DRIFT_RATIO
        if ratios and (
            any(1 / _AGREEMENT_RATIO < ratio < _AGREEMENT_RATIO for ratio in ratios)
            or (len(ratios) == 1 and ratios[0] < 1)
        ):
            quality.end_doubt(MOR, "drift")
        differs = (too_high or too_low) and _is_uniform(sensor, others, ratios[0])
        if _lasted_s(quality, "drift", differs, step_s) >= _DRIFT_LIMIT_S:
            relation = "over three times" if too_high else "under a third of"
            names = " and ".join(other.quality.name for other in others)
            reason = f"has read {relation} the visibility of {names} for an hour: clean and calibrate them"
            quality.raise_doubt(MOR, "drift", reason)


def _are_comparable(one: Measured, other: Measured) -> bool:
    """The end of the lower one's range says nothing about the air."""
    lower = one if one.mean_m < other.mean_m else other
    higher_m = max(one.mean_m, other.mean_m)
    return higher_m < _AGREEMENT_RATIO * lower.mean_m or not lower.quality.is_range_end(lower.latest_m)


def _is_uniform(sensor: Measured, others: Sequence[Measured], ratio: float) -> bool:
    """Fog lies in patches, but then the ratio of two sensors does not stay the same."""
    evidence = sensor.quality.state.evidence_s
    if not evidence.get("drift"):
        sensor.quality.state.drift_ratio = ratio
    in_fog = min(each.mean_m for each in (sensor, *others)) < FOG_UNDER_M
    return not in_fog or 1 / _STEADY_RATIO < ratio / sensor.quality.state.drift_ratio < _STEADY_RATIO


def _lasted_s(quality: SensorQuality, finding: str, found: bool, step_s: float) -> float:
    evidence_s = quality.state.evidence_s
    if not found:
        evidence_s.pop(finding, None)
        return 0
    evidence_s[finding] = evidence_s.get(finding, 0) + step_s
    return evidence_s[finding]
