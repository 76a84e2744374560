"""Some rows of a sheet, read by column as numbers, times or weather."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from edge.errors import UserError
from edge.nowcast.history import Floats
from exporter.archives.batches import Context, map_distinct
from exporter.archives.dates import find_date_order, is_unix_time, read_stamps
from exporter.archives.numbers import decimal_marks, find_unit, read_number, units_of
from exporter.archives.options import DateOrder
from exporter.archives.weather import read_weather
from exporter.archives.zones import find_zone, to_utc

_EARLIEST_S, _LATEST_S = -2_208_988_800, 4_102_444_800  # 1900 and 2100
_CELLS_AS_EVIDENCE = 10_000
_NOT_OF_A_NAME = re.compile(r"[\W_]")


@lru_cache(maxsize=4096)
def heading_key(name: str) -> str:
    """`Visibility (m)` and `visibility_m` are the same heading."""
    return _NOT_OF_A_NAME.sub("", name.lower())


def encoding_problem(names: Sequence[str]) -> str:
    """The end of a message about headings that did not match, if they were not read as they were written."""
    spoiled = next((name for name in names if "\ufffd" in name), None)
    return (
        ""
        if spoiled is None
        else f". The heading {spoiled[:40]!r} is not UTF-8 text: save the file as CSV UTF-8"
    )


@dataclass
class Heading:
    """A sheet's column names, and how it writes its values as far as its rows have shown."""

    names: list[str]
    delimiter: str
    decimal: str | None = None
    date_order: DateOrder | None = None
    unix_time: bool | None = None

    @cached_property
    def keys(self) -> list[str]:
        return [key for key in map(heading_key, self.names) if key]

    def find(self, *names: str) -> str | None:
        """The first of these names that the sheet has."""
        return next((name for name in names if heading_key(name) in self.keys), None)

    def positions(self, name: str) -> list[int]:
        return [at for at, own in enumerate(self.names) if heading_key(own) == heading_key(name)]


