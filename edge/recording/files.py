"""Opening and reading recordings."""

import bz2
import gzip
import logging
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from edge.core.inputs import Input, decode_input
from edge.errors import UserError

MAX_LINE_BYTES = 4 * 2**20

log = logging.getLogger(__name__)
_OPENERS: dict[str, Callable[..., Any]] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}


def open_recording(path: Path, mode: str = "rb") -> IO[bytes]:
    """Compressed or not, as the name's ending says."""
    file: IO[bytes] = _OPENERS.get(path.suffix.lower(), open)(path, mode)
    return file


def read_recording(path: Path) -> Iterator[Input]:
    """A recording that a power cut ended in mid-line is read as far as it goes."""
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
        except EOFError:
            log.warning("%s is cut short after line %d", path, number)
        except (ValueError, RecursionError) as error:
            if number == 1 or line.endswith((b"\n", b"}")) or len(line) == MAX_LINE_BYTES:
                raise UserError(f"{path}, line {number}: not a line of a recording: {error}") from None
            log.warning("%s is cut short in line %d", path, number)
        except (OSError, lzma.LZMAError, zlib.error) as error:
            raise UserError(f"{path}: cannot be read after line {number}: {error}") from None
