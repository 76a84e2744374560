"""What the demo can run: the simulated night, or a recording."""

import heapq
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from edge.clock import Clock, utc
from edge.config.loading import load_config
from edge.config.tables import Config
from edge.demo import night, reports
from edge.demo.simulation import Simulation
from edge.errors import UserError
from edge.recording.playback import Chunk, Selection, read_chunks, scan_recording

_DURATION_S = 120
_FASTEST_BY_DEFAULT = 2000


class Scenario(NamedTuple):
    introduction: str
    config: Config
    chunks: Iterable[Chunk]
    start_s: float
    end_s: float
    speed: float
    camera: Callable[[Clock], AbstractContextManager[None]] | None = None


def simulated_scenario(directory: Path, speed: float | None) -> Scenario:
    speed = speed or _default_speed(night.END_S - night.START_S)
    simulation = Simulation(directory, speed)
    introduction = (
        f"A simulated September night at {speed:g} times real time, through the real service.\n"
        "An FD12, a weather sensor and a ceilometer send on pseudo-terminals, and a camera looks all round.\n"
        f"A TAF and the METARs of {reports.NEIGHBOUR.name}, an airfield upwind, arrive through the broker."
    )
    chunks = heapq.merge(simulation.chunks(), reports.reports(), key=lambda chunk: chunk.time_s)
    return Scenario(
        introduction, simulation.config, chunks, night.START_S, night.END_S, speed, simulation.camera
    )


def recorded_scenario(selection: Selection, config_path: Path, speed: float | None) -> Scenario:
    config, contents = load_config(config_path), scan_recording(selection)
    left_out = sorted(contents.bytes_by_sensor.keys() - config.source_names)
    if len(left_out) == len(contents.bytes_by_sensor):
        raise UserError(f"{config_path} names none of the recording's sensors: {left_out}")
    speed = speed or _default_speed(contents.duration_s)
    introduction = (
        f"{selection.path.name} from {utc(contents.start_s):%Y-%m-%d %H:%M}, at {speed:g} times real time."
    )
    if left_out:
        introduction += f"\nLeft out, because {config_path} does not name them: {left_out}"
    sensors = [
        replace(sensor, interval_s=sensor.interval_s or contents.usual_intervals_s.get(sensor.name))
        for sensor in config.sensor
    ]
    config = replace(config, sensor=sensors, camera=None)  # the site's camera shows today, not that day
    return Scenario(introduction, config, read_chunks(selection), contents.start_s, contents.end_s, speed)


def _default_speed(duration_s: float) -> int:
    return min(max(round(duration_s / _DURATION_S), 1), _FASTEST_BY_DEFAULT)
