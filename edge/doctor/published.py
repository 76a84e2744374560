"""What a running service says of itself. It holds the ports and the camera, so nobody else can try them."""

import time
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from edge.config.tables import Config
from edge.core.payloads import CameraPayload, Health, SensorHealth, Status
from edge.doctor.findings import Finding, Level
from edge.doctor.instruments import judge_sweep

_Payload = TypeVar("_Payload", Health, CameraPayload, Status)
_PASSING = ("warning", "waiting", "maintenance")


def _current(kind: type[_Payload], content: bytes | None) -> _Payload | None:
    try:
        payload = msgspec.json.decode(content or b"", type=kind)
    except msgspec.DecodeError:
        return None
    fresh = payload.expires and (payload.simulated or payload.expires.timestamp() > time.time())
    return payload if fresh else None


def is_online(published: dict[str, bytes]) -> bool:
    status = _current(Status, published.get("status"))
    return status is not None and status.state == "online"


def check_published(config: Config, published: dict[str, bytes]) -> Iterator[Finding]:
    health = _current(Health, published.get("health"))
    if health is None or not is_online(published):
        yield Finding(
            "fault",
            "service",
            "its health cannot be read from the broker, so its sensors and camera are unchecked: "
            "fix the broker, reload the service, or read `sudo journalctl -u fogwatch`",
        )
        return
    sensors = {sensor.name: sensor for sensor in health.sensors}
    for name in config.source_names:
        yield _judge_sensor(name, sensors.get(name))
    if config.camera and config.camera.can_sweep:
        yield _judge_camera(health.problems.get("camera"), _current(CameraPayload, published.get("camera")))
    for part, problem in health.problems.items():
        if part != "camera" and not part.startswith("sensor "):
            yield Finding("fault", part, problem)


def _judge_sensor(name: str, health: SensorHealth | None) -> Finding:
    part = f"sensor {name}"
    if health is None:
        return Finding("fault", part, "the service has not loaded it: run `sudo systemctl reload fogwatch`")
    if health.state == "ok":
        return Finding("ok", part, f"the service is reading it (valid frames: {health.frames})")
    level: Level = "warning" if health.state in _PASSING else "fault"
    return Finding(level, part, health.problem or "no frame has arrived yet: try again in a minute")


def _judge_camera(problem: str | None, sweep: CameraPayload | None) -> Finding:
    if problem and not problem.startswith("cannot judge"):
        return Finding("fault", "camera", problem)
    if sweep is None:
        return Finding("warning", "camera", "the service has no current sweep: try again in a few minutes")
    return judge_sweep(sweep)
