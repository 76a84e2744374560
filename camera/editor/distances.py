"""What a person types for a landmark's distance: a length, or the landmark's coordinates."""

import re
from typing import NamedTuple

from camera.editor.coordinates import distance_and_bearing, parse_point
from camera.errors import CameraError
from camera.settings import Landmark, Point

_UNITS_M = {"m": 1, "km": 1000, "ft": 0.3048, "nm": 1852, "mi": 1609.344}
_LENGTH = re.compile(r"(\d{1,3}(?: \d{3})+|\d*)(?:[.,](\d*))? ?(m|km|ft|nm|mi)?")
_LEAST_WITHOUT_UNIT_M = 100  # a smaller number may as well be kilometres
_MAX_DISTANCE_M = 300_000
_OUT_OF_VIEW_DEG = 60
_EXAMPLES = "Write a distance such as 850 m or 2.5 km, or coordinates such as 49.0736, 20.2411."


class Distance(NamedTuple):
    metres: float
    position: Point | None = None
    bearing_deg: float | None = None


def read_distance(text: str, camera: str, facing_deg: float) -> Distance:
    """`camera` is the camera's position as it was typed. Raises CameraError with advice."""
    plain = re.sub(r"(?<=[\d k])(ilo)?met(re|er)s?$", "m", " ".join(text[:100].lower().split()))
    if (length := _LENGTH.fullmatch(plain)) and (length[1] or length[2]):
        return Distance(_metres(length[1].replace(" ", ""), length[2] or "", length[3]))
    try:
        position = parse_point(text)
    except CameraError:
        raise CameraError(_EXAMPLES) from None
    metres, bearing_deg = distance_and_bearing(read_camera_position(camera), position)
    if metres < 1:
        raise CameraError("These are the camera's own coordinates. Write those of the landmark.")
    if metres > _MAX_DISTANCE_M:
        raise CameraError(f"That is {metres / 1000:.0f} km from the camera. Does the latitude come first?")
    if abs((bearing_deg - facing_deg + 180) % 360 - 180) > _OUT_OF_VIEW_DEG:
        raise CameraError(
            f"That lies {metres:.0f} m away at {bearing_deg:.0f}°, but this view faces "
            f"{facing_deg:.0f}°. Check the positions of the landmark and the camera."
        )
    return Distance(round(metres), _rounded(position), round(bearing_deg) % 360)


def read_camera_position(text: str) -> Point:
    try:
        return _rounded(parse_point(text))
    except CameraError as mistake:
        raise CameraError(f"The camera's position is not understood. {mistake}") from None


def position_text(point: Point) -> str:
    return ", ".join(_decimal(degrees) for degrees in point)


def distance_text(landmark: Landmark, camera: Point) -> str:
    """Its coordinates, unless they no longer give its distance because someone has edited the file."""
    if landmark.position and round(distance_and_bearing(camera, landmark.position)[0]) == landmark.distance_m:
        return position_text(landmark.position)
    number = _decimal(landmark.distance_m)
    return f"{number}0 m" if re.search(r"\.\d{3}$", number) else f"{number} m"  # or it would be ambiguous


def _metres(whole: str, fraction: str, unit: str | None) -> float:
    number = float(f"{whole}.{fraction}")
    # In the long units, thousands would be past the limit, so three digits are decimals.
    if len(fraction) == 3 and 1 <= number < 1000 and unit in (None, "m", "ft"):
        raise CameraError(
            f"This could mean {whole}{fraction} or {whole} and a fraction. "
            "Write it without a thousands separator, or with two decimals at most."
        )
    if unit is None and number < _LEAST_WITHOUT_UNIT_M:
        raise CameraError(f"Add the unit: {number:g} m or {number:g} km.")
    metres = round(number * _UNITS_M[unit or "m"], 7)
    if not 0 < metres <= _MAX_DISTANCE_M:
        raise CameraError("The distance must be more than zero and at most 300 km.")
    return metres


def _rounded(point: Point) -> Point:
    return round(point[0], 7), round(point[1], 7)


def _decimal(value: float) -> str:
    return f"{value:.7f}".rstrip("0").rstrip(".")
