"""Forecast skill in time order: `python -m benchmarks.skill [--starter] [--no-peer]`.

Each site is trained before its split and scored from it on, through the exported bundle with its gate.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.lightgbm_peer import Peer
from benchmarks.splits import SPLITS, before, load
from edge.nowcast.bundle import Bundle, load_bundle
from edge.nowcast.events import parse_event
from edge.nowcast.history import Floats
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.scores import Flags, Tally, brier_score, skill_score
from exporter.dataset.cases import SiteHistory
from exporter.dataset.resolution import basis_of
from exporter.evaluation.hindcast_table import archive_nowcaster, rows_between
from exporter.training.pretrained import unseen_starter_path
from exporter.training.trainer import train_site

Forecasts = dict[tuple[str, int], tuple[Floats, Flags]]  # for the rows from the split on


def forecasts_of(bundle: Bundle, site: SiteHistory, split_s: int) -> Forecasts:
    if bundle.manifest.sources_overlapping(site.latitude, site.longitude, split_s, np.inf):
        raise ValueError(f"the model has seen {site.name} after the split")
    nowcaster = archive_nowcaster(bundle, site.history, site.latitude, site.longitude)
    said = nowcaster.predict(ModelInputs(site.history), rows_between(site.history, split_s, None))
    return {
        (event, lead_min): (said.probability[:, row, column], said.predicted[:, row, column])
        for row, event in enumerate(said.events)
        for column, lead_min in enumerate(said.leads_min)
    }


def score(site: SiteHistory, split_s: int, target: tuple[str, int], forecasts: Forecasts) -> dict[str, float]:
    """A case is an observation with another exactly one lead later. The chain is counted before the split."""
    time_s, event, lead_s = site.history.time_s, parse_event(target[0]), 60 * target[1]
    now_m = site.history.column(basis_of(site.history))
    later_m = np.asarray(pd.Series(now_m, time_s).reindex(time_s + lead_s), np.float64)
    paired, now, later = np.isfinite(now_m + later_m), event.holds(now_m), event.holds(later_m)
    past, test = paired & (time_s + lead_s < split_s), paired & (time_s >= split_s)
    chain = np.where(now[test], later[past & now].mean(), later[past & ~now].mean())
    (probability, predicted), scored = forecasts[target], test[time_s >= split_s]
    tally = Tally.count(now[test], probability[scored], predicted[scored], later[test])
    return {
        "CSI persistence": tally.persistence.csi,
        "CSI": tally.forecast.csi,
        "BSS": skill_score(tally.brier, brier_score(chain, later[test])),
        "onsets": tally.onset,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starter", action="store_true", help="score the starter built without each site")
    parser.add_argument("--no-peer", action="store_true", help="leave out LightGBM")
    options = parser.parse_args()
    table = {}
    for name, split in SPLITS.items():
        site = load(name)
        past = before(site, split.time_s)
        if options.starter and (path := unseen_starter_path(site.latitude, site.longitude)):
            bundle = load_bundle(path)
        else:
            bundle = train_site(past).bundle()
        ours = forecasts_of(bundle, site, split.time_s)
        for target in split.targets:
            table[name, *target] = score(site, split.time_s, target, ours)
        if not (options.no_peer or options.starter):
            for target, (probability, threshold) in (
                Peer.train(past, split.targets).hindcast(site, split.time_s).items()
            ):
                peer = score(site, split.time_s, target, {target: (probability, probability >= threshold)})
                table[name, *target] |= {f"{key} LightGBM": peer[key] for key in ("CSI", "BSS", "onsets")}
    frame = pd.DataFrame(list(table.values()), [" ".join(map(str, key)) for key in table], dtype=float)
    frame.loc["mean"] = frame.mean()
    print(frame.round(3).to_string())


if __name__ == "__main__":
    main()
