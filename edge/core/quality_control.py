"""Runs the checks that compare sensors, and says what is doubted at the site."""

import math
import re
from collections.abc import Collection

from camera.results import Sweep
from edge.core.ambient import Ambient
from edge.core.channel import WINDOW_S
from edge.core.directional import sees_fog_all_around
from edge.core.quality.consistency import Air, Measured, check_clear_sky, check_drift, check_dry_fog
from edge.core.quality.doubts import FOG_UNDER_M, Backdated, Doubt
from edge.core.quality.range_end import FOG_POSSIBLE_FROM_PCT, check_range_end
from edge.core.quality.sensor import CLOUD, HEIGHTS, MOR
from edge.core.source import Source
from edge.met.quantities import VERDICTS

_CHECK_EVERY_S = 60
_LEAST_WITNESSES = 2  # one sensor in fog may stand in a patch
_PREVAILING_FOG = re.compile(r"\b(FZ)?FG\b")  # not patches, shallow fog or fog in the vicinity


class QualityControl:
    def __init__(
        self, sources: dict[str, Source], ambient: Ambient, now_s: float, low_cloud_m: float
    ) -> None:
        self._low_cloud_m = low_cloud_m
        self._sources = sources
        self._ambient = ambient
        self._checked_s = now_s
        self._dry_until_s: dict[str, float] = {}  # when a web that has gone has left the 10-minute mean too

    def check_frame(self, source: Source, now_s: float) -> None:
        """Call it when a visibility has arrived."""
        mor = source.known(MOR, now_s)
        if mor is None or mor.latest is None or source.unconfirmed:
            return
        if mor.latest < FOG_UNDER_M or source.quality.state.doubts:
            ended = check_dry_fog(source.quality, mor.latest, self._air(now_s))
            if ended and mor.latest >= FOG_UNDER_M:
                self._dry_until_s[source.name] = now_s + WINDOW_S

    def check_all(self, now_s: float, sweep: Sweep | None, sky_cd_m2: float | None) -> None:
        """Call it at least once a minute."""
        if now_s - self._checked_s < _CHECK_EVERY_S:
            return
        step_s, self._checked_s = min(now_s - self._checked_s, 2 * _CHECK_EVERY_S), now_s
        air = self._air(now_s)
        sensors = [
            Measured(source.quality, mor.latest or 0, max(mor.mean() or 0, 1))
            for source in self._sources.values()
            if (mor := source.known(MOR, now_s))
        ]
        in_fog = sum(s.mean_m < FOG_UNDER_M and not s.quality.doubt(MOR) for s in sensors)
        fog_all_around = bool(sweep and sees_fog_all_around(sweep)) or (
            in_fog >= max(_LEAST_WITNESSES, len(sensors) - 1)
        )
        fog_report_age_s = self._fog_report_age_s(now_s)
        for sensor in sensors:
            sensor.quality.fog_possible = (
                air.humidity_pct is None or air.humidity_pct >= FOG_POSSIBLE_FROM_PCT
            )
            check_range_end(sensor, step_s, air.humidity_pct, fog_all_around, fog_report_age_s, sky_cd_m2)
            if air.humidity_pct is None and any(d.quantity == "humidity_pct" for d in self.doubts()):
                sensor.quality.end_doubt(MOR, "dry")  # it rested on a frozen probe
        check_drift(sensors, step_s)
        for source in self._sources.values():
            if not source.is_report:
                self._check_cloud(source, now_s, air, step_s)

    def _check_cloud(self, source: Source, now_s: float, air: Air, step_s: float) -> None:
        """Low cloud is left alone: it already calls for the LVP state that a doubt would make unknown."""
        known = {name: channel.latest or 0 for name in CLOUD if (channel := source.known(name, now_s))}
        height = next((name for name in HEIGHTS if name in known), None)
        runs = source.quality.state.runs
        if known and "cloud_base_m" not in known and "cloud_base_m" in runs:  # the cloud has gone
            del runs["cloud_base_m"]
            source.quality.cloud_changed()
        if height and known.get("ceiling_m", known[height]) >= self._low_cloud_m:
            source.quality.judge_cloud(height, source.is_feed)
        if known:
            is_clear = "cloud_base_m" not in known and known.get("cloud_oktas") == 0
            check_clear_sky(source.quality, is_clear, air.weather, self._low_report_age_s(now_s), step_s)

    def _fog_report_age_s(self, now_s: float) -> float | None:
        ages_s = [
            now_s - source.weather_s
            for source in self._sources.values()
            if source.is_report and _PREVAILING_FOG.search(source.weather(now_s) or "")
        ]
        return min(ages_s, default=None)

    def _low_report_age_s(self, now_s: float) -> float | None:
        """A report that has gone stale still counts, because losing it must not end a doubt."""
        ages_s = [
            now_s - time_s
            for name, (time_s, ceiling_m) in self._ambient.last_ceilings.items()
            if name in self._sources and self._sources[name].is_report and 0 < ceiling_m < self._low_cloud_m
        ]
        return min(ages_s, default=None)

    def shift(self, step_s: float) -> None:
        self._checked_s += step_s
        self._dry_until_s = {name: time_s + step_s for name, time_s in self._dry_until_s.items()}

    def doubts(self) -> list[Doubt]:
        return [doubt for source in self._sources.values() for doubt in source.quality.state.doubts]

    def uncertain_sensors(self, now_s: float, limit_m: float) -> tuple[Collection[str], bool]:
        """The sensors that cannot show weather above the limit, and whether a fall is unconfirmed."""
        names, unconfirmed = [], False
        for name, source in self._sources.items():
            if (mor := source.channels.get(MOR)) is None or mor.latest is None:
                continue
            unconfirmed = unconfirmed or (source.unconfirmed and mor.known(now_s))
            doubts = source.quality.state.doubts
            if (doubts and any(doubt.quantity == MOR and doubt.check != "spike" for doubt in doubts)) or (
                mor.latest < limit_m and source.quality.is_range_end(mor.latest)
            ):
                names.append(name)
        return names, unconfirmed

    def flags(
        self,
        now_s: float,
        site_sensor: str | None,
        rvr_sensor: str | None,
        used: Collection[str],
        withheld: Collection[str],
    ) -> int:
        """The verdicts on a row with these columns. A frozen probe counts only if no other replaced it."""
        found = set()
        doubts = self.doubts() + [
            Doubt(name, MOR, "dry", "") for name, until_s in self._dry_until_s.items() if now_s < until_s
        ]
        for doubt in doubts:
            if doubt.quantity != MOR:
                if doubt.quantity in withheld:
                    found.add((doubt.quantity, doubt.check))
                continue
            if doubt.sensor == site_sensor and (MOR in used or MOR in withheld):
                found.add((MOR, doubt.check))
            if doubt.sensor == rvr_sensor and "rvr_m" in used:
                found.add(("rvr_m", doubt.check))
        return _flags(found) if found else 0

    def take_backdated(self, site_sensor: str | None, rvr_sensor: str | None) -> tuple[Backdated, ...]:
        """The new verdicts on earlier rows, once. Those on a source that the rows did not use are dropped."""
        verdicts = []
        for name, source in self._sources.items():
            for doubt, lasted_s in source.quality.state.backdated:
                if doubt.quantity == MOR:
                    used = [q for q, sensor in ((MOR, site_sensor), ("rvr_m", rvr_sensor)) if sensor == name]
                else:
                    first = next((s for s in self._sources.values() if doubt.quantity in s.channels), source)
                    used = [doubt.quantity] if first is source or doubt.quantity in HEIGHTS else []
                if flags := _flags({(quantity, doubt.check) for quantity in used}):
                    verdicts.append(Backdated(round(lasted_s) + _CHECK_EVERY_S, flags))
            source.quality.state.backdated.clear()
        return tuple(verdicts)

    def weather(self, now_s: float) -> str | None:
        """From the first source that knows it, but not from a message older than what a lost one said."""
        lost_s = -math.inf
        for source in self._sources.values():
            weather = source.weather(now_s)
            if weather is not None and (not source.is_feed or source.weather_s >= lost_s):
                return weather
            if source.weather_s > lost_s:
                lost_s = source.weather_s
        return None

    def _air(self, now_s: float) -> Air:
        precipitation_mm_h = self._ambient.latest(now_s).get("precipitation_mm_h")
        return Air(self._ambient.measured_humidity_pct(now_s), precipitation_mm_h, self.weather(now_s))


def _flags(found: Collection[tuple[str, str]]) -> int:
    return sum(bit for bit, verdict in VERDICTS.items() if (verdict.quantity, verdict.check) in found)
