"""NOAA's Local Climatological Data: the layout of before 2019, its successor, and the metric version 2."""

import math
import re
from collections.abc import Iterator

import numpy as np

from edge.errors import UserError
from edge.met.units import FOOT_M
from exporter.archives.batches import Batch, Context
from exporter.archives.cells import Cells
from exporter.archives.documents import Document
from exporter.archives.noaa import OKTAS, rank_of
from exporter.archives.reports import prefer_reports
from exporter.archives.sheets import Sheet, find_sheet
from exporter.archives.sky import sky_columns
from exporter.archives.steps import restore_steps
from exporter.archives.weather import read_noaa_weather

# The column's names, its customary unit and its metric one.
_COLUMNS = {
    "visibility_m": (["HourlyVisibility"], "mi", "km"),
    "temperature_c": (["HourlyDryBulbTemperature", "HourlyDryBulbTempF"], "F", "C"),
    "dewpoint_c": (["HourlyDewPointTemperature", "HourlyDewPointTempF"], "F", "C"),
    "humidity_pct": (["HourlyRelativeHumidity"], "%", "%"),
    "wind_speed_ms": (["HourlyWindSpeed"], "mph", "m/s"),
    "wind_gust_ms": (["HourlyWindGustSpeed"], "mph", "m/s"),
    "wind_direction_deg": (["HourlyWindDirection"], "deg", "deg"),
    "pressure_hpa": (["HourlyAltimeterSetting"], "inHg", "hPa"),
    "precipitation_mm_h": (["HourlyPrecipitation", "HourlyPrecip"], "in/h", "mm/h"),
}
_PRESSURES = ("HourlyAltimeterSetting", "HourlyStationPressure", "HourlySeaLevelPressure")
_CODES = {"T": 0.0, "TS": 0.0, "VRB": math.nan}  # T is a trace
_FLAGS = "sV"  # suspect, variable
_LAYER = re.compile(r"(?:[A-Z]+|/):(\d\d)s?(?: (\d{1,3})(?![\d.]))?", re.ASCII)


def read(document: Document, context: Context) -> Iterator[Batch] | None:
    sheet = find_sheet(document, {"date", "hourlyvisibility"}.issubset)
    return _batches(sheet, context) if sheet else None


def _batches(sheet: Sheet, context: Context) -> Iterator[Batch]:
    find, metric = sheet.heading.find, None
    for cells in sheet.chunks(context):
        metric = _is_metric(cells) if metric is None else metric
        columns = {
            quantity: cells.numbers(find(*names), quantity, units[metric], _CODES, _FLAGS)
            for quantity, (names, *units) in _COLUMNS.items()
        }
        if not metric:
            columns["visibility_m"] = restore_steps(columns["visibility_m"])
        columns |= sky_columns(_layers(text, metric) for text in cells.texts("HourlySkyConditions"))
        types = cells.texts(find("REPORT_TYPE", "REPORTTPYE"))
        # Only a routine report's amount is of a whole hour.
        columns["precipitation_mm_h"][["15" not in text for text in types]] = np.nan
        batch = Batch(
            cells.times(["DATE"], context.options.timezone, standard_time=True),
            columns,
            weather=cells.weather(
                find("HourlyPresentWeatherType", "HourlyPrsentWeatherType"), read_noaa_weather
            ),
            stations=cells.texts("STATION"),
            latitude=cells.degrees("LATITUDE"),
            longitude=cells.degrees("LONGITUDE"),
        )
        batch.ranks = rank_of(types, batch, context.account)
        if prefer_reports(batch, cells.texts("REM"), context.account) > 0.5:
            raise UserError(
                f"the reports that it quotes show that it is not in {context.options.timezone}: "
                "give the station's standard time with --timezone"
            )
        yield batch


def _is_metric(cells: Cells) -> bool:
    """Both versions have the same headings. Only the size of a pressure tells miles from kilometres."""
    pressures = np.concatenate([cells.numbers(name, "pressure_hpa", flags=_FLAGS) for name in _PRESSURES])
    if np.isnan(pressures).all():
        raise UserError(
            "it has no pressures, which alone show whether it is in miles or kilometres: "
            "give its units in a column map, with --columns"
        )
    return bool(np.nanmedian(pressures) > 100)


def _layers(text: str, metric: bool) -> list[tuple[int, float]]:
    """From `FEW:02 9 OVC:08 19`, in hundreds of feet. Metric files' heights are not used."""
    return [
        (OKTAS[int(cover)], int(height) * 100 * FOOT_M if height and not metric else math.nan)
        for cover, height in _LAYER.findall(text)
        if int(cover) in OKTAS
    ]
