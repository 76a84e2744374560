"""How far lights and objects can be seen through air of a known MOR: Allard's and Koschmieder's laws."""

import math
from functools import lru_cache
from typing import Literal

ThresholdModel = Literal["icao", "faa", "log089"]

OPTICAL_DEPTH_AT_MOR = -math.log(0.05)
_VISIBILITY_LIGHT_CD = 1000

# Luminance meters stop here, and darker backgrounds no longer help the eye.
_DARKEST_CD_M2 = 2.0

_NORMAL_DAY_CD_M2 = 1000.0  # where ICAO's class "normal day" begins

# A bright sky for each height of the sun, because too dark a guess would overstate the range of lights.
_SKY_CD_M2_BY_SUN_DEG = (
    (-8, _DARKEST_CD_M2),
    (-4, 20.0),
    (0, 250.0),
    (5, 1200.0),
    (10, 2700.0),
    (20, 6500.0),
    (50, 20_000.0),
)


def threshold_lx(luminance_cd_m2: float, model: ThresholdModel) -> float:
    """The least illuminance at which a light is seen against a background of this luminance."""
    level = math.log10(max(luminance_cd_m2, _DARKEST_CD_M2))
    if model == "icao":
        return max(math.pow(10, 0.57 * level + 0.05 * level * level - 6.66), 8e-7)
    if model == "faa":
        return max(math.pow(10, 0.64 * level - 5.7), 6.8e-6)
    return math.pow(10, 0.89 * level - 7)


def light_range_m(mor_m: float, intensity_cd: float, threshold_lx: float) -> float:
    """Solve Allard's law, threshold = intensity · exp(−σR) / R², for R."""
    if mor_m <= 0 or intensity_cd <= 0:
        return 0.0
    # With w = σR/2 the law reads w·exp(w) = x, so w is Lambert's W(x).
    half_extinction = OPTICAL_DEPTH_AT_MOR / mor_m / 2
    x = half_extinction * math.sqrt(intensity_cd / threshold_lx)
    w = math.log1p(x)
    for _ in range(3):  # Newton's method: three steps leave under one part in a million
        w *= (1 + math.log(x / w)) / (1 + w)
    return w / half_extinction


@lru_cache(maxsize=16, typed=True)  # one frame needs the same answer several times
def aeronautical_visibility_m(mor_m: float, luminance_cd_m2: float, model: ThresholdModel) -> float:
    """The greater of MOR and the range of a 1000 cd light."""
    return max(mor_m, light_range_m(mor_m, _VISIBILITY_LIGHT_CD, threshold_lx(luminance_cd_m2, model)))


def luminance_from_sun(elevation_deg: float) -> float:
    """The background luminance to assume, in cd/m², where none is measured."""
    (low_deg, low_cd_m2), *higher = _SKY_CD_M2_BY_SUN_DEG
    if elevation_deg <= low_deg:
        return low_cd_m2
    for high_deg, high_cd_m2 in higher:
        if elevation_deg < high_deg:
            share = (elevation_deg - low_deg) / (high_deg - low_deg)
            return low_cd_m2 * math.pow(high_cd_m2 / low_cd_m2, share)
        low_deg, low_cd_m2 = high_deg, high_cd_m2
    return low_cd_m2


def luminance_with_switch(assumed_cd_m2: float, daylight: bool) -> float:
    """A day/night switch can only brighten the background, because a dead or covered one reads night."""
    return max(assumed_cd_m2, _NORMAL_DAY_CD_M2) if daylight else assumed_cd_m2
