"""One nowcast, beside the same in pandas and scikit-learn: `python -m benchmarks.nowcast`.

CPU time on 26 hours of minute rows. The peer is spared the gate, calibration, order and ranges.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from benchmarks.results import Result, show
from benchmarks.splits import SPLITS, before, load
from edge.met import sun
from edge.nowcast.bundle import STARTER_PATH, Bundle, load_bundle
from edge.nowcast.features import catalogue
from edge.nowcast.features.resolution import SERIES, ObservationResolution, series_table
from edge.nowcast.history import History
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.nowcaster import Nowcaster
from exporter.dataset.cases import SiteHistory
from exporter.methods.blend.method import network_model
from exporter.methods.method import Model
from exporter.training.pretrained import Starter
from exporter.training.trainer import train_site

_LOADING = """
import time, edge, onnxruntime
from edge.nowcast.bundle import STARTER_PATH, load_bundle
from edge.nowcast.nowcaster import History, Nowcaster, np
def resident_mb(): return int(open("/proc/self/statm").read().split()[1]) * 4096 / 1e6
before_mb, start = resident_mb(), time.process_time()
nowcaster = Nowcaster(load_bundle(STARTER_PATH), 52, 7)
loaded = time.process_time()
from edge.nowcast.inputs import ModelInputs
nowcaster.issue(ModelInputs(History(np.arange(1560) * 60, {"mor_m": np.full(1560, 900.0)})))
print(1000 * (loaded - start), resident_mb() - before_mb)
"""


def minute_rows(site: SiteHistory, count: int) -> History:
    """Up to one of the archive's fogs, interpolated."""
    history = site.history
    end_s = history.time_s[count // 5 + np.argmax(history.columns["mor_m"][count // 5 :] < 1000)]
    time_s = end_s - 60 * np.arange(count)[::-1]
    return History(
        time_s, {name: np.interp(time_s, history.time_s, v) for name, v in history.columns.items()}
    )


def with_pandas(history: History, site: SiteHistory, models: Sequence[Model]) -> None:
    """Only the last row's features are computed, each by a pandas look-up or reduction."""
    series = series_table(history, np.arange(len(history)), ObservationResolution())[:-1]
    frame = pd.DataFrame(series, pd.to_datetime(history.time_s, unit="s"), list(SERIES))

    def ago(lags_min: Sequence[int]) -> pd.DataFrame:
        times = frame.index[-1] - pd.to_timedelta(list(lags_min), "min")
        return frame.reindex(times, method="nearest").set_axis(list(lags_min))

    hourly, recent = ago([60 * hours for hours in catalogue.HOUR_LAGS]), ago(range(0, 60, 10))
    past = ago(sorted({lag_min for _, lag_min in catalogue.CHANGES + catalogue.LAGS}))
    now = frame.iloc[-1]
    row = now.to_dict() | {"latest_visibility_m": history.columns["mor_m"][-1]}
    row |= {f"{name}_change_{lag}min": now[name] - past[name][lag] for name, lag in catalogue.CHANGES}
    row |= {f"{name}_lag_{lag}min": past[name][lag] for name, lag in catalogue.LAGS}
    row |= {f"{name}_{how}_{h}h": hourly[name].loc[: 60 * h].agg(how) for name, how, h in catalogue.WINDOWS}
    row |= {f"{name}_{how}_50min": recent[name].agg(how) for name, how in catalogue.RECENT}
    valid_s = history.time_s[-1] + 60.0 * np.array(catalogue.SUN_LEADS_MIN)
    row |= dict(
        zip(catalogue.SUN_ELEVATIONS, sun.elevation_deg(valid_s, site.latitude, site.longitude), strict=True)
    )
    features = pd.DataFrame([row])
    for model in models:
        model.predict(features.reindex(columns=list(model.features)).to_numpy(np.float32))


def cpu_ms(work: Callable[[], object], repeats: int) -> float:
    work()
    start = time.process_time()
    for _ in range(repeats):
        work()
    return 1000 * (time.process_time() - start) / repeats


def compare(
    name: str, bundle: Bundle, models: Sequence[Model], site: SiteHistory, rows: int = 1560
) -> Result:
    history, nowcaster = minute_rows(site, rows), Nowcaster(bundle, site.latitude, site.longitude)
    ours_ms = cpu_ms(lambda: nowcaster.issue(ModelInputs(history)), 1000)
    peer_ms = cpu_ms(lambda: with_pandas(history, site, models), 50)
    work = f"One nowcast, {name}, {rows // 60} h of history"
    return Result(work, "ms", ours_ms, peer_ms, "0.1 of pandas and scikit-learn, and under 2 ms")


def measure() -> Iterator[Result]:
    loading_ms, resident_mb = map(float, subprocess.check_output([sys.executable, "-c", _LOADING]).split())
    yield Result("Loading and checking the starter", "ms", loading_ms, None)
    yield Result("Resident memory that the starter adds", "MB", resident_mb, None)
    site = before(load("twente"), SPLITS["twente"].time_s)
    starter = load_bundle(STARTER_PATH), [network_model(Starter.read(STARTER_PATH).network)]
    yield compare("starter", *starter, site)
    yield compare("starter", *starter, site, rows=15_600)
    training = train_site(site)
    yield compare("site model", training.bundle(), training.models, site)


if __name__ == "__main__":
    show(measure())
