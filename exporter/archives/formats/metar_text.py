"""METAR reports as text: Ogimet's lists, NOAA's cycle files, WMO bulletins and bare reports."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from edge.errors import UserError
from edge.met.metar import HEADING, MAX_REPORT_CHARS, Metar, correction_number
from exporter.archives.account import Account
from exporter.archives.batches import ROWS_AT_ONCE, Batch, Context
from exporter.archives.dates import DAY_S, midnight_s, read_stamp
from exporter.archives.documents import Document
from exporter.archives.reports import date_or_skip, decode_or_skip, nearest_time_s, report_batch

# TTAAii CCCC YYGGgg, and CCx if the bulletin is a correction (WMO-No. 386).
_BULLETIN = re.compile(r"([A-Z]{2})[A-Z]{2}\d\d [A-Z]{4} ([0-3]\d)\d{4}(?: (CC[A-Z])| [A-Z]{3})?")
_NEW_ENTRY = re.compile(rf"\d{{10}}|\d+[-/.]\d+[-/.]\d|METAR|SPECI|TAF|{_BULLETIN.pattern}")
_VALIDITY = re.compile(r"Z \d{4}/\d{4} ")
_FRAMING = "\x01\x03\x1a\x1e\ufeff\"',; \t\n"
_REORDERED_S = 3 * DAY_S
_LONGEST_STEP_S = 10 * DAY_S


def read(document: Document, context: Context) -> Iterator[Batch] | None:
    has_reports = any(HEADING.search(" ".join(line.upper().split())) for line in document.head)
    return _batches(document, context) if has_reports else None


class _Entry(NamedTuple):
    stamp: str  # the date written before the report, if any
    bulletin: re.Match[str] | None
    text: str


def _batches(document: Document, context: Context) -> Iterator[Batch]:
    account = context.account
    times_s: list[int] = []
    reports: list[Metar] = []
    latest_s: dict[str, int] = {}
    for stamp, bulletin, text in _entries(document.lines, account):
        if "TAF" in stamp or _VALIDITY.search(text, 0, 30) or (bulletin and bulletin[1] in ("FC", "FT")):
            account.skip("a forecast (TAF), not an observation")
            continue
        if not (report := decode_or_skip(text, account)):
            continue
        if bulletin and bulletin[3]:
            report.correction = max(report.correction, correction_number(bulletin[3]))
        if stamp:
            time_s = date_or_skip(report, stamp, account)
        elif report.station in latest_s:
            time_s = _following(report, latest_s[report.station])
        else:
            day = int(bulletin[2]) if bulletin else report.day
            time_s = nearest_time_s(report, _day_in(context.options.month, day))
        if time_s is None:
            if not stamp:
                account.skip("no readable time", repr(text[:40]))
            continue
        latest_s[report.station] = time_s
        times_s.append(time_s)
        reports.append(report)
        if len(reports) == ROWS_AT_ONCE:
            yield report_batch(times_s, reports, account)
            times_s, reports = [], []
    yield report_batch(times_s, reports, account)


def _day_in(month: str | None, day: int) -> int:
    if month is None:
        raise UserError("its reports give only the day: say in which month they begin, like --month 2024-01")
    match = re.fullmatch(r"((?:19|20)\d\d)-(\d\d?)", month)
    if not match or (day_s := midnight_s(int(match[1]), int(match[2]), day)) is None:
        raise UserError(
            f"there is no day {day} in {month!r}: give the first report's month, like --month 2024-01"
        )
    return day_s


def _following(report: Metar, previous_s: int) -> int | None:
    """The time of an undated report, from that of the one before it."""
    time_s = nearest_time_s(report, previous_s)
    if time_s is None or -_REORDERED_S <= time_s - previous_s <= _LONGEST_STEP_S:
        return time_s
    previous = datetime.fromtimestamp(previous_s, UTC)
    if report.day < previous.day:
        raise UserError(
            f"its reports jump from day {previous.day} to day {report.day}, so the month is in doubt: "
            "put them in order, with a file for each month"
        )
    return nearest_time_s(report, previous_s + (report.day - previous.day) * DAY_S)


def _entries(lines: Iterable[str], account: Account) -> Iterator[_Entry]:
    """A report runs over lines until its = or the start of something else."""
    stamp = text = ""
    bulletin = None
    for piece in _pieces(lines):
        heading = HEADING.search(piece)
        if text and (heading or _NEW_ENTRY.match(piece) or len(text) > MAX_REPORT_CHARS):
            yield _Entry(stamp, bulletin, text)
            stamp = text = ""
        if heading:
            stamp, text = piece[: heading.start()].strip(_FRAMING + "->|:") or stamp, piece[heading.start() :]
        elif text:
            text += f" {piece}"
        elif new_bulletin := _BULLETIN.fullmatch(piece):
            bulletin = new_bulletin
        elif len(piece) >= len("2024/01/31") and read_stamp(piece, None):
            stamp = piece
        elif len(piece) > len("METAR 010000Z"):
            account.skip("not a METAR", repr(piece[:40]))
        if text.endswith("="):
            yield _Entry(stamp, bulletin, text)
            stamp = text = ""
    if text:
        yield _Entry(stamp, bulletin, text)


def _pieces(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        if not line.startswith("#"):
            for piece in line.upper().replace("=", "=\n").split("\n"):
                if piece := piece.strip(_FRAMING):
                    yield " ".join(piece.split())
