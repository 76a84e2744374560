"""Reads what a model may use beside the site's own observations: neighbours, TAFs and guidance."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from edge.errors import UserError
from edge.nowcast.history import History, Times
from edge.nowcast.inputs import Guidance, ModelInputs, Neighbour
from edge.nowcast.taf_guidance import taf_guidance
from exporter.archives.account import Account, format_time, titled
from exporter.archives.guidance import read_guidance
from exporter.archives.options import AVAILABLE, ReadOptions
from exporter.archives.reading import read_archives
from exporter.archives.stations import is_called
from exporter.archives.tafs import read_tafs

MAX_NEIGHBOURS = 8
REPORT_DELAY_S = 300  # the time that another station's report takes to arrive
_ENOUGH_TO_JUDGE = 50


def read_inputs(
    site: History,
    station: str | None = None,
    neighbours: Sequence[Path] = (),
    tafs: Sequence[Path] = (),
    guidance: Sequence[Path] = (),
    tell: Callable[[str], object] = lambda _: None,
) -> ModelInputs:
    """`station` is the site's name, if it has one. `tell` is given an account of each input."""
    if len(neighbours) > MAX_NEIGHBOURS:
        raise UserError(f"there are {len(neighbours)} neighbours: give at most the {MAX_NEIGHBOURS} nearest")
    read: list[Neighbour] = []
    for path in neighbours:
        neighbour, account = read_neighbour(path)
        if (station and is_called(neighbour.station, station)) or _is_same_record(site, neighbour.history):
            raise UserError(f"{path} holds the site's own reports: --neighbour takes another station's")
        if any(is_called(neighbour.station, other.station) for other in read):
            raise UserError(
                f"{neighbour.station} is given as a neighbour twice: give one folder with its files"
            )
        times_s = neighbour.history.time_s
        tell(_describe("Neighbour", f"{neighbour.station}, {len(times_s):,} rows", times_s, site, account))
        read.append(neighbour)
    forecasts = runs = None
    if tafs:
        account = Account()
        forecasts = taf_guidance(read_tafs(tafs, station, account))
        if not forecasts:
            raise UserError(f"{tafs[0]} holds only NIL reports, and no forecast")
        summary = f"{account.station}, {_count_runs(forecasts):,} forecasts"
        tell(_describe("TAF", summary, forecasts.valid_s, site, account))
    if guidance:
        account = Account()
        runs = read_guidance(guidance, account)
        summary = f"{_count_runs(runs):,} runs of {', '.join(runs.columns)}"
        tell(_describe("Guidance", summary, runs.valid_s, site, account))
    return ModelInputs(site, tuple(read), forecasts, runs)


def read_neighbour(path: Path) -> tuple[Neighbour, Account]:
    """The options for reading the site's archive say nothing of another station's, so none is applied."""
    try:
        archive = read_archives([path], ReadOptions(arrival_times=True))
    except UserError as error:
        remedy = (
            ". For a neighbour, use that option with the convert command, and give the table that it writes"
        )
        raise UserError(
            f"--neighbour: {error}{remedy * (' --' in str(error) or '(--' in str(error))}"
        ) from error
    station = archive.station or path.resolve().name.partition(".")[0].upper()
    time_s = archive.history.time_s
    stated_s = archive.history.columns.pop(AVAILABLE, np.nan)
    arrival_s = np.where(np.isnan(stated_s), time_s + REPORT_DELAY_S, stated_s)
    available_s = np.maximum.accumulate(arrival_s).astype(np.int64)
    neighbour = Neighbour(station, archive.history, available_s, archive.latitude, archive.longitude)
    return neighbour, archive.account


def _is_same_record(site: History, other: History) -> bool:
    """Two stations never agree in every value for long, whatever their files call them."""
    _, own, others = np.intersect1d(site.time_s, other.time_s, assume_unique=True, return_indices=True)
    shared = site.columns.keys() & other.columns.keys()
    return (
        len(own) >= _ENOUGH_TO_JUDGE
        and any(len(np.unique(site.columns[name][own])) > 2 for name in shared)
        and all(np.array_equal(site.columns[name][own], other.columns[name][others], True) for name in shared)
    )


def _count_runs(guidance: Guidance) -> int:
    return 1 + int(((np.diff(guidance.run_s) != 0) | (np.diff(guidance.available_s) != 0)).sum())


def _describe(title: str, summary: str, times_s: Times, site: History, account: Account) -> str:
    first_s, last_s = times_s.min(), times_s.max()
    lines = [f"{summary}, {format_time(first_s)} to {format_time(last_s)} UTC"]
    if len(site) and (last_s < site.time_s[0] or first_s > site.time_s[-1]):
        lines.append("It covers none of the site's period, so it adds nothing.")
    lines += [f"skipped, {line}" for line in account.skipped_lines()]
    lines += [f"rejected, {line}" for line in account.rejected_lines()]
    return titled({title: lines + account.notes})
