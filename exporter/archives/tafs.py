"""Reads a station's TAFs: from a column beside their dates, or from text such as Ogimet's lists."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from edge.errors import UserError
from edge.met.airports import is_icao_code
from edge.met.metar_time import DAY_S
from edge.met.taf import HEADING, MAX_TAF_CHARS, Taf, decode_taf
from exporter.archives.account import Account
from exporter.archives.batches import Context
from exporter.archives.dates import read_stamp
from exporter.archives.documents import Document, documents, naming_file
from exporter.archives.options import DateOrder, ReadOptions
from exporter.archives.sheets import Sheet, find_dated_reports, find_sheet

MAX_TAFS = 2_000_000
_LATEST_CORRECTION_S = 6 * 3600
_READINGS: tuple[tuple[DateOrder, bool], ...] = (("day-first", False), ("month-first", True))
_NEW_ENTRY = re.compile(r"\d{10}|\d+[-/.]\d+[-/.]\d|METAR |SPECI |[A-Z]{4}\d\d [A-Z]{4} \d{6}|<")
_ONLY_FLAGS = re.compile(r"TAF(?: AMD| COR)?")
_FRAMING = "\x01\x03\x1a\x1e\ufeff\"',;|: \t\n"


def read_tafs(paths: Sequence[Path], station: str | None, account: Account) -> list[tuple[int, Taf]]:
    """Each TAF with the time at which it became available. `station` is the site's name, if it has one."""
    tafs: list[tuple[int, Taf]] = []
    context = Context(ReadOptions(), None, account)
    for document in documents(paths):
        with naming_file(document.name):
            before = len(tafs)
            stated = find_sheet(document, {"availabletime", "taf"}.issubset)
            entries = _stated(stated, context) if stated else _in_column(document, context)
            for stamp, text in entries or tafs_in_text(document.lines):
                if dated := _decode_or_skip(stamp, text, account, is_arrival=bool(stated)):
                    tafs.append(dated)
                if len(tafs) > MAX_TAFS:
                    raise UserError(f"it brings the TAFs to over {MAX_TAFS:,}: give one station's files")
            if document.named and len(tafs) == before:
                raise UserError(_why_none(account))
    if not tafs:
        raise UserError(f"{', '.join(map(str, paths))}: {_why_none(account)}")
    tafs = _of_station(tafs, station, account)
    if unknown := [group for _, taf in tafs for group in taf.unknown_groups]:
        account.reject("TAF groups", "not understood", repr(unknown[0][:30]), len(unknown))
    return tafs


def _why_none(account: Account) -> str:
    reasons = "; ".join(f"{reason}: {found.example}" for reason, found in account.skipped.items())
    example = "2024-01-31 05:00,TAF LEST 310500Z 3106/0106 ..."
    return f"it holds no dated TAFs{f' ({reasons})' * bool(reasons)}: expected lines like {example}"


def _of_station(tafs: list[tuple[int, Taf]], station: str | None, account: Account) -> list[tuple[int, Taf]]:
    counts = Counter(taf.station for _, taf in tafs)
    listed = ", ".join(name for name, _ in counts.most_common(8))
    if station is None or station not in counts:
        if station and is_icao_code(station):
            raise UserError(f"the TAFs are for {listed}, but the site is {station}: give the site's own TAFs")
        if len(counts) > 1:
            raise UserError(f"the TAFs are for {len(counts)} stations ({listed}): give only the site's own")
        station = listed
    account.station = station
    account.skip("of other stations", count=len(tafs) - counts[station])
    return [pair for pair in tafs if pair[1].station == station]


def _decode_or_skip(
    stamp: str, text: str, account: Account, is_arrival: bool = False
) -> tuple[int, Taf] | None:
    try:
        return _dated(stamp, text, is_arrival)
    except UserError as error:
        reason = "not a TAF" if not HEADING.search(" ".join(text.upper().split())) else "no usable time"
        account.skip(reason, repr(text[:40]) if reason == "not a TAF" else str(error))
        return None


def _dated(stamp: str, text: str, is_arrival: bool) -> tuple[int, Taf]:
    """The TAF's own time counts. The stamp beside it gives the month, so it may be in any zone."""
    problem = None
    for order, unix_time in _READINGS:
        if not (read := read_stamp(stamp, order, unix_time)):
            continue
        stamp_s = read[0] - (read[1] or 0)
        try:
            taf = decode_taf(text, stamp_s)
        except UserError as error:
            problem = error
            continue
        if abs(taf.issued_s - stamp_s) < 2 * DAY_S:
            # A correction often keeps the time of the TAF that it corrects, but nobody had it then.
            late = taf.correction and 0 < stamp_s - taf.issued_s < _LATEST_CORRECTION_S
            return stamp_s if late or is_arrival else taf.issued_s, taf
    raise problem or UserError(f"{stamp[:30]!r} is not the date of {text[:30]!r}")


def _stated(sheet: Sheet, context: Context) -> Iterator[tuple[str, str]]:
    stamp_at, taf_at = (sheet.heading.positions(name)[0] for name in ("available_time", "taf"))
    return _cells(sheet, taf_at, range(stamp_at, stamp_at + 1), context)


def _in_column(document: Document, context: Context) -> Iterator[tuple[str, str]] | None:
    found = find_dated_reports(
        document, HEADING.match, lambda stamp, text: _decode_or_skip(stamp, text, Account())
    )
    return _cells(*found, context) if found else None


def _cells(sheet: Sheet, taf_at: int, stamp_at: range, context: Context) -> Iterator[tuple[str, str]]:
    for cells in sheet.chunks(context):
        stamps = map(" ".join, zip(*map(cells.column, stamp_at), strict=True))
        yield from (pair for pair in zip(stamps, cells.column(taf_at), strict=True) if pair[1].strip())


def tafs_in_text(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """A TAF follows its date, and runs over lines until its = or the start of something else."""
    stamp = text = flags = ""
    for line in lines:
        line = " ".join(line.upper().split()).strip(_FRAMING)
        if not line:
            continue
        heading = HEADING.search(line) if not line.startswith("#") else None
        if text and (heading or line[0] == "#" or _NEW_ENTRY.match(line) or _ONLY_FLAGS.fullmatch(line)):
            yield stamp, text
            text = ""
        if heading:
            stamp = line[: heading.start()].strip(_FRAMING + "->") or stamp
            text, flags = f"{flags} {line[heading.start() :]}".lstrip(), ""
        elif text:
            text += f" {line}"
        elif _ONLY_FLAGS.fullmatch(line):
            flags = line
        elif len(line) >= len("2024/01/31") and read_stamp(line, None):
            stamp = line
        if text.endswith("=") or len(text) > MAX_TAF_CHARS:
            yield stamp, text
            text = ""
    if text:
        yield stamp, text
