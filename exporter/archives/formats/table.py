"""Fogwatch's own table format."""

import math
import re
from collections.abc import Iterable, Iterator

import numpy as np

from edge.errors import UserError
from edge.met.metar_groups import UNLIMITED_M
from edge.met.quantities import RANGES
from edge.nowcast.history import Floats
from edge.nowcast.table import DOUBTED, MOST_OKTAS_WITHOUT_CEILING, UNKNOWN_CEILING, doubted_columns
from exporter.archives.account import Account
from exporter.archives.batches import Batch, Context, map_distinct
from exporter.archives.cells import Cells, Heading, encoding_problem, heading_key
from exporter.archives.documents import Document
from exporter.archives.options import AVAILABLE
from exporter.archives.sheets import Sheet, find_sheet

_TIMES = ("time", "timeutc")
_STATIONS = ("station", "stationid", "icao", "site", "airport")
_QUANTITIES = {heading_key(name) for name in RANGES}
_KNOWN = {
    *_QUANTITIES,
    *_TIMES,
    *_STATIONS,
    "date",
    "weather",
    "latitude",
    "longitude",
    DOUBTED,
    "availabletime",
}
_MENTIONS_LOCAL_TIME = re.compile(r"local|\bLST\b|time.?zone|\btz\b|(?:UTC|GMT) ?[-+]", re.IGNORECASE)
CODES = {
    "visibility_m": {"CAVOK": UNLIMITED_M},
    "mor_m": {"CAVOK": UNLIMITED_M},
    "wind_direction_deg": {"VRB": math.nan, "CALM": math.nan},
    "wind_speed_ms": {"CALM": 0.0},
    "ceiling_m": {"INF": math.inf, "NONE": math.inf},
}


def read(document: Document, context: Context) -> Iterator[Batch] | None:
    sheet = find_sheet(document, lambda keys: not keys.isdisjoint(_TIMES) and bool(keys & _QUANTITIES))
    return _batches(sheet, context) if sheet else None


def note_unused_columns(heading: Heading, account: Account, also_known: Iterable[str] = ()) -> None:
    known = {*_KNOWN, *map(heading_key, also_known), ""}
    if unused := [name.strip() for name in heading.names if heading_key(name) not in known]:
        visibility = next((name for name in unused if name.lower().startswith(("vis", "mor"))), None)
        if visibility and not heading.find("visibility_m", "mor_m"):
            raise UserError(
                f"the unit of {visibility!r} is not known: call it visibility_m or mor_m if it is in metres, "
                "or else describe it in a column map, with --columns"
            )
        listed = ", ".join(unused)[:200] + encoding_problem(unused)
        account.note(f"columns that are not in the table format were left out: {listed}")


def quantities_in(cells: Cells) -> dict[str, Floats]:
    columns = {
        name: cells.numbers(name, name, codes=CODES.get(name)) for name in RANGES if cells.heading.find(name)
    }
    if "ceiling_m" in columns and "cloud_oktas" in columns:
        mark_absent_ceilings(columns, cells.texts("ceiling_m"))
    return columns


def _batches(sheet: Sheet, context: Context) -> Iterator[Batch]:
    heading = sheet.heading
    if heading.find("run_time") and heading.find("available_time"):
        raise UserError(
            "it holds the forecasts of a weather model, not observations: give it with --guidance"
        )
    note_unused_columns(heading, context.account)
    zone = zone_of(sheet, context)
    for cells in sheet.chunks(context):
        columns = quantities_in(cells)
        if heading.find(DOUBTED):
            _leave_out_doubted(columns, cells)
        if context.options.arrival_times and heading.find("available_time"):
            columns[AVAILABLE] = cells.times(["available_time"], zone)
        yield Batch(
            cells.times(_time_columns(cells), zone),
            columns,
            weather=cells.weather("weather") if heading.find("weather") else None,
            stations=cells.texts(heading.find(*_STATIONS)),
            latitude=cells.degrees("latitude"),
            longitude=cells.degrees("longitude"),
        )


def _leave_out_doubted(columns: dict[str, Floats], cells: Cells) -> None:
    """What the box's quality control doubted must teach nothing."""
    texts = cells.texts(DOUBTED)
    kinds = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    kind_of_row = map_distinct(kinds.__getitem__, texts)
    named = [doubted_columns(text) for text in kinds]
    if strange := [text for text, names in zip(kinds, named, strict=True) if names - RANGES.keys()]:
        cells.context.account.note(f"the column doubted should name columns, but holds {strange[0][:30]!r}")
    for name, values in columns.items():
        if numbers := [number for number, names in enumerate(named) if name in names]:
            rows = np.flatnonzero(np.isin(kind_of_row, numbers) & ~np.isnan(values))
            if len(rows):
                example = f"{values[rows[0]]:g} on line {cells.line_numbers[rows[0]]}"
                cells.context.account.reject(name, "doubted by the box", example, len(rows))
            values[rows] = np.nan


def mark_absent_ceilings(columns: dict[str, Floats], ceiling_cells: list[str]) -> None:
    """An empty ceiling beside little cloud means that there is none."""
    oktas = columns["cloud_oktas"]
    empty = np.isnan(columns["ceiling_m"]) & (np.array(ceiling_cells, object) != UNKNOWN_CEILING)
    columns["ceiling_m"][empty & (oktas >= 0) & (oktas <= MOST_OKTAS_WITHOUT_CEILING)] = math.inf


def zone_of(sheet: Sheet, context: Context) -> str | None:
    """The table format is in UTC, but that is not assumed of a file whose title or header says otherwise."""
    if not sheet.heading.find("time"):
        return "UTC"
    in_doubt = _MENTIONS_LOCAL_TIME.search("".join(sheet.document.head[: sheet.first_row]))
    return context.options.timezone or (None if in_doubt else "UTC")


def _time_columns(cells: Cells) -> list[str]:
    time = cells.heading.find(*_TIMES) or "time"
    clock_only = cells.heading.find("date") and len(cells.texts(time)[0]) <= len("12:00:00 AM")
    return ["date", time] if clock_only else [time]
