"""Phase 1: plain rules that settle the cases in which fog is out of the question."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from edge.nowcast.features.catalogue import FEATURE_INDEX, feature_columns
from edge.nowcast.features.resolution import Floats32

FAST_FALL = np.log(1.5)  # a third of the visibility lost within the hour
GATE_COLUMNS = feature_columns(("lowest_visibility_m", "visibility_fall", "humidity_pct", "wind_speed_ms"))
CEILING_COLUMN = FEATURE_INDEX["ceiling_m"]


class GateRule(Struct, frozen=True):
    """Rules an event out when the visibility is good and not falling fast, and the air is dry or windy."""

    min_visibility_m: Annotated[float, Meta(gt=0)]
    max_humidity_pct: float | None
    min_wind_ms: float | None
    rate: Annotated[float, Meta(ge=0, le=1)] = 0  # how often the event followed all the same
    outside: tuple[tuple[str, float, float], ...] = ()  # a feature beyond its range serves as dry air does
    min_ceiling_m: float | None = None  # every rule for an event on the ceiling has one

    def __post_init__(self) -> None:
        feature_columns(name for name, _, _ in self.outside)  # refuses one that this release lacks

    def __str__(self) -> str:
        either = [
            *([] if self.max_humidity_pct is None else [f"humidity <= {self.max_humidity_pct:g} %"]),
            *([] if self.min_wind_ms is None else [f"wind >= {self.min_wind_ms:g} m/s"]),
            *(f"{name} outside {low:g} to {high:g}" for name, low, high in self.outside),
        ]
        ceiling = "" if self.min_ceiling_m is None else f"ceiling >= {self.min_ceiling_m:g} m, "
        return f"{ceiling}visibility >= {self.min_visibility_m:g} m and steady, with {' or '.join(either)}"


class Gate:
    """Several rules at once. An unknown input satisfies no condition, and the rule None never applies."""

    def __init__(self, rules: Sequence[GateRule | None]) -> None:
        limits = [
            (rule.min_visibility_m, rule.max_humidity_pct, rule.min_wind_ms, rule.rate)
            if rule
            else (None,) * 4
            for rule in rules
        ]
        self._visibility_m, self._humidity_pct, self._wind_ms, self.rates = np.array(limits, np.float64).T
        self._ceiling_m = np.array([rule and rule.min_ceiling_m for rule in rules], np.float64)
        ranges = [rule.outside if rule else () for rule in rules]
        self._ranges = [
            (FEATURE_INDEX[name], low, high, np.array([(name, low, high) in own for own in ranges]))
            for name, low, high in set().union(*ranges)
        ]

    def settles(self, features: Floats32) -> NDArray[np.bool_]:
        """[row, rule]"""
        lowest_m, fall, humidity_pct, wind_ms = features[:, GATE_COLUMNS].T[:, :, None]
        clear = (lowest_m >= self._visibility_m) & (fall < FAST_FALL)
        clear &= np.isnan(self._ceiling_m) | (features[:, CEILING_COLUMN, None] >= self._ceiling_m)
        unfavourable = (humidity_pct <= self._humidity_pct) | (wind_ms >= self._wind_ms)
        for column, low, high, applies in self._ranges:
            unfavourable |= ((features[:, column] < low) | (features[:, column] > high))[:, None] & applies
        settled: NDArray[np.bool_] = clear & unfavourable
        return settled
