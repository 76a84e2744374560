"""Opening and reading recordings."""

import bz2
import gzip
import logging
import lzma
import shutil
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

import msgspec

from edge.core.inputs import Input, decode_input
from edge.errors import UserError
from edge.files import replacing
from edge.storage.input_log import Checkpoint, Line, Setup

MAX_LINE_BYTES = 4 * 2**20

log = logging.getLogger(__name__)
_OPENERS: dict[str, Callable[..., Any]] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}
_PACKERS: dict[str, Callable[[bytes], bytes]] = {
    ".xz": partial(lzma.compress, preset=0),
    ".gz": gzip.compress,
    ".bz2": partial(bz2.compress, compresslevel=1),
}
_decode_note: Callable[[bytes], Setup | Checkpoint] = msgspec.json.Decoder(Setup | Checkpoint).decode


class NewRecording:
    """Each write is a whole compressed stream, so a kill loses nothing. A clean end packs them into one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pack = _PACKERS.get(path.suffix.lower())
        self._file = path.open("xb")

    def write(self, lines: bytes) -> None:
        self._file.write(self._pack(lines) if self._pack else lines)
        self._file.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._file.close()
        if self._pack and not failure:
            with (
                replacing(self._path) as draft,
                open_recording(self._path) as loose,
                _OPENERS[self._path.suffix.lower()](draft, "wb") as packed,
            ):
                shutil.copyfileobj(loose, packed)


def open_recording(path: Path, mode: str = "rb") -> IO[bytes]:
    """Compressed or not, as the name's ending says."""
    file: IO[bytes] = _OPENERS.get(path.suffix.lower(), open)(path, mode)
    return file


def read_recording(path: Path) -> Iterator[Input]:
    """A recording that a power cut ended in mid-line is read as far as it goes."""
    return (line for line in read_log(path) if not isinstance(line, Setup | Checkpoint))


def read_log(path: Path) -> Iterator[Line]:
    """With the service's notes on what it was running on."""
    number = 0
    with open_recording(path) as file:
        try:
            while line := file.readline(MAX_LINE_BYTES):
                number += 1
                if len(line) == MAX_LINE_BYTES:
                    raise UserError("longer than 4 MB")
                text = line.removeprefix(b"\xef\xbb\xbf").strip()
                if text and (item := decode_input(text)):
                    yield item
                elif text and msgspec.json.decode(text)["kind"] in ("setup", "checkpoint"):
                    yield _decode_note(text)
        except EOFError:
            log.warning("%s is cut short after line %d", path, number)
        except (ValueError, RecursionError) as error:
            if number == 1 or line.endswith((b"\n", b"}")) or len(line) == MAX_LINE_BYTES:
                raise UserError(f"{path}, line {number}: not a line of a recording: {error}") from None
            log.warning("%s is cut short in line %d", path, number)
        except (OSError, lzma.LZMAError, zlib.error) as error:
            raise UserError(f"{path}: cannot be read after line {number}: {error}") from None
