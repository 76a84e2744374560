"""Each command that ends by itself, on a small input and on one ten times the usual size.

python -m benchmarks.commands [PART...] [--longest]
"""

import argparse
import csv
import heapq
import lzma
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import cycle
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
from edge.config.loading import load_config
from edge.core.inputs import ExternalMessage, Input, encode_input
from edge.recording.files import read_recording
from edge.storage.gzip_log import append_member, pack_lines
from edge.storage.minutes import Issued
from edge.storage.record import Record
from exporter.cli import main as exporter_commands
from tests.support.box import EXPORTER, FOGWATCH, fogwatch, write_site

_ROOT = Path(__file__).parents[1]
_FIRST_RELEASE = "7b06b5d"
_FROM_CHECKOUT = sys.executable, "-c", "from edge.cli import main; main()"
_DAY = DATA / "recordings/airport_2020-03-12.lt31.jsonl.xz"
_SENSORS = (("visibility", "lt31"), ("wind", "nmea"), ("ptu", "wxt"))
_SITE = "latitude = 32.0\nlongitude = 119.0"
_NEIGHBOURS = ("EHRD", "EHLE", "EHKD", "EHVK")
_DIRECTIONS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
_SWEEP_S = 240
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


def _reports(first_s: int) -> Iterator[ExternalMessage]:
    """A day of the neighbours' half-hourly METARs, with fog at night, and a TAF every six hours."""
    for time_s in range(first_s, first_s + 86_400, 1800):
        issued = f"{utc(time_s):%d%H%M}Z 24004KT"
        for place, station in enumerate(_NEIGHBOURS):
            weather = "0300 FG" if (time_s // 1800 + place) % 48 > 30 else "9999"
            text = f"{station} {issued} {weather} FEW030 09/07 Q1017"
            yield ExternalMessage(utc(time_s + 130 + place), f"input/metar/{station}", text)
        if time_s % 21_600 == 0:
            period = f"{utc(time_s):%d%H}/{utc(time_s + 86_400):%d%H}"
            text = f"TAF EHAM {utc(time_s):%d%H%M}Z {period} 24004KT 9999 FEW030 PROB30 {period} 0300 FG"
            yield ExternalMessage(utc(time_s + 140), "input/taf", text)


def _write_days(path: Path, days: int) -> Path:
    """The real day, again and again, with four neighbours' reports and a TAF."""
    frames = list(read_recording(_DAY))
    first_s = int(frames[0].time.timestamp()) // 1800 * 1800
    with path.open("wb") as file:
        for day in range(days):
            later = (msgspec.structs.replace(item, time=item.time + timedelta(day)) for item in frames)
            items: Iterator[Input] = heapq.merge(
                later, _reports(first_s + 86_400 * day), key=lambda item: item.time
            )
            file.writelines(map(encode_input, items))
    return path


def _check_out_release(directory: Path) -> Path:
    release = directory / "release"
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", _ROOT, release], check=True)
    subprocess.run(["git", "checkout", "--quiet", _FIRST_RELEASE], cwd=release, check=True)
    run(sys.executable, "-m", "compileall", release)
    return release


def replays(directory: Path) -> Iterator[Result]:
    """Release 0.1.0 knows no neighbours or TAF, so it gets the day without them."""
    release = _check_out_release(directory)
    neighbours = [
        {"station": station, "latitude": 32 + place / 5, "longitude": 119.2}
        for place, station in enumerate(_NEIGHBOURS)
    ]
    more = tomlkit.dumps({"neighbour": neighbours})
    config = "--config", write_site(directory, _SENSORS, more, f'{_SITE}\nicao = "EHAM"')
    day, days = _write_days(directory / "day.jsonl", 1), _write_days(directory / "days.jsonl", 10)
    plain = release / "day.jsonl"
    plain.write_bytes(b"".join(map(encode_input, read_recording(_DAY))))
    replay = *_FROM_CHECKOUT, "replay"
    ours, theirs = (day, *config), (plain, "--config", write_site(release, _SENSORS, site=_SITE))
    pairs = [(run(*replay, *ours, cwd=_ROOT)[0], run(*replay, *theirs, cwd=release)[0]) for _ in range(3)]
    day_s, release_s = map(min, zip(*pairs, strict=True))
    yield Result("`replay`, a day, beside release 0.1.0", "s", day_s, release_s, "0.5x")
    yield timed("10 days", FOGWATCH, "replay", days, *config)
    for size, recording in {"a day": day, "10 days": days}.items():
        yield timed(size, FOGWATCH, "received", recording, *config, "--out", directory / size)


def five_years(directory: Path) -> Iterator[Result]:
    fill_store(directory / "data")
    export = *_FROM_CHECKOUT, "export", "--config", write_site(directory), "--out", directory / "table.csv"
    (ours_s, peak_mb), (release_s, _) = (
        run(*export, cwd=at) for at in (_ROOT, _check_out_release(directory))
    )
    yield Result(
        f"`export`, five years ({peak_mb:.0f} MB), beside release 0.1.0", "s", ours_s, release_s, "0.25x"
    )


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
    for size, count in {"one full-HD frame": 1, "80 frames": 80}.items():
        yield timed(size, FOGWATCH, "camera check", *options, "--mor", 400, *count * frames[:1])
    direction = msgspec.json.decode(fogwatch("camera", "measure", *options, frames[0]).stdout)
    views = [views[0] | {"direction": name} for name in _DIRECTIONS]
    write_site(directory, more=tomlkit.dumps({"camera": {"view": views}}))
    _write_sweeps(config_path, [direction | {"direction": name} for name in _DIRECTIONS], 30)
    for size, first in {"3 days of sweeps": "2024-01-28", "30 days of sweeps": "2024-01-01"}.items():
        yield timed(size, FOGWATCH, "camera check", "--config", config_path, "--from", first)
    for count in (20, 200):
        _write_markers(xml := directory / f"{count}.xml", count)
        size = f"{len(_DIRECTIONS) * count} markers"
        yield timed(size, FOGWATCH, "camera import", xml, "--config", config_path, "--replace")


def _write_sweeps(config_path: Path, directions: list[object], days: int) -> None:
    """A record from 2024-01-01 on, with a MOR of 400 m every 15 seconds and a sweep every 4 minutes."""
    record, first_s = Record.of(load_config(config_path)), 1_704_067_200
    reading = {"sensor": "visibility", "mor_1min_m": 400, "mor_10min_m": 400, "expires": "2025-01-01T00:00Z"}
    observation, sweep = (msgspec.Raw(msgspec.json.encode(x)) for x in (reading, {"directions": directions}))
    for hour_s in range(first_s, first_s + days * 86_400, 3600):
        messages = [Issued(hour_s + at_s, "observation", observation) for at_s in range(0, 3600, 15)]
        messages += [Issued(hour_s + at_s, "camera", sweep) for at_s in range(1, 3600, _SWEEP_S)]
        messages.sort(key=lambda message: message.time_s)
        append_member(record.messages_path(hour_s, True), pack_lines(messages))


def _write_markers(path: Path, count: int) -> None:
    labels = "".join(
        f'<label label="mast {n}" x="{50 + 9 * n}" y="500"><dist value="{100 + 50 * n}"/></label>'
        for n in range(count)
    )
    views = (f'<point azimuth="{45 * n}"><labels>{labels}</labels></point>' for n in range(len(_DIRECTIONS)))
    path.write_text(f"<points>{''.join(views)}</points>")


def _repeat_into_the_past(table: Path, copies: range, out: Path) -> None:
    """Copy number 0 has the table's own dates, and each further one is eight years earlier."""
    with table.open(newline="") as source, out.open("w", newline="") as file:
        header, *rows = csv.reader(source)
        writer = csv.writer(file)
        writer.writerow(header)
        for back in (copy * _EIGHT_YEARS for copy in reversed(copies)):
            writer.writerows(
                [(datetime.fromisoformat(time) - back).isoformat(), *rest] for time, *rest in rows
            )


def _write_metars(years: int, out: Path) -> None:
    """Santiago's reports, repeated as hourly ones."""
    reports = lzma.decompress((DATA / "archives/lest_2018-2021.metar.txt.xz").read_bytes()).decode()
    bodies = cycle(text.partition("Z ")[2] for text in reports.splitlines())
    times = map(utc, range(0, years * 8766 * 3600, 3600))
    out.write_text("".join(f"{at:%Y%m%d%H%M} METAR LEST {at:%d%H%M}Z {next(bodies)}\n" for at in times))


def exporting(directory: Path, with_longest: bool = False) -> Iterator[Result]:
    """Seven years of New York's hourly reports, and 42 years made of six copies of them."""
    short, long, oldest = (directory / f"{name}.csv" for name in ("short", "long", "oldest"))
    table, page = ("--out", directory / "out.csv"), ("--out", directory / "out.html")
    bundle, metars = directory / "site.fogmodel", directory / "metars.txt"
    for years in (4, 40):
        _write_metars(years, metars)
        yield timed(f"{years} years of METARs", EXPORTER, "convert", metars, *table)
    yield timed("7 years", EXPORTER, "convert", DATA / "archives/kjfk_2010-2016.csv.xz", "--out", short)
    _repeat_into_the_past(short, range(6), long)
    _repeat_into_the_past(short, range(5, 6), oldest)
    yield timed("42 years", EXPORTER, "convert", long, *table)
    for size, archive in {"7 years": short, "42 years": long}.items():
        yield timed(size, EXPORTER, "climate", archive, *_NEW_YORK, *page)
    # Persistence and the default method are always compared, so one more method is the least.
    compared = *_NEW_YORK, "--method", "lda", "--event", "vis_lt_1000", "--lead", 180, "--jobs", 1, *page
    yield timed("7 years", EXPORTER, "compare", short, *compared)
    if with_longest:
        yield timed("42 years", EXPORTER, "compare", long, *compared)
        yield timed("42 years", EXPORTER, "train", long, *_NEW_YORK, "--out", bundle)
    yield timed("3 years", EXPORTER, "train", oldest, *_NEW_YORK, "--until", "1973-01-01", "--out", bundle)
    yield timed("one model", EXPORTER, "inspect", bundle)
    for size, (archive, first) in {"1 year": (short, "2016-01-01"), "10 years": (long, "2006-01-01")}.items():
        for name, out in {"hindcast": table, "verify": page, "outlook": table}.items():
            yield timed(size, EXPORTER, name, bundle, archive, *_NEW_YORK, "--from", first, *out)


PARTS = ("without_input", "replays", "five_years", "stored", "cameras", "exporting")


def measure(parts: Sequence[str] = PARTS, with_longest: bool = False) -> Iterator[Result]:
    # As an installation does; otherwise a checkout that may not write bytecode compiles at every start.
    packages = [_ROOT / name for name in ("firmware_io", "camera", "edge", "exporter")]
    run(sys.executable, "-m", "compileall", *packages)
    benchmarks: list[Callable[[Path], Iterator[Result]]] = [without_input, replays, five_years, stored]
    benchmarks += cameras, partial(exporting, with_longest=with_longest)
    for name in parts:
        with tempfile.TemporaryDirectory() as directory:
            yield from benchmarks[PARTS.index(name)](Path(directory))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; left out: all")
    parser.add_argument("--longest", action="store_true", help="also train and compare on 42 years")
    options = parser.parse_args()
    show(measure(options.parts or PARTS, options.longest))
