"""The weather now, from `observation`."""

from msgspec import Struct

from edge.core.payloads import Observation
from edge.display.words import CATEGORY_WORDS, LVP_WORDS, UNKNOWN
from edge.met.operations import Lvp
from edge.met.positions import Position
from edge.met.runways import Runway
from edge.met.units import KNOT_MS

_NIGHT_BELOW_CD_M2 = 50
_NOTABLE_GUST_KT = 5  # above the mean, as in a local report
_PLACES = {"touchdown": "TDZ", "midpoint": "MID", "stop_end": "END"}
_BOUNDS = {"above": ">", "below": "<", None: ""}


class Range(Struct):
    place: str
    metres: str
    tendency: str | None


class RunwayRanges(Struct):
    name: str
    quantity: str  # MOR where the lights are not known
    ranges: list[Range]


class Weather(Struct):
    mor: str
    mor_10min: str
    visibility: str
    present_weather: str
    runways: list[RunwayRanges]
    category: str
    lvp: Lvp
    lvp_words: str
    wind: str
    temperature: str
    dewpoint: str
    night: bool | None
    time_s: float
    metres_by_basis: dict[str, float | None]


def weather_panel(now: Observation) -> Weather:
    aviation, luminance_cd_m2 = now.aviation, now.luminance_cd_m2
    reported_m = aviation.visibility_reported_m
    return Weather(
        mor=_whole(now.mor_1min_m),
        mor_10min=_whole(now.mor_10min_m),
        visibility=("≥" if reported_m == 10_000 else "") + _whole(reported_m),
        present_weather=now.weather or "",
        runways=[_runway(runway) for runway in aviation.runways],
        category=UNKNOWN if aviation.category == "unknown" else CATEGORY_WORDS[aviation.category],
        lvp=aviation.lvp,
        lvp_words=LVP_WORDS[aviation.lvp],
        wind=_wind(now),
        temperature=_degrees(now.temperature_c),
        dewpoint=_degrees(now.dewpoint_c),
        night=None if luminance_cd_m2 is None else luminance_cd_m2 < _NIGHT_BELOW_CD_M2,
        time_s=now.time.timestamp(),
        metres_by_basis={"mor_m": now.mor_10min_m, "visibility_m": now.visibility_m},
    )


def _whole(metres: float | None) -> str:
    return UNKNOWN if metres is None else str(int(metres))


def _degrees(celsius: float | None) -> str:
    return UNKNOWN if celsius is None else f"{celsius:z.1f} °C".replace("-", "−")


def _runway(runway: Runway) -> RunwayRanges:
    def metres(at: Position) -> str:
        return _BOUNDS[at.bound] + _whole(at.reported_m) if runway.lights else _whole(at.mor_m)

    ranges = [Range(_PLACES[at.position], metres(at), at.tendency) for at in runway.positions]
    return RunwayRanges(runway.name, "RVR" if runway.lights else "MOR", ranges)


def _wind(now: Observation) -> str:
    if now.wind_speed_ms is None:
        return UNKNOWN
    speed_kt, gust_kt = round(now.wind_speed_ms / KNOT_MS), round((now.wind_gust_ms or 0) / KNOT_MS)
    gust = f"G{gust_kt}" if gust_kt >= speed_kt + _NOTABLE_GUST_KT else ""
    if now.wind_speed_ms < KNOT_MS and not gust:
        return "Calm"
    from_deg = now.wind_direction_deg
    direction = UNKNOWN if from_deg is None else f"{round(from_deg / 10) % 36 * 10 or 360:03d}°"
    return f"{direction} {speed_kt}{gust} kt"
