"""The persistence test: a value that stands still for longer than the air ever does."""

from msgspec import Struct

MOR_LIMIT_S = 900
_DENSE_FOG_M = 300  # dense fog is steady, and a sensor's last digit is coarse there
_HOUR_S = 3600
_LEAST_REPEATS = 8  # 10-minute values repeat by chance
_LONGEST_GAP_S = 660  # an outage does not count as standing still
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

    def add(self, time_s: float, value: float) -> bool:
        """Whether the value changed."""
        gap_s, self.time_s = time_s - self.time_s, time_s
        if value == self.value:
            self.repeats += 1
            if 0 < gap_s <= _LONGEST_GAP_S:
                self.duration_s += gap_s
            return False
        self.value, self.duration_s, self.repeats = value, 0, 1
        if self.stuck_value is not None:
            self.changes_since_stuck += 1
            if self.changes_since_stuck > _RECOVERY_CHANGES:
                self.stuck_value = None
        return True

    def lasts(self, limit_s: float) -> bool:
        return self.duration_s >= limit_s and self.repeats >= _LEAST_REPEATS

    def judge_stuck(self, limit_s: float) -> bool:
        if self.lasts(limit_s) or (self.value == self.stuck_value and self.repeats >= _RELAPSE_REPEATS):
            self.stuck_value, self.changes_since_stuck = self.value, 0
            return True
        return False


def mor_limit_s(mor_m: float) -> float:
    return _HOUR_S if mor_m < _DENSE_FOG_M else MOR_LIMIT_S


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
