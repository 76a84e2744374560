"""What one group of a METAR says, judged by its shape alone (WMO FM 15 and North American usage)."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple

from edge.met.units import FOOT_M, INCH_HG_HPA, KNOT_MS, STATUTE_MILE_M

Bound = Literal["at_least", "below"]

# A cover spans several oktas. These are the values that the table format gives to each.
COVER_OKTAS = {"FEW": 2, "SCT": 4, "BKN": 6, "OVC": 8, "VV": 8}
CLEAR_SKIES = ("SKC", "CLR", "NSC", "NCD")
UNLIMITED_M = 10_000.0
COMPASS_DEG = {point: 45.0 * step for step, point in enumerate(("N", "NE", "E", "SE", "S", "SW", "W", "NW"))}

_DESCRIPTORS = "MI|BC|PR|DR|BL|SH|TS|FZ"
_PHENOMENA = "DZ|RA|SN|SG|IC|PL|PE|GR|GS|UP|BR|FG|FU|VA|DU|SA|HZ|PY|PO|SQ|FC|SS|DS"
WEATHER_GROUP = re.compile(rf"[-+]?(?:VC)?(?:(?:{_DESCRIPTORS}){{0,2}}(?:{_PHENOMENA}){{1,4}}|TS|SH)")

_BOUNDS: dict[str, Bound] = {"P": "at_least", "M": "below"}
_SPEED_UNITS_MS = {"KT": KNOT_MS, "KTS": KNOT_MS, "MPS": 1.0, "KMH": 1 / 3.6}


class Wind(NamedTuple):
    direction_deg: float | None
    speed_ms: float | None
    gust_ms: float | None


class Visibility(NamedTuple):
    metres: float | None
    bound: Bound | None = None
    direction: str | None = None


class RunwayRange(NamedTuple):
    runway: str
    lowest_m: float | None
    highest_m: float | None
    lowest_bound: Bound | None
    highest_bound: Bound | None
    tendency: str | None  # U, D or N


class Cloud(NamedTuple):
    oktas: int | None
    base_m: float | None


class Air(NamedTuple):
    temperature_c: float | None
    dewpoint_c: float | None


class Pressure(NamedTuple):
    hpa: float


class Weather(NamedTuple):
    code: str


Marker = Literal["cavok", "clear", "auto", "correction", "nil", "trend", "remarks", "unused"]
Group = Wind | Visibility | RunwayRange | Cloud | Air | Pressure | Weather | Marker | None


def _number(digits: str | None, factor: float = 1.0) -> float | None:
    return int(digits) * factor if digits and digits.isdigit() else None


def _wind(match: re.Match[str]) -> Wind:
    unit_ms = _SPEED_UNITS_MS[match[4]]
    speed_ms = _number(match[2], unit_ms)
    return Wind(None if speed_ms == 0 else _number(match[1]), speed_ms, _number(match[3], unit_ms))


def _metres(match: re.Match[str]) -> Visibility:
    if match[2] == "9999":
        return Visibility(UNLIMITED_M, "at_least", match[3])
    return Visibility(float(match[2]), "below" if match[2] == "0000" else _BOUNDS.get(match[1]), match[3])


def _fraction_of_miles(match: re.Match[str]) -> Visibility:
    whole, numerator, denominator = int(match[2] or 0), int(match[3]), int(match[4])
    if numerator > denominator and not whole:  # 11/2SM is 1 1/2SM typed without its space
        whole, numerator = divmod(numerator, 10)
    if numerator >= denominator:
        return Visibility(None)
    return _miles(whole + numerator / denominator, match[1])


def _miles(miles: float, qualifier: str) -> Visibility:
    return Visibility(float(round(miles * STATUTE_MILE_M)), _BOUNDS.get(qualifier))


def _runway_range(match: re.Match[str]) -> RunwayRange:
    unit_m = FOOT_M if match[6] else 1.0
    lowest_m, highest_m = (float(round(int(digits) * unit_m)) for digits in (match[3], match[5] or match[3]))
    highest_bound = _BOUNDS.get(match[4] if match[5] else match[2])
    return RunwayRange(match[1], lowest_m, highest_m, _BOUNDS.get(match[2]), highest_bound, match[7])


def _celsius(text: str | None) -> float | None:
    return float(int(text.replace("M", "-"))) if text and text[-1].isdigit() else None


_COMPASS = "|".join(COMPASS_DEG)
_RUNWAY = r"\d\d[LCR]?|TDZ|MID|END"  # some stations name the position on their only runway
_SHAPES: list[tuple[str, Callable[[re.Match[str]], Group]]] = [
    (r"(\d{3}|VRB|////?)P?(\d{2,3}|//)(?:GP?(\d{2,3}|//))?(KTS?|MPS|KMH)", _wind),
    (r"(M?\d\d|//)/(M?\d\d|//|XX|M)?", lambda match: Air(_celsius(match[1]), _celsius(match[2]))),
    (
        r"(FEW|SCT|BKN|OVC|VV|///)(\d{3}|/{2,3})?(?:CB|TCU|///)?",
        lambda match: Cloud(COVER_OKTAS.get(match[1]), _number(match[2], 100 * FOOT_M)),
    ),
    (r"Q(\d{3,4}(?:\.\d)?)", lambda match: Pressure(float(match[1]))),
    (r"A(\d{4})|QNH(\d{4})INS", lambda match: Pressure(int(match[1] or match[2]) / 100 * INCH_HG_HPA)),
    (rf"([PM]?)(\d{{4}}|\d{{3}}(?=[NESW]))(?:NDV|M|({_COMPASS}))?", _metres),
    (r"([PM]?)(\d{1,3})SM", lambda match: _miles(int(match[2]), match[1])),
    (r"([PM]?)(?:(\d) )?(\d\d?)/(\d\d?)SM", _fraction_of_miles),
    (r"(\d\d?)KM(?:NDV)?", lambda match: Visibility(int(match[1]) * 1000.0)),
    (r"////(?:SM|NDV)?", lambda _: Visibility(None)),
    (rf"R({_RUNWAY})/(P(?=\d{{4}})|M?)(\d{{3,4}})(?:V([PM]?)(\d{{4}}))?(FT?)?/?([UDN])?", _runway_range),
    (rf"R({_RUNWAY})/{{4,6}}(?:FT/?)?", lambda match: RunwayRange(match[1], None, None, None, None, None)),
    (WEATHER_GROUP.pattern, lambda match: Weather(match[0])),
    (r"COR|CC[A-Z]", lambda _: "correction"),
    (r"NOSIG|NOISG|TEMPO|TMEPO|BECMG|INTER|TREND|PROB\d\d|FM\d{4,6}", lambda _: "trend"),
    # Varying wind, recent weather, runway and sea state, wind shear, colour states and values not observed.
    (
        r"[\d/]{3}V[\d/]{3}|RE[A-Z/]{2,8}|R\d\d[LCR]?(?:/[\d/]{6}|/CLRD..)?|\d{8}|W(?:M?\d\d|//)/[SH].{1,3}"
        r"|WS|ALL|RWY\w*|(?:BLACK)?(?:BLU|WHT|GRN|YLO|AMB|RED)[+12]?|[QA]?/+|NSW|RTD|RVRNO|KT|\$",
        lambda _: "unused",
    ),
]
_PATTERNS = [(re.compile(pattern, re.ASCII).fullmatch, read) for pattern, read in _SHAPES]
_WORDS: dict[str, Group] = {
    "CAVOK": "cavok",
    "AUTO": "auto",
    "NIL": "nil",
    "RMK": "remarks",
    "RMKS": "remarks",
    "SKY OBS": Cloud(8, None),
    "//": Weather("//"),
    "///": "unused",
    "//////": Cloud(None, None),
    **dict.fromkeys(CLEAR_SKIES, "clear"),
}


@lru_cache(maxsize=8192)  # a station uses the same few thousand groups for years
def read_group(text: str) -> Group:
    """None for a group of no known shape."""
    if text in _WORDS:
        return _WORDS[text]
    for fullmatch, read in _PATTERNS:
        if match := fullmatch(text):
            return read(match)
    return None
