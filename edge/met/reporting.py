"""The reporting rules of ICAO Annex 3 and WMO FM 15: steps, groups, tendency and the 10-minute mean."""

import math
from bisect import bisect_left, bisect_right
from typing import Literal

Tendency = Literal["up", "down", "steady"]
Bound = Literal["above", "below"]
SavedMinutes = list[tuple[float, int, float]]  # for each minute: its last time, its count and its mean

RVR_LOWEST_M = 50
RVR_HIGHEST_M = 2000
RVR_GROUP_UNDER_M = 1500
RVR_DISCONTINUITIES_M = (175, 300, 550, 800)
VISIBILITY_DISCONTINUITIES_M = (800, 1500, 3000, 5000)

PERIOD_S = 600
_SUSTAINED_S = 120
# The rules say "abrupt" and give no figure. This one leaves a slow drift through a limit unmarked.
_ABRUPT_RATIO = 1.25
_TENDENCY_M = 100
_TENDENCY_LETTERS = {"up": "U", "down": "D", "steady": "N", None: ""}
_BOUND_LETTERS = {"above": "P", "below": "M", None: ""}


def reported_visibility_m(visibility_m: float) -> int:
    """Rounded down to the reporting step; 10000 stands for 10 km or more."""
    step_m = 50 if visibility_m < 800 else 100 if visibility_m < 5000 else 1000
    return min(int(visibility_m // step_m) * step_m, 10_000)


def reported_rvr_m(rvr_m: float) -> tuple[int, Bound | None]:
    """Rounded down to the reporting step, or the end of the scale and the side on which the value lies."""
    if rvr_m < RVR_LOWEST_M:
        return RVR_LOWEST_M, "below"
    if rvr_m > RVR_HIGHEST_M:
        return RVR_HIGHEST_M, "above"
    step_m = 25 if rvr_m < 400 else 50 if rvr_m < 800 else 100
    return int(rvr_m // step_m) * step_m, None


def is_reportable_minimum(minimum_m: float, prevailing_m: float) -> bool:
    """Whether a METAR adds the lowest visibility to the prevailing one."""
    differs = reported_visibility_m(minimum_m) < reported_visibility_m(prevailing_m)
    return differs and (minimum_m < 1500 or minimum_m < min(prevailing_m / 2, 5000))


def visibility_group(visibility_m: float | None) -> str:
    return "////" if visibility_m is None else f"{min(reported_visibility_m(visibility_m), 9999):04d}"


def rvr_group(runway: str, rvr_m: float | None, tendency: Tendency | None) -> str:
    if rvr_m is None:
        return f"R{runway}/////"
    reported_m, bound = reported_rvr_m(rvr_m)
    return f"R{runway}/{_BOUND_LETTERS[bound]}{reported_m:04d}{_TENDENCY_LETTERS[tendency]}"


def rvr_tendency(first_half_m: float, second_half_m: float) -> Tendency | None:
    """There is none beyond the top of the scale."""
    if min(first_half_m, second_half_m) > RVR_HIGHEST_M:
        return None
    change_m = second_half_m - first_half_m
    return "up" if change_m >= _TENDENCY_M else "down" if change_m <= -_TENDENCY_M else "steady"


class TenMinutes:
    """Means of a visual range over the last ten minutes, taken on extinction, in constant time."""

    def __init__(self, discontinuities_m: tuple[int, ...]) -> None:
        self._limits_m = discontinuities_m
        self.clear()

    def clear(self) -> None:
        self._times_s: list[float] = []
        self._sums_per_m = [0.0]  # running totals of 1/range, from before the first sample
        self._band = 0  # how many limits the last value reached
        self._crossed_s: dict[int, float] = {}  # limits crossed within the last two minutes, and when
        self._discontinuity_s = -math.inf

    def add(self, time_s: float, range_m: float, judged_m: float) -> None:
        """Average `range_m`, and watch `judged_m`, the quantity reported from it, for a discontinuity."""
        if self._times_s and not 0 <= time_s - self._times_s[-1] < PERIOD_S:
            self.clear()
        band = bisect_right(self._limits_m, judged_m)
        if band != self._band and self._times_s and self._band >= 0:
            for limit in range(min(band, self._band), max(band, self._band)):
                if self._crossed_s.pop(limit, None) is None:  # else it went back before it had lasted
                    self._crossed_s[limit] = time_s
        self._band = band
        self._times_s.append(time_s)
        self._sums_per_m.append(self._sums_per_m[-1] + 1 / max(range_m, 1))
        if self._crossed_s:
            self._confirm_crossings(time_s)
        if time_s - self._times_s[0] > 2 * PERIOD_S:
            old = bisect_left(self._times_s, time_s - PERIOD_S)
            del self._times_s[:old]
            self._sums_per_m = [total - self._sums_per_m[old] for total in self._sums_per_m[old:]]

    def __bool__(self) -> bool:
        return bool(self._times_s)

    def shift(self, step_s: float) -> None:
        self._times_s = [time_s + step_s for time_s in self._times_s]
        self._crossed_s = {limit: time_s + step_s for limit, time_s in self._crossed_s.items()}
        self._discontinuity_s += step_s

    def saved(self) -> SavedMinutes:
        """The samples that are in the mean."""
        minutes: SavedMinutes = []
        stop = len(self._times_s)
        while stop and (end_s := self._times_s[stop - 1]) > self._times_s[-1] - PERIOD_S:
            if end_s < self._discontinuity_s:
                break
            first = bisect_right(self._times_s, max(end_s - 60, self._discontinuity_s - 1e-3))
            minutes.append((end_s, stop - first, self._mean_m(first, stop)))
            stop = first
        return minutes[::-1]

    def restore(self, minutes: SavedMinutes) -> None:
        self.clear()
        for end_s, count, mean_m in minutes:
            for _ in range(min(count, 600)):
                self._times_s.append(end_s)
                self._sums_per_m.append(self._sums_per_m[-1] + 1 / max(mean_m, 1))
        self._band = -1  # the next value sets it

    @property
    def discontinuity(self) -> bool:
        """Whether a marked discontinuity has shortened the mean."""
        return self._discontinuity_s > self._times_s[-1] - PERIOD_S

    def mean_m(self) -> float:
        if self.discontinuity:
            return self._mean_m(bisect_left(self._times_s, self._discontinuity_s), len(self._times_s))
        return self.mean_of_last_m(PERIOD_S)

    def mean_of_last_m(self, period_s: float) -> float:
        return self._mean_m(bisect_right(self._times_s, self._times_s[-1] - period_s), len(self._times_s))

    def halves_m(self) -> tuple[float, float] | None:
        """The means of the first and the last five minutes, once the samples span eight."""
        now_s = self._times_s[-1]
        first = bisect_right(self._times_s, now_s - PERIOD_S)
        if now_s - self._times_s[first] < 0.8 * PERIOD_S:
            return None
        middle = bisect_right(self._times_s, now_s - PERIOD_S / 2)
        return self._mean_m(first, middle), self._mean_m(middle, len(self._times_s))

    def _mean_m(self, first: int, stop: int) -> float:
        # The margin keeps rounding noise from turning a steady 300 m into 299.99 m and the step below.
        return (1 + 1e-9) * (stop - first) / (self._sums_per_m[stop] - self._sums_per_m[first])

    def _confirm_crossings(self, time_s: float) -> None:
        for limit, crossed_s in list(self._crossed_s.items()):
            if time_s - crossed_s < _SUSTAINED_S:
                continue
            del self._crossed_s[limit]
            change = bisect_left(self._times_s, crossed_s)
            before = min(bisect_left(self._times_s, crossed_s - _SUSTAINED_S), change - 1)
            if before < 0:
                continue
            ratio = self._mean_m(before, change) / self._mean_m(change, len(self._times_s))
            if max(ratio, 1 / ratio) >= _ABRUPT_RATIO:
                self._discontinuity_s = max(self._discontinuity_s, crossed_s)
