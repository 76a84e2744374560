"""Files of JSON lines that only grow. Each addition is a gzip member, so damage costs only that one."""

import gzip
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

Line = TypeVar("Line")

_MEMBER_START = b"\x1f\x8b\x08"
_MOST_MEMBER_BYTES = 16 * 2**20
_CHUNK_BYTES = 2**13


def pack_lines(lines: Iterable[object]) -> bytes:
    return gzip.compress(msgspec.json.Encoder().encode_lines(lines), 6, mtime=0)


def append_member(path: Path, member: bytes) -> int:
    """Returns the file's size before. Raises OSError, and then leaves no fragment if it can."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o666)
    with os.fdopen(descriptor, "ab", 0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            while member:
                member = member[file.write(member) :]
            os.fdatasync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
    return size


def read_members(path: Path, offset: int = 0) -> Iterator[bytes]:
    """Every member that passes its checksum. A file that is absent has none."""
    try:
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return
    while (start := content.find(_MEMBER_START, offset)) >= 0:
        unpacker, text, end = zlib.decompressobj(31), b"", start
        try:
            while not unpacker.eof and end < len(content) and len(text) < _MOST_MEMBER_BYTES:
                text += unpacker.decompress(content[end : end + _CHUNK_BYTES])
                end = min(end + _CHUNK_BYTES, len(content))
        except zlib.error:
            pass
        if unpacker.eof:
            yield text
        offset = end - len(unpacker.unused_data) if unpacker.eof else start + 1


def read_lines(path: Path, decode_lines: Callable[[bytes], list[Line]], offset: int = 0) -> Iterator[Line]:
    for text in read_members(path, offset):
        try:
            yield from decode_lines(text)
        except (msgspec.DecodeError, UnicodeDecodeError):
            continue
