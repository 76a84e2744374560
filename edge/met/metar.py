"""METAR and SPECI reports, decoded group by group so that a bad group costs only itself."""

import math
import re
from collections.abc import Iterator

import msgspec

from edge.errors import UserError
from edge.met.metar_groups import (
    COMPASS_DEG,
    UNLIMITED_M,
    Air,
    Bound,
    Cloud,
    Pressure,
    RunwayRange,
    Visibility,
    Weather,
    Wind,
    read_group,
)
from edge.met.quantities import RANGES

MAX_REPORT_CHARS = 2000  # several times the longest real report; the rest is not read
HEADING = re.compile(
    r"\b(?:(?:METAR|SPECI)\s+)?(?:(?P<correction>COR|CC[A-Z])\s+)?(?:(?:METAR|SPECI)\s+)?"
    r"(?P<station>[A-Z][A-Z0-9]{3})\s+(?:(?P<late_correction>COR)\s+|AUTO\s+)?"
    r"(?P<day>[0-3]\d)(?P<hour>[0-2]\d)(?P<minute>[0-5]\d)(?:Z\b|(?=\s+\S{5,8}(?:KT|MPS)))",
    re.ASCII,
)
_GROUPS_WITH_SPACES = re.compile(r"(?<!\S)[PM]?\d \d/\d\d?SM|SKY OBS|\S+")
_FRACTION_OF_MILES = re.compile(r"/\d\d?SM")
_PRESSURE_WITHOUT_Q = re.compile(r"(?:09[5-9]|10[0-5])[0-9]")
_TENTHS = re.compile(r" T([01])(\d{3})(?:([01])(\d{3}))?(?!\S)", re.ASCII)


class Metar(msgspec.Struct):
    """What a report observed. Whatever it leaves out or slashes is None."""

    station: str
    day: int
    hour: int
    minute: int
    correction: int = 0  # 1 for COR or CCA, 2 for CCB, and so on
    automatic: bool = False
    nil: bool = False
    wind_direction_deg: float | None = None
    wind_speed_ms: float | None = None
    wind_gust_ms: float | None = None
    visibility_m: float | None = None  # prevailing
    visibility_bound: Bound | None = None
    minimum_visibility: Visibility | None = None
    runways: tuple[RunwayRange, ...] = ()
    weather: str = ""
    clouds: tuple[Cloud, ...] = ()
    temperature_c: float | None = None
    dewpoint_c: float | None = None
    pressure_hpa: float | None = None
    trend_visibility_m: float | None = None
    unknown_groups: tuple[str, ...] = ()

    def values(self) -> dict[str, float]:
        """The known values under their table names. No ceiling is an infinite one."""
        values = {
            "visibility_m": self.visibility_m,
            "temperature_c": self.temperature_c,
            "dewpoint_c": self.dewpoint_c,
            "wind_speed_ms": self.wind_speed_ms,
            "wind_direction_deg": self.wind_direction_deg,
            "wind_gust_ms": self.wind_gust_ms,
            "pressure_hpa": self.pressure_hpa,
            "trend_visibility_m": self.trend_visibility_m,
        }
        if (minimum := self.minimum_visibility) and "minimum_visibility_m" in RANGES:
            values["minimum_visibility_m"] = minimum.metres
            values["minimum_visibility_direction_deg"] = COMPASS_DEG.get(minimum.direction or "")
        if self.runways:
            ranges_m = [runway.lowest_m for runway in self.runways if runway.lowest_m is not None]
            values["rvr_m"] = min(ranges_m, default=None)
        values["cloud_oktas"], values["cloud_base_m"], values["ceiling_m"] = summarise_sky(self.clouds)
        return {name: value for name, value in values.items() if value is not None}


def summarise_sky(clouds: tuple[Cloud, ...]) -> tuple[float | None, float | None, float | None]:
    """The cover in oktas, the lowest base and the ceiling, from layers in rising order."""
    if not clouds:
        return None, None, None
    most, uncertain = 0, False
    ceiling_m: float | None = math.inf
    for oktas, base_m in clouds:
        if oktas is None:
            # A layer of unknown amount may be the ceiling, unless there is one beneath it.
            uncertain = uncertain or most <= 4
        elif oktas > most:
            if most <= 4 < oktas:
                ceiling_m = base_m
            most = oktas
    return (
        None if uncertain and most <= 4 else float(most),
        clouds[0].base_m,
        None if uncertain else ceiling_m,
    )


