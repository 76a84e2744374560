"""The table of archive formats, which are told apart by their content."""

import re
from collections.abc import Callable, Iterator

from exporter.archives.batches import Batch, Context
from exporter.archives.cells import encoding_problem, heading_key
from exporter.archives.documents import Document
from exporter.archives.formats import (
    environment_canada,
    ghcnh,
    iem,
    iem_minutes,
    isd,
    lcd,
    mapped,
    metar_column,
    metar_text,
    table,
)
from exporter.archives.sheets import HEADER_WITHIN_LINES, split_head

# A reader looks at the document's head, and gives None if it is of another format.
Reader = Callable[[Document, Context], Iterator[Batch] | None]

MAPPED = "column map"
# The first that fits is used, so those that may quote METAR reports come before the METAR readers.
FORMATS: dict[str, Reader] = {
    MAPPED: mapped.read,
    "table": table.read,
    "Iowa Environmental Mesonet, 1-minute ASOS": iem_minutes.read,
    "Iowa Environmental Mesonet": iem.read,
    "NOAA ISD": isd.read,
    "NOAA LCD": lcd.read,
    "NOAA GHCNh": ghcnh.read,
    "Environment Canada": environment_canada.read,
    "METAR column": metar_column.read,
    "METAR text": metar_text.read,
}

_DATED = re.compile(r"\d[-/.]\d\d?[-/.]\d|\b(?:19|20)\d{6}|\d:\d\d")


def recognise(document: Document, context: Context) -> tuple[str, Iterator[Batch]] | None:
    for name, read in FORMATS.items():
        if (batches := read(document, context)) is not None:
            return name, batches
    return None


def holds_observations(document: Document) -> bool:
    """Whether a file of no known format is data all the same, unlike a licence or a sheet of notes."""
    return sum(bool(_DATED.search(line)) for line in document.head) > max(2, len(document.head) / 2)


def why_unknown(document: Document, context: Context) -> str:
    if not any(line.strip() for line in document.head):
        return "it is empty, or is not text"
    rows = [row.cells for row in split_head(document)]
    if not rows or (
        len(rows) < len(document.head[:HEADER_WITHIN_LINES]) / 2 and not holds_observations(document)
    ):
        return f"it is neither a table nor METAR text: it begins {''.join(document.head).strip()[:40]!r}"
    widest = max(rows, key=lambda cells: sum(map(bool, map(heading_key, cells))))
    found = repr(", ".join(cell.strip() for cell in widest[:8])[:160] + ", ..." * (len(widest) > 8))
    if cause := encoding_problem(widest):
        return f"its columns ({found}) are not recognised{cause}"
    if len(rows) == 1:
        return f"it has no rows beneath {found}"
    if context.column_map:
        return (
            f"it lacks the column map's time column, {context.column_map.time_columns[0]!r}: it has {found}"
        )
    return f"its columns ({found}) are of no known format: describe them in a column map, with --columns"
