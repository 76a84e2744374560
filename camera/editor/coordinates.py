"""Positions as people copy them from a map or an AIP, and the distance between two."""

import math
import re

from camera.errors import CameraError
from camera.settings import Point

_EQUATOR_RADIUS_M = 6_378_137  # WGS 84
_ECCENTRICITY_SQUARED = 0.006_694_38
_NUMBER = r"\d+(?:\.\d+)?"
_ANGLE = rf"({_NUMBER})(?: +({_NUMBER}))?(?: +({_NUMBER}))?"
_DECIMAL = re.compile(rf"([-+]?{_NUMBER}) +([-+]?{_NUMBER})")
_LETTER_LAST = re.compile(rf"{_ANGLE} *([NS]) *{_ANGLE} *([EW])")
_LETTER_FIRST = re.compile(rf"([NS]) *{_ANGLE} *([EW]) *{_ANGLE}")


def parse_point(text: str) -> Point:
    plain = text[:100].upper().replace("−", "-")
    if "." not in plain and re.fullmatch(r"[^,]*\d,\d[^,]*(?:, )?[^,]*\d,\d[^,]*", plain):
        plain = re.sub(r"(?<=\d),(?=\d)", ".", plain)
    plain = re.sub(r"[\s,;/()°º'\"\u2019\u201d\u2032\u2033]+", " ", plain).strip()
    point = math.nan, math.nan
    if match := _DECIMAL.fullmatch(plain):
        point = float(match[1]), float(match[2])
    elif match := _LETTER_LAST.fullmatch(plain):
        point = _degrees(match[4], *match.group(1, 2, 3)), _degrees(match[8], *match.group(5, 6, 7))
    elif match := _LETTER_FIRST.fullmatch(plain):
        point = _degrees(*match.group(1, 2, 3, 4)), _degrees(*match.group(5, 6, 7, 8))
    if not (abs(point[0]) <= 90 and abs(point[1]) <= 180):
        raise CameraError("Write latitude, then longitude, like 49.0736, 20.2411 or 490425N 0201428E.")
    return point


def distance_and_bearing(start: Point, end: Point) -> tuple[float, float]:
    """Metres and degrees from true north, on the plane that touches the ellipsoid half way."""
    middle = math.radians((start[0] + end[0]) / 2)
    curve = 1 - _ECCENTRICITY_SQUARED * math.sin(middle) ** 2
    north_m = math.radians(end[0] - start[0]) * _EQUATOR_RADIUS_M * (1 - _ECCENTRICITY_SQUARED) / curve**1.5
    east_rad = math.radians((end[1] - start[1] + 180) % 360 - 180)
    east_m = east_rad * _EQUATOR_RADIUS_M * math.cos(middle) / curve**0.5
    return math.hypot(north_m, east_m), math.degrees(math.atan2(east_m, north_m)) % 360


def _degrees(hemisphere: str, degrees: str, minutes: str | None, seconds: str | None) -> float:
    digits = 2 if hemisphere in "NS" else 3
    packed = re.fullmatch(rf"(\d{{{digits}}})(\d\d(?:\.\d+)?)(\d\d(?:\.\d+)?)??", degrees)
    if packed and minutes is None:  # DDMMSS.s or DDMM.m
        degrees, minutes, seconds = packed.groups()
    parts = float(degrees), float(minutes or 0), float(seconds or 0)
    if max(parts[1:]) >= 60:
        return math.nan
    return (parts[0] + parts[1] / 60 + parts[2] / 3600) * (-1 if hemisphere in "SW" else 1)
