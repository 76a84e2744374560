"""Dates METAR reports and turns them into rows."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from edge.met.metar import VALUE_NAMES, Metar, decode_metar
from edge.met.metar_time import day_time_s
from edge.nowcast.history import Floats
from exporter.archives.account import Account
from exporter.archives.batches import Batch, Rank
from exporter.archives.dates import DAY_S, read_stamp

_DEPENDS_ON = {"trend_visibility_m": "visibility_m"}  # NOSIG repeats the visibility


def nearest_time_s(report: Metar, near_s: int) -> int | None:
    return day_time_s(report.day, report.hour, report.minute, near_s)


def stamped_time_s(report: Metar, stamp: str) -> int | None:
    """The report's own UTC time. The stamp beside it gives only the month, so it may be in any zone."""
    # Ten digits may be a Unix time or YYYYMMDDHH. Only the first can be the report's time to the second.
    unix = read_stamp(stamp, None, unix_time=True) if stamp.isdigit() else None
    if unix and nearest_time_s(report, unix[0]) == unix[0]:
        return unix[0]
    for order in ("day-first", "month-first"):
        if read := read_stamp(stamp, order):
            time_s = nearest_time_s(report, read[0])
            if time_s is not None and abs(time_s - read[0]) < 2 * DAY_S:
                return time_s
    return None


def decode_or_skip(text: str, account: Account) -> Metar | None:
    try:
        report = decode_metar(text)
    except ValueError:
        account.skip("not a METAR", repr(text[:40]))
        return None
    if report.nil and report.visibility_m is None:
        account.skip("NIL report")
        return None
    return report


def date_or_skip(report: Metar, stamp: str, account: Account) -> int | None:
    time_s = stamped_time_s(report, stamp)
    if time_s is None:
        own = f"{report.day:02}{report.hour:02}{report.minute:02}Z"
        account.skip("the date and the report disagree", f"{stamp[:30]!r} and {own}")
    return time_s


def report_batch(times_s: Sequence[float] | Floats, reports: Sequence[Metar], account: Account) -> Batch:
    if unknown := [group for report in reports for group in report.unknown_groups]:
        account.reject("METAR groups", "not understood", repr(unknown[0][:30]), len(unknown))
    columns = zip(VALUE_NAMES, zip(*map(Metar.row, reports), strict=True), strict=False)
    rebuilt = np.array([report.rebuilt for report in reports], bool)
    ranks = np.array([report.correction for report in reports], np.int8) + np.int8(Rank.REPORT)
    ranks[rebuilt] = Rank.MEASUREMENT
    return Batch(
        np.array(times_s, np.float64),
        {name: np.array(values, np.float64) for name, values in columns if values.count(None) < len(values)},
        weather=[report.weather for report in reports],
        stations=[report.station for report in reports],
        ranks=ranks,
        rebuilt=rebuilt,
    )


def prefer_reports(
    batch: Batch, remarks: Sequence[str], account: Account, erroneous: Mapping[str, NDArray[np.bool_]] = {}
) -> float:
    """Where a row quotes the METAR that it was made from, take the report's values, which are unrounded.

    Values that the archive has found `erroneous` stay unknown, as the report is where they came from.
    Gives the share of the quoted reports that are of another time than their row.
    """
    rows, reports, of_other_times = [], [], 0
    for row, text in enumerate(remarks):
        if not text or np.isnan(batch.time_s[row]):
            continue
        try:
            report = decode_metar(text)
        except ValueError:
            continue
        time_s = nearest_time_s(report, int(batch.time_s[row]))
        if time_s is not None and abs(time_s - batch.time_s[row]) <= 600:
            rows.append(row)
            reports.append(report)
        else:
            of_other_times += 1
    quoted = report_batch(batch.time_s[rows], reports, account)
    for name, values in quoted.columns.items():
        column = batch.columns.setdefault(name, np.full(len(batch.time_s), np.nan))
        column[rows] = np.where(np.isnan(values), column[rows], values)
        if (wrong := erroneous.get(_DEPENDS_ON.get(name, name))) is not None:
            column[wrong] = np.nan
    weather = np.array(batch.weather or [""] * len(batch.time_s), object)
    weather[rows] = quoted.weather
    batch.weather = weather.tolist()
    batch.ranks = np.full(len(batch.time_s), batch.ranks, np.int8)
    batch.ranks[rows] = quoted.ranks
    return of_other_times / max(of_other_times + len(rows), 1)
