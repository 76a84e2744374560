"""Finds the speed of a port and the instruments on it, by listening and by asking for measurements."""

import contextlib
import re
import time
from collections.abc import Callable, Iterator, Sequence

import msgspec

from firmware_io.errors import DeviceError
from firmware_io.instruments.drivers import DRIVERS
from firmware_io.instruments.framing import excerpt
from firmware_io.serial.port import Port
from firmware_io.serial.recognition import Identification, Recogniser, on_wire
from firmware_io.serial.settings import SensorSettings

SPEEDS = (9600, 300, 19200, 4800, 1200, 38400, 2400, 115200, 57600, 600)  # the likeliest first
RECOGNISABLE = tuple(name for name in DRIVERS if name != "text")
FIRST_LISTEN_S = 17.0  # most instruments that send by themselves do so at least every 15 s
ANSWER_BEGINS_S = 0.4
_QUIET_S = 0.3
_GLITCH_BYTES = 2  # as many may come of opening a silent port
_POLL_INTERVAL_S = 15.0


class Poll(msgspec.Struct, frozen=True):
    request: bytes
    address: str | None


class Probe:
    """Nothing is sent on a line that is in use: another system may be polling there."""

    def __init__(
        self,
        port: str,
        say: Callable[[str], None],
        *,
        baud: int | None = None,
        drivers: Sequence[str] = RECOGNISABLE,
        addresses: Sequence[str] = (),
        wait_s: float = 75,
        may_poll: bool = True,
    ) -> None:
        self._port = port
        self._say = say
        self._has_speed = not port.startswith("socket://")  # there the device server's own settings hold
        self._speeds = (baud,) if baud else SPEEDS if self._has_speed else SPEEDS[:1]
        self._drivers = drivers
        self._addresses = addresses
        self._wait_s = wait_s
        self._may_poll = may_poll

    def run(self) -> list[SensorSettings]:
        """The settings of each sensor found. Raises DeviceError, with advice, if there is none."""
        sensors = self._listen(min(FIRST_LISTEN_S, self._wait_s))
        if not sensors and self._may_poll:
            sensors = self._poll()
        if not sensors and self._wait_s > FIRST_LISTEN_S:
            sensors = self._listen(self._wait_s)
        if not sensors:
            raise DeviceError(
                f"nothing was heard on {self._port}: check power and wiring (swap the two data wires); "
                "give --address if the sensor has an id, or a longer --wait if it sends rarely"
            )
        return sensors

    def _listen(self, first_wait_s: float) -> list[SensorSettings]:
        """Empty if the line is silent. Bytes sent at any speed arrive at any other, if only as noise."""
        is_in_use = False
        for baud in self._speeds:
            wait_s = self._wait_s if is_in_use else first_wait_s
            self._say(f"Listening{self._at(baud)} for up to {wait_s:g} s")
            with Port(self._port, baud, "8N1") as port:
                # A port opened in mid-character reads noise until the burst ends, even at the right speed.
                port.skip_burst()
                recogniser = Recogniser(self._drivers)
                if identifications := _identify(
                    port, recogniser, wait_s, 1 if is_in_use else _GLITCH_BYTES + 1
                ):
                    return self._watch(port, recogniser, baud, identifications, [])
            if len(recogniser.heard) <= _GLITCH_BYTES and not is_in_use:
                return []
            is_in_use = True
            self._explain_text(recogniser, baud)
        raise DeviceError(
            f"only noise was heard on {self._port}: swap the two data wires, check that the adapter suits "
            "the sensor (RS-232 or RS-485), or give an unusual speed with --baud or on the device server"
        )

    def _explain_text(self, recogniser: Recogniser, baud: int) -> None:
        """Raises if the speed is plainly right, though no driver has found a measurement."""
        line_format, text = recogniser.text() or ("", b"")
        lines = [line for line in re.split(rb"[\r\n]+", text)[:-1] if line.strip()]
        if lines and len(text) >= 8:
            advice = recogniser.advice or 'no driver knows it; use driver "text" with a pattern'
            raise DeviceError(f"heard {excerpt(lines[-1])}{self._at(baud)} {line_format}: {advice}")

    def _poll(self) -> list[SensorSettings]:
        self._say("The line is silent; asking for measurements")
        for baud, line_format, drivers in self._poll_rounds():
            self._say(f"Polling{self._at(baud)} {line_format}")
            with Port(self._port, baud, "8N1") as port:
                recogniser = Recogniser(self._drivers)
                for driver in drivers:
                    polls = self._polls(driver, line_format)
                    for poll in polls:
                        if identifications := _ask(port, recogniser, poll, baud):
                            return self._watch(
                                port, recogniser, baud, identifications, polls[polls.index(poll) :]
                            )
        return []

    def _poll_rounds(self) -> Iterator[tuple[int, str, list[str]]]:
        """Each instrument at its factory settings, and only then at the others."""
        # An NMEA query holds an asterisk, which puts a Gill sensor into its configuration mode.
        drivers = [name for name in self._drivers if name != "nmea" or len(self._drivers) == 1]
        for at_factory_settings in (True, False):
            for baud in self._speeds:
                for line_format in ("8N1", "7E1") if self._has_speed else ("8N1",):
                    if chosen := [
                        name
                        for name in drivers
                        if ((DRIVERS[name].baud, DRIVERS[name].line_format) == (baud, line_format))
                        == at_factory_settings
                    ]:
                        yield baud, line_format, chosen

    def _polls(self, driver: str, line_format: str) -> list[Poll]:
        return [
            Poll(on_wire(request, line_format), address)
            for address in self._addresses or (None,)
            if address is None or re.fullmatch(DRIVERS[driver].address_pattern, address)
            for request in DRIVERS[driver]
            .build(SensorSettings(name=driver, driver=driver, port=self._port, address=address))
            .polls()
        ]

    def _watch(
        self,
        port: Port,
        recogniser: Recogniser,
        baud: int,
        identifications: list[Identification],
        polls: list[Poll],
    ) -> list[SensorSettings]:
        """Show values until the first unit has spoken three times, by when its neighbours have too."""
        first = identifications[0]
        self._say(f"Found {DRIVERS[first.driver].title}{self._at(baud)} {first.line_format}")
        units: dict[str | None, int] = {}

        def note(identifications: list[Identification], polled_address: str | None = None) -> None:
            for identification in identifications:
                # One NMEA device may speak as several talkers.
                address = (
                    None if identification.driver == "nmea" else identification.address or polled_address
                )
                units[address] = units.get(address, 0) + 1
                self._say(describe(identification))

        note(identifications, polls[0].address if polls else None)
        until_s = time.monotonic() + min(FIRST_LISTEN_S, self._wait_s)
        with contextlib.suppress(KeyboardInterrupt):
            while max(units.values()) < 3 and time.monotonic() < until_s:
                for poll in polls:
                    time.sleep(_QUIET_S)
                    note(_ask(port, recogniser, poll, baud), poll.address)
                if not polls:
                    note(recogniser.feed(port.read(_QUIET_S)))
        needs_address = len(units) > 1 or bool(polls and polls[0].address)
        return [self._settings(first, baud, address, needs_address, bool(polls)) for address in units]

    def _settings(
        self,
        identification: Identification,
        baud: int,
        address: str | None,
        needs_address: bool,
        is_polled: bool,
    ) -> SensorSettings:
        driver = DRIVERS[identification.driver]
        name = "visibility" if driver.measures_visibility else identification.driver
        return SensorSettings(
            name=f"{name}_{address}" if needs_address and address else name,
            driver=identification.driver,
            port=self._port,
            baud=baud if self._has_speed else None,
            line_format=identification.line_format if self._has_speed else None,
            address=address if needs_address else None,
            poll_interval_s=_POLL_INTERVAL_S if is_polled else 0 if driver.poll_interval_s else None,
            checksum=identification.checksum,
        )

    def _at(self, baud: int) -> str:
        return f" at {baud} baud" if self._has_speed else ""


