"""The background luminance: from a meter that passes its checks, or else from the sun's height."""

from edge.config.tables import SiteSettings
from edge.core.payloads import LuminanceSource
from edge.core.quality.doubts import is_plausible_time
from edge.core.quality.persistence import MOR_LIMIT_S
from edge.core.quality.sensor import LUMINANCE
from edge.core.source import Source
from edge.met import sun
from edge.met.visibility import luminance_from_sun, luminance_with_switch

_DARKEST_SHARE = 1 / 30  # of a bright sky; real fog leaves about a fifth
_DARKEST_READING_CD_M2 = 2
_DUSK_CD_M2 = 10  # under this a sound meter rests all night


class Background:
    """Too dark a background overstates the range of lights, so every doubt and loss errs towards bright."""

    def __init__(self, sources: dict[str, Source], site: SiteSettings) -> None:
        self.sky_cd_m2: float | None = None  # a bright sky at the sun's height
        self.last: dict[str, tuple[float, float]] = {}  # each meter's or switch's last value, and the sky's
        self._sources = sources
        self._site = site

    def follow_sun(self, now_s: float, clock_trusted: bool) -> None:
        self.sky_cd_m2 = None
        if clock_trusted and is_plausible_time(now_s):
            elevation_deg = sun.elevation_deg(now_s, self._site.latitude, self._site.longitude)
            self.sky_cd_m2 = round(luminance_from_sun(float(elevation_deg)), 1)
        for source in self._sources.values():
            self.check(source, now_s)

    def check(self, source: Source, now_s: float) -> None:
        """Call it when a meter or a day/night switch has reported."""
        sky_cd_m2, quality = self.sky_cd_m2, source.quality
        if (measured := source.value(LUMINANCE, now_s)) is None:
            if (daylight := source.value("daylight", now_s)) is not None and LUMINANCE not in source.channels:
                least_cd_m2 = luminance_with_switch(0, bool(daylight))
                self.last[source.name] = least_cd_m2, sky_cd_m2 or _DARKEST_READING_CD_M2
        elif sky_cd_m2 is None and measured < 1:
            quality.raise_doubt(LUMINANCE, "dark", "reads no light at all, and no trusted clock says night")
        elif sky_cd_m2 and max(measured, _DARKEST_READING_CD_M2) < _DARKEST_SHARE * sky_cd_m2:
            quality.raise_doubt(LUMINANCE, "dark", "reads a dark sky by day: check the luminance meter")
        elif (
            _DUSK_CD_M2 < measured < (sky_cd_m2 or 0) / 2
            and (run := quality.state.runs.get(LUMINANCE))
            and run.lasts(MOR_LIMIT_S)
        ):
            quality.raise_doubt(LUMINANCE, "stuck", f"has read exactly {measured:g} cd/m² for over 15 min")
        else:
            self.last[source.name] = measured, sky_cd_m2 or max(measured, _DARKEST_READING_CD_M2)

    def at(self, name: str | None, now_s: float) -> tuple[float | None, LuminanceSource | None]:
        """From the named sensor's own meter, or else any other, or else the sun and day/night switches."""
        sky_cd_m2, sources = self.sky_cd_m2, self._sources
        least_cd_m2, daylight = 0.0, False
        for source in (sources[name], *sources.values()) if name else sources.values():
            if (measured := source.value(LUMINANCE, now_s)) is not None:
                return max(measured, least_cd_m2), "sensor"
            if (switch := source.value("daylight", now_s)) is not None:
                daylight = daylight or bool(switch)
            elif source.name in self.last:
                # What made it brighter than the sky, such as floodlights, has not gone with the meter.
                last_cd_m2, then_cd_m2 = self.last[source.name]
                faded = min((sky_cd_m2 or then_cd_m2) / then_cd_m2, 1)
                least_cd_m2 = max(least_cd_m2, round(last_cd_m2 * faded, 1))
        if sky_cd_m2 is None:
            return None, None
        assumed_cd_m2 = luminance_with_switch(sky_cd_m2, daylight)
        return max(assumed_cd_m2, least_cd_m2), "switch" if assumed_cd_m2 > sky_cd_m2 else "sun"
