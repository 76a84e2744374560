"""Time to judge and annotate 1920x1080 frames beside the time to decode them to grey, and the memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import cv2
import msgspec
import numpy as np

from benchmarks.results import Result, show
from camera.aggregate import summarise
from camera.analyser import Conditions, ViewAnalyser
from camera.settings import COMPASS_POINTS, View, VisionSettings
from camera.synthetic import Scene

LANDMARKS = (20, 20, 19, 19, 19, 19, 19, 19)
WEATHER = {
    "clear day": (50_000, 30),
    "fog by day": (400, 30),
    "clear night": (50_000, -20),
    "fog by night": (400, -20),
}


def measure() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        views = []
        for seed, (direction, count) in enumerate(zip(COMPASS_POINTS[::2], LANDMARKS, strict=True)):
            scene = Scene(seed, (1920, 1080), np.geomspace(50, 10_000, count).round().tolist())
            views.append(scene.view(direction, directory))
            for weather, (mor_m, sun_deg) in WEATHER.items():
                (directory / f"{direction} {weather}").write_bytes(scene.render(mor_m, sun_deg))
        (directory / "views.json").write_bytes(msgspec.json.encode(views, enc_hook=str))
        # Drawing the scenes takes more memory than judging them, so the judging has a process of its own.
        command = [sys.executable, "-m", "benchmarks.camera_speed", name]
        judged = subprocess.run(command, check=True, stdout=subprocess.PIPE, cwd=Path(__file__).parents[1])
    yield from msgspec.json.decode(judged.stdout, type=list[Result])


def _judge(directory: Path) -> Iterator[Result]:
    views = msgspec.json.decode(
        (directory / "views.json").read_bytes(), type=list[View], dec_hook=lambda _, path: Path(path)
    )
    judges = [ViewAnalyser(view, VisionSettings()) for view in views]
    # Freeing a large block makes glibc keep its memory. Otherwise page faults slow the floor by half.
    np.empty(2**24, np.uint8)

    def compare(weather: str, judges: list[ViewAnalyser], repeats: int, target: str) -> Result:
        sweep = [views[index % len(views)] for index in range(len(judges))]
        frames = [(directory / f"{view.direction} {weather}").read_bytes() for view in sweep]
        work = (
            f"Camera, {weather}: {len(frames)} × 1080p, {sum(len(view.landmark) for view in sweep)} landmarks"
        )
        conditions = Conditions(sun_elevation_deg=WEATHER[weather][1])
        return Result(work, "ms", *_sweep_and_decoding_ms(judges, frames, conditions, repeats), target)

    yield compare("fog by day", judges[:1], 25, "within 3x")
    for weather in WEATHER:
        yield compare(weather, judges, 15, "within 2x")
    peak_kb = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    yield Result("Camera, peak memory with eight views", "MB", int(peak_kb) / 1024, None, "under 110 MB")
    yield compare("fog by day", [ViewAnalyser(view, VisionSettings()) for view in views * 10], 3, "within 2x")


def _sweep_and_decoding_ms(
    judges: list[ViewAnalyser], frames: list[bytes], conditions: Conditions, repeats: int
) -> tuple[float, float]:
    def decode() -> None:
        for frame in frames:
            cv2.imdecode(np.frombuffer(frame, np.uint8), cv2.IMREAD_GRAYSCALE)

    def sweep() -> None:
        looks = [
            judge.measure_and_annotate(frame, conditions) for judge, frame in zip(judges, frames, strict=True)
        ]
        assert not summarise([result for result, _ in looks]).unknown_directions

    sweep_ms, decode_ms = zip(*[(_cpu_ms(sweep), _cpu_ms(decode)) for _ in range(repeats)], strict=True)
    return median(sweep_ms), median(decode_ms)


def _cpu_ms(work: Callable[[], None]) -> float:
    start_s = time.process_time()
    work()
    return (time.process_time() - start_s) * 1000


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.stdout.buffer.write(msgspec.json.encode(list(_judge(Path(sys.argv[1])))))
    else:
        show(measure())
