"""One `[[sensor]]` table of site.toml."""

import re
from typing import Annotated

import msgspec
from msgspec import Meta

from firmware_io.errors import DeviceError
from firmware_io.instruments.drivers import DRIVERS
from firmware_io.instruments.settings import ProtocolSettings, ShortText

_OPTIONS = ("checksum", "fields", "pattern", "poll", "scale", "light_steps")


def check_port(port: str) -> None:
    """pyserial would ignore a login, and errors, which are published, would repeat it."""
    if re.search(r"://.*(@|[?&](pass|pwd))", port, re.IGNORECASE):
        raise DeviceError("a port's URL takes no login: write socket://HOST:PORT or rfc2217://HOST:PORT")
    if re.fullmatch(r"[\w.-]+:\d+", port):
        raise DeviceError(f"for a serial device server, write the port as socket://{port}")


class SensorSettings(ProtocolSettings, frozen=True, kw_only=True):
    """Whatever is left out is the instrument's factory setting."""

    name: Annotated[str, Meta(min_length=1, max_length=64)]
    driver: str
    port: ShortText
    baud: Annotated[int, Meta(ge=50, le=1_000_000)] | None = None
    line_format: str | None = None

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "driver", self.driver.lower())  # type plates say FD12
        try:
            self._check()
        except ValueError as mistake:
            raise DeviceError(f"sensor {self.name!r}: {mistake}") from None

    def _check(self) -> None:
        check_port(self.port)
        driver = DRIVERS.get(self.driver)
        if driver is None:
            raise DeviceError(f"there is no driver {self.driver!r}; choose from {', '.join(DRIVERS)}")
        if self.line_format is not None and not re.fullmatch("[78][NEO][12]", self.line_format.upper()):
            raise DeviceError(
                f"line_format {self.line_format!r} is not data bits, parity and stop bits, such as 7E1 or 8N1"
            )
        if self.address is not None and not re.fullmatch(driver.address_pattern, str(self.address)):
            raise DeviceError(
                f"a {driver.title} cannot have address {self.address!r}; it must fit {driver.address_pattern}"
            )
        if self.message is not None and self.message not in driver.messages:
            remedy = f"choose from {list(driver.messages)}" if driver.messages else "leave message out"
            raise DeviceError(f"driver {self.driver} does not read message {self.message}; {remedy}")
        for option in _OPTIONS:
            if getattr(self, option) and option not in driver.options:
                raise DeviceError(f"driver {self.driver} takes no {option}; leave it out")
        driver.build(self)  # the instrument checks its own options

    @property
    def measures_visibility(self) -> bool:
        return DRIVERS[self.driver].measures_visibility or "{mor_1min_m}" in (self.pattern or "")

    @property
    def line_settings(self) -> tuple[int, str]:
        """Speed and character format, such as (300, "7E1")."""
        driver = DRIVERS[self.driver]
        return self.baud or driver.baud, (self.line_format or driver.line_format).upper()

    @property
    def polled_every_s(self) -> float:
        """Seconds between polls; 0 for a sensor that sends by itself."""
        return DRIVERS[self.driver].poll_interval_s if self.poll_interval_s is None else self.poll_interval_s
