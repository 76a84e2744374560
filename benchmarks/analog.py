"""The outlook's speed and memory on a library of the paper's size, and its skill beside persistence.

python -m benchmarks.analog [speed] [skill]
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import splits
from edge.nowcast.bundle import STARTER_PATH, load_bundle, pack_bundle
from edge.nowcast.history import History
from edge.nowcast.outlook.adaptation import LEADS_H
from edge.nowcast.outlook.forecaster import load_outlook_forecaster
from edge.nowcast.outlook.library import unpack_library
from edge.nowcast.outlook.results import HOURS, OutlookSettings
from edge.nowcast.outlook.series import HOUR_S
from exporter.evaluation.outlook import OutlookHindcast, heidke, run_outlook_hindcast
from exporter.methods.outlook.building import library_members
from exporter.reports.outlook import gain_in_heidke

PAPER_CASES = 315_576
_QUERIES = 300
_CLOUD = ("ceiling_m", "cloud_base_m", "cloud_oktas")

# A process that forecasts as the box does, and prints its peak memory in kB.
_MEMORY_PROBE = """
import sys
from pathlib import Path
import numpy as np
from edge.nowcast.outlook.results import OutlookSettings
from edge.nowcast.outlook.forecaster import load_outlook_forecaster
from edge.nowcast.bundle import load_bundle
from edge.nowcast.history import History
from edge.nowcast.nowcaster import Nowcaster

now = dict(visibility_m=3e3, ceiling_m=200., temperature_c=9., dewpoint_c=8., wind_speed_ms=3.,
           wind_direction_deg=170., pressure_hpa=1015.)
history = History(2 * 10**9 + 60 * np.arange(1560), {name: np.full(1560, x) for name, x in now.items()})
bundle = load_bundle(Path(sys.argv[1]))
from edge.nowcast.inputs import ModelInputs
Nowcaster(bundle, 40, -73).issue(ModelInputs(history))
if outlook_forecaster := load_outlook_forecaster(bundle, 40, -73, OutlookSettings()):
    assert all(outlook_forecaster.issue(history).hours for _ in range(24))
print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def _peak_mb(bundle_path: Path) -> float:
    return int(subprocess.check_output([sys.executable, "-c", _MEMORY_PROBE, bundle_path])) * 1024 / 1e6


def speed() -> None:
    """JFK's seven years, repeated: no archive at hand is as long as the paper's."""
    site = splits.load("kjfk")
    real = site.history
    rows = np.arange(PAPER_CASES) % len(real)
    assert real.weather is not None
    time_s = real.time_s[0] - HOUR_S * np.arange(PAPER_CASES, 0, -1)
    long = History(time_s, {name: values[rows] for name, values in real.columns.items()}, real.weather[rows])
    started = time.process_time()
    members = library_members(long, site.latitude, site.longitude)
    print(f"Building and fitting {PAPER_CASES:,} cases: {time.process_time() - started:.1f} s")

    starter = load_bundle(STARTER_PATH)
    members |= {name: starter.read(name) for name in starter.manifest.checksums}
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "long.fogmodel")
        path.write_bytes(pack_bundle(starter.manifest, members))
        print(f"In the bundle: {(path.stat().st_size - starter.size_bytes) / 1e6:.1f} MB")
        print(f"Added to the peak memory: {_peak_mb(path) - _peak_mb(STARTER_PATH):.1f} MB")
        outlook_forecaster = load_outlook_forecaster(
            load_bundle(path), site.latitude, site.longitude, OutlookSettings()
        )
    assert outlook_forecaster is not None

    for title, names in (("all sensors", real.columns), ("visibility alone", ["visibility_m"])):
        taken_ms = []
        for last in np.random.default_rng(0).integers(26, len(real), _QUERIES):
            day = real.rows(last - np.arange(26 * 60)[::-1] // 60)
            minutes_s = day.time_s[-1] - 60 * np.arange(len(day))[::-1]
            history = History(minutes_s, {name: day.columns[name] for name in names})
            started = time.process_time()
            outlook_forecaster.issue(history)
            taken_ms.append(1000 * (time.process_time() - started))
        median, slow = np.quantile(taken_ms, (0.5, 0.99))
        print(f"A query with {title}: median {median:.1f} ms, 99th percentile {slow:.1f} ms of CPU")


def skill() -> None:
    print("Heidke skill on flying category, at hours 1 to 12 and then over hours 2 to 12")
    for name, split in splits.SPLITS.items():
        site = splits.load(name)
        position = site.latitude, site.longitude
        started = time.process_time()
        members = library_members(splits.before(site, split.time_s).history, *position)
        print(f"{name} from {split.date}; the library took {time.process_time() - started:.1f} s")
        library = unpack_library(members.__getitem__)
        run = partial(
            run_outlook_hindcast, library, position=position, from_s=split.time_s, settings=OutlookSettings()
        )
        hindcast = run(site.history)
        _print_scores("persistence", hindcast, 1)
        _print_scores("outlook", hindcast)
        if hindcast.has_ceilings:
            _print_scores("true winds", run(site.history, observed_winds=True))
            columns = {name: x for name, x in site.history.columns.items() if name not in _CLOUD}
            blind = run(replace(site.history, columns=columns))
            _print_scores("no ceilometer", replace(hindcast, forecast_m=blind.forecast_m))


def _print_scores(title: str, hindcast: OutlookHindcast, forecast: int = 0) -> None:
    by_lead, (overall, gain) = heidke(hindcast.counts(LEADS_H - 1, HOURS)), gain_in_heidke(hindcast)
    scores = (f"{score:.3f}" for score in (*by_lead[:, forecast], overall[forecast]))
    interval = "" if forecast else f"gain {gain.low:+.3f} to {gain.high:+.3f}, {hindcast.withheld} withheld"
    print(f"  {title:<14}", *scores, interval, flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "skill"):
        {"speed": speed, "skill": skill}[part]()
