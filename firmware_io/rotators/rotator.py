"""Turning any head to a view, and knowing that it got there and stayed."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from firmware_io.rotators.head import Head, Position, signed_deg
from firmware_io.rotators.settings import Aim, RotatorSettings

_POLL_S = 0.2
_STILL_DEG = 0.15  # above one step of the coarsest read-back
_STILL_S = 0.4
_START_S = 2.5  # by then a head that is going to move has begun
_ASKS = 3


class Rotator:
    def __init__(
        self,
        head: Head,
        settings: RotatorSettings,
        now_s: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._now_s = now_s
        self._sleep = sleep
        self._head = head
        self._settings = settings
        self._last: tuple[Aim, Position] | None = None
        self._stuck = False  # then no preset is believed until the head moves

    @contextmanager
    def facing(self, aim: Aim) -> Iterator[None]:
        """Raises OSError if the head does not arrive, or if something moved it during the block."""
        try:
            if not self._settings.read_back:
                self._send(aim)
                self._sleep(self._settings.travel_s + self._settings.settle_s)
                yield
                return
            arrived = self._turn(aim)
            self._sleep(self._settings.settle_s)
            yield
            if not _same(self._position(), arrived, self._settings.tolerance_deg):
                raise OSError("the head moved during the capture: turn off its tours, parking and tracking")
        finally:
            self._head.release()

    def _send(self, aim: Aim) -> Position | None:
        """Where the head must end up, unless only it knows."""
        if aim.preset is not None:
            self._head.go_to_preset(aim.preset)
            return None
        settings = self._settings
        pan_deg = aim.pan_deg
        if pan_deg is None:
            pan_deg = (settings.north_pan_deg or 0) + aim.bearing_deg * (-1 if settings.invert_pan else 1)
        tilt_deg = -aim.tilt_deg if aim.tilt_deg and settings.invert_tilt else aim.tilt_deg
        self._head.go_to(Position(pan_deg % 360, tilt_deg, aim.zoom))
        return Position(pan_deg % 360, tilt_deg)  # a lens takes the nearest zoom step that it has

    def _turn(self, aim: Aim) -> Position:
        start = rest = self._position()
        target = self._send(aim)
        sent_s = rest_s = self._now_s()
        while True:
            self._sleep(_POLL_S)
            now_s, position = self._now_s(), self._position()
            if not _same(position, rest, _STILL_DEG):
                rest, rest_s = position, self._now_s()
            elif now_s - rest_s >= _STILL_S and self._arrived(aim, target, start, rest, now_s - sent_s):
                self._last = aim, position
                return position
            if now_s - sent_s > self._settings.move_timeout_s:
                goal = f"preset {aim.preset}" if target is None else _describe(target)
                raise TimeoutError(
                    f"the head did not reach {goal} in {self._settings.move_timeout_s:g} s: "
                    f"it is at {_describe(position)}"
                )

    def _arrived(
        self, aim: Aim, target: Position | None, start: Position, rest: Position, after_s: float
    ) -> bool:
        if target is not None:
            return _same(rest, target, self._settings.tolerance_deg)
        if not _same(rest, start, _STILL_DEG):
            self._stuck = False
            return True
        last_aim, last_position = self._last or (aim, None)
        unmoved = last_position is not None and _same(rest, last_position, _STILL_DEG)
        if after_s < _START_S:
            return unmoved and last_aim == aim and not self._stuck
        self._stuck = unmoved and (self._stuck or last_aim.bearing_deg != aim.bearing_deg)
        if self._stuck:
            raise OSError(
                f"the head did not move for preset {aim.preset}: it is stuck, or that is not stored"
            )
        return True

    def _position(self) -> Position:
        """A silent head is never taken to have turned, unless the site says that it cannot answer."""
        for _ in range(_ASKS):
            if position := self._head.position():
                return position
        raise OSError(
            "the head does not say where it is: check its power, wiring and address, "
            "or set read_back = false in [camera.rotator] if it never answers"
        )


def _same(one: Position, other: Position, tolerance_deg: float) -> bool:
    return (
        abs(signed_deg(one.pan_deg - other.pan_deg)) <= tolerance_deg
        and (
            one.tilt_deg is None
            or other.tilt_deg is None
            or abs(one.tilt_deg - other.tilt_deg) <= tolerance_deg
        )
        and (
            one.zoom is None
            or other.zoom is None
            or math.isclose(one.zoom, other.zoom, rel_tol=0.02, abs_tol=0.002)
        )
    )


def _describe(position: Position) -> str:
    tilt = "" if position.tilt_deg is None else f", tilt {round(position.tilt_deg)}°"
    return f"pan {round(position.pan_deg) % 360}°{tilt}"
