"""The persistence test: a value that stands still for longer than the air ever does."""

import math

from msgspec import Struct

MOR_LIMIT_S = 900
_DENSE_FOG_M = 300  # dense fog is steady, and a sensor's last digit is coarse there
_KILOMETRE_STEPS_FROM_M = 5000
_STRATUS_M = 300  # its base is steady too
_MIDDLE_CLOUD_M = 2000
_HIGH_CLOUD_M = 6000
_HOUR_S = 3600
_LEAST_REPEATS = 8  # 10-minute values repeat by chance
_LONGEST_GAP_S = 660  # an outage does not count as standing still, but a slow rhythm does
_RELAPSE_REPEATS = 4
_RECOVERY_CHANGES = 20

AMBIENT_WORDS = {
    "temperature_c": "a temperature of exactly {:g} °C",
    "dewpoint_c": "a dew point of exactly {:g} °C",
    "humidity_pct": "a humidity of exactly {:g} %",
    "wind_speed_ms": "a wind speed of exactly {:g} m/s",
    "wind_direction_deg": "a wind direction of exactly {:g}°",
    "pressure_hpa": "a QNH of exactly {:g} hPa",
    "station_pressure_hpa": "a pressure of exactly {:g} hPa",
}


class Run(Struct):
    """The latest stretch of equal values."""

    value: float
    time_s: float
    duration_s: float = 0
    repeats: int = 1
    stuck_value: float | None = None  # one odd frame does not mend a frozen sensor
    changes_since_stuck: int = 0
    gap_s: float = 0  # before the latest value

    def add(self, time_s: float, value: float) -> bool:
        """Whether the value changed."""
        gap_s, self.time_s = time_s - self.time_s, time_s
        gap_before_s, self.gap_s = self.gap_s, gap_s
        if value == self.value:
            self.repeats += 1
            if 0 < gap_s <= _LONGEST_GAP_S or 0 < gap_s <= 1.5 * gap_before_s:
                self.duration_s += gap_s
            return False
        self.value, self.duration_s, self.repeats = value, 0, 1
        if self.stuck_value is not None:
            self.changes_since_stuck += 1
            if self.changes_since_stuck > _RECOVERY_CHANGES:
                self.stuck_value = None
        return True

    def interrupt(self) -> None:
        """The instrument has shown in another way that it is alive."""
        self.duration_s, self.repeats, self.stuck_value = 0, 1, None

    def lasts(self, limit_s: float) -> bool:
        return self.duration_s >= limit_s and self.repeats >= _LEAST_REPEATS

    def judge_stuck(self, limit_s: float) -> bool:
        if self.lasts(limit_s) or (self.value == self.stuck_value and self.repeats >= _RELAPSE_REPEATS):
            self.stuck_value, self.changes_since_stuck = self.value, 0
            return True
        return False


def is_reporting_step(mor_m: float) -> bool:
    return mor_m % (50 if mor_m < 800 else 100 if mor_m < _KILOMETRE_STEPS_FROM_M else 1000) == 0


def mor_limit_s(mor_m: float, in_steps: bool, fog_possible: bool) -> float:
    """A source that rounds to the reporting steps repeats for longer, and may where that hides no fog."""
    if mor_m < _DENSE_FOG_M:
        return _HOUR_S * (4 if in_steps else 1)
    if in_steps and mor_m >= _KILOMETRE_STEPS_FROM_M and not fog_possible:
        return _HOUR_S * 1.5
    return MOR_LIMIT_S


def cloud_limit_s(height_m: float, passed_on: bool) -> float:
    """Another system may round a height to the reporting steps, or give its greatest one for a clear sky."""
    if passed_on:
        return math.inf if height_m >= _HIGH_CLOUD_M else _HOUR_S * (6 if height_m >= _MIDDLE_CLOUD_M else 3)
    return math.inf if math.isinf(height_m) else _HOUR_S * (2 if height_m < _STRATUS_M else 0.75)


def ambient_limit_s(quantity: str, value: float) -> float:
    """Longer than the longest run in sound records. A whole number may come from a coarse instrument."""
    coarse = value % (10 if quantity == "wind_direction_deg" else 1) == 0
    if quantity == "humidity_pct":
        return _HOUR_S * (48 if value >= 95 else 4 if coarse else 2)
    if quantity == "wind_speed_ms" and value < 0.5:  # calm
        return _HOUR_S * 8
    if quantity.startswith("wind"):
        return _HOUR_S * (3 if coarse else 1)
    return _HOUR_S * (24 if coarse else 8)


def duration_words(duration_s: float) -> str:
    return f"{duration_s / 60:g} min" if duration_s < 2 * _HOUR_S else f"{duration_s / _HOUR_S:g} h"
