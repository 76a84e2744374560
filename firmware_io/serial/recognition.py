"""Works out from raw bytes which instrument is speaking, and in which character format.

The port is read with eight data bits. A seven-bit sender's parity bit then arrives as the top bit of
each byte, so every character format can be tried on the same bytes.
"""

import re
from collections.abc import Sequence

import msgspec

from firmware_io.instruments.drivers import DRIVERS
from firmware_io.instruments.framing import Framer
from firmware_io.instruments.instrument import FrameError
from firmware_io.readings import Reading
from firmware_io.serial.settings import SensorSettings

_TOP_BIT = {
    "8N1": [0] * 128,
    "7E1": [code.bit_count() % 2 for code in range(128)],
    "7O1": [1 - code.bit_count() % 2 for code in range(128)],
    "7N2": [1] * 128,
}
_TEXT = re.compile(rb"[ -~\t\r\n\x01-\x05]")


def on_wire(text: bytes, line_format: str) -> bytes:
    """The eight-bit bytes that a receiver with this format takes for `text`."""
    return bytes(code | _TOP_BIT[line_format][code] << 7 for code in text)


def _table(line_format: str) -> bytes:
    """The reverse of `on_wire`. A byte that this format cannot have sent becomes NUL."""
    table = bytearray(256)
    for code, byte in enumerate(on_wire(bytes(range(128)), line_format)):
        table[byte] = code
    return bytes(table)


_TABLES = {line_format: _table(line_format) for line_format in _TOP_BIT}


class Identification(msgspec.Struct, frozen=True):
    driver: str
    line_format: str
    checksum: bool
    address: str | None
    reading: Reading


class Recogniser:
    """Runs every driver, in every character format, over the bytes heard at one speed."""

    def __init__(self, drivers: Sequence[str]) -> None:
        candidates = [
            SensorSettings(name=name, driver=name, port="-", line_format=line_format, checksum=checksum)
            for line_format in _TABLES
            for name in drivers
            for checksum in (False, True)[: 1 + ("checksum" in DRIVERS[name].options)]
        ]
        instruments = [DRIVERS[settings.driver].build(settings) for settings in candidates]
        self._listeners = [
            (settings, instrument, Framer(instrument.framing))
            for settings, instrument in zip(candidates, instruments, strict=True)
        ]
        self.heard = b""
        self.advice: str | None = (
            None  # about an instrument that is known, but set up so that it cannot be read
        )

    def feed(self, data: bytes) -> list[Identification]:
        """Measurements. The first driver to find one is the only one heard from then on."""
        self.heard = (self.heard + data)[-4096:]
        for settings, instrument, framer in self._listeners:
            line_format = settings.line_settings[1]
            identifications = []
            for frame in framer.feed(data.translate(_TABLES[line_format])):
                if not isinstance(frame, bytes):
                    continue
                try:
                    reading = instrument.decode(frame)
                except FrameError as error:
                    if error.reason == "unsupported":
                        self.advice = f"driver {settings.driver} says: {error}"
                    continue
                if reading.values:
                    address = (instrument.address_of(frame) or b"").decode("ascii", "replace")
                    is_usable = re.fullmatch(DRIVERS[settings.driver].address_pattern, address)
                    identifications.append(
                        Identification(
                            settings.driver,
                            line_format,
                            settings.checksum,
                            address if is_usable else None,
                            reading,
                        )
                    )
            if identifications:
                self._listeners = [(settings, instrument, framer)]
                return identifications
        return []

    def text(self) -> tuple[str, bytes] | None:
        """The character format and the text, if what was heard is text. At a wrong speed it is not."""
        for line_format, table in _TABLES.items():
            text = self.heard.translate(table)
            if text and len(_TEXT.findall(text)) >= 0.95 * len(text):
                return line_format, text
        return None
