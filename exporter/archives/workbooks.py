"""Excel worksheets as lines of tab-separated text, so that every reader of CSV reads them too."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from typing import IO, Any

from edge.errors import UserError
from exporter.archives.limits import MAX_LINE_CHARS, SizeGuard

_EXCEL_ROWS = 1_048_576
_MAX_COLUMNS = 1024


@contextmanager
def _opening() -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except (SyntaxError, LookupError, TypeError, AttributeError, ValueError) as error:  # openpyxl on bad XML
        raise UserError(f"the workbook is damaged ({error}): save it again, or as CSV") from error


def worksheets(stream: IO[bytes], size_guard: SizeGuard) -> list[tuple[str, Iterator[str]]]:
    """The title and lines of each visible sheet."""
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which do not matter
    with _opening():
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    return [(sheet.title, _lines(sheet, size_guard)) for sheet in workbook if sheet.sheet_state == "visible"]


def _lines(sheet: Any, size_guard: SizeGuard) -> Iterator[str]:
    sheet.reset_dimensions()  # some programs declare too few rows, and formatting declares far too many
    with _opening():
        for number, row in enumerate(sheet.values, 1):
            line = "\t".join(map(_text, row[:_MAX_COLUMNS])).rstrip("\t") + "\n"
            if number > _EXCEL_ROWS or len(line) > MAX_LINE_CHARS:
                raise UserError(
                    f"row {number} is beyond {_EXCEL_ROWS:,} rows or {MAX_LINE_CHARS:,} characters"
                )
            size_guard.add(len(line) + len(row), 1)
            if number % 1000 == 0:
                size_guard.show_progress()
            yield line


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        # An exponent keeps 1.234 from looking like a thousand and more.
        doubtful = abs(value) < 1000 and repr(value)[-4:-3] == "."
        return f"{value!r}e0" if doubtful else repr(value).removesuffix(".0")
    if isinstance(value, datetime):
        # Excel counts in fractions of a day.
        rounded = (value + timedelta(seconds=0.5)).replace(microsecond=0)
        return rounded.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, time):
        value = datetime.combine(datetime.min.date(), value) - datetime.min  # noqa: DTZ901
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return " ".join(str(value).replace('"', "").split())
