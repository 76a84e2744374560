"""Finding the past cases that are most like the present one.

A case's similarity is the product of its elements' memberships, a fuzzy AND. The search adds up the negative
logarithms instead, and calls the sum a distance.
"""

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.features.resolution import Floats32
from edge.nowcast.model.batches import in_batches
from edge.nowcast.outlook.library import PAST_HOURS, Library
from edge.nowcast.outlook.results import HOURS
from edge.nowcast.outlook.series import HOUR_S, ROWS, UNKNOWN, UNKNOWN_M, Codes, Hourly, step_of

Hours = NDArray[np.intp]  # positions in a library

EPISODE_H = 5 * 24  # a case nearer in time than this may belong to the same spell of weather
_SCREEN_SHARE = 0.01
_SCREEN_FEWEST = 1200
_SAMPLED_EVERY = 7  # hours, which passes through every time of day
_SCREEN_UNITS = 500  # the integer weights add up to about this, so that 128 times it fits in 16 bits
_SCREENED_AT_ONCE = 10_000
_COMPARED_AT_ONCE = 1500
_EXCLUDED = np.iinfo(np.uint16).max


def differences(codes: Codes, wanted: Codes) -> Codes:
    """The shorter way round 256, which for values on one scale is the plain difference."""
    signed = (codes - wanted).view(np.int8)
    np.abs(signed, out=signed)
    return signed.view(np.uint8)


class Search:
    def __init__(self, library: Library) -> None:
        self._hourly = hourly = library.hourly
        self._rows = np.array([ROWS[element.series] for element in library.elements])
        self._hours = np.array([element.hour for element in library.elements])
        self._offsets = self._rows * len(hourly) + self._hours
        self._per_code = np.array([step_of(e.series) / e.width for e in library.elements], np.float32)
        # The screen looks at time zero alone, so it gives each series the weight of its last hours too.
        recent = (self._hours <= 0) & (self._hours >= -2)
        by_series = np.bincount(self._rows[recent], self._per_code[recent], len(ROWS))[self._rows]
        screening = np.where(self._hours == 0, by_series, 0)
        self._screen_weights = (screening * (_SCREEN_UNITS / max(screening.sum(), 1e-9))).astype(np.uint16)
        self._screened = max(_SCREEN_FEWEST, int(_SCREEN_SHARE * len(hourly)))
        self._unusable = ~usable_cases(hourly)

    def describe(self, hourly: Hourly, time_zero: int) -> Codes:
        """[element] of one case."""
        return np.asarray(hourly.codes[self._rows, time_zero + self._hours])

    def element_differences(self, wanted: Codes, cases: Hours) -> Codes:
        """[element, case]. What is unknown now tells no cases apart."""
        found = differences(self._hourly.codes.take(self._offsets[:, None] + cases), wanted[:, None])
        found[wanted == UNKNOWN] = 0
        return found

    def closest(
        self, wanted: Codes, count: int, before_s: float | None = None, apart_from: int | None = None
    ) -> tuple[Hours, Floats32]:
        """The closest cases, closest first, and their distances.

        None is from the days just before `before_s` or from after it, nor from the days around `apart_from`.
        """
        hours = len(self._hourly)
        if before_s is not None:
            hours = max(int(before_s - self._hourly.first_s) // HOUR_S - EPISODE_H + 1, 0)
        coarse = self._screen(wanted, hours)
        if apart_from is not None:
            coarse[max(apart_from - EPISODE_H, 0) : apart_from + EPISODE_H] = _EXCLUDED
        cases = _lowest(coarse, self._screened)
        distance = in_batches(
            lambda batch: np.einsum("e,ec->c", self._per_code, self.element_differences(wanted, batch)),
            cases,
            _COMPARED_AT_ONCE,
        )
        best = np.argpartition(distance, count)[:count] if len(cases) > count else np.arange(len(cases))
        best = best[np.argsort(distance[best], kind="stable")]
        return cases[best], distance[best]

    def _screen(self, wanted: Codes, hours: int) -> NDArray[np.uint16]:
        """A coarse distance at time zero, for the library's first hours."""
        codes = self._hourly.codes[:, :hours]
        elements = np.flatnonzero((self._screen_weights > 0) & (wanted != UNKNOWN))
        rows, weights, now = self._rows[elements], self._screen_weights[elements], wanted[elements, None]
        distance = np.empty(codes.shape[1], np.uint16)
        for first in range(0, len(distance), _SCREENED_AT_ONCE):
            block = slice(first, first + _SCREENED_AT_ONCE)
            apart = differences(codes[rows, block], now).astype(np.uint16)
            np.einsum("e,eh->h", weights, apart, out=distance[block])
        distance[self._unusable[:hours]] = _EXCLUDED
        return distance


def usable_cases(hourly: Hourly) -> NDArray[np.bool_]:
    """[hour]: the visibility is known at time zero and in most of the hours that follow."""
    known = hourly.metres[0] != UNKNOWN_M
    following = np.zeros(len(known), np.uint8)
    for lead_h in range(1, HOURS + 1):
        following[:-lead_h] += known[lead_h:]
    usable: NDArray[np.bool_] = known & (following > HOURS // 2)
    usable[:PAST_HOURS] = usable[-HOURS:] = False
    return usable


def _lowest(coarse: NDArray[np.uint16], count: int) -> Hours:
    """About `count` of the lowest."""
    if len(coarse) <= count:
        return np.flatnonzero(coarse < _EXCLUDED)
    every = _SAMPLED_EVERY if count > _SCREEN_FEWEST else 1
    limit = min(np.partition(coarse[::every], count // every)[count // every], _EXCLUDED - 1)
    closer, tied = np.flatnonzero(coarse < limit), np.flatnonzero(coarse == limit)
    # With few sensors most cases tie, and those that go on should come from all the years.
    return np.concatenate((closer, tied[:: max(len(tied) // max(count - len(closer), 1), 1)]))
