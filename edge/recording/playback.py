"""Sends a recording's bytes out of real or pseudo serial ports, in step with a simulated clock."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from edge.clock import Clock, epoch_s, utc
from edge.core.inputs import ClockChanged, FeedMessage, SerialData
from edge.errors import UserError
from edge.recording.files import read_recording
from firmware_io.serial.port import Port
from firmware_io.serial.pseudo_terminal import PseudoTerminal
from firmware_io.serial.settings import SensorSettings

MAX_SENSORS = 128

_DISORDER_S = 60  # lines from different ports may be a little out of order; more than this is a new start
_READER_TIMEOUT_S = 1.0
_WRITE_BYTES = 256
_BACKLOG_BYTES = 1024  # well within a serial driver's buffer


class Chunk(NamedTuple):
    time_s: float
    sensor: str
    data: bytes


class Selection(NamedTuple):
    """What to take from which recording."""

    path: Path
    from_s: float | None = None
    until_s: float | None = None
    with_feeds: bool = False  # messages from MQTT too


class Contents(NamedTuple):
    start_s: float
    end_s: float
    bytes_by_sensor: dict[str, int]
    usual_intervals_s: dict[str, int]

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    def bytes_per_s(self, sensor: str) -> float:
        return max(self.bytes_by_sensor[sensor], 1) / max(self.duration_s, 1)


def read_chunks(selection: Selection) -> Iterator[Chunk]:
    """What the sensors sent, with the steps of the recorder's clock taken out."""
    path, from_s, until_s, with_feeds = selection
    offset_s, last_s = 0.0, None
    for item in read_recording(path):
        if isinstance(item, ClockChanged) and last_s is not None:
            offset_s -= item.step_s
        elif isinstance(item, SerialData) or (with_feeds and isinstance(item, FeedMessage)):
            time_s = epoch_s(item.time)
            if (from_s is not None and time_s < from_s) or (until_s is not None and time_s >= until_s):
                continue
            if last_s is not None and time_s + offset_s < last_s - _DISORDER_S:
                offset_s = last_s - time_s
            last_s = time_s + offset_s
            data = item.data.encode("latin-1") if isinstance(item, SerialData) else item.payload.encode()
            yield Chunk(last_s, item.sensor, data)


def scan_recording(selection: Selection) -> Contents:
    """Read it all once, so that a damaged recording is refused before anything is sent."""
    path, from_s, until_s, _ = selection
    sizes: Counter[str] = Counter()
    pauses_s: Counter[tuple[str, int]] = Counter()
    heard_s: dict[str, float] = {}
    start_s = end_s = 0.0
    for chunk in read_chunks(selection):
        if not sizes:
            start_s = chunk.time_s
        end_s = chunk.time_s
        if (pause_s := round(end_s - heard_s.get(chunk.sensor, end_s))) > 0:
            pauses_s[chunk.sensor, pause_s] += 1
        heard_s[chunk.sensor] = end_s
        sizes[chunk.sensor] += len(chunk.data)
        if len(sizes) > MAX_SENSORS:
            raise UserError(f"{path} has more than the {MAX_SENSORS} sensors and feeds that a site can have")
    if not sizes:
        period = "" if from_s is None and until_s is None else " between --from and --until"
        raise UserError(f"{path} holds no serial data{period}")
    commonest_last = sorted(pauses_s, key=lambda pause: (pauses_s[pause], -pause[1]))
    return Contents(start_s, end_s, dict(sizes), dict(commonest_last))


class PseudoTerminalWriter:
    """A pseudo-terminal behind a link. It waits for a slow reader, but not for an absent one."""

    def __init__(self, link: Path) -> None:
        # A by-id name is a link too, and replacing it would cut the box off from its real sensor.
        to_device = link.exists() and link.is_symlink() and not os.path.realpath(link).startswith("/dev/pts/")
        if to_device or link.parent.resolve().is_relative_to("/dev"):
            raise UserError(f"{link} names a real port: choose a folder with --links, or send with --port")
        link.parent.mkdir(parents=True, exist_ok=True)
        self._terminal = PseudoTerminal(link)
        self._has_reader = True
        self.lost_bytes = 0

    def send(self, data: bytes) -> None:
        self._terminal.read()  # polls, which a recording cannot answer
        progress_s = time.monotonic()
        while data:
            if sent := self._terminal.write(data):
                data, progress_s, self._has_reader = data[sent:], time.monotonic(), True
            elif self._has_reader and time.monotonic() - progress_s < _READER_TIMEOUT_S:
                time.sleep(0.002)
            else:
                self._has_reader = False
                self.lost_bytes += len(data)
                return

    def close(self) -> None:
        self._terminal.close()


class SerialPortWriter:
    """A real port, fed no faster than its line can carry."""

    def __init__(self, port: str, sensor: SensorSettings, recorded_bytes_per_s: float, speed: float) -> None:
        baud, line_format = sensor.line_settings
        data_bits, parity, stop_bits = int(line_format[0]), line_format[1], int(line_format[2])
        self._bytes_per_s = baud / (1 + data_bits + (parity != "N") + stop_bits)
        fastest = max(self._bytes_per_s / recorded_bytes_per_s, 1)
        if speed > fastest:
            raise UserError(
                f"{sensor.name!r} does not fit through {baud} baud at that speed: "
                f"use --speed {int(fastest)} or less, or a higher baud"
            )
        self._port = Port(port, baud, line_format)
        self._idle_s = 0.0

    def send(self, data: bytes) -> None:
        for start in range(0, len(data), _WRITE_BYTES):
            chunk = data[start : start + _WRITE_BYTES]
            time.sleep(max(self._idle_s - _BACKLOG_BYTES / self._bytes_per_s - time.monotonic(), 0))
            self._port.write(chunk)
            self._idle_s = max(self._idle_s, time.monotonic()) + len(chunk) / self._bytes_per_s

    def close(self) -> None:
        self._port.close()


def send_in_step(
    chunks: Iterable[Chunk],
    senders: Mapping[str, Callable[[bytes], object]],
    clock: Clock,
    wait: Callable[[float], None] = time.sleep,
) -> None:
    """Chunks of sensors without a sender are skipped."""
    for chunk in chunks:
        if send := senders.get(chunk.sensor):
            wait(clock.real_s(chunk.time_s - clock.now_s()))
            send(chunk.data)


def clock_arguments(clock: Clock) -> list[str]:
    """The options that give `fogwatch run` the same simulated clock."""
    start = utc(clock.start_s or 0).isoformat().replace("+00:00", "Z")
    return ["--clock-start", start, "--clock-speed", f"{clock.speed}", "--clock-anchor", f"{clock.anchor_s}"]
