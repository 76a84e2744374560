"""The starter at the airports of the world, with and without the box's learning.

Each airport is forecast by an edition that has seen nothing within 100 km of it. A case is a report that has
another exactly one lead later. BSS is Brier skill over the airport's own two-state Markov chain, fitted on
the very cases that are scored. A cell is the mean over the airports with at least 50 events in it.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.data import DATA
from edge.nowcast.alerts.settings import AlertSettings
from edge.nowcast.bundle import Bundle, load_bundle
from edge.nowcast.history import History
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.learning.learner import Learner
from edge.nowcast.scores import Tally
from exporter.dataset.cases import SiteHistory
from exporter.dataset.scoring import brier_skill, markov_rates
from exporter.evaluation.bootstrap import DayBootstrap
from exporter.evaluation.hindcast import Hindcast
from exporter.evaluation.hindcast_table import archive_nowcaster
from exporter.evaluation.verification.alerts import AlertHindcast
from exporter.training.starter_folds import fold_of, unseen_starter_path
from exporter.training.starter_sites import listed_sites

CELLS = [("vis_lt_1000", lead) for lead in (30, 60, 180, 360)] + [("vis_le_300", lead) for lead in (30, 60)]
DEVELOPMENT_FOLDS = (2, 5)  # every setting was chosen on these
FEWEST_EVENTS = 50
FEWEST_MINIMA = 50
MINIMUM_COLUMNS = ("minimum_visibility_m", "minimum_visibility_direction_deg")

Row = dict[str, object]
opened = cache(load_bundle)


def hindcast_of(bundle: Bundle, site: SiteHistory, history: History, learning: bool) -> Hindcast:
    nowcaster = archive_nowcaster(bundle, history, site.latitude, site.longitude)
    history = history.rows(np.isfinite(history.column(nowcaster.basis)))
    said = nowcaster.predict(ModelInputs(history), correct=Learner().correct if learning else None)
    return Hindcast(history, 0, said, nowcaster.basis, site.longitude)


def score_cells(hindcast: Hindcast, cells: list[tuple[str, int]] = CELLS) -> Iterator[Row]:
    time_s = hindcast.time_s
    for event, lead_min in cells:
        state, probability = hindcast.state(event), hindcast.probability(event, lead_min)
        later = np.minimum(time_s.searchsorted(time_s + 60 * lead_min), len(time_s) - 1)
        rows = (time_s[later] == time_s + 60 * lead_min) & np.isfinite(state + state[later] + probability)
        now, observed = state[rows] == 1, state[later][rows] == 1
        if observed.sum() >= FEWEST_EVENTS:
            tally = Tally.count(now, probability[rows], hindcast.predicted(event, lead_min)[rows], observed)
            chain = Tally.count(now, markov_rates(now, observed)[now.astype(int)], now, observed)
            yield {
                "cell": f"{event} {lead_min:3}",
                "BSS": float(brier_skill(tally, chain)),
                "CSI": float(tally.forecast.csi),
                "persistence": float(tally.persistence.csi),
            }


def score_alert(hindcast: Hindcast, settings: AlertSettings) -> Row:
    alerts = AlertHindcast(hindcast, settings)
    row: Row = {"onsets": len(alerts.onsets)}
    for tier in ("watch", "warning"):
        scores = alerts.score_tier(alerts.levels, tier, DayBootstrap(hindcast.days))
        row |= {f"{tier} announced": scores.announced, f"{tier} false": scores.false_episodes}
    return row


def score_site(bundle: Bundle, site: SiteHistory) -> tuple[list[Row], list[Row]]:
    history = site.history
    has_minima = np.isfinite(history.column(MINIMUM_COLUMNS[0])).sum() >= FEWEST_MINIMA
    variants = {"bundle": (history, False), "learning": (history, True)}
    if has_minima:
        columns = {name: values for name, values in history.columns.items() if name not in MINIMUM_COLUMNS}
        variants["no minimum"] = History(history.time_s, columns, history.weather), False
    lvp = [
        (event, lead) for event in bundle.manifest.events if "_or_" in event for lead in (60, 180, 360, 720)
    ]
    cells, alerts = [], []
    for variant, (observations, learning) in variants.items():
        hindcast = hindcast_of(bundle, site, observations, learning)
        development = fold_of(site.longitude) in DEVELOPMENT_FOLDS
        about: Row = {
            "station": site.name,
            "variant": variant,
            "development": development,
            "minima": has_minima,
        }
        cells += [about | row for row in score_cells(hindcast, CELLS + lvp)]
        if 30 in hindcast.later_rows:
            alerts.append(about | score_alert(hindcast, AlertSettings()))
    return cells, alerts


def show(title: str, cells: pd.DataFrame, alerts: pd.DataFrame, variants: tuple[str, ...]) -> None:
    for variant in variants if len(cells) else ():
        by_cell = cells[cells.variant == variant].groupby("cell", sort=False)
        table = by_cell[["BSS", "CSI", "persistence"]].mean()
        table["worst BSS"] = by_cell.BSS.min()
        table.loc["mean"] = table.mean()
        table["stations"] = by_cell.size().astype("Int64")
        table["worst"] = [*cells.station[by_cell.BSS.idxmin()], ""]
        print(f"\n{title}: {variant}\n{table.round(3).to_string()}")
    if len(alerts):
        totals = alerts[alerts.variant.isin(variants)].groupby("variant").sum(numeric_only=True)
        print(f"\n{title}: the default fog alert at the half-hourly airports")
        print(totals.drop(columns=["development", "minima"]).to_string())


def show_all(cells: pd.DataFrame, alerts: pd.DataFrame) -> None:
    joined, both = cells.cell.str.contains("_or_"), ("bundle", "learning")
    show("Ceiling or visibility", cells[joined], alerts[:0], both)
    cells = cells[~joined]
    show("All airports", cells, alerts, both)
    show(
        "Outside the development folds", cells[~cells.development], alerts.query("development == False"), both
    )
    show(
        "Where a minimum is reported",
        cells[cells.minima],
        alerts.query("minima == True"),
        ("no minimum", "bundle"),
    )


@click.command(help=__doc__)
@click.argument("stations", nargs=-1)
@click.option("--bundle", "path", type=Path, help="Score this file everywhere, whatever it has seen.")
def main(stations: tuple[str, ...], path: Path | None) -> None:
    cells, alerts = [], []
    for name, listed in listed_sites(archives=DATA).items():
        if listed.folder == "world" and name in (stations or [name]):
            site = listed.read(DATA / listed.folder)
            own = score_site(opened(path or unseen_starter_path(site.latitude, site.longitude)), site)
            cells += own[0]
            alerts += own[1]
    show_all(pd.DataFrame(cells), pd.DataFrame(alerts or {"development": [], "minima": []}))


if __name__ == "__main__":
    main()
