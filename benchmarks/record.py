"""What the real service writes on a clear day, and how fast a month of its record is read."""

import math
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks.process import usage
from benchmarks.soak import START_S, Soak
from edge.storage.record import Record

DIRECTIONS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


def _print_cpu_time(name: str, work: Callable[[], int]) -> None:
    began_s = time.process_time()
    count = work()
    print(f"{name}: {count:,} in {time.process_time() - began_s:.3f} s")


@click.command(help=__doc__)
def main() -> None:
    with tempfile.TemporaryDirectory() as directory, Soak(Path(directory), DIRECTIONS, sweep_s=240) as soak:
        for _ in range(1440):
            soak.clear_minute(DIRECTIONS)
        print(f"written in a clear day: {usage(soak.box.process.pid).written_mb:.1f} MB")
        soak.box.stop()
        record = Record(Path(directory, "card/simulated"))
        sizes: Counter[str] = Counter()
        for path in record.directory.glob("*/**/*.*"):
            sizes[path.name.split(".")[1] if path.parent.name[0].isdigit() else path.parent.name] += (
                path.stat().st_size
            )
        print("kept, in MB:", {part: round(size / 1e6, 2) for part, size in sizes.items()})
        print("pictures kept:", len(record.pictures(0, math.inf)))
        print(
            "minutes by level:", Counter(minute.levels.get("fog") for minute in record.minutes(0, math.inf))
        )
        for day in range(3, 33):
            name = f"2024-01-{day:02}" if day < 32 else "2024-02-01"
            shutil.copytree(record.directory / "2024-01-01", record.directory / name)
        _print_cpu_time("a month's minutes", lambda: sum(1 for _ in record.minutes(0, math.inf)))
        _print_cpu_time("the payloads at one time", lambda: len(record.payloads_at(START_S + 40_000)))


if __name__ == "__main__":
    main()
