"""METAR and SPECI reports, decoded group by group so that a bad group costs only itself."""

import math
import re
from collections.abc import Iterator

import msgspec

from edge.errors import UserError
from edge.met.metar_groups import (
    COMPASS_DEG,
    COVER_OKTAS,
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
from edge.met.metar_text import mend_groups, split_groups

MAX_REPORT_CHARS = 2000  # several times the longest real report; the rest is not read
HEADING = re.compile(
    r"\b(?:(?:METAR|SPECI)\s+)?(?:(?P<correction>COR|CC[A-Z])\s+)?(?:(?:METAR|SPECI)\s+)?"
    r"(?P<station>[A-Z][A-Z0-9]{3})\s+(?:(?P<late_correction>COR)\s+|AUTO\s+)?"
    r"(?P<day>[0-3]\d)(?P<hour>[0-2]\d)(?P<minute>[0-5]\d)(?:Z\b|(?=\s+\S{5,8}(?:KT|MPS)))",
    re.ASCII,
)
_PRESSURE_WITHOUT_Q = re.compile(r"(?:09[5-9]|10[0-5])[0-9]")
_REBUILT_FROM_GHCNH = re.compile(r"METAR \w+ \d{6}Z AUTO ")
_TENTHS = re.compile(r" T([01])(\d{3})(?:([01])(\d{3}))?(?!\S)", re.ASCII)


VALUE_NAMES = (
    *(
        "visibility_m",
        "minimum_visibility_m",
        "minimum_visibility_direction_deg",
        "trend_visibility_m",
        "rvr_m",
    ),
    *("temperature_c", "dewpoint_c", "wind_speed_ms", "wind_direction_deg", "wind_gust_ms", "pressure_hpa"),
    *("cloud_oktas", "cloud_base_m", "ceiling_m"),
)


class Metar(msgspec.Struct, gc=False):
    """What a report observed. Whatever it leaves out or slashes is None."""

    station: str
    day: int
    hour: int
    minute: int
    correction: int = 0  # 1 for COR or CCA, 2 for CCB, and so on
    automatic: bool = False
    nil: bool = False
    rebuilt: bool = False  # by an archive, from decoded values, with its visibility rounded up to miles
    wind_direction_deg: float | None = None
    wind_speed_ms: float | None = None
    wind_gust_ms: float | None = None
    visibility_m: float | None = None  # prevailing
    visibility_bound: Bound | None = None
    minimum_visibility: Visibility | None = None
    runways: tuple[RunwayRange, ...] = ()
    weather: str = ""  # // if it was not observed
    clouds: tuple[Cloud, ...] = ()
    temperature_c: float | None = None
    dewpoint_c: float | None = None
    pressure_hpa: float | None = None
    trend_visibility_m: float | None = None
    unknown_groups: tuple[str, ...] = ()

    def values(self) -> dict[str, float]:
        """The known values under their table names. No ceiling is an infinite one."""
        return {name: value for name, value in zip(VALUE_NAMES, self.row(), strict=True) if value is not None}

    def row(self) -> tuple[float | None, ...]:
        """The values of VALUE_NAMES."""
        minimum, rvr_m = self.minimum_visibility, None
        if self.runways:
            rvr_m = min(
                (runway.lowest_m for runway in self.runways if runway.lowest_m is not None), default=None
            )
        return (
            self.visibility_m,
            minimum.metres if minimum else None,
            COMPASS_DEG.get(minimum.direction or "") if minimum else None,
            self.trend_visibility_m,
            rvr_m,
            self.temperature_c,
            self.dewpoint_c,
            self.wind_speed_ms,
            self.wind_direction_deg,
            self.wind_gust_ms,
            self.pressure_hpa,
            *summarise_sky(self.clouds),
        )


def summarise_sky(clouds: tuple[Cloud, ...]) -> tuple[float | None, float | None, float | None]:
    """The cover in oktas, the lowest base and the ceiling, from layers that are usually in rising order."""
    if not clouds:
        return None, None, None
    most, uncertain = 0, False
    ceiling_m: float | None = math.inf
    lowest_m = clouds[0].base_m
    for oktas, base_m in clouds:
        if base_m is not None:
            if lowest_m is not None and base_m < lowest_m:
                lowest_m = base_m
            if most > 4 and oktas and oktas > 4 and ceiling_m is not None and base_m < ceiling_m:
                ceiling_m = base_m
        if oktas is None:
            # A layer of unknown amount may be the ceiling, unless there is one beneath it.
            uncertain = uncertain or most <= 4
        elif oktas > most:
            if most <= 4 < oktas:
                ceiling_m = base_m
            most = oktas
    return (
        None if uncertain and most <= 4 else float(most),
        lowest_m,
        None if uncertain else ceiling_m,
    )


def decode_metar(text: str) -> Metar:
    """Decode one report. Only a missing station or time raises UserError."""
    text = text[:MAX_REPORT_CHARS].upper()
    heading = HEADING.search(text)
    if not heading:
        raise UserError(f"{text[:40]!r} is not a METAR: expected a station and a time, like LEST 010100Z")
    correction, station, late_correction, day, hour, minute = heading.groups()
    body, _, remarks = text[heading.end() :].partition("=")[0].partition(" RMK")
    groups = split_groups(body)
    report = Metar(station, int(day), int(hour), int(minute))
    _read_observation(report, iter(groups))
    if report.unknown_groups:
        report = Metar(station, int(day), int(hour), int(minute))
        _read_observation(report, iter(mend_groups(groups)))
    if not report.correction and (correction or late_correction):
        report.correction = correction_number(correction or late_correction)
    if "IEM_" in remarks:
        report.rebuilt = _is_rebuilt(text, remarks)
    if remarks and (tenths := _TENTHS.search(remarks)):
        report.temperature_c = _refined(report.temperature_c, tenths[1], tenths[2])
        report.dewpoint_c = _refined(report.dewpoint_c, tenths[3], tenths[4])
    return report


def _is_rebuilt(text: str, remarks: str) -> bool:
    """The Mesonet marks both its own rebuilt reports and genuine ones that it took from GHCNh.

    It writes the word METAR only before the rebuilt ones.
    """
    return "IEM_DS3505" in remarks or (
        "IEM_GHCNH" in remarks and remarks.startswith(" AO2") and bool(_REBUILT_FROM_GHCNH.search(text))
    )


def correction_number(group: str) -> int:
    return 1 if group == "COR" else ord(group[2]) - ord("A") + 1


def _refined(whole_c: float | None, sign: str | None, tenths: str | None) -> float | None:
    """The remarks' value in tenths of a degree, unless it contradicts the report's own."""
    if tenths is None:
        return whole_c
    precise_c = (-int(tenths) if sign == "1" else int(tenths)) / 10
    return precise_c if whole_c is None or abs(precise_c - whole_c) <= 1 else whole_c


def _read_observation(report: Metar, groups: Iterator[str]) -> None:
    """Groups may be out of order, but the observation ends with its temperature and pressure."""
    has_wind = has_air = past_visibility = ended = False
    for text in groups:
        group = read_group(text)
        if type(group) is Cloud and not ended:
            report.clouds += (group,)
        elif type(group) is Wind and not has_wind:
            report.wind_direction_deg, report.wind_speed_ms, report.wind_gust_ms = group
            has_wind = True
        elif type(group) is Visibility and not past_visibility and (not has_air or text.endswith("SM")):
            report.visibility_m, report.visibility_bound, _ = group
            past_visibility = True
        elif type(group) is Air and not has_air:
            report.temperature_c, report.dewpoint_c = group
            has_air = group != (None, None)  # five slashes may as well stand for a missing wind
            ended = has_air and report.pressure_hpa is not None
        elif type(group) is Pressure:
            if report.pressure_hpa is None:
                report.pressure_hpa = group.hpa
            ended = has_air
        elif type(group) is Weather and not ended:
            if report.weather in ("", "//"):
                report.weather = text
            elif text != "//":
                report.weather += f" {text}"
        elif type(group) is Visibility and not (has_air or report.clouds or "RVR" in report.unknown_groups):
            if _is_lower(group.metres, report.visibility_m):
                report.minimum_visibility = group
        elif type(group) is RunwayRange:
            if not has_air:  # later ones are runway states, some of which look the same
                report.runways += (group,)
        elif group == "trend":
            report.trend_visibility_m = _lowest_forecast_m(groups, report.visibility_m)
            return
        elif group == "cavok" and not ended:
            report.clouds += (Cloud(0, None),)
            if not past_visibility:
                report.visibility_m, report.visibility_bound = UNLIMITED_M, "at_least"
        elif group == "clear" and not ended:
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
            report.pressure_hpa, ended = float(text), True
        elif group != "unused" and text != "//":
            if not ended and text[:3] in ("BKN", "OVC"):  # there is a ceiling, though its height is spoiled
                report.clouds += (Cloud(COVER_OKTAS[text[:3]], None),)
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
