"""Writes what serial ports send into a recording, and counts the frames so that a useless one shows early."""

import contextlib
import queue
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from edge.clock import epoch_s, utc
from edge.core.inputs import LinkChanged, SerialData, Started, encode_input
from edge.recording.files import NewRecording
from firmware_io.readings import Reading
from firmware_io.serial.line import Line
from firmware_io.serial.link import SerialLink
from firmware_io.serial.settings import SensorSettings


class Recorder:
    def __init__(
        self, lines: Mapping[str, Sequence[SensorSettings]], file: NewRecording, tell: Callable[[str], None]
    ) -> None:
        self._file = file
        self._tell = tell
        self._inputs: queue.SimpleQueue[SerialData | LinkChanged] = queue.SimpleQueue()
        self._decoders = {name: Line(sensors) for name, sensors in lines.items()}
        self._links = [
            SerialLink(sensors, partial(self._on_bytes, name), partial(self._on_state, name))
            for name, sensors in lines.items()
        ]
        self._valid = Counter({sensor.name: 0 for sensors in lines.values() for sensor in sensors})
        self._refused: Counter[str] = Counter()
        self.heard_anything = False

    def run(self, duration_s: float) -> None:
        """Until the time is up or Ctrl-C is pressed."""
        self._file.write(encode_input(Started(utc(time.time()))))
        until_s = time.monotonic() + duration_s
        try:
            for link in self._links:
                link.start()
            while (left_s := until_s - time.monotonic()) > 0:
                with contextlib.suppress(queue.Empty):
                    self._save([self._inputs.get(timeout=min(left_s, 1))])
        except KeyboardInterrupt:
            pass
        finally:
            for link in self._links:
                link.stop()
        self._save([])

    def summary(self) -> list[str]:
        return [
            f"{name}: {valid} valid frames, {self._refused[name]} refused"
            for name, valid in self._valid.items()
        ]

    def _on_bytes(self, name: str, data: bytes) -> None:
        self._inputs.put(SerialData(utc(time.time()), name, data.decode("latin-1")))

    def _on_state(self, name: str, problem: str | None) -> None:
        self._inputs.put(LinkChanged(utc(time.time()), name, problem))

    def _save(self, items: list[SerialData | LinkChanged]) -> None:
        """These, and all that wait."""
        items += [self._inputs.get() for _ in range(self._inputs.qsize())]
        self._file.write(b"".join(map(encode_input, items)))
        for item in items:
            self._count(item)

    def _count(self, item: SerialData | LinkChanged) -> None:
        decoder = self._decoders[item.sensor]
        if isinstance(item, LinkChanged):
            decoder.reset()
            self._tell(f"{item.sensor}: {item.problem or 'the port is open'}")
            return
        self.heard_anything = True
        for name, outcome in decoder.feed(item.data.encode("latin-1"), epoch_s(item.time)):
            counts = self._valid if isinstance(outcome, Reading) else self._refused
            counts[name] += 1
            if counts[name] == 1:
                self._tell(f"{name}: first {'valid' if counts is self._valid else 'refused'} frame")
