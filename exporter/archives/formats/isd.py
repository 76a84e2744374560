"""NOAA's Integrated Surface Database, as fixed-width records or as its `global-hourly` CSV."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from edge.met.metar_groups import UNLIMITED_M
from exporter.archives.account import Account
from exporter.archives.batches import ROWS_AT_ONCE, Batch, Context
from exporter.archives.dates import read_stamp
from exporter.archives.documents import Document
from exporter.archives.noaa import ERRONEOUS, rank_of, weather_of_synop
from exporter.archives.reports import prefer_reports
from exporter.archives.sheets import Sheet, find_sheet

_CONTROL = re.compile(
    r"\d{4}(?P<station>\w{6}\d{5})(?P<time>\d{12}).(?P<latitude>[-+]\d{5})(?P<longitude>[-+]\d{6})"
    r"(?P<type>.{5}).{14}(?P<values>.{45}.*)",
    re.ASCII,
)
_MANDATORY = ("WND", "CIG", "VIS", "TMP", "DEW", "SLP")
_ADDITIONAL = ("GF1", "MA1", "MW1", "OC1")
# A pattern for the value and its quality code, and the value's divisor. Missing values are all nines.
_FIELDS = {
    name: (re.compile(pattern, re.ASCII).match, divisor)
    for name, pattern, divisor in (
        ("wind_direction_deg", r"(\d{3})(.)", 1),
        ("wind_speed_ms", r".{5}(\d{4})(.)", 10),
        ("ceiling_m", r".{10}(\d{5})(.)", 1),
        ("visibility_m", r".{18}(\d{6})(.)", 1),
        ("temperature_c", r".{27}([-+]\d{4})(.)", 10),
        ("dewpoint_c", r".{33}([-+]\d{4})(.)", 10),
        ("cloud_oktas", r".{45}.*?GF1(0\d)\d\d(.)", 1),
        ("cloud_base_m", r".{45}.*?GF1\d{4}.\d\d.\d\d.(\d{5})(.)", 1),
        ("pressure_hpa", r".{45}.*?MA1(\d{5})(.)", 10),
        ("station_pressure_hpa", r".{45}.*?MA1\d{5}.(\d{5})(.)", 10),
        ("wind_gust_ms", r".{45}.*?OC1(\d{4})(.)", 10),
    )
}
_PRESENT_WEATHER = re.compile(r"MW1(\d\d)", re.ASCII)
_CAVOK_AT = 17
_NO_CEILING_M = 22_000


def read(document: Document, context: Context) -> Iterator[Batch] | None:
    if any(map(_CONTROL.match, document.head[:5])):
        return _fixed_width(document.lines, context.account)
    sheet = find_sheet(document, {"station", "date", "wnd", "vis", "tmp"}.issubset)
    return _delimited(sheet, context) if sheet else None


def _fixed_width(lines: Iterator[str], account: Account) -> Iterator[Batch]:
    while block := list(islice(lines, ROWS_AT_ONCE)):
        records, times_s = [], []
        for line in filter(str.strip, block):
            if (record := _CONTROL.match(line)) and (stamp := read_stamp(record["time"], None)):
                records.append(record)
                times_s.append(stamp[0])
            else:
                account.skip("not an ISD record", repr(line[:40]))
        batch = Batch(
            np.array(times_s, np.float64),
            {},
            stations=[record["station"] for record in records],
            latitude=np.array([int(record["latitude"]) / 1000 for record in records]),
            longitude=np.array([int(record["longitude"]) / 1000 for record in records]),
        )
        sections = [record["values"].partition("EQD")[0].partition("REM") for record in records]
        values, remarks = ([section[at] for section in sections] for at in (0, 2))
        yield _filled(batch, [record["type"] for record in records], values, remarks, account)


def _delimited(sheet: Sheet, context: Context) -> Iterator[Batch]:
    """The CSV holds the fixed-width record's fields, with commas between them."""
    for cells in sheet.chunks(context):
        fields = [cells.texts(name) for name in _MANDATORY]
        fields += [[text and name + text for text in cells.texts(name)] for name in _ADDITIONAL]
        batch = Batch(
            cells.times(["DATE"], "UTC"),
            {},
            stations=cells.texts("STATION"),
            latitude=cells.degrees("LATITUDE"),
            longitude=cells.degrees("LONGITUDE"),
        )
        values = ["".join(row).replace(",", "") for row in zip(*fields, strict=True)]
        yield _filled(batch, cells.texts("REPORT_TYPE"), values, cells.texts("REM"), context.account)


def _filled(
    batch: Batch, types: Iterable[str], values: list[str], remarks: list[str], account: Account
) -> Batch:
    columns = batch.columns
    erroneous = {name: np.zeros(len(values), bool) for name in _FIELDS}
    for name, (match, divisor) in _FIELDS.items():
        numbers = []
        for row, field in enumerate(map(match, values)):
            known = field and field[1].strip("+9")
            if field and known and field[2] in ERRONEOUS:
                account.reject(name, "marked erroneous by NOAA", field[1], 1)
                erroneous[name][row] = True
            numbers.append(
                int(field[1]) / divisor if field and known and field[2] not in ERRONEOUS else math.nan
            )
        columns[name] = np.array(numbers)
    cavok = np.array([text[_CAVOK_AT : _CAVOK_AT + 1] == "Y" for text in values], bool)
    columns["visibility_m"][cavok & np.isnan(columns["visibility_m"]) & ~erroneous["visibility_m"]] = (
        UNLIMITED_M
    )
    columns["ceiling_m"][columns["ceiling_m"] == _NO_CEILING_M] = math.inf
    columns["cloud_oktas"] = np.minimum(columns["cloud_oktas"], 8)  # 9 is an obscured sky
    batch.weather = [
        weather_of_synop(int(code[1])) if code else "" for code in map(_PRESENT_WEATHER.search, values)
    ]
    batch.ranks = rank_of(types, batch, account)
    prefer_reports(batch, remarks, account, erroneous)
    return batch
