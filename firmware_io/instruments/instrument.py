"""What every instrument's module provides."""

import re
from abc import ABC, abstractmethod
from typing import ClassVar

from firmware_io.instruments.framing import Framing
from firmware_io.instruments.settings import ProtocolSettings
from firmware_io.readings import Reading, Values

_NUMBER = re.compile(rb"[-+]?\d{1,7}(?:\.\d{0,8})?")


class FrameError(Exception):
    def __init__(self, detail: str, reason: str = "garbled") -> None:
        super().__init__(detail)
        self.reason = reason


class Instrument(ABC):
    """Both directions of one sensor's protocol, without I/O."""

    framing: ClassVar[Framing]
    # True where a visibility has no checksum to show that two part frames were joined.
    can_be_spliced = False
    farthest_m = 100_000  # no sensor that speaks this protocol reports a higher visibility

    def __init__(self, settings: ProtocolSettings) -> None:
        self.settings = settings
        self.address = None if settings.address is None else str(settings.address).encode()

    @abstractmethod
    def address_of(self, frame: bytes) -> bytes | None:
        """The unit that sent a frame, written as in `address`; None if the frame does not say."""

    @abstractmethod
    def decode(self, frame: bytes) -> Reading:
        """Read the bytes between the start and end delimiters, or raise FrameError."""

    @abstractmethod
    def polls(self) -> list[bytes]:
        """The requests that fetch one round of measurements. They change nothing in the instrument."""

    @abstractmethod
    def encode(self, values: Values) -> bytes:
        """A whole message as the instrument would send it."""


def number(field: bytes) -> float | None:
    """A field already known to be a number or, for unknown, slashes."""
    return None if field.startswith(b"/") else float(field)


def checked_number(field: bytes, factor: float = 1) -> float | None:
    """A field that should be a number or, for unknown, empty or slashes."""
    if _NUMBER.fullmatch(field):
        return float(field) * factor
    if field.strip(b"/"):
        raise FrameError("a value is not a number")
    return None


def slashed(value: float | None, width: int, decimals: int = 0, fill: str = "") -> str:
    """The reverse of `number`, right-aligned."""
    return "/" * width if value is None else f"{value:{fill}{width}.{decimals}f}"


def capped(value: float | None, limit: float) -> float | None:
    return None if value is None else min(value, limit)
