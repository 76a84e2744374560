"""Which pictures the record keeps: all around an alert, and a few an hour in quiet weather."""

from collections import deque
from typing import NamedTuple

from edge.core.payloads import AlertPayload

_AROUND_S = 1800
_QUIET_EVERY_S = 3600
_ALERT_EVERY_S = 60
_QUIET_BYTES_A_DAY = 6 * 10**6
_MOST_HELD_BYTES = 3 * 10**6


class Shot(NamedTuple):
    time_s: float
    direction: str
    jpeg: bytes


class PictureSelection:
    """Each method returns the pictures to write now."""

    def __init__(self, view_count: int) -> None:
        self._view_count = view_count
        self._held: deque[Shot] = deque()  # in case an alert follows
        self._kept_s: dict[str, float] = {}
        self._seen_s: dict[str, float] = {}
        self._raised_s = float("-inf")

    def take(self, shot: Shot) -> list[Shot]:
        if 0 <= shot.time_s - self._seen_s.get(shot.direction, float("-inf")) < 0.9 * _ALERT_EVERY_S:
            return []
        self._seen_s[shot.direction] = shot.time_s
        quiet_s = max(_QUIET_EVERY_S, 86_400 * self._view_count * len(shot.jpeg) / _QUIET_BYTES_A_DAY)
        since_s = shot.time_s - self._kept_s.get(shot.direction, float("-inf"))
        if shot.time_s - self._raised_s <= _AROUND_S or since_s > quiet_s - _ALERT_EVERY_S:
            self._kept_s[shot.direction] = shot.time_s
            return [shot]
        self._held.append(shot)
        while self._held and (
            self._held[0].time_s < shot.time_s - _AROUND_S
            or sum(len(held.jpeg) for held in self._held) > _MOST_HELD_BYTES
        ):
            self._held.popleft()
        return []

    def follow(self, time_s: float, alert: AlertPayload) -> list[Shot]:
        """An alert that has become unknown has not ended, and the camera may then be the only witness."""
        if (alert.last_known_level or alert.level) in ("none", "unknown"):
            return []
        self._raised_s = time_s
        return self.release()

    def release(self) -> list[Shot]:
        held = list(self._held)
        self._held.clear()
        return held

    def shift(self, step_s: float) -> None:
        self._held = deque(shot._replace(time_s=shot.time_s + step_s) for shot in self._held)
        self._kept_s = {direction: time_s + step_s for direction, time_s in self._kept_s.items()}
        self._raised_s += step_s
