"""Everything but visibility: each quantity from the first sensor in site.toml that knows it."""

import math
from collections.abc import Iterable
from typing import Any

from edge.core.source import Source
from edge.met import air
from edge.met.quantities import BUFFERED, PUBLISHED, QUANTITIES

# The observer reads these from the sensors itself.
OPTICAL = frozenset({"mor_1min_m", "mor_10min_m", "luminance_cd_m2", "daylight", "light_setting_pct"})
_PUBLISHED = frozenset(PUBLISHED) - OPTICAL
_BUFFERED = frozenset(BUFFERED) - OPTICAL

_Values = dict[str, float]


class Ambient:
    """The latest values are worked out as their sensors report, so a visibility frame need not wait."""

    def __init__(self, sources: Iterable[Source], elevation_m: float | None) -> None:
        self._elevation_m = elevation_m
        self._by_source: dict[Source, _Values] = {source: {} for source in sources}
        self._latest: _Values = {}
        self._expires_s = math.inf  # none of them goes stale before this

    def latest(self, now_s: float) -> dict[str, Any]:
        """Wind is the 10-minute mean."""
        if now_s >= self._expires_s:
            self.refresh(now_s)
        return self._latest

    def means(self, now_s: float) -> _Values:
        return self._merged([self._read(source, now_s, means=True) for source in self._by_source])

    def update(self, source: Source, now_s: float) -> None:
        values = self._read(source, now_s, means=False)
        if values != self._by_source[source]:
            self._by_source[source] = values
            self._latest = self._merged(list(self._by_source.values()))

    def refresh(self, now_s: float) -> None:
        self._expires_s = math.inf
        for source in self._by_source:
            self.update(source, now_s)

    def _read(self, source: Source, now_s: float, means: bool) -> _Values:
        values, wanted = {}, _BUFFERED if means else _PUBLISHED
        for name, channel in source.channels.items():
            if name in wanted and channel.known(now_s):
                self._expires_s = min(self._expires_s, channel.stale_at_s)
                value = channel.mean() if means or QUANTITIES[name].publish_average else channel.latest
                if value is not None:
                    values[name] = round(value, 2)
        return self._completed(values)

    def _merged(self, by_source: list[_Values]) -> _Values:
        merged: _Values = {}
        for values in reversed(by_source):
            merged |= values
        return self._completed(merged)

    def _completed(self, values: _Values) -> _Values:
        if (temperature_c := values.get("temperature_c")) is not None:
            if "dewpoint_c" not in values and values.get("humidity_pct"):
                dewpoint_c = air.dewpoint_c(temperature_c, min(values["humidity_pct"], 100))
                values["dewpoint_c"] = round(float(dewpoint_c), 2)
            elif "humidity_pct" not in values and "dewpoint_c" in values:
                humidity_pct = air.humidity_pct(temperature_c, values["dewpoint_c"])
                values["humidity_pct"] = min(round(humidity_pct, 1), 100)
        if (
            "pressure_hpa" not in values
            and "station_pressure_hpa" in values
            and self._elevation_m is not None
        ):
            values["pressure_hpa"] = round(air.qnh_hpa(values["station_pressure_hpa"], self._elevation_m), 2)
        return values
