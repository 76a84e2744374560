"""Training and hindcast time beside LightGBM's: `python -m benchmarks.training [SITE]`.

CPU seconds for all default events and leads, with the archive already read.
LightGBM runs on one thread, where it wastes least.
"""

import argparse
import io
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from benchmarks.lightgbm_peer import Peer
from benchmarks.results import Result, show
from benchmarks.splits import SPLITS, before, load
from edge.nowcast.events import DEFAULT_EVENTS, DEFAULT_LEADS_MIN
from edge.nowcast.history import History
from exporter.dataset.cases import SiteHistory
from exporter.evaluation.hindcast_table import archive_nowcaster, rows_between, write_hindcast
from exporter.training.trainer import train_site

_YEAR_S = 365 * 86_400


def repeated(site: SiteHistory, times: int) -> SiteHistory:
    """The same years again and again, going back in time."""
    history = site.history
    period_s = -((history.time_s[0] - history.time_s[-1] - 1) // _YEAR_S) * _YEAR_S
    time_s = (history.time_s - period_s * np.arange(times)[::-1, None]).ravel()
    columns = {name: np.tile(values, times) for name, values in history.columns.items()}
    weather = None if history.weather is None else np.tile(history.weather, times)
    return replace(site, history=History(time_s, columns, weather))


def measure(name: str = "twente") -> Iterator[Result]:
    site, split_s = load(name), SPLITS[name].time_s
    past = before(site, split_s)

    start = time.process_time()
    bundle = train_site(past).bundle()
    trained = time.process_time()
    nowcaster = archive_nowcaster(bundle, site.history, site.latitude, site.longitude)
    write_hindcast(nowcaster, site.inputs, rows_between(site.history, split_s, None), io.BytesIO())
    written = time.process_time()
    peer = Peer.train(past, list(product(DEFAULT_EVENTS, DEFAULT_LEADS_MIN)))
    peer_trained = time.process_time()
    peer.hindcast(site, split_s)
    peer_done = time.process_time()
    target = "0.5 of LightGBM"
    yield Result(f"Training, {name}", "s", trained - start, peer_trained - written, target)
    yield Result(f"Hindcast, {name}", "s", written - trained, peer_done - peer_trained, target)

    train_site(repeated(past, 10))
    yield Result(f"Training, {name} ten times over", "s", time.process_time() - peer_done, None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", nargs="?", default="twente", choices=SPLITS)
    show(measure(parser.parse_args().site))
