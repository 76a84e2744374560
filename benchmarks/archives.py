"""METAR decoding beside the `metar` package, tables beside pandas, and the memory of a long import."""

import csv
import lzma
import math
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd
from metar.Metar import Metar as PeerMetar

from benchmarks.data import DATA
from edge.met.metar import decode_metar
from edge.met.metar_groups import read_group
from exporter.archives.account import Account, Occurrences
from exporter.archives.model_inputs import read_inputs
from exporter.archives.reading import ReadOptions, read_archives
from exporter.archives.tafs import read_tafs

TWENTY_YEARS_OF_HALF_HOURS = 7305 * 48


def real_reports(data: Path) -> list[str]:
    reports = [line[13:] for line in (data / "formats/ogimet_VABB_202507.txt").read_text().splitlines()]
    for path in sorted(data.glob("archives/*.metar.txt.xz")):
        reports += [line[13:] for line in lzma.decompress(path.read_bytes()).decode().splitlines()]
    for pattern, column in (("archives/rksi*", "metar_o"), ("formats/canada_metar*", "raw_text")):
        for path in sorted(data.glob(pattern)):
            with lzma.open(path, "rt") as file:
                reports += [row[column] for row in csv.DictReader(file)]
    return reports


def peer_decode(text: str) -> Any:
    return PeerMetar(text, month=1, year=2020, strict=False)


def differences(text: str) -> dict[str, tuple[object, object]]:
    """Our value and the `metar` package's, for each quantity on which they differ."""
    report, peer = decode_metar(text), peer_decode(text)
    ceilings = [base for cover, base, _ in peer.sky if cover in ("BKN", "OVC", "VV")]
    measures = {
        "visibility_m": (peer.vis, "M"),
        "rvr_m": (
            min((runway[1] for runway in peer.runway), key=lambda low: low.value("M"), default=None),
            "M",
        ),
        "temperature_c": (peer.temp, "C"),
        "dewpoint_c": (peer.dewpt, "C"),
        "wind_speed_ms": (peer.wind_speed, "MPS"),
        "wind_gust_ms": (peer.wind_gust, "MPS"),
        "pressure_hpa": (peer.press, "HPA"),
        "cloud_base_m": (peer.sky[0][1] if peer.sky else None, "M"),
        "ceiling_m": (ceilings[0] if ceilings else None, "M"),
    }
    theirs = {name: measure.value(unit) for name, (measure, unit) in measures.items() if measure is not None}
    if peer.wind_dir and theirs.get("wind_speed_ms"):
        theirs["wind_direction_deg"] = peer.wind_dir.value()
    ours = {name: value for name, value in report.values().items() if value != math.inf}
    found: dict[str, tuple[object, object]] = {
        name: (ours.get(name), theirs.get(name))
        for name in (*measures, "wind_direction_deg")
        if not math.isclose(
            ours.get(name, -999), theirs.get(name, -999), abs_tol=0.51 if name.endswith("_m") else 0.05
        )
    }
    groups = ("".join(filter(None, parts)) for parts in peer.weather)
    weather = " ".join(group for group in groups if "/" not in group)
    if weather != report.weather.strip("/"):
        found["weather"] = (report.weather, weather)
    return found


def cpu_s(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compare_decoders(reports: list[str]) -> None:
    read_group.cache_clear()
    ours_s = cpu_s(lambda: sum(len(decode_metar(text).values()) for text in reports))
    peer_s = cpu_s(lambda: sum(bool(peer_decode(text)) for text in reports))
    each_us = 1e6 / len(reports)
    ratio = peer_s / ours_s
    print(f"Decoding: {ours_s * each_us:.1f} µs a report, metar {peer_s * each_us:.1f} µs: {ratio:.1f}x")
    differing = {text: found for text in reports if (found := differences(text))}
    quantities = Counter(name for found in differing.values() for name in found)
    print(f"Agreement: {len(differing)} of {len(reports):,} reports differ, in {dict(quantities)}")
    for text, found in differing.items():
        print(f"  {text}\n    ours, theirs: {found}")


def time_formats() -> None:
    for name, options in (
        ("archives/lest_2018-2021.metar.txt.xz", ReadOptions()),
        ("archives/rksi_2023.csv.xz", ReadOptions()),
        ("archives/cyvr_2017-2020", ReadOptions(timezone="UTC-8")),
        ("formats/noaa_lcd_kjfk_2016.csv.xz", ReadOptions(timezone="UTC-5")),
        ("archives/kjfk_2010-2016.csv.xz", ReadOptions()),
    ):
        print(f"Reading {name}: {cpu_s(partial(read_archives, [DATA / name], options)):.2f} s")
    bare_s = cpu_s(lambda: pd.read_csv(DATA / "archives/kjfk_2010-2016.csv.xz", parse_dates=["time"]))
    print(f"  pandas.read_csv of that table, unchecked: {bare_s:.2f} s")


def convert_twenty_years(reports: list[str]) -> None:
    bodies = cycle(text.partition("Z ")[2] for text in reports if " LEST " in text)
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder) / "twenty_years.txt"
        with archive.open("w") as file:
            for step in range(TWENTY_YEARS_OF_HALF_HOURS):
                at = datetime(2000, 1, 1, tzinfo=UTC) + timedelta(minutes=30 * step)
                file.write(f"{at:%Y%m%d%H%M} METAR LEST {at:%d%H%M}Z {next(bodies)}\n")
        # The child reports its own peak: the kernel's figure for a child starts from its parent's size.
        program = (
            "import time; from exporter.cli import main; main(standalone_mode=False); "
            "print(time.process_time(), open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
        )
        command = [sys.executable, "-c", program, "convert", str(archive), "--out", f"{folder}/table.csv"]
        seconds, peak_kb = map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())
    print(f"Converting {TWENTY_YEARS_OF_HALF_HOURS:,} reports: {seconds:.1f} s, {peak_kb / 1000:.0f} MB peak")


def time_further_inputs() -> None:
    site, *others = (DATA / f"puget/{code}.metar.csv.xz" for code in ("KSEA", "KPAE", "KBFI", "KBLI", "KCLM"))
    start_s = time.process_time()
    history = read_archives([site]).history
    print(f"Reading twelve years of Seattle: {time.process_time() - start_s:.1f} s")
    neighbours_s = cpu_s(partial(read_inputs, history, "KSEA", neighbours=others))
    tafs_s = cpu_s(partial(read_inputs, history, "KSEA", tafs=[DATA / "puget/KSEA.taf.csv.xz"]))
    print(f"  its four neighbours: {neighbours_s:.1f} s, its TAFs: {tafs_s:.1f} s")


def read_everything() -> None:
    start_s, rows, unknown = time.process_time(), 0, 0
    for path in sorted(DATA.glob("world/*.xz")):
        account = read_archives([path], ReadOptions(stations=(path.name[:4],))).account
        rows += account.rows
        unknown += account.rejected.get(("METAR groups", "not understood"), Occurrences()).count
    world_s = time.process_time() - start_s
    print(f"Reading the world: {rows:,} rows in {world_s:.0f} s, {unknown:,} unknown groups")
    account = Account()
    tafs = sum(len(read_tafs([path], None, account)) for path in DATA.glob("puget/*.taf.csv.xz"))
    print(f"TAFs: {tafs:,} read; problems: {account.skipped_lines() + account.rejected_lines() or 'none'}")


def main() -> None:
    warnings.filterwarnings("ignore", module="metar")
    reports = real_reports(DATA)
    compare_decoders(reports)
    time_formats()
    convert_twenty_years(reports)
    time_further_inputs()
    read_everything()


if __name__ == "__main__":
    main()
