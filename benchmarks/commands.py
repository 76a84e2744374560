"""Each command that ends by itself, on a small input and on one ten times the usual size.

`--longest` adds the two runs that take minutes.
"""

import csv
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import msgspec
import tomlkit

from benchmarks.box import fill_store
from benchmarks.data import DATA
from benchmarks.report import write_record
from benchmarks.results import Result, show
from camera.synthetic import Scene
from edge.cli import main as box_commands
from edge.clock import utc
from edge.core.inputs import encode_input
from edge.recording.files import read_recording
from exporter.cli import main as exporter_commands
from tests.support.box import EXPORTER, FOGWATCH, write_site

_ROOT = Path(__file__).parents[1]
_FIRST_RELEASE = "7b06b5d"
_DAY = DATA / "recordings/airport_2020-03-12.lt31.jsonl.xz"
_SENSORS = (("visibility", "lt31"), ("wind", "nmea"), ("ptu", "wxt"))
_SITE = "latitude = 32.0\nlongitude = 119.0"
_NEW_YORK = ("--latitude", 40.64, "--longitude", -73.78)
_EIGHT_YEARS = timedelta(2922)


def run(*command: object, cwd: Path | None = None) -> tuple[float, float]:
    """Its CPU seconds, with those of its children, and the peak MB of its largest process."""
    with tempfile.TemporaryDirectory() as directory:
        # Through GNU time, since a child's peak starts at the size of the process that forked it.
        timer = ["time", "--format", "%U %S %M", "--output", f"{directory}/usage"]
        done = subprocess.run(
            [*timer, *map(str, command)], cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        assert done.returncode == 0, done.stderr.decode()
        user_s, system_s, peak_kb = map(float, Path(directory, "usage").read_text().split())
    return user_s + system_s, peak_kb / 1024


def timed(size: str, program: str, name: str, *arguments: object) -> Result:
    cpu_s, peak_mb = run(program, *name.split(), *arguments)
    return Result(f"`{name}`, {size} ({peak_mb:.0f} MB)", "s", cpu_s, None)


def without_input(directory: Path) -> Iterator[Result]:
    helps_s = [
        run(program, *name, "--help")[0]
        for program, group in {FOGWATCH: box_commands, EXPORTER: exporter_commands}.items()
        for name in [(), *zip(group.list_commands(group.make_context(None, ["x"])))]
    ]
    yield Result("`--help`, the slowest command", "s", max(helps_s), None, "under 0.2 s")
    yield timed("one site", FOGWATCH, "init", "--id", "x", *_NEW_YORK, "--out", directory / "new.toml")
    yield timed("one topic", FOGWATCH, "schema", "observation")


def replays(directory: Path) -> Iterator[Result]:
    config = "--config", write_site(directory, _SENSORS, site=_SITE)
    release = directory / "release"
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", _ROOT, release], check=True)
    subprocess.run(["git", "checkout", "--quiet", _FIRST_RELEASE], cwd=release, check=True)
    run(sys.executable, "-m", "compileall", release)
    replay = sys.executable, "-c", "from edge.cli import main; main()", "replay", _DAY, *config
    pairs = [(run(*replay, cwd=_ROOT)[0], run(*replay, cwd=release)[0]) for _ in range(3)]
    day_s, release_s = map(min, zip(*pairs, strict=True))
    yield Result("`replay`, a day, beside release 0.1.0", "s", day_s, release_s, "0.5x")
    items, days = list(read_recording(_DAY)), directory / "days.jsonl"
    with days.open("wb") as file:
        for later in map(timedelta, range(10)):
            file.writelines(encode_input(msgspec.structs.replace(i, time=i.time + later)) for i in items)
    yield timed("10 days", FOGWATCH, "replay", days, *config)


def stored(directory: Path) -> Iterator[Result]:
    for size, days in {"a day": 1, "ten months": 310}.items():
        for name in (size, f"{size} restored"):
            (directory / name).mkdir()
        config_path, backup = write_site(directory / size, _SENSORS, site=_SITE), directory / f"{days}.zip"
        config, end_s = ("--config", config_path), write_record(config_path, days)
        fill_store(config_path.with_name("data"), days)
        first, last = utc(end_s - 86_400 * days).isoformat(), utc(end_s).isoformat()
        report = directory / f"{days}.html"
        yield timed(size, FOGWATCH, "report", *config, "--from", first, "--until", last, "--out", report)
        yield timed(size, FOGWATCH, "status --at", utc(end_s - 3600).isoformat(), *config)
        yield timed(size, FOGWATCH, "export", *config)
        yield timed(size, FOGWATCH, "backup", *config, "--out", backup)
        yield timed(size, FOGWATCH, "restore", backup, "--config", directory / f"{size} restored/site.toml")


def cameras(directory: Path) -> Iterator[Result]:
    scene = Scene(0, size=(1920, 1080))
    view = scene.view("N", directory)
    marks = [{"name": m.name, "distance_m": m.distance_m, "box": list(m.box)} for m in view.landmark]
    views = [{"direction": "N", "reference": [str(view.reference[0])], "landmark": marks}]
    config_path = write_site(directory, more=tomlkit.dumps({"camera": {"view": views}}))
    frames = [directory / f"{seed}.jpg" for seed in range(4)]
    for seed, path in enumerate(frames):
        path.write_bytes(scene.render(400 * 3**seed, seed=seed))
    options = "--config", config_path, "--direction", "N"
    for size, given in {"one full-HD frame": frames[:1], "80 frames": 20 * frames}.items():
        yield timed(size, FOGWATCH, "camera measure", *options, *given)


def _repeat_into_the_past(table: Path, copies: int, out: Path) -> None:
    with table.open(newline="") as source, out.open("w", newline="") as file:
        header, *rows = csv.reader(source)
        writer = csv.writer(file)
        writer.writerow(header)
        for back in (copy * _EIGHT_YEARS for copy in reversed(range(copies))):
            writer.writerows(
                [(datetime.fromisoformat(time) - back).isoformat(), *rest] for time, *rest in rows
            )


def exporting(directory: Path, with_longest: bool = False) -> Iterator[Result]:
    """Seven years of New York's hourly reports, and 42 years made of six copies of them."""
    short, long, bundle = directory / "7.csv", directory / "42.csv", directory / "site.fogmodel"
    table, page = ("--out", directory / "out.csv"), ("--out", directory / "out.html")
    yield timed(
        "4 years of METARs", EXPORTER, "convert", DATA / "archives/lest_2018-2021.metar.txt.xz", *table
    )
    yield timed("7 years", EXPORTER, "convert", DATA / "archives/kjfk_2010-2016.csv.xz", "--out", short)
    _repeat_into_the_past(short, 6, long)
    yield timed("42 years", EXPORTER, "convert", long, *table)
    for size, archive in {"7 years": short, "42 years": long}.items():
        yield timed(size, EXPORTER, "climate", archive, *_NEW_YORK, *page)
    if with_longest:
        yield timed("42 years", EXPORTER, "train", long, *_NEW_YORK, "--out", bundle)
    yield timed("3 years", EXPORTER, "train", long, *_NEW_YORK, "--until", "1973-01-01", "--out", bundle)
    yield timed("one model", EXPORTER, "inspect", bundle)
    for size, first in {"1 year": "2016-01-01", "10 years": "2006-01-01"}.items():
        for name, out in {"hindcast": table, "verify": page, "outlook": table}.items():
            if with_longest or (name, size) != ("outlook", "10 years"):
                yield timed(size, EXPORTER, name, bundle, long, *_NEW_YORK, "--from", first, *out)


def measure(with_longest: bool = False) -> Iterator[Result]:
    # As an installation does; otherwise a checkout that may not write bytecode compiles at every start.
    packages = [_ROOT / name for name in ("firmware_io", "camera", "edge", "exporter")]
    run(sys.executable, "-m", "compileall", *packages)
    for part in (without_input, replays, stored, cameras, partial(exporting, with_longest=with_longest)):
        with tempfile.TemporaryDirectory() as directory:
            yield from part(Path(directory))


if __name__ == "__main__":
    show(measure(with_longest="--longest" in sys.argv))
