"""What site.toml says about each source of readings."""

from edge.config.tables import Config
from edge.core.feeds import feed_interval_s
from edge.core.source import Source, Traits
from firmware_io.instruments.drivers import DRIVERS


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
