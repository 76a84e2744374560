"""The doubts that quality control raises on real records: three recordings and two years at Twente."""

import csv
import json
import lzma
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from benchmarks.data import DATA
from edge.config.loading import load_config
from edge.config.tables import Config
from edge.core.observer import Observer
from firmware_io.readings import Reading
from firmware_io.serial.line import Line
from tests.support.box import write_site
from tests.support.recordings import RECORDINGS

Frames = Iterable[tuple[str, float, Reading]]


def recording(path: Path, config: Config) -> Iterator[tuple[str, float, Reading]]:
    lines = {name: Line(sensors) for name, sensors in config.lines.items()}
    with lzma.open(path) as file:
        for item in map(json.loads, file):
            time_s = datetime.fromisoformat(item["time"]).timestamp()
            for name, result in lines[item["sensor"]].feed(item["data"].encode("latin-1"), time_s):
                if isinstance(result, Reading):
                    yield name, time_s, result


def twente(path: Path) -> Iterator[tuple[str, float, Reading]]:
    with lzma.open(path, "rt") as file:
        for cells in csv.DictReader(file):
            time_s = datetime.fromisoformat(cells.pop("time")).timestamp()
            cells["mor_1min_m"] = cells.pop("mor_m")
            yield "visibility", time_s, Reading({name: float(c) if c else None for name, c in cells.items()})


def doubts(config: Config, frames: Frames) -> tuple[int, int, Counter[str]]:
    """The visibility frames, those whose value is withheld, and the doubted ones by check and day."""
    observer, minute, count, withheld = None, 0.0, 0, 0
    found: Counter[str] = Counter()
    for name, time_s, reading in frames:
        observer = observer or Observer(config, time_s, simulated=False)
        if time_s // 60 != minute:
            minute = time_s // 60
            observer.follow_sun(time_s, clock_trusted=True)
            observer.expire(time_s)
        if observer.accept(name, time_s, reading):
            seen = observer.observation(time_s)
            count += 1
            withheld += reading.values.get("mor_1min_m") is not None and seen.mor_10min_m is None
            found.update(f"{seen.time:%Y-%m-%d} {doubt.quantity} {doubt.check}" for doubt in seen.doubted)
    return count, withheld, found


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        for name, (sensors, site) in RECORDINGS.items():
            config = load_config(write_site(Path(directory), sensors, site=site))
            _show(name, *doubts(config, recording(DATA / "recordings" / f"{name}.jsonl.xz", config)))
        config = load_config(write_site(Path(directory), site="latitude = 52.27\nlongitude = 6.89"))
        _show("Twente", *doubts(config, twente(DATA / "archives" / "twente_2015-2016.csv.xz")))


def _show(name: str, count: int, withheld: int, found: Counter[str]) -> None:
    print(f"{name}: {count} frames, {withheld} withheld, doubts: {dict(found) or 'none'}")


if __name__ == "__main__":
    main()
