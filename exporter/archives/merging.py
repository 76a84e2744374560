"""Puts rows in time order, with one row for each time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.errors import UserError
from edge.nowcast.history import Floats, History, Times
from exporter.archives.account import Account, format_time
from exporter.archives.batches import Rank

_SYNOPTIC_NEAR_S = 3600
_ENOUGH_TO_JUDGE = 3


@dataclass
class Rows:
    """Unlike a history, in any order and with times repeated."""

    time_s: Times
    ranks: NDArray[np.int8]
    columns: dict[str, Floats]
    weather: NDArray[np.object_] | None


def merge(parts: list[Rows], account: Account) -> History:
    """A correction replaces its report. Otherwise the later row wins, and the earlier fills its blanks.

    The parts are emptied as they are used, to bound the memory.
    """
    time_s = np.concatenate([part.time_s for part in parts])
    ranks = np.concatenate([part.ranks for part in parts])
    order = np.lexsort((ranks, time_s))
    order = order[~_needless_synoptic(time_s[order], ranks[order], account)]
    order = order[~_superseded(time_s[order], ranks[order], account)]
    time_s, ranks = time_s[order], ranks[order]
    is_last = np.append(time_s[1:] != time_s[:-1], True)
    row_of = np.cumsum(is_last) - is_last
    differs = np.zeros(len(time_s), bool)
    columns = {}
    for name in sorted({name for part in parts for name in part.columns}):
        pieces = [part.columns.pop(name, None) for part in parts]
        values = np.concatenate(
            [
                np.full(len(part.time_s), np.nan) if piece is None else piece
                for part, piece in zip(parts, pieces, strict=True)
            ]
        )[order]
        if (known := ~np.isnan(values)).any():
            columns[name] = _last_known(values, known, row_of, np.nan)
            differs |= known & (columns[name][row_of] != values)
    weather = None
    if any(part.weather is not None for part in parts):
        texts = np.concatenate(
            [
                np.full(len(part.time_s), "", object) if part.weather is None else part.weather
                for part in parts
            ]
        )[order]
        weather = _last_known(texts, texts != "", row_of, "")
    account.duplicates, account.conflicts = int((~is_last).sum()), int(differs.sum())
    # A sensor's log may well differ from the reports, but like records of one station do not differ often.
    differs &= ranks == ranks[is_last][row_of]
    if differs.sum() >= max(_ENOUGH_TO_JUDGE, is_last.sum() / 5):
        raise UserError(
            f"{differs.sum():,} rows differ from another for the same time, as at "
            f"{format_time(time_s[differs][0])}: give one station's records, with times that include the hour"
        )
    return History(time_s[is_last], columns, weather)


def _last_known(values: NDArray[Any], known: NDArray[np.bool_], row_of: Times, blank: object) -> NDArray[Any]:
    merged = np.full(row_of[-1] + 1, blank, values.dtype)
    rows = row_of[known]
    is_last = np.diff(rows, append=-1) != 0
    merged[rows[is_last]] = values[known][is_last]
    return merged


def _needless_synoptic(time_s: Times, ranks: NDArray[np.int8], account: Account) -> NDArray[np.bool_]:
    """SYNOP has other steps and another meaning of visibility, so it serves only where there is no METAR."""
    reports_s = time_s[ranks >= Rank.REPORT]
    first, last = (
        np.searchsorted(reports_s, time_s + shift_s) for shift_s in (-_SYNOPTIC_NEAR_S, _SYNOPTIC_NEAR_S)
    )
    needless: NDArray[np.bool_] = (ranks == Rank.SYNOPTIC) & (last > first)
    account.skip("SYNOP within an hour of a METAR", count=int(needless.sum()))
    return needless


def _superseded(time_s: Times, ranks: NDArray[np.int8], account: Account) -> NDArray[np.bool_]:
    best = ranks[np.searchsorted(time_s, time_s, side="right") - 1]
    superseded: NDArray[np.bool_] = (ranks >= Rank.REPORT) & (ranks < best)
    account.corrections = len(np.unique(time_s[best > Rank.REPORT]))
    account.replaced = int(superseded.sum())
    return superseded
