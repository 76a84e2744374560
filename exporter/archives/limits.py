"""How much a file may unpack to. The limits lie above a century of reports or decades of minute values."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

from edge.errors import UserError

BLOCK_BYTES = 1 << 20
MAX_FILES = 100_000
MAX_NESTING = 3
MAX_LINE_CHARS = 65_536
MAX_ROWS = 20_000_000
MAX_UNPACKED_BYTES = 8_000_000_000
MAX_IN_MEMORY_BYTES = 500_000_000
MAX_EXPANSION = 200  # real archives pack to between a fifth and a thirtieth
ANY_EXPANSION_BYTES = 50_000_000


@dataclass
class SizeGuard:
    """What one file on disk has unpacked to so far. Past a limit it raises UserError."""

    packed_bytes: int
    show_progress: Callable[[], object]
    unpacked_bytes: int = 0
    lines: int = 0
    files: int = 0

    def check_zip(self, files: int, declared_bytes: int) -> None:
        """Refuse a zip by its table of contents, before any of it is unpacked."""
        self.files += files
        if self.files > MAX_FILES:
            raise UserError(f"it holds more than {MAX_FILES:,} files: split it")
        self._check(self.unpacked_bytes + declared_bytes)

    def add(self, size_bytes: int, lines: int) -> None:
        self.unpacked_bytes += size_bytes
        self.lines += lines
        if self.lines > MAX_ROWS:
            raise UserError(f"it has more than {MAX_ROWS:,} lines: split it, or keep one row a minute")
        self._check(self.unpacked_bytes)

    def measure(self, stream: IO[bytes]) -> None:
        """Measure text before it is parsed: unpacking is so much faster that a bomb is refused at once."""
        self._check(self.packed_bytes)
        while block := stream.read(BLOCK_BYTES):
            self.add(len(block), block.count(b"\n") or block.count(b"\r"))
        stream.seek(0)

    def _check(self, size_bytes: int) -> None:
        if size_bytes > MAX_UNPACKED_BYTES:
            raise UserError(f"it holds more than {MAX_UNPACKED_BYTES // 10**9} GB: split it")
        if size_bytes > max(ANY_EXPANSION_BYTES, MAX_EXPANSION * self.packed_bytes):
            raise UserError(
                f"it unpacks to more than {MAX_EXPANSION} times its size, which observations do not: "
                "if it is genuine, unpack it first"
            )


def in_memory(stream: IO[bytes], size_guard: SizeGuard | None = None) -> io.BufferedReader:
    """A copy in which one can seek, of a pipe or of a zip within something else."""
    copy = io.BytesIO()
    while block := stream.read(BLOCK_BYTES):
        copy.write(block)
        if size_guard:
            size_guard.add(len(block), 0)
        if copy.tell() > MAX_IN_MEMORY_BYTES:
            raise UserError(f"it is over {MAX_IN_MEMORY_BYTES // 10**6} MB: save it as a file of its own")
    copy.seek(0)
    return io.BufferedReader(copy)
