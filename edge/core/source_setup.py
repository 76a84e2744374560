"""What site.toml says about each source of readings."""

from edge.config.tables import Config
from edge.core.ambient import CLOUD
from edge.core.feeds import feed_interval_s, own_station
from edge.core.source import Source, Traits
from firmware_io.instruments.drivers import DRIVERS

_CEILOMETERS = ("cl31", "ct25k")


def build_sources(config: Config, now_s: float) -> dict[str, Source]:
    traits = {
        sensor.name: Traits(
            interval_s=sensor.interval_s or sensor.polled_every_s,
            wind_offset_deg=sensor.wind_offset_deg,
            range_m=sensor.range_m,
            may_send_codes=sensor.driver == "text",
            may_lose_digits=DRIVERS[sensor.driver].build(sensor).can_be_spliced and not sensor.checksum,
        )
        for sensor in config.sensor
    }
    for feed in config.feed:
        is_report = feed.format == "metar"
        traits[feed.name] = Traits(
            interval_s=feed_interval_s(feed),
            range_m=feed.range_m,
            may_send_codes=not is_report,
            is_feed=True,
            is_report=is_report,
        )
    return {name: Source(name, now_s, each) for name, each in traits.items()}


def measures_cloud(config: Config) -> bool:
    """Whether the ceiling counts from the start, before any value of it has come."""
    heights = CLOUD - {"cloud_oktas"}
    return (
        config.operations.needs_ceiling
        or any(s.driver in _CEILOMETERS or not heights.isdisjoint(s.named_quantities) for s in config.sensor)
        or any(not heights.isdisjoint([feed.quantity, *feed.fields]) for feed in config.feed)
        or any(
            feed.format == "metar" and (feed.station or config.site.icao or "").upper() == own_station(config)
            for feed in config.feed
        )
    )
