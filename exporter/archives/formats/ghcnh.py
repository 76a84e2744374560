"""NOAA's Global Historical Climatology Network, hourly: bar-separated, in UTC and metric units."""

import math
import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.history import Floats
from exporter.archives.batches import Batch, Context
from exporter.archives.cells import Cells
from exporter.archives.documents import Document
from exporter.archives.noaa import ERRONEOUS, OKTAS, rank_of
from exporter.archives.reports import prefer_reports
from exporter.archives.sheets import Sheet, find_sheet
from exporter.archives.sky import sky_columns
from exporter.archives.weather import read_noaa_weather

_COLUMNS = {
    "visibility": ("visibility_m", "km"),
    "temperature": ("temperature_c", "C"),
    "dew_point_temperature": ("dewpoint_c", "C"),
    "relative_humidity": ("humidity_pct", "%"),
    "wind_speed": ("wind_speed_ms", "m/s"),
    "wind_gust": ("wind_gust_ms", "m/s"),
    "wind_direction": ("wind_direction_deg", "deg"),
    "altimeter": ("pressure_hpa", "hPa"),
    "station_level_pressure": ("station_pressure_hpa", "hPa"),
}
_CODES = {"999": np.nan, "VRB": np.nan}  # a variable wind
# The layers' columns, the best first. Files before version 1.1 have only the last family.
_SKIES = ("sky_cover_summation", "sky_cover_layer", "sky_cover")
_MOST_KM = 200
_SOURCES_IN_METRES = ("393",)
_COVER = re.compile(r":(0\d)", re.ASCII)


def read(document: Document, context: Context) -> Iterator[Batch] | None:
    sheet = find_sheet(document, {"temperaturequalitycode", "visibility"}.issubset)
    return _batches(sheet, context) if sheet else None


def _batches(sheet: Sheet, context: Context) -> Iterator[Batch]:
    find = sheet.heading.find
    time = ["DATE"] if find("DATE") else ["Year", "Month", "Day", "Hour", "Minute"]
    in_metres = dict.fromkeys(_SOURCES_IN_METRES, True)
    for cells in sheet.chunks(context):
        columns, erroneous = {}, {}
        for name, (quantity, unit) in _COLUMNS.items():
            columns[quantity], erroneous[quantity] = _checked(cells, name, quantity, unit)
        _mend_metres(columns["visibility_m"], cells, in_metres)
        sky, wrong_sky = _sky(cells)
        columns |= sky
        erroneous |= dict.fromkeys(sky, wrong_sky)
        versions = (
            _joined(cells, [f"pres_wx_{kind}{number}" for number in (1, 2, 3)]) for kind in ("AU", "MW", "AW")
        )
        batch = Batch(
            cells.times(time, "UTC"),
            columns,
            weather=[read_noaa_weather("|".join(row)) for row in zip(*versions, strict=True)],
            stations=cells.texts(find("Station_ID", "STATION")),
            latitude=cells.degrees("Latitude"),
            longitude=cells.degrees("Longitude"),
        )
        types = _joined(cells, ["visibility_Report_Type", "temperature_Report_Type"])
        batch.ranks = rank_of(types, batch, context.account)
        prefer_reports(batch, cells.texts(find("remarks", "REM")), context.account, erroneous)
        yield batch


def _marked_erroneous(cells: Cells, name: str) -> NDArray[np.bool_]:
    return np.array([code in ERRONEOUS for code in cells.texts(f"{name}_Quality_Code")])


def _checked(cells: Cells, name: str, quantity: str, unit: str) -> tuple[Floats, NDArray[np.bool_]]:
    values = cells.numbers(name, quantity, unit, _CODES if unit == "deg" else None)
    erroneous = _marked_erroneous(cells, name)
    if erroneous.any():
        example = f"{values[erroneous][0]:g}"
        cells.context.account.reject(quantity, "marked erroneous by NOAA", example, int(erroneous.sum()))
    return np.where(erroneous, np.nan, values), erroneous


def _mend_metres(visibility_m: Floats, cells: Cells, in_metres: dict[str, bool]) -> None:
    """Some of NOAA's sources give metres, and then fog of 100 m would be read as 100 km.

    Each source is judged by all its values in these rows. Where they prove nothing, its last unit holds.
    """
    sources = np.array(cells.texts("visibility_Source_Code"))
    as_written = (visibility_m / 1000).round(6)
    for source in np.unique(sources).tolist():
        rows = sources == source
        values = as_written[rows & ~np.isnan(as_written) & ~np.isin(as_written, (999, 999.9, 9999))]
        if (values > _MOST_KM).sum() > len(values) / 2:
            in_metres[source] = True
        elif (values % 1).any():
            in_metres[source] = False
        if in_metres.get(source) and len(values):
            visibility_m[rows] = as_written[rows]
            cells.context.account.note(f"NOAA's source {source} gives visibility in metres, and was read so")


def _sky(cells: Cells) -> tuple[dict[str, Floats], NDArray[np.bool_]]:
    """The sky from each row's best family of columns, and the rows in which NOAA marks it erroneous."""
    skies: list[list[tuple[int, float]]] = [[] for _ in cells.line_numbers]
    erroneous = np.zeros(len(skies), bool)
    families = [[(f"{family}_{at}", f"{family}_baseht_{at}") for at in range(1, 5)] for family in _SKIES]
    for family in [*families, [("sky_condition", "")]]:
        unfilled = [not sky for sky in skies]
        for cover_name, base_name in family:
            if not cells.heading.find(cover_name):
                continue
            bases_m = cells.numbers(base_name, "cloud_base_m").tolist()
            wrong = _marked_erroneous(cells, cover_name) | _marked_erroneous(cells, base_name)
            for row, cover in enumerate(map(_COVER.search, cells.texts(cover_name))):
                if cover and unfilled[row]:
                    skies[row].append((OKTAS[int(cover[1])], bases_m[row]))
                    erroneous[row] |= wrong[row]
    if erroneous.any():
        cells.context.account.reject("cloud", "marked erroneous by NOAA", "", int(erroneous.sum()))
    columns = {name: np.where(erroneous, math.nan, values) for name, values in sky_columns(skies).items()}
    return columns, erroneous


def _joined(cells: Cells, names: list[str]) -> list[str]:
    return [" ".join(row).strip() for row in zip(*map(cells.texts, names), strict=True)]
