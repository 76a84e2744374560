"""A CSV file or worksheet with whole METAR reports in one column and dates in another."""

from collections.abc import Iterator, Sequence

import numpy as np

from edge.met.metar import HEADING, decode_metar
from exporter.archives.batches import Batch, Context
from exporter.archives.cells import Cells, Heading
from exporter.archives.dates import read_iso_stamps
from exporter.archives.documents import Document
from exporter.archives.reports import (
    date_or_skip,
    decode_or_skip,
    nearest_time_s,
    report_batch,
    stamped_time_s,
)
from exporter.archives.sheets import Sheet, split_head

_STAMP_WIDTHS = (1, 3)  # a date in one cell, or in three


def read(document: Document, context: Context) -> Iterator[Batch] | None:
    header: dict[str, list[str]] = {}
    for number, delimiter, row, _ in split_head(document):
        at = next((at for at, cell in enumerate(row) if HEADING.match(cell.strip().upper())), None)
        if at is None:
            if len(row) >= len(header.get(delimiter, [])) and not any(cell[:1].isdigit() for cell in row):
                header[delimiter] = row
        elif stamp := _find_stamp(row, at):
            names = header.get(delimiter, [])
            names = names if len(names) >= len(row) else [f"column {at + 1}" for at in range(len(row))]
            sheet = Sheet(document, Heading(names, delimiter), number)
            return (reports_in(cells, cells.column(at), stamp) for cells in sheet.chunks(context))
    return None


def _find_stamp(row: list[str], report_at: int) -> range | None:
    report = decode_metar(row[report_at])
    for width in _STAMP_WIDTHS:
        for at in range(len(row) - width + 1):
            if stamped_time_s(report, " ".join(row[at : at + width])) is not None:
                return range(at, at + width)
    return None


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
