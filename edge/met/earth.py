"""Distance and direction between two places."""

from math import asin, atan2, cos, degrees, radians, sin, sqrt

_RADIUS_KM = 6371


def distance_km(latitude: float, longitude: float, to_latitude: float, to_longitude: float) -> float:
    here, there, east = radians(latitude), radians(to_latitude), radians(to_longitude - longitude)
    haversine = sin((there - here) / 2) ** 2 + cos(here) * cos(there) * sin(east / 2) ** 2
    return 2 * _RADIUS_KM * asin(min(sqrt(haversine), 1))


def bearing_deg(latitude: float, longitude: float, to_latitude: float, to_longitude: float) -> float:
    """From true north, as seen at the first place."""
    here, there, east = radians(latitude), radians(to_latitude), radians(to_longitude - longitude)
    northward = cos(here) * sin(there) - sin(here) * cos(there) * cos(east)
    return degrees(atan2(sin(east) * cos(there), northward)) % 360
