"""Any CSV file or worksheet, through a column map."""

import math
from collections.abc import Iterator

import numpy as np

from edge.errors import UserError
from edge.met.air import qnh_hpa
from edge.nowcast.history import Floats
from exporter.archives.batches import Batch, Context
from exporter.archives.cells import Cells, encoding_problem, heading_key
from exporter.archives.column_map import Codes, Column, ColumnMap
from exporter.archives.documents import Document
from exporter.archives.formats.table import CODES, mark_absent_ceilings
from exporter.archives.numbers import find_unit
from exporter.archives.sheets import Sheet, find_sheet


def read(document: Document, context: Context) -> Iterator[Batch] | None:
    if not (layout := context.column_map):
        return None
    times = set(map(heading_key, layout.time_columns))
    wanted = times | {heading_key(column.name) for column in layout.columns.values()}
    sheet = find_sheet(document, wanted.issubset) or find_sheet(document, times.issubset)
    return _batches(sheet, layout, context) if sheet else None


def _batches(sheet: Sheet, layout: ColumnMap, context: Context) -> Iterator[Batch]:
    heading = sheet.heading
    for name in filter(None, [layout.station_column, *(column.name for column in layout.columns.values())]):
        if not heading.find(name):
            names = ", ".join(map(repr, heading.names))[:400]
            raise UserError(f"it has no column {name!r}, only {names}{encoding_problem(heading.names)}")
    heading.decimal, heading.date_order = layout.decimal, context.options.date_order or layout.date_order
    weather = layout.columns.get("weather")
    for cells in sheet.chunks(context):
        columns = {
            quantity: _values(cells, quantity, column, layout)
            for quantity, column in layout.columns.items()
            if column is not weather
        }
        if "ceiling_m" in columns and "cloud_oktas" in columns:
            mark_absent_ceilings(columns, cells.texts(layout.columns["ceiling_m"].name))
        if "station_pressure_hpa" in columns and layout.elevation_m is not None:
            with np.errstate(invalid="ignore"):
                columns.setdefault(
                    "pressure_hpa", qnh_hpa(columns["station_pressure_hpa"], layout.elevation_m)
                )
        yield Batch(
            cells.times(layout.time_columns, context.options.timezone or layout.timezone),
            columns,
            weather=cells.weather(weather.name) if weather else None,
            stations=cells.texts(layout.station_column) if layout.station_column else layout.station or "",
            latitude=math.nan if layout.latitude is None else layout.latitude,
            longitude=math.nan if layout.longitude is None else layout.longitude,
        )


def _values(cells: Cells, quantity: str, column: Column, layout: ColumnMap) -> Floats:
    assert column.unit
    factor, offset = find_unit(quantity, column.unit)
    top = math.inf if column.range_top is None else column.range_top
    meanings = dict.fromkeys([*_listed(layout.missing), *_listed(column.missing)], math.nan)
    meanings |= dict.fromkeys(_listed(column.above_range), top)
    words = {word: (value - offset) / factor for word, value in CODES.get(quantity, {}).items()}
    words |= {code.strip().upper(): value for code, value in meanings.items() if isinstance(code, str)}
    as_written = cells.numbers(column.name, quantity, column.unit, words)
    values = np.minimum(as_written, top * factor + offset)
    for code, value in meanings.items():
        if not isinstance(code, str):
            values[as_written == code * factor + offset] = value * factor + offset
    return values


def _listed(codes: Codes) -> list[float | str]:
    return codes if isinstance(codes, list) else [codes]
