"""An open serial port or pyserial URL, with errors that say how to mend them."""

import contextlib
import errno
import fcntl
import os
import select
import socket
import termios
import time
from pathlib import Path
from typing import Self

import serial

_READ_SIZE = 4096
_PAUSE_S = 0.1  # three characters at 300 baud
_LONGEST_BURST_S = 3.0
_UNSELECTABLE_WAIT_S = 0.5


class Port:
    """Opened exclusively. Every failure is an OSError whose text names the cause and the remedy."""

    def __init__(self, name: str, baud: int, line_format: str) -> None:
        self._name = name
        self._is_url = "://" in name
        # Pseudo-terminals have no parity, and fail when asked for it a second time.
        self._is_pseudo = os.path.realpath(name).startswith("/dev/pts/")
        if self._is_pseudo:
            line_format = "8N1"
        try:
            self._serial = serial.serial_for_url(
                name,
                baudrate=baud,
                bytesize=int(line_format[0]),
                parity=line_format[1],
                stopbits=int(line_format[2]),
                timeout=_UNSELECTABLE_WAIT_S,
                exclusive=True,
            )
        except (OSError, ValueError, termios.error) as error:
            raise OSError(self._explain(error, f"{baud} baud {line_format}")) from error
        self._descriptor: int | None = None
        with contextlib.suppress(OSError):  # rfc2217:// and loop:// have none
            self._descriptor = self._serial.fileno()
        try:
            self._guard()
        except (OSError, termios.error) as error:
            self.close()
            raise OSError(self._lost()) from error

    def _guard(self) -> None:
        if connection := getattr(self._serial, "_socket", None):
            # Without these, a device server that has restarted looks merely silent.
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for option, value in (("TCP_KEEPIDLE", 10), ("TCP_KEEPINTVL", 5), ("TCP_KEEPCNT", 3)):
                if hasattr(socket, option):
                    connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
        elif self._descriptor is not None:
            # pyserial turns the checking of parity and stop bits off, and they are all that guards an FD12.
            # With INPCK alone a damaged character arrives as NUL, which spoils its frame.
            attributes = termios.tcgetattr(self._descriptor)
            attributes[0] = (attributes[0] | termios.INPCK) & ~(termios.IGNPAR | termios.BRKINT)
            termios.tcsetattr(self._descriptor, termios.TCSANOW, attributes)
            # pyserial's lock stops only programs that ask for it. On a pseudo-terminal this would outlive us.
            if not self._is_pseudo:
                fcntl.ioctl(self._descriptor, termios.TIOCEXCL)

    def read(self, timeout_s: float, interrupt: int | None = None) -> bytes:
        """What has arrived, as soon as anything has. A readable `interrupt` descriptor ends the wait."""
        try:
            if self._descriptor is None:
                # Changing the timeout would renegotiate the line, so this wait has a fixed length.
                first = self._serial.read(1)
                return first + self._serial.read(min(self._serial.in_waiting, _READ_SIZE))
            watched = [self._descriptor] if interrupt is None else [self._descriptor, interrupt]
            if self._descriptor not in select.select(watched, [], [], max(timeout_s, 0))[0]:
                return b""
            if data := os.read(self._descriptor, _READ_SIZE):
                return data
        except BlockingIOError:
            return b""
        except OSError as error:
            raise OSError(self._lost()) from error
        raise OSError(self._lost())

    def skip_burst(self, ends: bytes = b"") -> None:
        """Discard what was under way when the port opened: up to a pause, or to one of the `ends` bytes."""
        until_s = time.monotonic() + _LONGEST_BURST_S
        while (data := self.read(_PAUSE_S)) and data[-1] not in ends and time.monotonic() < until_s:
            pass

    def write(self, data: bytes) -> None:
        """Send a short request. It is dropped if the port has stopped taking bytes."""
        try:
            if self._descriptor is None:
                self._serial.write(data)
            else:
                with contextlib.suppress(BlockingIOError):
                    os.write(self._descriptor, data)
        except OSError as error:
            raise OSError(self._lost()) from error

    def check_attached(self) -> None:
        """Fail if the name now leads to another device, which a handle on the old one would never show."""
        if self._is_url or self._descriptor is None:
            return
        with contextlib.suppress(OSError):
            if os.path.samestat(Path(self._name).stat(), os.fstat(self._descriptor)):
                return
        raise OSError(self._lost())

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._serial.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _shown(self) -> str:
        scheme, mark, rest = self._name.partition("://")
        return scheme + mark + rest.rpartition("@")[2]

    def _lost(self) -> str:
        if self._is_url:
            return f"{self._shown} dropped the connection: check the device server and the network"
        if holder := _holder(self._name):
            return f"{self._name} was unplugged, or {holder} is reading it too: check the cable, or stop that"
        return f"{self._name} was unplugged or has failed: check the adapter and its cable"

    def _explain(self, error: Exception, line_settings: str) -> str:
        name, number = self._shown, getattr(error, "errno", None)
        if self._is_url:
            cause = error.__context__
            if isinstance(error, ValueError) or isinstance(cause, TypeError | ValueError | KeyError):
                return f"{name} is not a port's URL: write socket://HOST:PORT or rfc2217://HOST:PORT"
            why = getattr(cause, "strerror", None) or str(cause or error).split(" [")[0]
            return f"cannot connect to {name} ({why}): check the device server, its address and its mode"
        if number in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
            return f"{name} is not there: plug the adapter in, or look up its name in /dev/serial/by-id"
        if number in (errno.EACCES, errno.EPERM):
            return f"no permission to open {name}: add the user to the port's group, usually dialout"
        if number in (errno.EAGAIN, errno.EBUSY):
            return f"{name} is held by {_holder(name) or 'another program'}: stop it, or use another port"
        if isinstance(error, ValueError | termios.error):
            return f"{name} refuses {line_settings}: check baud and line_format, or try another adapter"
        return f"{name} is not a working serial port: look up the adapter's name in /dev/serial/by-id"


def _holder(name: str) -> str | None:
    """Another process that has this device open, as far as this user may see."""
    device = os.path.realpath(name)
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int(process.name) != os.getpid() and any(
                str(descriptor.readlink()) == device for descriptor in (process / "fd").iterdir()
            ):
                return f"{(process / 'comm').read_text().strip()} (process {process.name})"
    return None