@dataclass
class Cells:
    heading: Heading
    cells: list[str]  # row after row
    line_numbers: list[int]
    context: Context

    def column(self, at: int) -> list[str]:
        return self.cells[at :: len(self.heading.names)]

    def texts(self, name: str | None) -> list[str]:
        """All empty if there is no such column."""
        columns = [self.column(at) for at in self.heading.positions(name)] if name else []
        if any(column != columns[0] for column in columns[1:]):
            raise UserError(f"it has {len(columns)} different columns called {name}: rename all but one")
        return columns[0] if columns else [""] * len(self.line_numbers)

    def numbers(
        self,
        name: str | None,
        quantity: str,
        unit: str | None = None,
        codes: Mapping[str, float] | None = None,
        flags: str = "",
    ) -> Floats:
        """A column in the quantity's own unit.

        `codes` are upper-case words with their value in `unit`; `flags` are letters that may follow a number.
        """
        unit = unit or next(iter(units_of(quantity)))
        texts = self.texts(name)
        decimal = cache(partial(self._decimal_mark, texts))

        def convert(text: str) -> float:
            if codes and (code := text.strip().upper()) in codes:
                return codes[code]
            try:
                number = read_number(text.rstrip(flags), unit, decimal)
            except UserError as error:
                raise UserError(f"line {self.line_numbers[texts.index(text)]}, {name}: {error}") from error
            return -math.inf if number is None else number

        values = map_distinct(convert, texts)
        if len(unreadable := np.flatnonzero(values == -math.inf)):
            example = f"{texts[unreadable[0]][:30]!r} on line {self.line_numbers[unreadable[0]]}"
            if len(unreadable) > max(2, np.isfinite(values).sum()):
                raise UserError(f"{name} should hold numbers in {unit}, but has {example}")
            self.context.account.reject(quantity, "not a number", example, len(unreadable))
            values[unreadable] = np.nan
        factor, offset = find_unit(quantity, unit)
        return values * factor + offset

    def degrees(self, *names: str) -> Floats:
        """A latitude or longitude, from the first of these columns that there is."""
        texts = self.texts(self.heading.find(*names))
        return map_distinct(read_degrees, texts)

    def weather(self, name: str | None, read: Callable[[str], str | None] = read_weather) -> list[str]:
        texts = self.texts(name)
        codes = {text: read(text) for text in dict.fromkeys(texts)}
        if unreadable := [text for text in texts if codes[text] is None]:
            self.context.account.reject(
                "weather", "not a weather code", repr(unreadable[0][:30]), len(unreadable)
            )
        return [codes[text] or "" for text in texts]

    def times(self, names: Sequence[str], zone: str | None, standard_time: bool = False) -> Floats:
        """UTC from one column, or from several read in a row. `zone` is that of times without an offset."""
        columns = [self.texts(name) for name in names]
        texts = columns[0] if len(columns) == 1 else _joined(columns)
        heading, account = self.heading, self.context.account
        heading.date_order = heading.date_order or self.context.options.date_order or find_date_order(texts)
        if heading.unix_time is None:
            heading.unix_time = is_unix_time(texts)
        clock_s, offset_s = read_stamps(texts, heading.date_order, bool(heading.unix_time))
        clock_s[(clock_s < _EARLIEST_S) | (clock_s > _LATEST_S)] = np.nan
        if unreadable := [
            row for row in np.flatnonzero(np.isnan(clock_s)).tolist() if self._holds_anything(row)
        ]:
            example = f"{texts[unreadable[0]][:40]!r} on line {self.line_numbers[unreadable[0]]}"
            if len(unreadable) > max(5, len(texts) / 4):
                raise UserError(f"{example} is not a time: write times like 2024-01-31 06:00")
            account.skip("no readable time", example, len(unreadable))
        time_s: Floats = clock_s - offset_s
        if (local := np.isnan(offset_s) & ~np.isnan(clock_s)).any():
            if zone is None:
                clock = "local standard time" if standard_time else "a zone that it does not name"
                raise UserError(f"its times are in {clock}: give --timezone, like UTC, UTC-8 or Asia/Kolkata")
            time_s[local] = to_utc(clock_s[local], find_zone(zone), standard_time)
            if len(doubtful := np.flatnonzero(local & np.isnan(time_s))):
                account.skip("in the hour that repeats in autumn", texts[doubtful[0]], len(doubtful))
        return time_s

    def _holds_anything(self, row: int) -> bool:
        width = len(self.heading.names)
        return any(map(str.strip, self.cells[row * width : (row + 1) * width]))

    def _decimal_mark(self, texts: list[str]) -> str | None:
        """What the column proves, or else what the rest of the sheet does."""
        if self.heading.decimal:
            return self.heading.decimal
        marks = decimal_marks(set(texts)) or self._sheet_marks
        if marks:
            return next(iter(marks)) if len(marks) == 1 else None
        points_only = not any("," in text for text in set(texts))
        return "." if points_only and self.heading.delimiter != ";" else None

    @cached_property
    def _sheet_marks(self) -> set[str]:
        return decimal_marks(set(self.cells[:_CELLS_AS_EVIDENCE]))


def read_degrees(text: str) -> float:
    number = read_number(text.replace(",", "."), "", lambda: ".")
    return math.nan if number is None else number


def _joined(columns: list[list[str]]) -> list[str]:
    """A row that lacks one part of its time has none: it is not at midnight."""
    if len(columns) == 2 and any(len(text) > 2 and text.isdigit() for text in columns[1]):
        # Clock times like 0030, from which a spreadsheet has taken the zeros.
        columns = [columns[0], [text.zfill(4) if text.isdigit() else text for text in columns[1]]]
    return [" ".join(parts) if all(parts) else "" for parts in zip(*columns, strict=True)]