def _ask(port: Port, recogniser: Recogniser, poll: Poll, baud: int) -> list[Identification]:
    port.write(poll.request)
    sending_s = 10 * len(poll.request) / baud
    return _identify(port, recogniser, sending_s + ANSWER_BEGINS_S, noise_bytes=None)


def _identify(
    port: Port, recogniser: Recogniser, wait_s: float, noise_bytes: int | None
) -> list[Identification]:
    """Read until a measurement comes, the time is up, or a burst of `noise_bytes` shows a wrong speed."""
    now_s = heard_s = time.monotonic()
    until_s = now_s + wait_s
    # A frame that is under way may finish; a ceilometer's takes 17 s at 2400 baud.
    while now_s < until_s or (recogniser.heard and now_s - heard_s < _QUIET_S and now_s < until_s + 20):
        data = port.read(min(_QUIET_S, wait_s) / 3)
        now_s = time.monotonic()
        if data:
            heard_s = now_s
            if identifications := recogniser.feed(data):
                return identifications
        if noise_bytes is None or len(recogniser.heard) < (64 if now_s - heard_s < _QUIET_S else noise_bytes):
            continue
        found = recogniser.text()
        if found is None or (b"\x01" not in found[1] and max(map(found[1].count, b"\r\n")) > 24):
            break  # noise, or line after line that no driver knows
    return []


def describe(identification: Identification) -> str:
    reading = identification.reading
    parts = [
        f"{name} {'unknown' if value is None else f'{value:g}'}" for name, value in reading.values.items()
    ]
    parts += [f"weather {reading.weather}"] if reading.weather else []
    parts += [f"WARNING: {warning}" for warning in reading.warnings]
    parts += [f"FAULT: {reading.fault}"] if reading.fault else []
    return f"  {f'unit {identification.address}: ' if identification.address else ''}{', '.join(parts)}"
