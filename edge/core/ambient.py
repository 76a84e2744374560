"""Everything but visibility. Quantities that belong together come from one source."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from edge.core.source import Source
from edge.met import air
from edge.met.quantities import BUFFERED, PUBLISHED, QUANTITIES, VERDICTS

# The observer reads these from the sensors itself.
OPTICAL = frozenset({"mor_1min_m", "mor_10min_m", "luminance_cd_m2", "daylight", "light_setting_pct"})
CLOUD = frozenset({"cloud_oktas", "cloud_base_m", "ceiling_m"})
_AIR = frozenset({"temperature_c", "dewpoint_c", "humidity_pct"})
_WIND = frozenset({"wind_speed_ms", "wind_direction_deg", "wind_gust_ms"})
_PRESSURE = frozenset({"pressure_hpa", "station_pressure_hpa"})
_GROUPS = (_AIR, _WIND, _PRESSURE, CLOUD)
_PUBLISHED = frozenset(PUBLISHED) - OPTICAL
_BUFFERED = frozenset(BUFFERED) - OPTICAL
_FROZEN_WITH = {v.quantity: v.columns for v in VERDICTS.values() if v.quantity not in OPTICAL}
_MOST_OKTAS_WITHOUT_CEILING = 4
_REMOVED_CEILING_KEPT_S = 6 * 3600
_DEWPOINT_EXCESS_C = 0.5  # two probes may disagree by this much in fog

_Values = dict[str, float]
_Offer = tuple[Source, _Values]


def governing_ceiling_m(values: Mapping[str, float]) -> float | None:
    """A cloud base of unknown cover may be the ceiling, so it counts as one."""
    return values.get("ceiling_m", values.get("cloud_base_m"))


class Ambient:
    """The latest values are worked out as their sensors report, so a visibility frame need not wait."""

    def __init__(self, sources: Iterable[Source], elevation_m: float | None, low_cloud_m: float) -> None:
        self.last_ceilings: dict[str, tuple[float, float]] = {}  # by source: when, and how high
        self._elevation_m = elevation_m
        self._low_cloud_m = low_cloud_m
        self._by_source: dict[Source, _Values] = {source: {} for source in sources}
        self._latest: _Values = {}
        self._expires_s = math.inf  # none of them goes stale before this

    def latest(self, now_s: float) -> dict[str, Any]:
        """Wind is the 10-minute mean."""
        if now_s >= self._expires_s:
            self.refresh(now_s)
        return self._latest

    def measured_humidity_pct(self, now_s: float) -> float | None:
        """A report's humidity is too old to check a visibility against."""
        humidity_pct: float | None = self.latest(now_s).get("humidity_pct")
        measured = any(not s.is_report and not _AIR.isdisjoint(v) for s, v in self._by_source.items())
        return humidity_pct if measured else None

    def means(self, now_s: float, with_doubted: bool = False) -> _Values:
        return self._merged({s: self._read(s, now_s, True, with_doubted) for s in self._by_source})

    def update(self, source: Source, now_s: float) -> None:
        values = self._read(source, now_s, means=False)
        if not CLOUD.isdisjoint(values):
            # Cloud of unknown height, such as an obscured sky, may be on the ground.
            self.last_ceilings[source.name] = source.measured_s(CLOUD), governing_ceiling_m(values) or 0
        elif values == self._by_source[source] and not source.is_feed:
            return
        self._by_source[source] = values
        self._latest = self._merged(self._by_source)

    def refresh(self, now_s: float) -> None:
        self._expires_s = math.inf
        for source in self._by_source:
            self.update(source, now_s)

    def forget_removed(self, now_s: float) -> None:
        """Low cloud does not lift because a reload has removed the ceilometer that saw it."""
        for name in self.last_ceilings.keys() - {source.name for source in self._by_source}:
            time_s, last_m = self.last_ceilings[name]
            if last_m >= self._low_cloud_m or abs(now_s - time_s) > _REMOVED_CEILING_KEPT_S:
                del self.last_ceilings[name]

    def shift(self, step_s: float) -> None:
        self.last_ceilings = {name: (time_s + step_s, m) for name, (time_s, m) in self.last_ceilings.items()}

    def _read(self, source: Source, now_s: float, means: bool, with_doubted: bool = False) -> _Values:
        values, wanted = {}, _BUFFERED if means else _PUBLISHED
        for name, channel in source.channels.items():
            if name in wanted and channel.known(now_s):
                if channel.stale_at_s < self._expires_s:
                    self._expires_s = channel.stale_at_s
                value = channel.mean() if means or QUANTITIES[name].publish_average else channel.latest
                if value is not None:
                    values[name] = round(value, 2)
        for doubt in () if with_doubted else source.quality.state.doubts:
            for name in _FROZEN_WITH.get(doubt.quantity, ()):
                values.pop(name, None)
        if values.get("cloud_oktas", 8) <= _MOST_OKTAS_WITHOUT_CEILING and not source.is_report:
            values.setdefault("ceiling_m", math.inf)
        return self._completed(values)

    def _merged(self, by_source: dict[Source, _Values]) -> _Values:
        merged: _Values = {}
        contested = False
        for source, values in reversed(by_source.items()):
            if values:
                contested = contested or source.is_feed or not merged.keys().isdisjoint(values)
                merged |= values
        for group in _GROUPS if contested else (CLOUD,) if self.last_ceilings else ():
            offers = [
                (source, {name: values[name] for name in group & values.keys()})
                for source, values in by_source.items()
                if not group.isdisjoint(values)
            ]
            for name in group:
                merged.pop(name, None)
            merged |= self._sky(offers) if group is CLOUD else self._chosen(group, offers)
        if merged.get("wind_gust_ms", math.inf) < merged.get("wind_speed_ms", 0):
            del merged["wind_gust_ms"]
        if merged.get("dewpoint_c", -math.inf) > merged.get("temperature_c", math.inf) + _DEWPOINT_EXCESS_C:
            del merged["dewpoint_c"]
            merged.pop("humidity_pct", None)
        return self._completed(merged)

    def _chosen(self, group: frozenset[str], offers: list[_Offer]) -> _Values:
        """Instruments come before reports, and nothing stands in for a lost value that was newer."""
        offering = [source for source, _ in offers]
        lost = [s for s in self._by_source if s not in offering and not s.quality.state.doubts]
        lost_s = max((source.measured_s(group) for source in lost), default=-math.inf)
        offers = [(s, values) for s, values in offers if not s.is_feed or s.measured_s(group) >= lost_s]
        offers.sort(key=lambda offer: (offer[0].is_report, group is _AIR and len(offer[1]) == 1))
        return _joined(offers)

    def _sky(self, offers: list[_Offer]) -> _Values:
        """The lowest that an instrument sees, or else a report, unless a lost source saw lower cloud."""

        def rank(offer: _Offer) -> tuple[bool, bool, float]:
            ceiling_m = governing_ceiling_m(offer[1])
            return ceiling_m is None, offer[0].is_report, ceiling_m or 0

        offers.sort(key=rank)
        sky = _joined(offers)
        if (ceiling_m := governing_ceiling_m(sky)) is None:
            return sky
        leader = offers[0][0]
        measuring = [source for source, values in offers if governing_ceiling_m(values) is not None]
        for source in self._by_source:
            time_s, last_m = self.last_ceilings.get(source.name, (0, math.inf))
            if source in measuring or source.is_report or last_m >= ceiling_m:
                continue
            # A later report speaks for the whole aerodrome. Another ceilometer sees only its own place.
            is_older = leader.is_feed and leader.measured_s(CLOUD) < time_s
            if is_older or (not leader.is_report and 0 < last_m < self._low_cloud_m):
                return {}
        return sky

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


def _joined(offers: list[_Offer]) -> _Values:
    """The first offer, with those of instruments that measure only what it lacks, such as a lone vane."""
    joined: _Values = {}
    for source, values in offers:
        if not joined or (not source.is_report and joined.keys().isdisjoint(values)):
            joined |= values
    return joined
