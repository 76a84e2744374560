"""Simulated instruments on a pseudo-terminal, which behave as they would on a wire."""

import random
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Self

from firmware_io.instruments.drivers import DRIVERS
from firmware_io.readings import Values
from firmware_io.serial.pseudo_terminal import PseudoTerminal
from firmware_io.serial.settings import SensorSettings

_TICK_S = 0.02


class Simulator:
    """A polled sensor answers its own poll and no other; the rest send every `interval_s`.

    While the program at the other end has set another speed, it gets noise and its polls go unheard.
    `values`, by sensor name, may be changed while the simulator runs.
    """

    def __init__(
        self,
        terminal: PseudoTerminal,
        sensors: Sequence[SensorSettings],
        values: Mapping[str, Values],
        interval_s: float = 15,
    ) -> None:
        self.values = dict(values)
        self._terminal = terminal
        self._instruments = [(sensor, DRIVERS[sensor.driver].build(sensor)) for sensor in sensors]
        self._baud = sensors[0].line_settings[0]
        self._interval_s = interval_s
        self._noise = random.Random(0)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="simulator", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def _run(self) -> None:
        due_s = time.monotonic()
        while not self._stopping.is_set():
            heard = self._terminal.read(_TICK_S)
            is_due = time.monotonic() >= due_s
            if is_due:
                due_s = time.monotonic() + self._interval_s
            is_understood = self._terminal.baud == self._baud
            for sensor, instrument in self._instruments:
                is_asked = is_understood and any(poll in heard for poll in instrument.polls())
                if is_asked or (is_due and not sensor.polled_every_s):
                    frame = instrument.encode(self.values[sensor.name])
                    self._terminal.write(frame if is_understood else self._noise.randbytes(len(frame)))
