"""Airports by ICAO code, from the airportsdata package. It is loaded at the first question."""

import heapq
import re
from functools import cache
from typing import NamedTuple

from edge.errors import UserError
from edge.met import earth
from edge.met.units import FOOT_M

_ICAO_CODE = re.compile(r"[A-Z]{4}")


class Airport(NamedTuple):
    icao: str
    name: str
    latitude: float
    longitude: float
    elevation_m: float
    has_airline_code: bool  # most airports that issue METARs have an IATA code, and most airstrips have none

    def distance_km(self, latitude: float, longitude: float) -> float:
        return earth.distance_km(self.latitude, self.longitude, latitude, longitude)


@cache
def _airports() -> dict[str, Airport]:
    try:
        import airportsdata
    except ImportError as error:
        raise UserError(
            "the list of airports is not installed: run pip install airportsdata, "
            "or give the latitude and longitude"
        ) from error
    return {
        icao: Airport(
            icao, row["name"], row["lat"], row["lon"], round(row["elevation"] * FOOT_M), bool(row["iata"])
        )
        for icao, row in airportsdata.load().items()
        if _ICAO_CODE.fullmatch(icao)
    }


def is_icao_code(text: str) -> bool:
    return bool(_ICAO_CODE.fullmatch(text))


def find_airport(icao: str) -> Airport | None:
    """None if no airport has this code."""
    code = icao.strip().upper()
    return _airports().get(code) if is_icao_code(code) else None


def nearest_airports(latitude: float, longitude: float, count: int, except_icao: str = "") -> list[Airport]:
    """The nearest airports that are likely to issue METARs, the nearest first."""
    own = except_icao.strip().upper()
    likely = (airport for airport in _airports().values() if airport.has_airline_code and airport.icao != own)
    return heapq.nsmallest(count, likely, key=lambda airport: airport.distance_km(latitude, longitude))
