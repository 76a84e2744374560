"""Messages that must all arrive, in order, however long the broker is away."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from paho.mqtt.client import Client, MQTTMessageInfo

MOST_WAITING = 10_000
_MOST_UNDER_WAY = 8  # few, so that an alert never waits long behind a backlog


class Letter(NamedTuple):
    topic: str
    payload: bytes  # an empty one clears a retained topic
    number: int = 0


class Outbox:
    """A message leaves only when the broker has acknowledged it, so it may arrive twice."""

    def __init__(self, on_delivered: Callable[[Letter], None]) -> None:
        self._on_delivered = on_delivered
        self._waiting: deque[Letter] = deque(maxlen=MOST_WAITING)
        self._under_way: deque[tuple[Letter, MQTTMessageInfo]] = deque()

    def __bool__(self) -> bool:
        return bool(self._waiting or self._under_way)

    @property
    def awaits_answer(self) -> bool:
        return bool(self._under_way)

    def add(self, letter: Letter) -> None:
        self._waiting.append(letter)

    def send(self, client: Client, more: bool) -> None:
        while self._under_way and not self._under_way[0][1].rc and self._under_way[0][1].is_published():
            self._on_delivered(self._under_way.popleft()[0])
        while more and self._waiting and len(self._under_way) < _MOST_UNDER_WAY and not client.want_write():
            letter = self._waiting.popleft()
            receipt = client.publish(letter.topic, letter.payload, qos=1, retain=not letter.payload)
            self._under_way.append((letter, receipt))

    def connection_lost(self) -> None:
        unacknowledged = [letter for letter, _ in self._under_way]
        self._waiting = deque([*unacknowledged, *self._waiting], MOST_WAITING)
        self._under_way.clear()
