"""Skill with neighbours, the TAF and guidance: `python -m benchmarks.region [SITE...]`.

Each site is trained before its split and scored from it on, through the exported bundle with its gate.
`--outages` also scores the same bundle with its inputs missing or late.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.data import DATA
from benchmarks.nowcast import cpu_ms
from edge.nowcast.bundle import Bundle, load_bundle
from edge.nowcast.events import event_state
from edge.nowcast.features.runs import taf_rows_in_force
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import Floats, Times
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.model.forecaster import Predictions
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.scores import Contingency, Flags, Tally, brier_score, skill_score
from exporter.archives.model_inputs import read_inputs
from exporter.archives.reading import read_archives
from exporter.dataset.cases import SiteHistory, subject_metres
from exporter.evaluation.hindcast_table import forecast_batches, rows_between
from exporter.training.trainer import TrainingOptions, train_site

_STATIONS = ("KSEA", "KPAE", "KBFI", "KBLI", "KCLM")
_HOUR_S = 3600

# By event and lead: the probabilities and the yes or no, for every row from the split on.
Forecasts = dict[tuple[str, int], tuple[Floats, Flags]]


class Study(NamedTuple):
    split: str
    events: tuple[str, ...]
    leads_min: tuple[int, ...]

    @property
    def split_s(self) -> int:
        return int(np.datetime64(self.split, "s").astype(np.int64))


_PUGET = Study(
    "2018-01-01", ("vis_lt_800_or_ceiling_lt_60", "vis_lt_1600_or_ceiling_lt_150"), (60, 180, 360, 720)
)
STUDIES = {"KSEA": _PUGET, "KPAE": _PUGET, "CYYT": Study("2024-07-01", ("vis_lt_1000",), (60, 120, 180, 360))}


def load(name: str) -> SiteHistory:
    if name == "CYYT":
        history = read_archives([DATA / "guidance/cyyt_2024.observed.csv"]).history
        inputs = read_inputs(history, guidance=[DATA / "guidance/cyyt_2024.guidance.csv"])
        return SiteHistory(name, history, 47.62, -52.75).with_inputs(inputs)
    reports = {station: DATA / f"puget/{station}.metar.csv.xz" for station in _STATIONS}
    archive = read_archives([reports.pop(name)])
    inputs = read_inputs(archive.history, name, [*reports.values()], [DATA / f"puget/{name}.taf.csv.xz"])
    return SiteHistory(name, archive.history, *archive.position(None, None)).with_inputs(inputs)


def delayed(inputs: ModelInputs, reports_s: int, forecasts_s: int) -> ModelInputs:
    taf, guidance = (
        runs and replace(runs, available_s=runs.available_s + forecasts_s)
        for runs in (inputs.taf, inputs.guidance)
    )
    neighbours = tuple(replace(each, available_s=each.available_s + reports_s) for each in inputs.neighbours)
    return ModelInputs(inputs.site, neighbours, taf, guidance)


def variants(inputs: ModelInputs) -> Iterator[tuple[str, ModelInputs]]:
    yield "all inputs", inputs
    for group in inputs.groups[1:] if len(inputs.groups) > 2 else ():
        yield f"only {group}", inputs.only([group])
    if inputs.neighbours:
        yield "only the last neighbour", ModelInputs(inputs.site, inputs.neighbours[-1:])
    yield "reports 1 h and forecasts 6 h late", delayed(inputs, _HOUR_S, 6 * _HOUR_S)
    yield "reports 3 h and forecasts 12 h late", delayed(inputs, 3 * _HOUR_S, 12 * _HOUR_S)
    yield "the site alone", inputs.only([])


def taf_csi(site: SiteHistory, event: str, issue_s: Times, lead_min: int, later: Flags) -> float:
    """By its prevailing conditions or with its temporary groups, whichever scores better."""
    if not site.taf:
        return np.nan
    rows, columns = taf_rows_in_force(site.taf, issue_s, issue_s + 60 * lead_min), site.taf.columns
    said = (
        event_state(event, {"vis": columns[f"{kind}visibility_m"], "ceiling": columns[f"{kind}ceiling_m"]})
        for kind in ("", "worst_")
    )
    return max(float(Contingency.count((rows >= 0) & (state[rows] == 1), later).csi) for state in said)


def score(site: SiteHistory, study: Study, basis: Basis, forecasts: Forecasts) -> pd.DataFrame:
    """A case is a routine report with another exactly one lead later."""
    time_s, split_s, table = site.history.time_s, study.split_s, {}
    routine = time_s % _HOUR_S == np.bincount(time_s % _HOUR_S).argmax()
    for event, lead_min in product(study.events, study.leads_min):
        now = np.where(routine, event_state(event, subject_metres(site.history, basis)), np.nan)
        later = pd.Series(now, time_s).reindex(time_s + 60 * lead_min).to_numpy()
        paired = np.isfinite(now + later)
        past, test = paired & (time_s + 60 * lead_min < split_s), paired & (time_s >= split_s)
        chain = np.where(now[test], *(later[past & (now == state)].mean() for state in (1, 0)))
        probability, predicted = forecasts[event, lead_min]
        scored = test[time_s >= split_s]
        tally = Tally.count(now[test] == 1, probability[scored], predicted[scored], later[test] == 1)
        table[event, lead_min] = {
            "CSI persistence": tally.persistence.csi,
            "CSI TAF": taf_csi(site, event, time_s[test], lead_min, later[test] == 1),
            "CSI": tally.forecast.csi,
            "BSS": skill_score(tally.brier, brier_score(chain, later[test] == 1)),
        }
    return pd.DataFrame(table, dtype=float).T


def forecasts_of(nowcaster: Nowcaster, inputs: ModelInputs, study: Study, learn: bool = False) -> Forecasts:
    rows = rows_between(inputs.site, study.split_s, None)
    said = Predictions.join([*forecast_batches(nowcaster, inputs, rows, learn)])
    return {
        (event, lead_min): (said.probability[:, row, column], said.predicted[:, row, column])
        for (row, event), (column, lead_min) in product(enumerate(said.events), enumerate(said.leads_min))
    }


def trained(site: SiteHistory, study: Study, path: Path | None) -> Bundle:
    if path and path.exists():
        return load_bundle(path)
    past = site.history.between(None, study.split_s)
    start = time.process_time()
    bundle = train_site(replace(site, history=past), TrainingOptions(events=study.events)).bundle()
    print(f"{site.name}: trained in {time.process_time() - start:.0f} s of CPU time")
    if path:
        path.write_bytes(bundle.content)
    return bundle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", help=f"of {', '.join(STUDIES)}; left out: all")
    parser.add_argument("--keep", type=Path, help="a folder in which bundles are kept and found again")
    parser.add_argument("--outages", action="store_true", help="also score with inputs missing or late")
    options = parser.parse_args()
    tables = {}
    for name in options.sites or STUDIES:
        site, study = load(name), STUDIES[name]
        bundle = trained(site, study, options.keep and options.keep / f"{name}.fogmodel")
        nowcaster = Nowcaster(bundle, site.latitude, site.longitude)
        scores = partial(score, site, study, nowcaster.basis)
        tables[name] = scores(forecasts_of(nowcaster, site.inputs, study, learn=True))
        print(f"{name}, with the box's learning", tables[name].round(3).to_string(), sep="\n")
        if options.outages:
            means = {
                what: scores(forecasts_of(nowcaster, inputs, study)).mean()
                for what, inputs in variants(site.inputs)
            }
            print("Without learning", pd.DataFrame(means).T.round(3).to_string(), sep="\n")
        # In fog the gate settles nothing, so every graph runs.
        fog_s = site.history.time_s[site.history.column(nowcaster.basis) < 500][-1]
        live = site.inputs.known_at(fog_s)
        print(f"One nowcast: {cpu_ms(lambda: nowcaster.issue(live), 300):.2f} ms\n")  # noqa: B023
    if puget := [table for name, table in tables.items() if STUDIES[name] is _PUGET]:
        by_lead = pd.concat(puget).groupby(level=1).mean().T
        print(
            "Puget Sound, by lead", by_lead.assign(mean=by_lead.mean(axis=1)).round(3).to_string(), sep="\n"
        )


if __name__ == "__main__":
    main()
