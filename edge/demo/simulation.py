"""The demo's airfield: its configuration, and what its instruments and camera make of the night."""

import itertools
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import harmonic_mean

from camera.settings import View
from camera.synthetic import Scene
from edge.clock import Clock
from edge.config.camera import CameraSettings
from edge.config.tables import Config, Sensor, SiteSettings
from edge.demo import night, reports
from edge.met import sun
from edge.met.runways import RunwaySettings
from edge.met.rvr import Lights
from edge.recording.playback import Chunk
from firmware_io.instruments.drivers import DRIVERS

_FRAME_INTERVAL_S = 30
_DIRECTIONS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
_PICTURE_SIZE = (640, 360)
_SWEEP_INTERVAL_S = 600
_LEAST_REAL_SWEEP_INTERVAL_S = 1.0  # drawing and judging eight pictures takes real time


class Simulation:
    def __init__(self, directory: Path, speed: float) -> None:
        self._frames = directory / "camera"
        references = directory / "references"
        self._frames.mkdir()
        references.mkdir()
        self._scenes: list[tuple[Scene, View]] = []
        for seed, direction in enumerate(_DIRECTIONS):
            scene = Scene(seed, _PICTURE_SIZE)
            self._scenes.append((scene, scene.view(direction, references)))
        self._sweep_interval_s = max(_SWEEP_INTERVAL_S, _LEAST_REAL_SWEEP_INTERVAL_S * speed)
        self.config = Config(
            site=SiteSettings(
                "demo",
                night.LATITUDE,
                night.LONGITUDE,
                night.ELEVATION_M,
                name="Demo airfield",
                icao=reports.STATION,
            ),
            sensor=[
                Sensor(name="visibility", driver="fd12", port="visibility"),
                Sensor(name="weather", driver="wxt", port="weather"),
                Sensor(name="ceilometer", driver="cl31", port="ceilometer"),
            ],
            neighbour=[reports.NEIGHBOUR],
            runway=[
                RunwaySettings(
                    name="27", touchdown="visibility", lights=[Lights(edge_cd=5000, centre_line_cd=1500)]
                )
            ],
            camera=CameraSettings(
                view=[view for _, view in self._scenes],
                folder=self._frames,
                interval_s=self._sweep_interval_s,
            ),
        )

    def chunks(self) -> Iterator[Chunk]:
        fd12, wxt, cl31 = (DRIVERS[sensor.driver].build(sensor) for sensor in self.config.sensor)
        recent_m: deque[float] = deque(maxlen=600 // _FRAME_INTERVAL_S)
        for time_s in range(int(night.START_S), int(night.END_S) + 1, _FRAME_INTERVAL_S):
            recent_m.append(night.sensor_mor_m(time_s))
            earlier_s = time_s - _FRAME_INTERVAL_S / 2
            yield Chunk(earlier_s, "weather", wxt.encode(night.weather(earlier_s)))
            yield Chunk(earlier_s, "ceilometer", cl31.encode(night.cloud(earlier_s)))
            mor_m = {"mor_1min_m": recent_m[-1], "mor_10min_m": harmonic_mean(recent_m)}
            yield Chunk(time_s, "visibility", fd12.encode(mor_m))

    @contextmanager
    def camera(self, clock: Clock) -> Iterator[None]:
        """Keeps the folder filled with current pictures."""
        stopping = threading.Event()

        def photograph() -> None:
            for number in itertools.count():
                next_s = clock.now_s() + 0.6 * self._sweep_interval_s  # so that no sweep has to wait
                self._write_pictures(max(clock.now_s(), night.START_S), number)
                if stopping.wait(clock.real_s(next_s - clock.now_s())):
                    return

        thread = threading.Thread(target=photograph, name="camera", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()

    def _write_pictures(self, time_s: float, number: int) -> None:
        sun_deg = float(sun.elevation_deg(time_s, night.LATITUDE, night.LONGITUDE))
        for scene, view in self._scenes:
            mor_m = night.mor_towards_m(time_s, view.bearing_deg)
            (self._frames / f".{view.direction}").write_bytes(scene.render(mor_m, sun_deg, seed=number))
        for _, view in self._scenes:  # together, so that a sweep sees one moment
            (self._frames / f".{view.direction}").replace(self._frames / f"{view.direction}.jpg")
