"""The instrument's end of a pseudo serial port, for simulators and for playing recordings."""

import contextlib
import os
import re
import select
import termios
import tty
from pathlib import Path
from typing import Self

_SPEEDS = {getattr(termios, name): int(name[1:]) for name in dir(termios) if re.fullmatch(r"B\d+", name)}


class PseudoTerminal:
    """`path` is what a program opens as its port: `link` if given, which then stands in for a by-id name."""

    def __init__(self, link: Path | None = None) -> None:
        if link and link.exists() and not link.is_symlink():
            raise FileExistsError(f"{link} exists and is not a link: choose another name for the port")
        # The far end stays open here too, or reads would fail whenever no program has the port open.
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self._device = os.ttyname(self._far)
        self._link = link
        self._is_open = True
        self.path = str(link or self._device)
        if link:
            link.unlink(missing_ok=True)
            link.symlink_to(self._device)

    def write(self, data: bytes) -> int:
        """Send what fits and say how much. As on a wire, bytes that nobody reads are lost."""
        try:
            return os.write(self._near, data)
        except BlockingIOError:
            return 0

    def read(self, timeout_s: float = 0) -> bytes:
        """What the program has sent, such as polls."""
        return os.read(self._near, 4096) if select.select([self._near], [], [], timeout_s)[0] else b""

    @property
    def baud(self) -> int | None:
        """The speed that the program has set."""
        return _SPEEDS.get(termios.tcgetattr(self._far)[4])

    def close(self) -> None:
        if not self._is_open:
            return
        self._is_open = False
        with contextlib.suppress(OSError):
            if self._link and str(self._link.readlink()) == self._device:
                self._link.unlink()
        os.close(self._near)
        os.close(self._far)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
