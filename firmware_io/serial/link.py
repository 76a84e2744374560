"""A thread that keeps one port open for ever, polls its sensors and hands over what they send."""

import contextlib
import math
import os
import re
import threading
import time
from collections.abc import Callable, Sequence

from firmware_io.instruments.drivers import DRIVERS
from firmware_io.instruments.framing import LINE_ENDS
from firmware_io.serial.line import check_sharing
from firmware_io.serial.port import Port
from firmware_io.serial.settings import SensorSettings

RETRY_FIRST_S, RETRY_LONGEST_S = 0.1, 2.0
CHECK_EVERY_S = 5.0
# Under the 90 s at which a sensor goes stale, and in step with no usual message interval.
REOPEN_AFTER_SILENCE_S = 83.0
_QUIET_S = 0.2  # six characters at 300 baud
_FLOOD_BYTES, _FLOOD_PAUSE_S = 2048, 0.01


class PollSchedule:
    """Asks one sensor at a time, so that answers do not collide on a shared pair of wires."""

    ANSWER_BEGINS_S = 1.5
    ANSWER_ENDED_S = 0.4
    LONGEST_ANSWER_S = 20.0  # a babbling unit must not stop the others from being asked

    def __init__(self, sensors: Sequence[SensorSettings]) -> None:
        self._polls = [
            (request, sensor.polled_every_s)
            for sensor in sensors
            if sensor.polled_every_s
            for request in DRIVERS[sensor.driver].build(sensor).polls()
        ]
        self._due_s = [-math.inf] * len(self._polls)
        self._asked_s = -math.inf
        self._free_s = -math.inf

    @property
    def next_s(self) -> float:
        return max(min(self._due_s, default=math.inf), self._free_s)

    def heard(self, now_s: float) -> None:
        self._free_s = min(now_s + self.ANSWER_ENDED_S, self._asked_s + self.LONGEST_ANSWER_S)

    def take(self, now_s: float) -> bytes:
        index = self._due_s.index(min(self._due_s))
        request, interval_s = self._polls[index]
        self._due_s[index] = now_s + interval_s
        self._asked_s = now_s
        self._free_s = now_s + self.ANSWER_BEGINS_S
        return request


class SerialLink:
    """`on_state` gets None when the port opens and the reason when it is lost, on changes only.

    Both callbacks run on the link's thread.
    """

    def __init__(
        self,
        sensors: Sequence[SensorSettings],
        on_bytes: Callable[[bytes], None],
        on_state: Callable[[str | None], None],
    ) -> None:
        check_sharing(sensors)
        self._sensors = sensors
        self._on_bytes = on_bytes
        self._on_state = on_state
        self._state: str | None = "not yet opened"
        framings = [DRIVERS[sensor.driver].build(sensor).framing for sensor in sensors]
        self._find_end = re.compile(b"[" + b"".join(framing.ends for framing in framings) + b"]").search
        self._has_plain_lines = any(framing.start is None for framing in framings)
        self._silence_limit_s = max(REOPEN_AFTER_SILENCE_S, *(3 * each.polled_every_s for each in sensors))
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"serial {sensors[0].name}", daemon=True)
        self._wake: int | None = None
        self._was_fruitless = False

    def start(self) -> None:
        self._interrupt, self._wake = os.pipe()
        self._thread.start()

    def stop(self) -> None:
        """Close the port. A connection attempt that hangs is left to end by itself."""
        self._stopping.set()
        wake, self._wake = self._wake, None
        if wake is not None:
            os.close(wake)
            self._thread.join(2)

    def is_alive(self) -> bool:
        return self._thread.is_alive()

    def _run(self) -> None:
        sensor = self._sensors[0]
        retry_s = RETRY_FIRST_S
        with contextlib.closing(os.fdopen(self._interrupt)):
            while not self._stopping.is_set():
                began_s = time.monotonic()
                try:
                    with Port(sensor.port, *sensor.line_settings) as port:
                        if self._has_plain_lines:  # the tail of one could pass for a whole line
                            port.skip_burst(LINE_ENDS)
                        # A busy device server accepts and hangs up, again and again. That is one fault.
                        if not self._was_fruitless:
                            self._report(None)
                        self._was_fruitless = True
                        self._relay(port)
                except OSError as error:
                    self._report(str(error))
                    if time.monotonic() - began_s > CHECK_EVERY_S:
                        retry_s = RETRY_FIRST_S
                    self._stopping.wait(retry_s)
                    retry_s = min(2 * retry_s, RETRY_LONGEST_S)

    def _report(self, state: str | None) -> None:
        if state != self._state and not self._stopping.is_set():
            self._state = state
            self._on_state(state)

    def _confirm_open(self) -> None:
        self._was_fruitless = False
        self._report(None)

    def _relay(self, port: Port) -> None:
        """Returns after a long silence: reopening revives a dead connection or a wedged adapter."""
        polls = PollSchedule(self._sensors)
        held = b""  # a slow line gives a byte at a time; nobody can use them before a frame ends
        now_s = heard_s = time.monotonic()
        while not self._stopping.is_set() and now_s - heard_s < self._silence_limit_s:
            if now_s >= polls.next_s:
                port.write(polls.take(now_s))
            data = port.read(min(_QUIET_S if held else CHECK_EVERY_S, polls.next_s - now_s), self._interrupt)
            if data and self._was_fruitless:
                self._confirm_open()
            held += data
            if held and (not data or self._find_end(data) or len(held) >= 256):
                self._on_bytes(held)
                held = b""
            now_s = time.monotonic()
            if data:
                heard_s = now_s
                polls.heard(now_s)
            elif now_s - heard_s >= CHECK_EVERY_S:
                port.check_attached()
                self._confirm_open()
            if len(data) >= _FLOOD_BYTES:  # no serial line is this fast; leave the processor to others
                self._stopping.wait(_FLOOD_PAUSE_S)
