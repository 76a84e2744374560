"""The tables and keys that site.toml may hold."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from edge.config.broker import Mqtt as Mqtt
from edge.config.camera import CameraSettings
from edge.config.errors import ConfigError as ConfigError
from edge.config.network import CollectSettings, NeighbourSettings, NotifySettings, check_stations
from edge.errors import UserError
from edge.met.quantities import INPUT_RANGES, SENSOR_QUANTITIES
from edge.met.runways import OperationsSettings, RunwaySettings
from edge.met.visibility import ThresholdModel
from edge.nowcast.alerts.settings import AlertSettings, lvp_event, resolve_alerts
from edge.nowcast.events import event_parts
from edge.nowcast.outlook.results import OutlookSettings
from firmware_io.serial.line import check_sharing
from firmware_io.serial.settings import SensorSettings

Interval = Annotated[float, Meta(gt=0, le=86_400)]
RangeEnd = Annotated[float, Meta(ge=100, le=200_000)]

_CEILOMETERS = ("cl31", "ct25k")


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class SiteSettings(Table, frozen=True):
    id: str
    latitude: Annotated[float, Meta(ge=-90, le=90)]
    longitude: Annotated[float, Meta(ge=-180, le=180)]
    elevation_m: Annotated[float, Meta(ge=-450, le=6000)] | None = None
    name: Annotated[str, Meta(max_length=200)] | None = None
    icao: str | None = None

    def __post_init__(self) -> None:
        plain = self.id.replace("-", "_")
        if not (0 < len(plain) <= 64 and plain.isascii() and f"_{plain}".isidentifier()):
            raise UserError("id goes into MQTT topics, so it must be 1 to 64 letters, digits, - or _")


class Storage(Table, frozen=True):
    directory: Path = Path("/var/lib/fogwatch")
    history_days: Annotated[int, Meta(ge=2, le=36_500)] = 1826
    input_log_mb: Annotated[int, Meta(ge=0, le=1_000_000)] = 200
    record_days: Annotated[int, Meta(ge=2, le=36_500)] = 62
    record_mb: Annotated[int, Meta(ge=10, le=1_000_000)] = 3000


class ModelSettings(Table, frozen=True):
    bundle: Path | None = None
    basis: Literal["mor_m", "visibility_m"] | None = None
    learn: bool = True


class VisibilitySettings(Table, frozen=True):
    threshold_model: ThresholdModel = "icao"
    sensor: str | None = None


class ClockSettings(Table, frozen=True):
    trust: Literal["synchronised", "always"] = "synchronised"


class Sensor(SensorSettings, frozen=True, kw_only=True):
    interval_s: Interval | None = None
    wind_offset_deg: Annotated[float, Meta(ge=-360, le=360)] = 0
    range_m: RangeEnd | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.named_quantities:
            if name not in SENSOR_QUANTITIES:
                raise UserError(
                    f"sensor {self.name!r}: {name!r} is not a quantity; "
                    f"choose from {', '.join(SENSOR_QUANTITIES)}"
                )


class Feed(Table, frozen=True):
    """Values that another system publishes on the broker."""

    name: str
    topic: Annotated[str, Meta(min_length=1, max_length=1000)]
    format: Literal["json", "number", "metar"] = "json"
    quantity: str | None = None
    fields: dict[str, str] = {}
    station: str | None = None
    interval_s: Interval | None = None
    range_m: RangeEnd | None = None

    def __post_init__(self) -> None:
        if (self.format == "number") != (self.quantity is not None):
            raise UserError('format = "number" and quantity go together')
        if unknown := sorted({self.quantity or "mor_1min_m", *self.fields} - INPUT_RANGES.keys()):
            raise UserError(f"{unknown[0]!r} is not one of {', '.join(INPUT_RANGES)}")
        if "#" in self.topic or "+" in self.topic:
            raise UserError("topic must be one topic, without # or +")
        if not self.topic.isprintable():  # a broker drops the connection of a client that asks for one
            raise UserError(f"topic {self.topic[:80]!r} holds a character that cannot be printed: remove it")


class Config(Table, frozen=True):
    site: SiteSettings
    mqtt: Mqtt = Mqtt()
    storage: Storage = Storage()
    model: ModelSettings = ModelSettings()
    visibility: VisibilitySettings = VisibilitySettings()
    clock: ClockSettings = ClockSettings()
    alert: dict[str, Any] = {}  # as written; `alerts` has them resolved
    outlook: OutlookSettings = field(default_factory=OutlookSettings)
    operations: OperationsSettings = field(default_factory=OperationsSettings)
    sensor: Annotated[list[Sensor], Meta(max_length=64)] = []
    feed: Annotated[list[Feed], Meta(max_length=64)] = []
    runway: Annotated[list[RunwaySettings], Meta(max_length=16)] = []
    camera: CameraSettings | None = None
    neighbour: list[NeighbourSettings] = []
    collect: CollectSettings = CollectSettings()
    notify: Annotated[list[NotifySettings], Meta(max_length=32)] = []

    def __post_init__(self) -> None:
        check_stations(self.site.icao, self.neighbour)
        for name, count in Counter(self.source_names).items():
            if count > 1:
                raise UserError(f"{count} sensors or feeds are named {name!r}: give each its own name")
        for feed in self.feed:
            if feed.topic == f"fogwatch/{self.site.id}/observation":
                raise UserError(f"the feed {feed.name!r} reads the box's own messages: change its topic")
        for sensors in self.lines.values():
            check_sharing(sensors)
        if len({runway.name for runway in self.runway}) < len(self.runway):
            raise UserError("two runways have the same name")
        for name in filter(None, (runway.light_setting for runway in self.runway)):
            self.require_source(name)
        on_runways = [name for runway in self.runway for name in runway.sensors.values()]
        for name in filter(None, [self.visibility.sensor, *on_runways]):
            self.require_source(name)
            if any(s.name == name and not s.measures_visibility for s in self.sensor):
                raise UserError(f"the sensor {name!r} does not measure visibility")
        for alert in self.alerts.values():
            subjects = {part.subject for part in event_parts(alert.event)}
            if "rvr" in subjects and not self.has_rvr:
                raise UserError(f"an alert on {alert.event} needs a [[runway]] with its lights")

    @property
    def alerts(self) -> dict[str, AlertSettings]:
        return resolve_alerts(self.alert, lvp_event(self.operations, self.has_rvr, self.has_cloud_source))

    @property
    def has_rvr(self) -> bool:
        return any(runway.lights for runway in self.runway)

    @property
    def has_cloud_source(self) -> bool:
        """Whether site.toml tells of a ceilometer, or of another source of the site's own cloud."""
        named = {name for sensor in self.sensor for name in sensor.named_quantities}
        named |= {name for feed in self.feed for name in (feed.quantity or "", *feed.fields)}
        stations = {(f.station or self.site.icao or "").upper() for f in self.feed if f.format == "metar"}
        return (
            self.operations.needs_ceiling
            or (self.site.icao or self.site.id).upper() in stations
            or any(sensor.driver in _CEILOMETERS for sensor in self.sensor)
            or not named.isdisjoint({"ceiling_m", "cloud_base_m"})
        )

    @property
    def source_names(self) -> list[str]:
        return [sensor.name for sensor in self.sensor] + [feed.name for feed in self.feed]

    def require_source(self, name: str) -> None:
        if name not in self.source_names:
            raise UserError(
                f"no sensor is named {name!r}; there are: {', '.join(self.source_names) or 'none'}"
            )

    @property
    def visibility_sensor(self) -> str | None:
        """The site's primary sensor: the one named, or else the first that measures visibility."""
        candidates = [
            self.visibility.sensor,
            *(sensor.name for sensor in self.sensor if sensor.measures_visibility),
            *(feed.name for feed in self.feed if "mor_1min_m" in (feed.quantity, *feed.fields)),
        ]
        return next(filter(None, candidates), None)

    @property
    def lines(self) -> dict[str, list[Sensor]]:
        """The sensors on each port, under the first one's name, as a recording files their bytes."""
        by_port: dict[str, list[Sensor]] = {}
        for sensor in self.sensor:
            by_port.setdefault(sensor.port, []).append(sensor)
        return {sensors[0].name: sensors for sensors in by_port.values()}
