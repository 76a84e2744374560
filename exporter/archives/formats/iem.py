"""CSV from the Iowa Environmental Mesonet's ASOS archive, which is also what `fetch` writes."""

import re
from collections.abc import Iterator

from edge.met.metar_groups import CLEAR_SKIES, COVER_OKTAS
from exporter.archives.batches import Batch, Context, Rank
from exporter.archives.cells import Cells
from exporter.archives.documents import Document
from exporter.archives.formats.metar_column import reports_in
from exporter.archives.sheets import Sheet, find_sheet
from exporter.archives.sky import sky_columns
from exporter.archives.stations import identifier
from exporter.archives.steps import restore_steps

_COLUMNS = {
    "tmpf": ("temperature_c", "F"),
    "tmpc": ("temperature_c", "C"),
    "dwpf": ("dewpoint_c", "F"),
    "dwpc": ("dewpoint_c", "C"),
    "relh": ("humidity_pct", "%"),
    "drct": ("wind_direction_deg", "deg"),
    "sped": ("wind_speed_ms", "mph"),
    "sknt": ("wind_speed_ms", "kt"),
    "gust": ("wind_gust_ms", "kt"),
    "gust_mph": ("wind_gust_ms", "mph"),
    "alti": ("pressure_hpa", "inHg"),
    "vsby": ("visibility_m", "mi"),
}
_OKTAS = COVER_OKTAS | dict.fromkeys(CLEAR_SKIES, 0)
_WITHOUT_K = re.compile(r"[A-Z0-9]{3} \d{6}Z")
_ZONE_COMMENT = re.compile(r"#DEBUG: Time Zone\s+-> (\S+)")


def read(document: Document, context: Context) -> Iterator[Batch] | None:
    sheet = find_sheet(
        document, lambda keys: {"station", "valid"} <= keys and bool(keys & {"metar", *_COLUMNS})
    )
    return _batches(sheet, context) if sheet else None


def _batches(sheet: Sheet, context: Context) -> Iterator[Batch]:
    # The service writes `valid` in whatever zone was asked for, and the plain CSV does not say which.
    comment = _ZONE_COMMENT.search("".join(sheet.document.head))
    zone = comment[1] if comment else context.options.timezone
    valid_at = sheet.heading.positions("valid")[0]
    for cells in sheet.chunks(context):
        if reports_at := sheet.heading.positions("metar"):
            texts = [f"K{text}" if _WITHOUT_K.match(text) else text for text in cells.column(reports_at[0])]
            yield reports_in(cells, texts, [valid_at], stations_in(cells))
        else:
            context.account.note(
                "without the metar column, reports that the Mesonet has rebuilt cannot be told from real ones"
            )
            yield _decoded(cells, zone)


def stations_in(cells: Cells) -> list[str]:
    """The service drops the K of American ICAO codes."""
    texts = cells.texts("station")
    names = {text: identifier(text) for text in set(texts)}
    codes = {text: f"K{name}" if len(name) == 3 else name for text, name in names.items()}
    return [codes[text] for text in texts]


def _decoded(cells: Cells, zone: str | None) -> Batch:
    columns = {
        quantity: cells.numbers(name, quantity, unit)
        for name, (quantity, unit) in _COLUMNS.items()
        if cells.heading.find(name)
    }
    if "visibility_m" in columns:
        columns["visibility_m"] = restore_steps(columns["visibility_m"])
    layers = [
        zip(
            cells.texts(f"skyc{layer}"),
            cells.numbers(f"skyl{layer}", "cloud_base_m", "ft").tolist(),
            strict=True,
        )
        for layer in range(1, 5)
    ]
    columns |= sky_columns(
        [(_OKTAS[cover.strip()], base_m) for cover, base_m in sky if cover.strip() in _OKTAS]
        for sky in zip(*layers, strict=True)
    )
    return Batch(
        cells.times(["valid"], zone),
        columns,
        weather=cells.weather("wxcodes") if cells.heading.find("wxcodes") else None,
        stations=stations_in(cells),
        latitude=cells.degrees("lat"),
        longitude=cells.degrees("lon"),
        ranks=Rank.REPORT,
    )
