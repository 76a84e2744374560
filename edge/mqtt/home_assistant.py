"""Home Assistant's MQTT discovery: one retained description for each entity."""

from typing import Any, NamedTuple

import msgspec

from edge.config.tables import Config
from edge.core.channel import LEAST_STALE_AFTER_S
from edge.core.feeds import feed_interval_s
from edge.core.lifetimes import MINUTELY_LIFETIME_S, sweep_lifetime_s
from edge.core.payloads import topic_prefix

# Home Assistant counts `expire_after` from arrival, so alone it would take an old retained value for new.
_WHILE_CURRENT = (
    "{{ 'online' if not value_json.simulated and as_timestamp(value_json.expires) > as_timestamp(now())"
    " else 'offline' }}"
)


class _Entity(NamedTuple):
    name: str
    topic: str
    value: str  # a template expression; None makes the state unknown
    unit: str | None = None
    device_class: str | None = None


def _observed(field: str, name: str, unit: str, device_class: str | None = None) -> dict[str, _Entity]:
    return {field: _Entity(name, "observation", f"value_json.{field}", unit, device_class)}


_CHANCE = "none if value_json.probability is none else (100 * value_json.probability) | round"
_ENTITIES = {
    "alert": _Entity("Alert", "alert", "value_json.level"),
    "alert_chance": _Entity("Chance of the alert's event", "alert", _CHANCE, "%"),
    **_observed("mor_1min_m", "MOR", "m", "distance"),
    **_observed("visibility_m", "Visibility", "m", "distance"),
    **_observed("rvr_m", "Touchdown RVR", "m", "distance"),
    **_observed("temperature_c", "Temperature", "°C", "temperature"),
    **_observed("dewpoint_c", "Dew point", "°C", "temperature"),
    **_observed("wind_speed_ms", "Wind speed", "m/s", "wind_speed"),
    **_observed("wind_direction_deg", "Wind direction", "°"),
    "category": _Entity("Operating category", "observation", "value_json.aviation.category"),
    "camera_direction": _Entity("Camera's worst direction", "camera", "value_json.minimum_direction"),
    "problems": _Entity("Problems", "health", "value_json.problems | length"),
}


def discovery_messages(config: Config) -> dict[str, bytes]:
    """Payloads by full topic. An empty one removes an entity that this site does not have, or no longer."""
    absent = {"rvr_m": not config.runway, "camera_direction": config.camera is None}
    entities = dict(_ENTITIES)
    for name in config.alerts:
        entities[f"level_{name}"] = _Entity(f"Alert {name}", f"alert/{name}", "value_json.level")
        entities[f"chance_{name}"] = _Entity(f"Chance for {name}", f"alert/{name}", _CHANCE, "%")
    return {
        f"homeassistant/sensor/fogwatch_{config.site.id}/{key}/config": (
            b"" if absent.get(key) else msgspec.json.encode(_description(config, key, entity))
        )
        for key, entity in entities.items()
    }


def _description(config: Config, key: str, entity: _Entity) -> dict[str, Any]:
    site, prefix = config.site, topic_prefix(config.site.id)
    optional = {
        "unit_of_measurement": entity.unit,
        "device_class": entity.device_class,
        "state_class": entity.device_class and "measurement",
    }
    return {
        "name": entity.name,
        "unique_id": f"fogwatch_{site.id}_{key}",
        "state_topic": prefix + entity.topic,
        "value_template": f"{{{{ {entity.value} }}}}",
        "expire_after": round(_lifetime_s(config, entity.topic)),
        "availability": [
            {"topic": prefix + "status", "value_template": "{{ value_json.state }}"},
            {"topic": prefix + entity.topic, "value_template": _WHILE_CURRENT},
        ],
        "availability_mode": "all",
        "device": {
            "identifiers": [f"fogwatch_{site.id}"],
            "name": site.name or f"Fogwatch {site.id}",
            "model": "Fogwatch",
        },
        **{option: value for option, value in optional.items() if value},
    }


def _lifetime_s(config: Config, topic: str) -> float:
    if topic == "camera":
        return sweep_lifetime_s(config)
    if topic != "observation":
        return MINUTELY_LIFETIME_S
    intervals_s = {sensor.name: sensor.interval_s or sensor.polled_every_s for sensor in config.sensor}
    intervals_s |= {feed.name: feed_interval_s(feed) or 0 for feed in config.feed}
    return max(LEAST_STALE_AFTER_S, 3 * intervals_s.get(config.visibility_sensor or "", 0))
