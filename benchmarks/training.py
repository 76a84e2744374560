"""Training time beside LightGBM's: `python -m benchmarks.training [SITE...] [--defaults]`.

Both sides get the same years, inputs, events and leads, with the archives already read. The times are CPU
seconds. Ours include calibration, the gate and the checked export to ONNX. LightGBM runs on one thread, where
it wastes least. Seattle (KSEA) has four neighbours and its TAF; the other sites have only their own reports.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from benchmarks import region, splits
from benchmarks.lightgbm_peer import Peer
from benchmarks.results import Result, show
from edge.nowcast.events import DEFAULT_LEADS_MIN
from exporter.dataset.cases import SiteHistory
from exporter.methods.blend.method import BLEND
from exporter.training.trainer import TrainingOptions, default_events, train_site

SITES = (*splits.SPLITS, "KSEA")


def training_task(name: str) -> tuple[SiteHistory, Sequence[str], Sequence[int]]:
    """The years before the split, and the events and leads on which the site's skill is scored."""
    if study := region.STUDIES.get(name):
        site = region.load(name)
        return replace(site, history=site.history.between(None, study.split_s)), study.events, study.leads_min
    split = splits.SPLITS[name]
    events, leads_min = zip(*split.targets, strict=True)
    return splits.before(splits.load(name), split.time_s), sorted(set(events)), sorted(set(leads_min))


def measure(names: Sequence[str] = SITES, defaults: bool = False) -> Iterator[Result]:
    for name in names:
        site, events, leads_min = training_task(name)
        if defaults:
            events, leads_min = default_events(BLEND, site.history), DEFAULT_LEADS_MIN
        start_s = time.process_time()
        train_site(site, TrainingOptions(events=events, leads_min=leads_min)).bundle()
        ours_s = time.process_time() - start_s
        peer = Peer.train(site, list(product(events, leads_min)))
        peer_s = time.process_time() - start_s - ours_s
        yield Result(f"Training, {name}, {len(peer.targets)} targets", "s", ours_s, peer_s, "0.5 of LightGBM")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", help=f"of {', '.join(SITES)}; left out: all")
    parser.add_argument("--defaults", action="store_true", help="the default events and leads of `train`")
    options = parser.parse_args()
    show(measure(options.sites or SITES, options.defaults))
