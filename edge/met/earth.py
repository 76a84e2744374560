"""The distance between two places."""

from math import asin, cos, radians, sin, sqrt

_RADIUS_KM = 6371


def distance_km(latitude: float, longitude: float, to_latitude: float, to_longitude: float) -> float:
    here, there, east = radians(latitude), radians(to_latitude), radians(to_longitude - longitude)
    haversine = sin((there - here) / 2) ** 2 + cos(here) * cos(there) * sin(east / 2) ** 2
    return 2 * _RADIUS_KM * asin(min(sqrt(haversine), 1))
