"""The weather that one part of a TAF states. Its groups have the same shapes as those of a METAR."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from edge.met.metar import summarise_sky
from edge.met.metar_groups import (
    COVER_OKTAS,
    UNLIMITED_M,
    Cloud,
    Pressure,
    Visibility,
    Weather,
    Wind,
    read_group,
)
from edge.met.metar_text import mend_groups, split_groups

# Temperatures, wind shear, and the icing and turbulence groups of military TAFs.
_UNUSED = re.compile(r"T[XN]?M?\d\d?/(?:\d\d)?\d\dZ?|WS\d{3}/\w+|WSCONDS|WND|[56][\dX]\d{4}", re.ASCII)
_ALTERNATIVES = re.compile(r"(\b\d\d00|\b9999|[A-Z]{2})/(?=\d\d00\b|[-+A-Z]{2})", re.ASCII)
_MOST_VISIBILITY_WITH_WEATHER_M = 5000


class Conditions(NamedTuple):
    """None is not stated. An infinite ceiling is no ceiling, and empty weather is no weather."""

    visibility_m: float | None = None
    ceiling_m: float | None = None
    wind: Wind | None = None
    weather: str | None = None
    unknown_groups: tuple[str, ...] = ()

    @property
    def has_fog(self) -> bool:
        """Fog at the aerodrome itself, patches and shallow fog included."""
        return self.weather is not None and "FG" in self.weather.replace("VCFG", "")

    def changed_by(self, change: "Conditions") -> "Conditions":
        """What a change does not state stays as it was."""
        weather = change.weather
        # Forecasters often leave out NSW where the better visibility shows that the fog has gone.
        if weather is None and (change.visibility_m or 0) <= _MOST_VISIBILITY_WITH_WEATHER_M:
            weather = self.weather
        return Conditions(
            self.visibility_m if change.visibility_m is None else change.visibility_m,
            self.ceiling_m if change.ceiling_m is None else change.ceiling_m,
            change.wind or self.wind,
            weather,
        )


@lru_cache(maxsize=4096)  # an amendment repeats most of the TAF before it
def read_conditions(text: str) -> Conditions:
    groups = split_groups(text)
    conditions = _read(groups)
    if conditions.unknown_groups:
        # Some offices write alternatives, such as 4000/1500 RA/DZ.
        conditions = _read(mend_groups(split_groups(_ALTERNATIVES.sub(r"\1 ", text))))
    return conditions


def _read(groups: list[str]) -> Conditions:
    visibility_m = wind = weather = None
    clouds: tuple[Cloud, ...] = ()
    unknown: tuple[str, ...] = ()
    for code in groups:
        group = read_group(code)
        if type(group) is Cloud:
            clouds += (group,)
        elif type(group) is Wind:
            wind = wind or group
        elif type(group) is Visibility and (visibility_m is None or 0 < (group.metres or 0) < visibility_m):
            visibility_m = group.metres
        elif type(group) is Weather:
            weather = f"{weather} {code}" if weather else code
        elif group == "clear":
            clouds += (Cloud(0, None),)
        elif group == "cavok":
            clouds += (Cloud(0, None),)
            visibility_m, weather = UNLIMITED_M if visibility_m is None else visibility_m, weather or ""
        elif code == "NSW":
            weather = weather or ""
        elif group != "unused" and type(group) is not Pressure and not _UNUSED.fullmatch(code):
            if code[:3] in ("BKN", "OVC"):
                clouds += (Cloud(COVER_OKTAS[code[:3]], None),)
            unknown += (code,)
    ceiling_m = summarise_sky(clouds)[2]
    if clouds and ceiling_m is None:
        # VV/// says that the sky is hidden, so the ceiling before it must not be taken to hold.
        ceiling_m = math.nan
    return Conditions(visibility_m, ceiling_m, wind, weather, unknown)
