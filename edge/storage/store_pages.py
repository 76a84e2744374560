"""Reads the history's rows straight from the pages of its file, many at a time.

SQLite gives up at the first damaged page and hands over one value at a time. This reads every page that is
whole, several times as fast, and writes nothing. The layout is that of https://sqlite.org/fileformat2.html.
"""

import os
import re
import struct
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

PAGE_BYTES = 4096
_PAGES_AT_ONCE = 256
_TABLE_LEAF = 13
_NULL, _FLOAT, _ZERO, _ONE, _FIRST_TEXT = 0, 7, 8, 9, 13  # serial types; 1 to 6 are integers
_VALUE_BYTES = np.array([0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0, *(n // 2 for n in range(2 * PAGE_BYTES))])
_LATEST_S = 10**10
_SCHEMA = re.compile(rb"CREATE TABLE history \((id INTEGER PRIMARY KEY[\w\s,]+)\)")


class Rows(NamedTuple):
    pages: Integers  # the page that holds each row
    ids: Integers
    time_s: Integers
    columns: dict[str, NDArray[Any]]  # those asked for; NaN or None is unknown
    filled: set[str]  # the columns that hold anything


class StorePages:
    """`first_columns` stand in for the table's description if that is damaged too. Raises OSError."""

    def __init__(self, path: Path, first_columns: Sequence[str]) -> None:
        self._file = path.open("rb", buffering=0)
        self._newer = _committed_pages(Path(f"{path}-wal"))
        self._count = max([-(-os.fstat(self._file.fileno()).st_size // PAGE_BYTES), *self._newer])
        schema = _SCHEMA.search(self._page(1))
        self._names = [part.split()[0] for part in schema[1].decode().split(",")] if schema else first_columns

    def close(self) -> None:
        self._file.close()

    def page_groups(self) -> Iterator[list[int]]:
        """All pages that are in use, a few at a time."""
        free = self._free_pages()
        for first in range(2, self._count + 1, _PAGES_AT_ONCE):
            numbers = range(first, min(first + _PAGES_AT_ONCE, self._count + 1))
            yield [number for number in numbers if number not in free]

    def rows(self, page_numbers: Sequence[int], wanted: Collection[str] | None = None) -> Rows:
        """The rows of these pages that are consistent in themselves, in no particular order."""
        content = b"".join([*map(self._page, page_numbers), bytes(2 * PAGE_BYTES)])
        octets = np.frombuffer(content, np.uint8)
        page, start = _cells(octets, len(page_numbers))
        size, at = _varint(octets, start)
        ids, body = _varint(octets, at)
        header_size, at = _varint(octets, body)
        whole = (header_size <= size) & (body + size <= (page + 1) * PAGE_BYTES) & (ids > 0)
        page, ids, at, end = page[whole], ids[whole], at[whole], (body + size)[whole]
        value_at = header_end = (body + header_size)[whole]
        words = np.ndarray((len(content) - 7,), ">i8", content, strides=(1,))  # one at every byte
        columns, kinds = {}, {}
        place = 0
        while (present := at < header_end).any() and place < 500:  # older rows lack the newer columns
            kind, after = _varint(octets, at)
            kind, at = np.minimum(kind, len(_VALUE_BYTES) - 1) * present, np.where(present, after, at)
            if kind.any():
                lengths = _VALUE_BYTES[kind]
                if place < len(self._names):
                    name = self._names[place]
                    kinds[name] = kind
                    if name == "time_s" or wanted is None or name in wanted:
                        columns[name] = (
                            _texts(content, kind, value_at, lengths)
                            if name == "weather"
                            else _numbers(words[value_at], kind, lengths)
                        )
                value_at = np.minimum(value_at + lengths, end + 1)
            place += 1
        time_s = columns.pop("time_s", np.full(len(ids), np.nan))
        good = (value_at == end) & (time_s >= 0) & (time_s < _LATEST_S)
        keep = slice(None) if good.all() else good
        return Rows(
            np.asarray(page_numbers, np.int64)[page[keep]],
            ids[keep],
            time_s[keep].astype(np.int64),
            {name: values[keep] for name, values in columns.items()},
            {name for name, kind in kinds.items() if kind[keep].any()},
        )

    def _page(self, number: int) -> bytes:
        if number in self._newer:
            return self._newer[number]
        try:
            page = os.pread(self._file.fileno(), PAGE_BYTES, (number - 1) * PAGE_BYTES)
        except OSError:  # a bad sector
            page = b""
        return page if len(page) == PAGE_BYTES else bytes(PAGE_BYTES)

    def _free_pages(self) -> set[int]:
        """They may still hold rows that were deleted."""
        free: set[int] = set()
        header = self._page(1)
        trunk, total = struct.unpack_from(">II", header, 32)
        while 1 < trunk <= self._count and trunk not in free:
            following, count, *leaves = struct.unpack(f">{PAGE_BYTES // 4}I", self._page(trunk))
            free |= {trunk, *leaves[:count]}
            trunk = following
        return free if len(free) == total else set()  # a damaged list might name pages that are in use


def _committed_pages(path: Path) -> dict[int, bytes]:
    """The pages in the write-ahead log, which are newer than those in the file."""
    try:
        log = path.read_bytes()
    except FileNotFoundError:
        return {}
    committed: dict[int, bytes] = {}
    pending: dict[int, bytes] = {}
    order = ">" if log[3:4] == b"\x83" else "<"
    before = log[24:32]
    for at in range(32, len(log) - PAGE_BYTES - 23, PAGE_BYTES + 24):
        number, page_count, salt, checksum = struct.unpack_from(">II8s8s", log, at)
        if salt != log[16:24]:  # left from before the log was last started afresh
            continue
        page = log[at + 24 : at + 24 + PAGE_BYTES]
        low, high = struct.unpack(">II", before)
        for first, second in struct.iter_unpack(f"{order}II", log[at : at + 8] + page):
            low = (low + first + high) & 0xFFFFFFFF
            high = (high + second + low) & 0xFFFFFFFF
        before = checksum
        if struct.pack(">II", low, high) == checksum:
            pending[number] = page
            if page_count:
                committed |= pending
                pending = {}
    return committed


def _cells(octets: NDArray[np.uint8], page_count: int) -> tuple[Integers, Integers]:
    """The page and the position of each row."""
    heads = octets[: page_count * PAGE_BYTES].reshape(page_count, PAGE_BYTES)[:, :5].astype(np.int64)
    counts = (heads[:, 3] << 8 | heads[:, 4]) * (heads[:, 0] == _TABLE_LEAF)
    counts[counts > PAGE_BYTES // 8] = 0
    page = np.repeat(np.arange(page_count), counts)
    pointer = page * PAGE_BYTES + 8 + 2 * (np.arange(len(page)) - (counts.cumsum() - counts)[page])
    offset = octets[pointer].astype(np.int64) << 8 | octets[pointer + 1]
    return page, page * PAGE_BYTES + np.minimum(offset, PAGE_BYTES)


def _varint(octets: NDArray[np.uint8], at: Integers) -> tuple[Integers, Integers]:
    """The values, of up to five bytes, and the positions after them."""
    octet = octets[at]
    value, after, more = (octet & 127).astype(np.int64), at + 1, octet > 127
    for _ in range(4):
        if not more.any():
            break
        octet = octets[after]
        value, after = np.where(more, value << 7 | octet & 127, value), after + more
        more &= octet > 127
    return value, after


def _numbers(words: Integers, kind: Integers, lengths: Integers) -> NDArray[np.float64]:
    words = words.astype(np.int64)
    whole = np.where(kind >= _ZERO, kind - _ZERO, words >> (64 - 8 * lengths & 63))
    numbers = np.where(kind == _FLOAT, words.view(np.float64), whole)
    numbers[(kind == _NULL) | (kind > _ONE)] = np.nan
    return numbers


def _texts(content: bytes, kind: Integers, at: Integers, lengths: Integers) -> NDArray[np.object_]:
    texts = np.where(kind == _FIRST_TEXT, np.array("", object), np.array(None))
    rows = np.flatnonzero((kind > _FIRST_TEXT) & (kind % 2 == 1))
    spans = zip(at[rows].tolist(), (at + lengths)[rows].tolist(), strict=True)
    texts[rows] = [content[start:end].decode(errors="replace") for start, end in spans]
    return texts
