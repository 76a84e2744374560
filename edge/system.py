"""What the service asks of Linux and tells systemd."""

import contextlib
import ctypes
import os
import socket
import sys
import time
from pathlib import Path

_TIME_ERROR = 5
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # from malloc.h
_STEADY_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_C_LIBRARY = ctypes.CDLL(None)
STEP_S = 2.0  # NTP slews anything much smaller


def clock_synchronised() -> bool:
    """The kernel's own status, whichever of timesyncd, chrony and ntpd keeps the time."""
    if not hasattr(time, "CLOCK_BOOTTIME"):  # not Linux
        return False
    read_only_query = ctypes.create_string_buffer(256)  # a zeroed struct timex
    return _C_LIBRARY.adjtimex(read_only_query) not in (-1, _TIME_ERROR)


def use_one_heap() -> None:
    """Call it before any thread starts. glibc would give each thread a heap that keeps its largest size."""
    if hasattr(_C_LIBRARY, "mallopt"):
        _C_LIBRARY.mallopt(_M_ARENA_MAX, 1)
        _C_LIBRARY.mallopt(_M_MMAP_THRESHOLD, 128 << 10)  # once it is set, it no longer rises by itself


def release_free_memory() -> None:
    """glibc keeps freed pages in the middle of its heap, such as an old model's, until it is asked."""
    if hasattr(_C_LIBRARY, "malloc_trim"):
        _C_LIBRARY.malloc_trim(0)


def software_version() -> str:
    """From the name of the installed metadata, since importlib.metadata would cost the service 3 MB."""
    found = (path for entry in sys.path for path in Path(entry).glob("fogwatch-*.dist-info"))
    return next((path.stem.removeprefix("fogwatch-") for path in found), "unknown")


def boot_id() -> str:
    """The same until the machine is started again; empty where the system does not tell."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return ""


def boot_time_s() -> float:
    """When the machine was started, by the system clock as it is set now."""
    return time.time() - time.clock_gettime(_STEADY_CLOCK)


class StepDetector:
    """Notices the system clock being set, against the time since boot, which cannot be."""

    def __init__(self) -> None:
        self._offset_s = boot_time_s()

    def step_s(self) -> float:
        """The step since the last call, or zero."""
        before_s = time.clock_gettime(_STEADY_CLOCK)
        offset_s = time.time() - before_s
        if time.clock_gettime(_STEADY_CLOCK) - before_s > STEP_S / 2:  # interrupted between the readings
            return 0
        step_s, self._offset_s = offset_s - self._offset_s, offset_s
        return step_s if abs(step_s) >= STEP_S else 0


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
