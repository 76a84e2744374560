"""The table of drivers. An instrument's module is imported only when it is used."""

import importlib

import msgspec

from firmware_io.instruments.instrument import Instrument
from firmware_io.instruments.settings import ProtocolSettings
from firmware_io.readings import Values


class Driver(msgspec.Struct, frozen=True):
    implementation: str  # module.Class, under firmware_io.instruments
    title: str
    baud: int
    line_format: str
    address_pattern: str
    measures_visibility: bool = False
    messages: tuple[int, ...] = ()
    poll_interval_s: float = 0  # set for instruments that leave the factory silent
    options: tuple[str, ...] = ()  # the settings that only some drivers take

    def build(self, settings: ProtocolSettings) -> Instrument:
        module, name = self.implementation.split(".")
        kind: type[Instrument] = getattr(importlib.import_module(f"firmware_io.instruments.{module}"), name)
        return kind(settings)

    def encode(self, values: Values, settings: ProtocolSettings) -> bytes:
        """The bytes that this instrument would send for these values."""
        return self.build(settings).encode(values)


_ONE = "[0-9A-Za-z]"
_ONE_OR_TWO = _ONE + "{1,2}"

DRIVERS: dict[str, Driver] = {
    "fd12": Driver("fd12.Fd12", "Vaisala FD12 or FD12P", 300, "7E1", _ONE_OR_TWO, True, (0, 1, 2, 7)),
    "pwd": Driver("pwd.Pwd", "Vaisala PWD", 9600, "7E1", _ONE_OR_TWO, True, (0, 1, 2, 7), poll_interval_s=15),
    "lt31": Driver("lt31.Lt31", "Vaisala LT31", 9600, "8N1", _ONE, True, (1, 2, 4)),
    "fs11": Driver("fs11.Fs11", "Vaisala FS11, FS11P or FD70", 9600, "8N1", _ONE, True, (1, 2, 4, 5, 12)),
    "mitras": Driver("mitras.Mitras", "Vaisala MITRAS", 300, "7E1", _ONE, True, (5, 6)),
    "campbell": Driver(
        "campbell.Campbell", "Campbell CS120A or CS125", 38400, "8N1", "[0-9]", True, (*range(12), 14)
    ),
    "biral": Driver(
        "biral.Biral", "Biral SWS or VPF", 9600, "8N1", "[0-9]{1,2}", True, options=("checksum",)
    ),
    "cl31": Driver("cl31.Cl31", "Vaisala CL31 or CL51", 19200, "8N1", _ONE, False, (1, 2)),
    "ct25k": Driver("ct25k.Ct25k", "Vaisala CT25K", 2400, "7E1", _ONE, False, (1, 6)),
    "wxt": Driver("wxt.Wxt", "Vaisala WXT", 19200, "8N1", _ONE, False, (0, 1, 2, 3), options=("checksum",)),
    "nmea": Driver("nmea.Nmea", "NMEA 0183 wind or weather sensor", 4800, "8N1", "[A-Z]{2}"),
    "gill": Driver(
        "gill.Gill", "Gill anemometer or MaxiMet", 9600, "8N1", "[A-Z]", options=("fields", "scale")
    ),
    "ptu": Driver("ptu.Ptu", "Vaisala PTB, PTU or HMP", 4800, "7E1", "0|[1-9][0-9]{0,2}"),
    "text": Driver(
        "text.Text",
        "line of text",
        9600,
        "8N1",
        _ONE + "+",
        options=("pattern", "poll", "scale", "light_steps"),
    ),
}
