"""Single values that are not what they seem: codes for "no value", range ends and lost digits."""

# Where the ranges of visibility sensors end, or the scales of the systems that pass their values on.
_RANGE_ENDS_M = frozenset(
    end_m - short_m
    for end_m in (2000, 10_000, 15_000, 16_000, 16_093, 20_000, 30_000, 32_000, 35_000, 40_000, 50_000)
    for short_m in (0, 1)
) | {49_900}
_EVERY_RANGE_ENDS_M = 75_000
_FARTHEST_M = 100_000

_CODES = frozenset({32_767, 32_768, 65_534, 65_535, 77_777, 88_888, 99_000, 99_900, 99_990, 99_998, 99_999})
_SMALL_CODES = {
    "cloud_base_m": {9999},
    "ceiling_m": {9999},
    "precipitation_mm_h": {999},
    "wind_gust_ms": {99},
}
_LARGE_VALUED = ("mor_1min_m", "ceiling_m")

SPIKE_RATIO = 4  # real fog falls by less than a factor of two from one frame to the next
SPIKE_WITHIN_S = 120


def is_usual_range_end(mor_m: float) -> bool:
    return round(mor_m) in _RANGE_ENDS_M or mor_m >= _EVERY_RANGE_ENDS_M


def is_code(quantity: str, value: float) -> bool:
    """Whether loggers write this number for a value that they do not have."""
    if quantity in _LARGE_VALUED and (value > _FARTHEST_M or int(value) in _CODES):
        return True
    return quantity in _SMALL_CODES and int(value) in _SMALL_CODES[quantity]


def is_code_after(mor_m: float, last_m: float, highest_m: float) -> bool:
    """9999 or 100 km may be true. They are codes after a leap, and 9999 also where the scale goes higher."""
    if int(mor_m) == 9999:
        return last_m < 2000 or (highest_m > 10_000 and not 8000 < last_m < 12_500)
    return mor_m == _FARTHEST_M and last_m < 2000


def is_leap(before_m: float, mor_m: float, own_mean_m: float | None) -> bool:
    """A patch of fog may pass within a minute, but a sound sensor's 10-minute mean then lags behind."""
    if own_mean_m is None:
        return mor_m > SPIKE_RATIO * before_m
    return mor_m > 2 * before_m and own_mean_m > 0.95 * mor_m


def has_lost_digit(mor_m: float, *whole_m: float) -> bool:
    """Whether it is one of the other values less a digit, and too low to be a minute of their ten."""
    return any(
        10 * mor_m < other_m and mor_m in {int(text[:i] + text[i + 1 :] or 0) for i in range(len(text))}
        for other_m in whole_m
        for text in [str(int(other_m))]
    )
