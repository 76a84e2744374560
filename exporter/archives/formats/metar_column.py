"""A CSV file or worksheet with whole METAR reports in one column and dates in another."""

from collections.abc import Iterator, Sequence

import numpy as np

from edge.met.metar import HEADING, decode_metar
from exporter.archives.batches import Batch, Context
from exporter.archives.cells import Cells
from exporter.archives.dates import read_iso_stamps
from exporter.archives.documents import Document
from exporter.archives.reports import (
    date_or_skip,
    decode_or_skip,
    nearest_time_s,
    report_batch,
    stamped_time_s,
)
from exporter.archives.sheets import find_dated_reports


def read(document: Document, context: Context) -> Iterator[Batch] | None:
    found = find_dated_reports(
        document, HEADING.match, lambda stamp, text: stamped_time_s(decode_metar(text), stamp) is not None
    )
    if found is None:
        return None
    sheet, report_at, stamp_at = found
    return (reports_in(cells, cells.column(report_at), stamp_at) for cells in sheet.chunks(context))


def reports_in(
    cells: Cells, texts: list[str], stamp_at: Sequence[int], stations: list[str] | None = None
) -> Batch:
    account = cells.context.account
    rows, times_s, reports = [], [], []
    stamps = list(map(" ".join, zip(*map(cells.column, stamp_at), strict=True)))
    iso = read_iso_stamps(stamps)
    near_times_s = iso[0].astype(np.int64).tolist() if iso else [None] * len(stamps)
    for number, (stamp, near_s, text) in enumerate(zip(stamps, near_times_s, texts, strict=True)):
        report = decode_or_skip(text, account) if text or stamp.strip() else None
        if report is None:
            continue
        time_s = None if near_s is None else nearest_time_s(report, near_s)
        if time_s is None or time_s != near_s:
            time_s = date_or_skip(report, stamp, account)
        if time_s is not None:
            rows.append(number)
            times_s.append(time_s)
            reports.append(report)
    batch = report_batch(times_s, reports, account)
    batch.latitude = cells.degrees("lat", "latitude")[rows]
    batch.longitude = cells.degrees("lon", "longitude")[rows]
    if stations:
        batch.stations = [stations[row] for row in rows]
    return batch
