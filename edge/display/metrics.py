"""Prometheus's text format. A value that is unknown or expired has no sample."""

from collections.abc import Iterator
from typing import get_args

from edge.display.banner import banner, data_age_s
from edge.display.site import Snapshot
from edge.display.sites import Sites
from edge.nowcast.alerts.levels import Level

_Sample = tuple[str, dict[str, object], float | None]

_OBSERVED = {
    "mor_1min_m": ("mor_meters", "MOR over 1 minute"),
    "visibility_m": ("visibility_meters", "Aeronautical visibility over 1 minute"),
    "ceiling_m": ("ceiling_meters", "The ceiling, while there is one"),
    "temperature_c": ("temperature_celsius", "Air temperature"),
    "dewpoint_c": ("dewpoint_celsius", "Dew point"),
    "wind_speed_ms": ("wind_speed_meters_per_second", "Wind speed over 10 minutes"),
    "camera_minimum_m": ("camera_minimum_meters", "The lowest visibility that the camera sees"),
}
METRICS = {
    "display_broker_connected": "Whether the display is subscribed to its broker",
    "display_pages": "Open pages",
    "display_refused_messages_total": "Malformed or oversized payloads",
    "up": "Whether the box is online and its messages are current",
    "simulated": "Whether the site runs on a simulated clock",
    "alert_level": "1 for the level that the display shows",
    "named_alert_level": "1 for the level of each alert",
    "observation_age_seconds": "Age of the visibility reading",
    **dict(_OBSERVED.values()),
    "rvr_meters": "RVR over 1 minute",
    "forecast_probability": "Chance of the event at the lead",
    "problems": "Parts of the box that are not well",
    "sensor_up": "Whether the sensor's state is ok or warning",
    "sensor_frames_total": "Valid frames",
    "sensor_errors_total": "Rejected frames",
    "disk_free_bytes": "Free space where the box keeps its history",
}
_LABEL_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def exposition(sites: Sites, page_count: int) -> str:
    samples: list[_Sample] = [
        ("display_broker_connected", {}, sites.broker_problem is None),
        ("display_pages", {}, page_count),
        ("display_refused_messages_total", {}, sites.refused_count),
    ]
    for site in sites.snapshots().values():
        samples += [(name, {"site": site.id} | labels, value) for name, labels, value in _samples(site)]
    series: dict[str, dict[str, float]] = {name: {} for name in METRICS}
    for name, labels, value in samples:
        if value is not None:
            pairs = ",".join(f'{key}="{str(text).translate(_LABEL_ESCAPES)}"' for key, text in labels.items())
            series[name][pairs and f"{{{pairs}}}"] = int(value) if isinstance(value, bool) else value
    lines = []
    for name, values in series.items():
        lines.append(f"# HELP fogwatch_{name} {METRICS[name]}")
        lines.append(f"# TYPE fogwatch_{name} {'counter' if name.endswith('_total') else 'gauge'}")
        lines += [f"fogwatch_{name}{labels_text} {value}" for labels_text, value in values.items()]
    return "\n".join(lines) + "\n"


def _samples(site: Snapshot) -> Iterator[_Sample]:
    yield "up", {}, site.outage is None
    yield "simulated", {}, site.simulated_speed is not None
    shown = banner(site).level
    for level in get_args(Level):
        yield "alert_level", {"level": level}, level == shown
        for alert in site.alerts:
            yield "named_alert_level", {"alert": alert.name, "level": level}, level == alert.level
    yield "observation_age_seconds", {}, data_age_s(site)
    if observation := site.payload("observation"):
        for field, (name, _) in _OBSERVED.items():
            yield name, {}, getattr(observation, field)
        for runway in observation.aviation.runways:
            for at in runway.positions:
                yield "rvr_meters", {"runway": runway.name, "position": at.position}, at.rvr_m
    if nowcast := site.payload("nowcast"):
        for forecast in nowcast.forecasts:
            yield (
                "forecast_probability",
                {"event": forecast.event, "lead_min": forecast.lead_min},
                forecast.probability,
            )
    if health := site.payload("health"):
        yield "problems", {}, len(health.problems)
        yield "disk_free_bytes", {}, health.disk.free_mb and health.disk.free_mb * 10**6
        for sensor in health.sensors:
            yield "sensor_up", {"sensor": sensor.name}, sensor.state in ("ok", "warning")
            yield "sensor_frames_total", {"sensor": sensor.name}, sensor.frames
            yield "sensor_errors_total", {"sensor": sensor.name}, sum(sensor.errors.values())
