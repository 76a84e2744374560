"""The weather now, from `observation`."""

from msgspec import Struct

from edge.core.payloads import Observation
from edge.core.quality.doubts import FOG_UNDER_M
from edge.display.words import CATEGORY_WORDS, LVP_WORDS, UNKNOWN, CeilingUnit, height, listed, sentence
from edge.met.operations import Lvp
from edge.met.positions import Position
from edge.met.runways import Aviation, Cause, Runway
from edge.met.units import KNOT_MS

_NIGHT_BELOW_CD_M2 = 50
_DAY_FROM_CD_M2 = 100  # in between the theme stays as it is, so that it cannot flicker at dusk
_COVERS = ("", "FEW", "FEW", "SCT", "SCT", "BKN", "BKN", "BKN", "OVC")  # by oktas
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
    mor_remark: str
    visibility: str
    present_weather: str
    runways: list[RunwayRanges]
    ceiling: str | None  # null at a site that has no source of it
    ceiling_unit: CeilingUnit
    cloud: str
    category: str
    lvp: Lvp
    lvp_words: str
    lvp_cause: str
    missing: str
    doubts: list[str]
    groups: str
    qnh: str
    wind: str
    temperature: str
    dewpoint: str
    night: bool | None
    time_s: float
    metres_by_basis: dict[str, float | None]


def weather_panel(now: Observation, unit: CeilingUnit = "ft") -> Weather:
    aviation, luminance_cd_m2 = now.aviation, now.luminance_cd_m2
    reported_m = aviation.visibility_reported_m
    mor, mor_remark = _mor(now)
    return Weather(
        mor=mor,
        mor_remark=mor_remark,
        visibility=("≥" if reported_m == 10_000 else "") + _whole(reported_m),
        present_weather=now.weather or "",
        runways=[_runway(runway) for runway in aviation.runways],
        ceiling=_ceiling(now, unit),
        ceiling_unit=unit,
        cloud=_cloud(now, unit),
        category=UNKNOWN if aviation.category == "unknown" else CATEGORY_WORDS[aviation.category],
        lvp=aviation.lvp,
        lvp_words=LVP_WORDS[aviation.lvp],
        lvp_cause=_lvp_cause(aviation, unit),
        missing=_missing(aviation.missing),
        doubts=[sentence(f"the {d.sensor} sensor is doubted: it {d.reason}") for d in now.doubted],
        groups=aviation.groups if aviation.groups.strip("/") else "",
        qnh=UNKNOWN if now.pressure_hpa is None else f"{int(now.pressure_hpa)} hPa",  # QNH is rounded down
        wind=_wind(now),
        temperature=_degrees(now.temperature_c),
        dewpoint=_degrees(now.dewpoint_c),
        night=_is_night(luminance_cd_m2),
        time_s=now.time.timestamp(),
        metres_by_basis={"mor_m": now.mor_10min_m, "visibility_m": now.visibility_m},
    )


def _mor(now: Observation) -> tuple[str, str]:
    """A doubted reading of fog stays in view, with a question mark. One of clear air is unknown."""
    mor = _whole(now.mor_1min_m)
    if now.mor_1min_m is None:
        return mor, ""
    if any((d.sensor, d.quantity) == (now.sensor, "mor_1min_m") for d in now.doubted):
        return (f"{mor}?", "doubted") if now.mor_1min_m < FOG_UNDER_M else (UNKNOWN, f"{mor} m doubted")
    if now.mor_at_least:  # the sensor is at the end of its range
        return mor, "or more"
    return mor, f"10 min: {_whole(now.mor_10min_m)} m"


def _is_night(luminance_cd_m2: float | None) -> bool | None:
    if luminance_cd_m2 is None or _NIGHT_BELOW_CD_M2 <= luminance_cd_m2 < _DAY_FROM_CD_M2:
        return None
    return luminance_cd_m2 < _NIGHT_BELOW_CD_M2


def _height(metres: float, unit: CeilingUnit) -> str:
    return str(height(metres, unit) or f"<{height(15, unit)}")


def _ceiling(now: Observation, unit: CeilingUnit) -> str | None:
    if now.ceiling_m is not None:
        return _height(now.ceiling_m, unit)
    if "ceiling" in now.aviation.missing:
        return UNKNOWN
    if now.cloud_oktas is not None and now.cloud_oktas <= 4:
        return "None"
    if now.cloud_oktas is None and now.cloud_base_m is None:
        return "None" if now.aviation.ceiling_used else None
    return UNKNOWN


def _cloud(now: Observation, unit: CeilingUnit) -> str:
    """The cover, and the base where it says more than the ceiling."""
    cover = "" if now.cloud_oktas is None else _COVERS[min(max(round(now.cloud_oktas), 0), 8)]
    if now.cloud_base_m is None or now.cloud_base_m == now.ceiling_m:
        return cover
    return f"base {_height(now.cloud_base_m, unit)} {unit}"


def _lvp_cause(aviation: Aviation, unit: CeilingUnit) -> str:
    """Of each quantity, the lowest value that is under its limit."""
    if aviation.lvp_last_known:
        return f"The last known LVP state was: {LVP_WORDS[aviation.lvp_last_known]}."
    if aviation.lvp_held:
        return "The weather is better, but not yet enough to change the LVP state."
    lowest = {cause.quantity: cause for cause in sorted(aviation.lvp_set_by, key=lambda c: -c.value_m)}
    causes = [_cause_words(cause, unit) for cause in lowest.values()]
    return f"The LVP state is set by {listed(causes)}." if causes else ""


def _cause_words(cause: Cause, unit: CeilingUnit) -> str:
    if cause.quantity in ("ceiling", "cloud_base"):
        name, value, limit = (
            cause.quantity.replace("_", " "),
            _height(cause.value_m, unit),
            height(cause.limit_m, unit),
        )
        return f"{name} {value} {unit} (limit {limit} {unit})"
    runway, _, position = (cause.place or "").partition(" ")
    words = ["RVR" if cause.quantity == "rvr" else "visibility", runway, _PLACES.get(position, position)]
    return f"{' '.join(filter(None, words))} {cause.value_m:.0f} m (limit {cause.limit_m:.0f} m)"


def _missing(names: list[str]) -> str:
    words = [f"the {name}" if " " not in name else f"runway {name.replace('_', ' ')}" for name in names]
    return sentence(f"there is no trusted value for {listed(words)}") if names else ""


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
