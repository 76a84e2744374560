"""What the service asks of Linux and tells systemd."""

import contextlib
import ctypes
import os
import socket
import time

_TIME_ERROR = 5
_STEP_S = 2.0  # NTP slews anything much smaller


def clock_synchronised() -> bool:
    """The kernel's own status, whichever of timesyncd, chrony and ntpd keeps the time."""
    if not hasattr(time, "CLOCK_BOOTTIME"):  # not Linux
        return False
    read_only_query = ctypes.create_string_buffer(256)  # a zeroed struct timex
    return ctypes.CDLL(None).adjtimex(read_only_query) not in (-1, _TIME_ERROR)


class StepDetector:
    """Notices the system clock being set, against the time since boot, which cannot be."""

    def __init__(self) -> None:
        self._steady = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
        self._offset_s = time.time() - time.clock_gettime(self._steady)

    def step_s(self) -> float:
        """The step since the last call, or zero."""
        before_s = time.clock_gettime(self._steady)
        offset_s = time.time() - before_s
        if time.clock_gettime(self._steady) - before_s > _STEP_S / 2:  # interrupted between the readings
            return 0
        step_s, self._offset_s = offset_s - self._offset_s, offset_s
        return step_s if abs(step_s) >= _STEP_S else 0


def notify(message: str) -> None:
    """sd_notify(3). It does nothing outside systemd."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, contextlib.suppress(OSError):
            channel.sendto(
                message.encode(), socket.MSG_DONTWAIT, address.replace("@", "\0", address[0] == "@")
            )


def watchdog_interval_s() -> float:
    """How often to feed the watchdog: three times within its limit."""
    return int(os.environ.get("WATCHDOG_USEC", 90 * 10**6)) / 3e6
