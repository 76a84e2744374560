"""A sensor may rest at the end of its range, but not while everything else says that it is frozen."""

from edge.core.quality.consistency import REPORT_COVERS_S, Measured, lasted_s
from edge.core.quality.persistence import MOR_LIMIT_S, Run
from edge.core.quality.sensor import CLEAR_SKY, LUMINANCE, MOR, PRECIPITATION, SensorQuality

FOG_POSSIBLE_FROM_PCT = 90

# By range end and humidity: just over the longest time for which sound records hold both.
_SATURATED_LIMITS_MIN = {
    20_000: {99: 35, 98: 45, 97: 65, 95: 205},
    15_000: {99: 55, 98: 75, 97: 115, 95: 245},
    10_000: {99: 75, 98: 155, 97: 325, 95: 495},
}
_HUMID_PCT = 95
_SATURATED = "while the air is at or near saturation"
_DAYLIGHT_CD_M2 = 300
_NIGHT_CD_M2 = 10


def check_range_end(
    sensor: Measured,
    step_s: float,
    humidity_pct: float | None,
    fog_elsewhere: bool,
    fog_report_age_s: float | None,
    sky_cd_m2: float | None,
) -> None:
    quality, mor_m = sensor.quality, sensor.latest_m
    run, meter = quality.state.runs.get(MOR), quality.state.runs.get(LUMINANCE)
    if run is None or run.duration_s < step_s or not quality.is_range_end(mor_m):
        evidence_s = quality.state.evidence_s
        for finding in evidence_s.keys() - {"drift", CLEAR_SKY, PRECIPITATION}:
            del evidence_s[finding]
        return
    stayed = f"has stayed at exactly {mor_m:g} m"
    _check_saturation(quality, mor_m, step_s, humidity_pct, f"{stayed} {_SATURATED}")
    if meter and meter.value >= _DAYLIGHT_CD_M2 and meter.lasts(MOR_LIMIT_S):
        if sky_cd_m2 is not None and sky_cd_m2 < _NIGHT_CD_M2:
            reason = f"{stayed} and still reports daylight at night"
            quality.raise_doubt(MOR, "stuck", reason, min(run.duration_s, meter.duration_s))
        elif _stopped_together(run, meter):
            quality.raise_doubt(
                MOR, "stuck", f"{stayed}, and its luminance has stopped too", meter.duration_s
            )
    if (found_s := lasted_s(quality, "fog elsewhere", fog_elsewhere, step_s)) >= MOR_LIMIT_S:
        quality.raise_doubt(MOR, "stuck", f"{stayed} while fog is seen all around it", found_s)
    if fog_report_age_s is not None and run.lasts(since_s := fog_report_age_s + REPORT_COVERS_S):
        quality.raise_doubt(MOR, "stuck", f"{stayed} although the METAR reports fog", since_s)


def _stopped_together(mor: Run, meter: Run) -> bool:
    """Daylight never stands still, unless the meter is coarse or at the end of its own range.

    If MOR has moved since the luminance last did, then only the meter is at fault.
    """
    return (meter.value + 1) % 100 > 1 and meter.duration_s <= mor.duration_s + max(mor.gap_s, 60)


def _check_saturation(
    quality: SensorQuality, mor_m: float, step_s: float, humidity_pct: float | None, reason: str
) -> None:
    """The doubt pauses while the air is too dry for fog, as a wet probe may have caused it."""
    evidence_s, humid = quality.state.evidence_s, (humidity_pct or 0) >= _HUMID_PCT
    limits_min = next((each for end_m, each in _SATURATED_LIMITS_MIN.items() if mor_m >= end_m - 1), {})
    findings = [(f"{pct} %", (humidity_pct or 0) >= pct, 60.0 * limit) for pct, limit in limits_min.items()]
    # Fog does not clear from one frame to the next, and then stay wholly away, while the air stays humid.
    findings.append(
        ("leap", quality.state.leapt and (humidity_pct or 0) >= FOG_POSSIBLE_FROM_PCT, MOR_LIMIT_S)
    )
    for finding, found, limit_s in findings:
        if lasted_s(quality, finding, found, step_s) >= limit_s:
            quality.raise_doubt(MOR, "stuck", reason, limit_s)
            evidence_s["doubted before"] = limit_s
    if humid and "doubted before" in evidence_s:
        quality.raise_doubt(MOR, "stuck", reason)
    elif not quality.fog_possible and (doubt := quality.doubt(MOR, "stuck")) and doubt.reason == reason:
        quality.end_doubt(MOR, "stuck")
