"""Cuts a stream of bytes into frames, however the bytes were grouped on arrival."""

import re

import msgspec

from firmware_io.readings import Rejected

LINE_ENDS = b"\r\n"
_TOLERATED_STRAY_BYTES = 16  # a modem's carrier adds a few around each frame


class Framing(msgspec.Struct, frozen=True):
    start: bytes | None  # a regular expression; None for plain lines
    ends: bytes  # any one of these bytes ends a frame
    limit: int = 2048


def excerpt(data: bytes) -> str:
    """Foreign bytes, short and printable, for a message."""
    return repr(data[:60])[1:] + ("..." if len(data) > 60 else "")


class Framer:
    """Gives the bytes between a start and an end delimiter, and never holds more than the limit."""

    def __init__(self, framing: Framing) -> None:
        self._split_at_ends = re.compile(b"[" + framing.ends + b"]").split
        self._split_at_starts = re.compile(framing.start).split if framing.start else None
        self._limit = framing.limit
        self.reset()

    def reset(self) -> None:
        self._part = bytearray()
        self._overflowed = False

    @property
    def is_inside_frame(self) -> bool:
        return len(self._split_at_starts(self._part)) > 1 if self._split_at_starts else bool(self._part)

    def feed(self, data: bytes) -> list[bytes | Rejected]:
        found: list[bytes | Rejected] = []
        *ended, rest = self._split_at_ends(data)
        for piece in ended:
            if self._part:
                piece = bytes(self._part) + piece
                self._part.clear()
            if piece:
                self._take(piece, found)
            self._overflowed = False
        self._part += rest
        if len(self._part) > 2 * self._limit:
            found.append(Rejected("noise", f"no frame ends in {excerpt(bytes(self._part))}"))
            del self._part[: -self._limit - 1]  # a frame may have begun in the rest
            self._overflowed = True
        return found

    def _take(self, piece: bytes, found: list[bytes | Rejected]) -> None:
        if self._split_at_starts:
            stray, *begun = self._split_at_starts(piece)
            if not begun:
                if stray.strip():
                    found.append(Rejected("cut", f"a frame has no start: {excerpt(stray.strip())}"))
                return
            if len(stray) > _TOLERATED_STRAY_BYTES and not self._overflowed:
                found.append(Rejected("noise", f"bytes outside any frame: {excerpt(stray)}"))
            piece = begun.pop()
            for unfinished in begun:
                found.append(Rejected("cut", f"a frame has no end: {excerpt(unfinished)}"))
        if len(piece) > self._limit:
            found.append(Rejected("noise", f"a frame is over {self._limit} bytes long: {excerpt(piece)}"))
        else:
            found.append(piece)