def decode_metar(text: str) -> Metar:
    """Decode one report. Only a missing station or time raises UserError."""
    text = text[:MAX_REPORT_CHARS].upper()
    heading = HEADING.search(text)
    if not heading:
        raise UserError(f"{text[:40]!r} is not a METAR: expected a station and a time, like LEST 010100Z")
    correction, station, late_correction, day, hour, minute = heading.groups()
    report = Metar(station, int(day), int(hour), int(minute))
    if correction or late_correction:
        report.correction = correction_number(correction or late_correction)
    body, _, remarks = text[heading.end() :].partition("=")[0].partition(" RMK")
    _read_observation(report, iter(split_groups(body)))
    if remarks and (tenths := _TENTHS.search(remarks)):
        report.temperature_c = _refined(report.temperature_c, tenths[1], tenths[2])
        report.dewpoint_c = _refined(report.dewpoint_c, tenths[3], tenths[4])
    return report


def split_groups(text: str) -> list[str]:
    groups = text.split()
    spaced = ("SM" in text and _FRACTION_OF_MILES.search(text)) or "OBS" in text
    return _GROUPS_WITH_SPACES.findall(" ".join(groups)) if spaced else groups


def correction_number(group: str) -> int:
    return 1 if group == "COR" else ord(group[2]) - ord("A") + 1


def _refined(whole_c: float | None, sign: str | None, tenths: str | None) -> float | None:
    """The remarks' value in tenths of a degree, unless it contradicts the report's own."""
    if tenths is None:
        return whole_c
    precise_c = (-int(tenths) if sign == "1" else int(tenths)) / 10
    return precise_c if whole_c is None or abs(precise_c - whole_c) <= 1 else whole_c


def _read_observation(report: Metar, groups: Iterator[str]) -> None:
    has_wind = has_air = past_visibility = False
    for text in groups:
        group = read_group(text)
        if type(group) is Cloud and not has_air:
            report.clouds += (group,)
        elif type(group) is Wind and not has_wind:
            report.wind_direction_deg, report.wind_speed_ms, report.wind_gust_ms = group
            has_wind = True
        elif type(group) is Visibility and not (has_air or report.clouds):
            if not past_visibility:
                report.visibility_m, report.visibility_bound, _ = group
            elif _is_lower(group.metres, report.visibility_m):
                report.minimum_visibility = group
            past_visibility = True
        elif type(group) is Air and not has_air:
            report.temperature_c, report.dewpoint_c = group
            has_air = group != (None, None)  # five slashes may as well stand for a missing wind
        elif type(group) is Pressure:
            if report.pressure_hpa is None:
                report.pressure_hpa = group.hpa
        elif type(group) is Weather and not has_air:
            report.weather = f"{report.weather} {group.code}".lstrip()
        elif type(group) is RunwayRange:
            if not has_air:  # later ones are runway states, some of which look the same
                report.runways += (group,)
        elif group == "trend":
            report.trend_visibility_m = _lowest_forecast_m(groups, report.visibility_m)
            return
        elif group == "cavok" and not has_air:
            report.clouds += (Cloud(0, None),)
            if not past_visibility:
                report.visibility_m, report.visibility_bound = UNLIMITED_M, "at_least"
        elif group == "clear" and not has_air:
            report.clouds += (Cloud(0, None),)
        elif group == "auto":
            report.automatic = True
        elif group == "correction":
            report.correction = correction_number(text)
        elif group == "nil":
            report.nil = True
        elif group == "remarks":
            return
        elif has_air and report.pressure_hpa is None and _PRESSURE_WITHOUT_Q.fullmatch(text):
            report.pressure_hpa = float(text)
        elif group != "unused":
            report.unknown_groups += (text,)


def _is_lower(second_m: float | None, first_m: float | None) -> bool:
    """In old reports the second visibility group is the highest by direction, not the lowest."""
    return second_m is not None and (first_m is None or second_m < first_m)


def _lowest_forecast_m(groups: Iterator[str], present_m: float | None) -> float | None:
    """A TREND that names no visibility forecasts that the present one will hold."""
    forecasts_m = []
    for text in groups:
        group = read_group(text)
        if type(group) is Visibility and group.metres is not None:
            forecasts_m.append(group.metres)
        elif group == "cavok":
            forecasts_m.append(UNLIMITED_M)
    return min(forecasts_m) if forecasts_m else present_m
