"""Visibility and cloud against the other quantities and the other sensors."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from edge.core.quality.doubts import FOG_UNDER_M
from edge.core.quality.sensor import CLEAR_SKY, MOR, PRECIPITATION, SensorQuality

_DRY_UNDER_PCT = 70
_LOWERS_VISIBILITY_WHEN_DRY = re.compile("RA|DZ|SN|SG|PL|GR|GS|IC|UP|FU|DU|SA|SS|DS|VA")

_FALLS_FROM_CLOUD = re.compile(r"(?<!\S)[-+]?(FZ)?(RA|DZ|SN)")  # not showers, and not blowing snow
_CLOUDLESS_PRECIPITATION_LIMIT_S = 45 * 60
REPORT_COVERS_S = 600  # an observer may have looked this long before the report's time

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


def check_clear_sky(
    quality: SensorQuality, is_clear: bool, weather: str | None, low_report_age_s: float | None, step_s: float
) -> None:
    """A ceilometer that is frozen at "no cloud" shows itself only when something else needs cloud.

    `low_report_age_s` is given if the site's last report had a low ceiling. Without weather, a doubt stands.
    """
    clear_s = lasted_s(quality, CLEAR_SKY, is_clear, step_s)
    falls = bool(_FALLS_FROM_CLOUD.search(weather or ""))
    falling_s = min(lasted_s(quality, PRECIPITATION, falls, step_s), clear_s)
    if low_report_age_s is not None and clear_s >= low_report_age_s + REPORT_COVERS_S:
        quality.raise_doubt("cloud_oktas", "stuck", "sees no cloud, but the METAR has a low ceiling")
    elif falling_s >= _CLOUDLESS_PRECIPITATION_LIMIT_S:
        reason = "has seen no cloud in 45 min of precipitation"
        quality.raise_doubt("cloud_oktas", "stuck", reason, falling_s)
    elif weather is not None and not falls and low_report_age_s is None:
        quality.end_doubt("cloud_oktas", "stuck")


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
        if lasted_s(quality, "drift", differs, step_s) >= _DRIFT_LIMIT_S:
            relation = "over three times" if too_high else "under a third of"
            names = " and ".join(other.quality.name for other in others)
            reason = f"has read {relation} the visibility of {names} for an hour: clean and calibrate them"
            quality.raise_doubt(MOR, "drift", reason, _DRIFT_LIMIT_S)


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


def lasted_s(quality: SensorQuality, finding: str, found: bool, step_s: float) -> float:
    """For how long the finding has now held without a break."""
    evidence_s = quality.state.evidence_s
    if not found:
        evidence_s.pop(finding, None)
        return 0
    evidence_s[finding] = evidence_s.get(finding, 0) + step_s
    return evidence_s[finding]
