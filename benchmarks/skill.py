"""Forecast skill in time order: `python -m benchmarks.skill [--no-peer]`.

Each site is trained before its split and scored from it on, through the exported bundle with its gate.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.lightgbm_peer import Peer
from benchmarks.splits import SPLITS, before, load
from edge.nowcast.bundle import Bundle
from edge.nowcast.events import parse_event
from edge.nowcast.history import Floats
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.model.forecaster import RULE, Predictions
from edge.nowcast.scores import Flags, Tally, brier_score, skill_score
from exporter.dataset.cases import SiteHistory
from exporter.dataset.resolution import basis_of
from exporter.evaluation.hindcast_table import archive_nowcaster, rows_between
from exporter.training.trainer import train_site

_CLASSES = [0, 0.02, 0.1, 0.3, 0.5, 0.7, 1]


def predictions_of(bundle: Bundle, site: SiteHistory, split_s: int) -> Predictions:
    if bundle.manifest.sources_overlapping(site.latitude, site.longitude, split_s, np.inf):
        raise ValueError(f"the model has seen {site.name} after the split")
    nowcaster = archive_nowcaster(bundle, site.history, site.latitude, site.longitude)
    return nowcaster.predict(ModelInputs(site.history), rows_between(site.history, split_s, None))


def later_metres(site: SiteHistory, lead_min: int) -> Floats:
    time_s, now_m = site.history.time_s, site.history.column(basis_of(site.history))
    return np.asarray(pd.Series(now_m, time_s).reindex(time_s + 60 * lead_min), np.float64)


def score(
    site: SiteHistory, split_s: int, target: tuple[str, int], probability: Floats, predicted: Flags
) -> dict[str, float]:
    """A case is an observation with another exactly one lead later. The chain is counted before the split."""
    time_s, event, lead_s = site.history.time_s, parse_event(target[0]), 60 * target[1]
    now_m = site.history.column(basis_of(site.history))
    later_m = later_metres(site, target[1])
    paired, now, later = np.isfinite(now_m + later_m), event.holds(now_m), event.holds(later_m)
    past, test = paired & (time_s + lead_s < split_s), paired & (time_s >= split_s)
    chain = np.where(now[test], later[past & now].mean(), later[past & ~now].mean())
    scored = test[time_s >= split_s]
    tally = Tally.count(now[test], probability[scored], predicted[scored], later[test])
    return {
        "CSI persistence": tally.persistence.csi,
        "CSI": tally.forecast.csi,
        "BSS": skill_score(tally.brier, brier_score(chain, later[test])),
        "onsets": tally.onset,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peer", action="store_true", help="leave out LightGBM")
    options = parser.parse_args()
    table, pairs = {}, []
    for name, split in SPLITS.items():
        site = load(name)
        past = before(site, split.time_s)
        said = predictions_of(train_site(past).bundle(), site, split.time_s)
        for target in split.targets:
            at = slice(None), said.events.index(target[0]), said.leads_min.index(target[1])
            scores = score(site, split.time_s, target, said.probability[at], said.predicted[at])
            later_m = later_metres(site, target[1])[site.history.time_s >= split.time_s]
            known, later = np.isfinite(later_m + said.probability[at]), parse_event(target[0]).holds(later_m)
            settled = said.decided_by[at] == RULE
            gate = {"gate settled": settled[known].mean(), "gate lost": settled[known & later].mean()}
            table[name, *target] = scores | gate
            pairs.append(pd.DataFrame({"forecast": said.probability[at], "observed": later})[known])
        if not options.no_peer:
            for target, (probability, threshold) in (
                Peer.train(past, split.targets).hindcast(site, split.time_s).items()
            ):
                peer = score(site, split.time_s, target, probability, probability >= threshold)
                table[name, *target] |= {f"{key} LightGBM": peer[key] for key in ("CSI", "BSS", "onsets")}
    frame = pd.DataFrame(list(table.values()), [" ".join(map(str, key)) for key in table], dtype=float)
    frame.loc["mean"] = frame.mean()
    print(frame.round(3).to_string())
    every = pd.concat(pairs)
    print(every.groupby(pd.cut(every["forecast"], _CLASSES), observed=True).mean().round(4).to_string())


if __name__ == "__main__":
    main()
