"""Sensors and the camera, tried directly. Only for a box whose service is not running."""

import queue
import time
from collections.abc import Iterator, Sequence
from contextlib import closing

from camera.results import Sweep
from edge.cameras.supervisor import CameraSupervisor
from edge.config.tables import Config, Sensor
from edge.doctor.findings import Finding
from firmware_io.readings import Reading
from firmware_io.serial.line import Line
from firmware_io.serial.link import SerialLink

_NUMBERED_PORTS = ("/dev/ttyUSB", "/dev/ttyACM")


def check_port(sensors: Sequence[Sensor], wait_s: float) -> list[Finding]:
    """Listen, and poll as the service would, until each sensor on the port has given a reading."""
    events: queue.SimpleQueue[bytes | str | None] = queue.SimpleQueue()
    line, link = Line(sensors), SerialLink(sensors, events.put, events.put)
    readings: dict[str, Reading] = {}
    until_s = time.monotonic() + wait_s
    link.start()
    try:
        while len(readings) < len(sensors) and (left_s := until_s - time.monotonic()) > 0:
            event = events.get(timeout=left_s)
            if isinstance(event, str):
                return [Finding("fault", f"sensor {sensor.name}", event) for sensor in sensors]
            for name, result in line.feed(event or b"", time.monotonic()):
                if isinstance(result, Reading) and (result.values or result.fault):
                    readings[name] = result
    except queue.Empty:
        pass
    finally:
        link.stop()
    return [_judge(sensor, readings.get(sensor.name), line, wait_s) for sensor in sensors]


def _judge(sensor: Sensor, reading: Reading | None, line: Line, wait_s: float) -> Finding:
    part = f"sensor {sensor.name}"
    if reading is None:
        return Finding("fault", part, f"no reading in {wait_s:g} s; {line.trouble(sensor.name)}")
    if reading.fault:
        return Finding("fault", part, f"it reports {reading.fault}: see the instrument's manual")
    if reading.warnings:
        return Finding("warning", part, f"it reports {'; '.join(reading.warnings)}: see its manual")
    known = [f"{name} {value:g}" for name, value in reading.values.items() if value is not None]
    if not known:
        return Finding("warning", part, "it answers, but with no values: let it warm up, and try again")
    return Finding("ok", part, ", ".join(known[:4]))


def check_port_names(config: Config) -> Iterator[Finding]:
    for sensor in config.sensor:
        if sensor.port.startswith(_NUMBERED_PORTS):
            text = f"{sensor.port} may change when it is plugged in again: use its name in /dev/serial/by-id"
            yield Finding("warning", f"sensor {sensor.name}", text)


def check_camera(config: Config) -> Finding:
    """One sweep, which turns the head. Without a sensor's word nothing is learned or stored."""
    assert config.camera
    site = config.site
    supervisor = CameraSupervisor(config.camera, site.latitude, site.longitude, config.storage.directory)
    with closing(supervisor):
        outcome = supervisor.sweep(time.time(), None, clock_trusted=True)
    return Finding("fault", "camera", outcome.fault) if outcome.fault else judge_sweep(outcome.sweep)


def judge_sweep(sweep: Sweep) -> Finding:
    by_reason: dict[str, list[str]] = {}
    for seen in sweep.directions:
        if seen.reason:
            by_reason.setdefault(seen.reason, []).append(seen.direction)
    if blind := [f"{', '.join(directions)} ({reason})" for reason, directions in by_reason.items()]:
        remedy = "look at its pictures on the display, or with `fogwatch camera sweep --pictures FOLDER`"
        return Finding("warning", "camera", f"it cannot judge {' or '.join(blind)}: {remedy}")
    return Finding("ok", "camera", f"it sees {', '.join(seen.direction for seen in sweep.directions)}")
