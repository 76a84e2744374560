"""The observed signs of fog, in plain words. They describe the weather; they are not the model's weights."""

import math

from edge.met.reporting import reported_rvr_m
from edge.met.units import FOOT_M
from edge.nowcast.alerts.selection import QUANTITY_WORDS
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import History

_LOOK_BACK_S = 1800
_LONGEST_LOOK_BACK_S = 5400  # hourly reports still give a tendency


def capitalised(words: str) -> str:
    return words[0].upper() + words[1:]


def metres_words(metres: float) -> str:
    """Rounded down, so that it never sounds better than it is."""
    if metres >= 5000:
        return f"{int(metres // 1000)} km"
    step = 10 if metres < 1000 else 100
    return f"{int(metres // step * step)} m"


def rvr_words(rvr_m: float) -> str:
    """On the reporting steps, as a controller reads it out."""
    reported_m, bound = reported_rvr_m(rvr_m)
    return f"{bound} {reported_m} m" if bound else f"{reported_m} m"


def height_ft(height_m: float) -> int:
    """A cloud height, rounded down to its reporting step. Near the limits, 30 m count as 100 ft."""
    step_m = 15 if height_m < 90 else 30
    return max(
        min(int(height_m // step_m) * step_m, 300) * 10 // 3, int(height_m / FOOT_M + 0.5) // 100 * 100
    )


def height_words(height_m: float) -> str:
    return f"{feet} ft" if (feet := height_ft(height_m)) else "under 50 ft"


def bounds_words(lower_m: float, upper_m: float) -> str:
    """The distances of the last landmark seen and the first one hidden, as they were surveyed."""
    lower, upper = (f"{m:.0f} m" if m < 5000 else f"{round(m / 1000, 1):g} km" for m in (lower_m, upper_m))
    return f"between {lower} and {upper}" if lower_m else f"under {upper}"


def duration_words(minutes: int) -> str:
    return f"{minutes // 60} h" if minutes >= 120 and minutes % 60 == 0 else f"{minutes} min"


def chance_words(probability: float) -> str:
    """Never 0 or 100 %: no forecast is certain."""
    return f"{min(max(round(100 * probability), 1), 99)} %"


def value_at(history: History, name: str, row: int = -1) -> float:
    values = history.columns.get(name)
    return math.nan if values is None else values.item(row)


def signs_of_fog(history: History, column: Basis, with_cloud: bool = True) -> list[str]:
    """What speaks for fog in the last row, the most telling first."""
    now_s = history.time_s.item(-1)
    earlier = max(int(history.time_s.searchsorted(now_s - _LOOK_BACK_S, "right")) - 1, 0)
    span_s = now_s - history.time_s.item(earlier)
    if span_s > _LONGEST_LOOK_BACK_S:
        earlier = -1
    span = duration_words(max(round(span_s / 60), 1))
    signs = []

    name, words = f"10-minute {QUANTITY_WORDS[column]}", rvr_words if column == "rvr_m" else metres_words
    metres, metres_before = value_at(history, column), value_at(history, column, earlier)
    if metres < min(0.7 * metres_before, 2000 if column == "rvr_m" else 8000):
        signs.append(f"{name} fell from {words(metres_before)} to {words(metres)} in {span}")

    ceiling_m = value_at(history, "ceiling_m")
    if with_cloud and ceiling_m <= 100:
        signs.append(f"Cloud is down to {height_words(ceiling_m)}")

    temperature_c, humidity_pct = value_at(history, "temperature_c"), value_at(history, "humidity_pct")
    cooling_k = value_at(history, "temperature_c", earlier) - temperature_c
    if humidity_pct >= 93 or temperature_c - value_at(history, "dewpoint_c") <= 1:
        humidity = f" ({min(humidity_pct, 100):.0f} % humidity)" if humidity_pct > 0 else ""
        cooling = " and cooling" if cooling_k >= 0.3 else ""
        signs.append(f"The air is at or near saturation{humidity}{cooling}")

    precipitation_mm_h = value_at(history, "precipitation_mm_h")
    wind_ms = value_at(history, "wind_speed_ms")
    if precipitation_mm_h >= 2:
        signs.append(f"Precipitation of {precipitation_mm_h:.0f} mm/h")
    elif wind_ms <= 2:
        signs.append("The wind is calm" if wind_ms < 0.5 else "The wind is light")
    return signs
