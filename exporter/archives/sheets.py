"""Delimited text: finds the header, whatever stands above it, and hands out the rows beneath."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice, repeat
from typing import NamedTuple

from edge.errors import UserError
from exporter.archives.account import Account
from exporter.archives.batches import ROWS_AT_ONCE, Context
from exporter.archives.cells import Cells, Heading, heading_key
from exporter.archives.documents import Document

HEADER_WITHIN_LINES = 50
_DELIMITERS = ",;\t|"
_CELLS_AT_ONCE = 300_000
_STAMP_WIDTHS = (1, 3)  # a date in one cell, or in three


class HeadRow(NamedTuple):
    number: int  # counted from zero among the document's lines
    delimiter: str
    cells: list[str]
    keys: set[str]


@dataclass
class Sheet:
    document: Document
    heading: Heading
    first_row: int

    def chunks(self, context: Context) -> Iterator[Cells]:
        lines = islice(self.document.lines, self.first_row, None)
        done = self.first_row
        while block := list(islice(lines, min(ROWS_AT_ONCE, _CELLS_AT_ONCE // len(self.heading.names)))):
            if cells := self._split_plainly(block):
                line_numbers = list(range(done + 1, done + len(block) + 1))
                done += len(block)
            else:
                cells, line_numbers, done = self._parse(block, lines, done, context.account)
            if cells:
                yield Cells(self.heading, cells, line_numbers, context)

    def _split_plainly(self, block: list[str]) -> list[str] | None:
        """Several times faster than `_parse`, for lines that need none of its care."""
        delimiter, names = self.heading.delimiter, self.heading.names
        text = "".join(block)
        if (
            any(mark in text for mark in ('"', "#", f"{delimiter}  ", max(names, key=len)))
            or not text.endswith("\n")
            or set(map(str.count, block, repeat(delimiter))) != {len(names) - 1}
        ):
            return None
        return text[:-1].replace("\n", delimiter).replace(f"{delimiter} ", delimiter).split(delimiter)

    def _parse(
        self, block: list[str], more: Iterator[str], done: int, account: Account
    ) -> tuple[list[str], list[int], int]:
        """The cells, each row's line, and the lines read so far: a quoted cell may run past the block."""
        delimiter, width = self.heading.delimiter, len(self.heading.names)
        reader = csv.reader(chain(block, more), delimiter=delimiter, skipinitialspace=True)
        cells: list[str] = []
        line_numbers = []
        while reader.line_num < len(block):
            line = done + reader.line_num + 1
            try:
                row = next(reader)
            except csv.Error as error:
                raise UserError(
                    f"line {line} is not CSV ({error}): look for a stray quotation mark"
                ) from error
            if done + reader.line_num > line and any(
                cell.count(delimiter) >= width - 1 for cell in row if "\n" in cell
            ):
                raise UserError(f"line {line} opens a quotation mark that is never closed: remove it")
            if not any(row) or row[0].startswith("#") or self._repeats_header(row, line):
                continue
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise UserError(
                    f"line {line} has {len(row)} cells under {width} headings: "
                    f"put quotation marks around values that hold {delimiter!r}"
                )
            if 1 < len(row) < width and line == done + len(block) and not block[-1].endswith("\n"):
                account.skip("cut off at the end of the file", f"line {line}")
                continue
            cells += row if len(row) == width else (row + [""] * width)[:width]
            line_numbers.append(line)
        return cells, line_numbers, done + reader.line_num

    def _repeats_header(self, row: list[str], line: int) -> bool:
        """Files joined end to end repeat their header, perhaps with its byte-order mark."""
        first = row[0].strip('\ufeff" ')
        if not first or first != self.heading.names[0].strip():
            return False
        if [key for key in map(heading_key, row) if key] != self.heading.keys:
            raise UserError(f"line {line} starts a table with other columns: put it in a file of its own")
        return True


@lru_cache(maxsize=1)  # every format looks at the same document in turn
def split_head(document: Document) -> list[HeadRow]:
    """Each of the first lines, split at each delimiter that it holds."""
    rows = []
    for number, line in enumerate(document.head[:HEADER_WITHIN_LINES]):
        for delimiter in sorted(filter(line.__contains__, _DELIMITERS), key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            rows.append(HeadRow(number, delimiter, cells, set(map(heading_key, cells))))
    return rows


def find_sheet(document: Document, is_header: Callable[[set[str]], bool]) -> Sheet | None:
    """`is_header` is shown each line's cells as `heading_key` spells them."""
    for number, delimiter, names, keys in split_head(document):
        if is_header(keys):
            return Sheet(document, Heading(names, delimiter), number + 1)
    return None


def find_dated_reports(
    document: Document, is_report: Callable[[str], object], is_its_date: Callable[[str, str], object]
) -> tuple[Sheet, int, range] | None:
    """A sheet with whole reports in one column, that column, and the columns of their dates."""
    header: dict[str, list[str]] = {}
    for number, delimiter, row, _ in split_head(document):
        report_at = next(
            (at for at, cell in enumerate(row) if is_report(" ".join(cell.upper().split()))), None
        )
        if report_at is None:
            if len(row) >= len(header.get(delimiter, [])) and not any(cell[:1].isdigit() for cell in row):
                header[delimiter] = row
            continue
        for width in _STAMP_WIDTHS:
            for at in range(len(row) - width + 1):
                if is_its_date(" ".join(row[at : at + width]), row[report_at]):
                    names = header.get(delimiter, [])
                    names = names if len(names) >= len(row) else [f"column {n + 1}" for n in range(len(row))]
                    return (
                        Sheet(document, Heading(names, delimiter), number),
                        report_at,
                        range(at, at + width),
                    )
    return None
