"""The Iowa Environmental Mesonet's 1-minute ASOS files, which hold each sensor's own values."""

import math
import re
from collections.abc import Iterator

import numpy as np

from edge.errors import UserError
from edge.met.air import qnh_hpa
from edge.met.airports import find_airport
from edge.nowcast.history import UNKNOWN_WEATHER, Floats
from exporter.archives.batches import Batch, Context, map_distinct
from exporter.archives.cells import Cells
from exporter.archives.documents import Document
from exporter.archives.formats.iem import stations_in
from exporter.archives.sheets import Sheet, find_sheet

_COLUMNS = {
    "temperature_c": (["tmpf"], "F"),
    "dewpoint_c": (["dwpf"], "F"),
    "wind_speed_ms": (["sknt"], "kt"),
    "wind_direction_deg": (["drct"], "deg"),
    "station_pressure_hpa": (["pres1", "pres2", "pres3"], "inHg"),
    "precipitation_mm_h": (["precip"], "in/h"),  # it is in inches a minute
    "mor_1min_m": (["vis1_coeff", "vis2_coeff", "vis3_coeff"], "m"),  # it is an extinction per kilometre
}
_WEATHER = {"NP": "", "R-": "-RA", "R": "RA", "R+": "+RA", "S-": "-SN", "S": "SN", "S+": "+SN", "P": "UP"}
_VALID = re.compile(r"valid\W+(\w[-+/\w]*)\W*", re.IGNORECASE)
_MOR_AT_UNIT_EXTINCTION_M = -1000 * math.log(0.05)
_MEAN_S = 600
_STATIONS_APART_S = 1e10


def read(document: Document, context: Context) -> Iterator[Batch] | None:
    sheet = find_sheet(document, _is_header)
    return _batches(sheet, context) if sheet else None


def _is_header(keys: set[str]) -> bool:
    own = keys & {"stationname", "vis1coeff", "validutc"}
    return "station" in keys and bool(own) and any(key.startswith("valid") for key in keys)


def _batches(sheet: Sheet, context: Context) -> Iterator[Batch]:
    find = sheet.heading.find
    valid = next(filter(None, (_VALID.fullmatch(name.strip()) for name in sheet.heading.names)), None)
    if not (valid or find("valid")):
        raise UserError("it has no time column: the Mesonet calls it valid(UTC)")
    time, zone = (valid[0], valid[1]) if valid else ("valid", context.options.timezone)
    means = _TenMinuteMeans()
    for cells in sheet.chunks(context):
        columns = {
            quantity: _first_known(cells, names, quantity, unit)
            for quantity, (names, unit) in _COLUMNS.items()
            if find(*names)
        }
        time_s, stations = cells.times([time], zone), stations_in(cells)
        if "precipitation_mm_h" in columns:
            columns["precipitation_mm_h"] *= 60
        if "station_pressure_hpa" in columns:
            with np.errstate(invalid="ignore"):
                elevation_m = map_distinct(_elevation_m, stations)
                columns["pressure_hpa"] = qnh_hpa(columns["station_pressure_hpa"], elevation_m)  # type: ignore[arg-type]
        if "mor_1min_m" in columns:
            extinction = columns["mor_1min_m"]
            columns["mor_1min_m"] = (_MOR_AT_UNIT_EXTINCTION_M / extinction).round()
            columns["mor_m"] = (_MOR_AT_UNIT_EXTINCTION_M / means.add(stations, time_s, extinction)).round()
        weather = [_WEATHER.get(code.strip().upper(), UNKNOWN_WEATHER) for code in cells.texts("ptype")]
        yield Batch(
            time_s,
            columns,
            weather if find("ptype") else None,
            stations,
            cells.degrees("lat"),
            cells.degrees("lon"),
        )


def _first_known(cells: Cells, names: list[str], quantity: str, unit: str) -> Floats:
    """The first sensor is the one that the reports use, and the others stand in for it."""
    values = np.full(len(cells.line_numbers), np.nan)
    for name in filter(cells.heading.find, names):
        further = cells.numbers(name, quantity, unit)
        if len(names) > 1:
            further[further <= 0] = np.nan  # a failed sensor, not endless visibility
        values = np.where(np.isnan(values), further, values)
    return values


def _elevation_m(station: str) -> float:
    airport = find_airport(station)
    return airport.elevation_m if airport else math.nan


class _TenMinuteMeans:
    """The mean over the ten minutes up to each row, as the box works it out, from one chunk to the next."""

    def __init__(self) -> None:
        self._stations: dict[str, int] = {}
        self._earlier = np.empty((2, 0))

    def add(self, stations: list[str], time_s: Floats, values: Floats) -> Floats:
        numbers = map_distinct(lambda name: self._stations.setdefault(name, len(self._stations)), stations)
        at_s = time_s + numbers * _STATIONS_APART_S
        known = ~np.isnan(at_s + values)
        rows = np.hstack([self._earlier, [at_s[known], values[known]]])
        self._earlier = rows[:, -_MEAN_S // 60 :]
        ordered_s, ordered = rows[:, rows[0].argsort()]
        sums = np.append(0, ordered.cumsum())
        first, last = (ordered_s.searchsorted(at_s - back_s, "right") for back_s in (_MEAN_S, 0))
        return np.where(known, (sums[last] - sums[first]) / np.maximum(last - first, 1), np.nan)
