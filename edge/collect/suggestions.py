"""What an ICAO code tells `fogwatch init`."""

import json

from edge.errors import UserError
from edge.met.airports import Airport, find_airport, nearest_airports

_HEADING = (
    "# These are nearby stations, for a model that uses their METARs. `fogwatch collect` fetches them.\n"
)
EXAMPLE_NEIGHBOUR = (
    _HEADING
    + '# [[neighbour]]\n# station = "LECO"\n# name = "A Coruña"\n# latitude = 43.302\n# longitude = -8.377\n'
)
_SUGGESTED = 5
_FARTHEST_KM = 200


def describe_airport(icao: str) -> tuple[Airport, str]:
    """The airport, and `[[neighbour]]` tables as comments: the list does not say who issues METARs."""
    airport = find_airport(icao)
    if airport is None:
        raise UserError(f"no airport is known as {icao[:20]!r}: check the code, or give the position instead")
    tables = [
        f"# [[neighbour]]  # {distance_km:.0f} km away\n"
        f'# station = "{near.icao}"\n'
        f"# name = {json.dumps(_short(near.name), ensure_ascii=False)}\n"
        f"# latitude = {near.latitude:.4f}\n"
        f"# longitude = {near.longitude:.4f}\n"
        for near in nearest_airports(airport.latitude, airport.longitude, _SUGGESTED, airport.icao)
        if (distance_km := near.distance_km(airport.latitude, airport.longitude)) <= _FARTHEST_KM
    ]
    return airport, _HEADING + "\n".join(tables) if tables else EXAMPLE_NEIGHBOUR


def _short(name: str) -> str:
    return name.partition("/")[0].removesuffix(" Airport").removesuffix(" International")[:60].strip()
