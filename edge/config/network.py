"""The tables of site.toml for neighbouring stations, `fogwatch collect` and `fogwatch notify`."""

import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from edge.errors import UserError

MOST_NEIGHBOURS = 8
Minutes = Annotated[float, Meta(ge=0, le=1440)]


def check_station(code: str) -> None:
    if not re.fullmatch(r"[A-Z][A-Z0-9]{3}", code):
        raise UserError(f"{code[:20]!r} is not an ICAO code: write four capitals, such as KSEA")


class NeighbourSettings(Struct, frozen=True, forbid_unknown_fields=True):
    station: str
    name: Annotated[str, Meta(min_length=1, max_length=60)] | None = None
    latitude: Annotated[float, Meta(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Meta(ge=-180, le=180)] | None = None

    def __post_init__(self) -> None:
        check_station(self.station)
        if (self.latitude is None) != (self.longitude is None):
            raise UserError("latitude and longitude go together")


def check_stations(icao: str | None, neighbours: list[NeighbourSettings]) -> None:
    if icao is not None:
        check_station(icao)
    stations = [neighbour.station for neighbour in neighbours]
    if len(stations) > MOST_NEIGHBOURS:
        raise UserError(f"there are {len(stations)} neighbours: keep the {MOST_NEIGHBOURS} that matter most")
    for station in stations:
        if station == icao:
            raise UserError(f"{station} is the site itself, so it cannot be a neighbour")
        if stations.count(station) > 1:
            raise UserError(f"the neighbour {station} is listed twice")


class CollectSettings(Struct, frozen=True, forbid_unknown_fields=True):
    interval_s: Annotated[float, Meta(ge=60, le=3600)] = 120
    reports_url: str = "https://aviationweather.gov/api/data"
    guidance_model: Annotated[str, Meta(pattern=r"^[a-z0-9_]{1,60}\Z")] | None = None
    guidance_url: str | None = None  # of a server of one's own
    api_key_file: Path | None = None
    non_commercial: bool = False

    def __post_init__(self) -> None:
        for key, url in {"reports_url": self.reports_url, "guidance_url": self.guidance_url}.items():
            if url is not None and not _is_plain_address(url):  # not quoted, since it may hold a password
                raise UserError(f"{key} must be like https://host/path, without a login or a query")


def _is_plain_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return False
    return bool(reachable and re.fullmatch(r"[!-~]+", url) and not re.search("[@?#]", url))


class NotifySettings(Struct, frozen=True, forbid_unknown_fields=True):
    """One recipient, and what it is told."""

    url_file: Path
    level: Literal["watch", "warning", "active", "never"] = "warning"
    alerts: list[str] = []  # empty: all
    sites: list[str] = []  # empty: this site; ["*"]: all on the broker
    faults: bool = True
    end_after_min: Minutes = 10
    fault_after_min: Minutes = 10
    silent_after_min: Minutes = 5

    def __post_init__(self) -> None:
        for site in self.sites:
            if not re.fullmatch(r"\*|[A-Za-z0-9_-]{1,64}", site):
                raise UserError(f'{site[:70]!r} is not the id of a site, or "*" for all sites')
