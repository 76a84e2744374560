"""Each command as a user runs it, from start to exit."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import msgspec

from benchmarks.box import SENSORS, fill_store
from benchmarks.data import DATA
from benchmarks.results import Result, show
from edge.cli import main as box_commands
from edge.core.inputs import encode_input
from edge.recording.files import read_recording
from exporter.cli import main as exporter_commands
from tests.support.box import EXPORTER, FOGWATCH, write_site

SANTIAGO = (DATA / "archives/lest_2018-2021.metar.txt.xz", "--latitude", 42.896, "--longitude", -8.415)
CONVERSIONS: dict[str, tuple[object, ...]] = {
    "METAR text, 4 years": SANTIAGO[:1],
    "table, 7 years": (DATA / "archives/kjfk_2010-2016.csv.xz",),
    "METAR column, 1 year": (DATA / "archives/rksi_2023.csv.xz",),
    "Environment Canada, 48 files": (DATA / "archives/cyvr_2017-2020", "--timezone", "UTC-8"),
    "LCD, 1 year": (DATA / "formats/noaa_lcd_kjfk_2016.csv.xz", "--timezone", "UTC-5"),
    "ISD, 500 rows": (DATA / "formats/isd_raw_010230-99999-2021",),
    "GHCNh, a few rows": (DATA / "formats/GHCNh_USW00024135_por.psv",),
}


def seconds(*command: object, cores: int = 1) -> float:
    pinned = ["taskset", "-c", f"0-{cores - 1}", *map(str, command)]
    began_s = time.perf_counter()
    subprocess.run(pinned, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - began_s


def typical_s(*command: object) -> float:
    return statistics.median(seconds(*command) for _ in range(3))


def slowest_help() -> Result:
    groups = {FOGWATCH: box_commands, EXPORTER: exporter_commands}
    times_s = [
        typical_s(program, *name, "--help")
        for program, group in groups.items()
        for name in [(), *zip(group.list_commands(group.make_context(None, ["x"])))]
    ]
    return Result("`--help`, the slowest command", "s", max(times_s), None, "under 0.2 s")


def replays(directory: Path) -> Iterator[Result]:
    day = DATA / "recordings/airport_2020-03-12.fd12.jsonl.xz"
    config = ("--config", write_site(directory, SENSORS, site="latitude = 32.0\nlongitude = 119.0"))
    day_s = typical_s(FOGWATCH, "replay", day, *config)
    yield Result("Replay of a 15-second day", "s", day_s, None, "under 3 s")
    items, month = list(read_recording(day)), directory / "month.jsonl"
    with month.open("wb") as file:
        for later in (timedelta(days) for days in range(30)):
            file.writelines(encode_input(msgspec.structs.replace(i, time=i.time + later)) for i in items)
    month_s = seconds(FOGWATCH, "replay", month, *config)
    yield Result("Replay of 30 days, beside 30 times one", "s", month_s, 30 * day_s, "linear")
    fill_store(directory / "data")
    yield Result("`export`, five years of minutes", "s", seconds(FOGWATCH, "export", *config), None)


def exporting(directory: Path) -> Iterator[Result]:
    def timed(work: str, *arguments: object, out: str, target: str = "") -> Result:
        taken_s = seconds(EXPORTER, *arguments, "--out", directory / out, cores=min(os.cpu_count() or 1, 2))
        return Result(f"`{arguments[0]}`, {work}", "s", taken_s, None, target)

    for name, source in CONVERSIONS.items():
        yield timed(name, "convert", *source, out="table.csv")
    split, bundle = "2021-01-01", directory / "lest.fogmodel"
    yield timed(
        "Santiago, 3 years", "train", *SANTIAGO, "--until", split, out=bundle.name, target="under 90 s"
    )
    yield timed("Santiago, 1 year", "hindcast", bundle, *SANTIAGO, "--from", split, out="hindcast.csv")
    yield timed("Santiago, 1 year", "verify", bundle, *SANTIAGO, out="verify.html")
    yield timed("Santiago, 1 year", "outlook", bundle, *SANTIAGO, out="outlook.csv")
    yield timed("Santiago, 4 years", "climate", *SANTIAGO, out="climate.html")


def measure() -> Iterator[Result]:
    # As an installation does; otherwise a checkout that may not write bytecode compiles at every start.
    packages = [Path(__file__).parents[1] / name for name in ("firmware_io", "camera", "edge", "exporter")]
    seconds(sys.executable, "-m", "compileall", *packages)
    yield slowest_help()
    with tempfile.TemporaryDirectory() as directory:
        yield from replays(Path(directory))
        yield from exporting(Path(directory))


if __name__ == "__main__":
    show(measure())
