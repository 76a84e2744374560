"""Retained messages that can wait, on a connection of their own, so that no alert waits behind them."""

import math
import threading
from collections.abc import Callable

from paho.mqtt.client import Client, MQTTMessageInfo

from edge.clock import Clock
from edge.config.broker import Mqtt
from edge.mqtt.connection import Connection


class BackgroundPublisher(Connection):
    """Sends one message at a time, the topics in turn. A slow link gets the latest of each, less often."""

    def __init__(
        self, settings: Mqtt, clock: Clock, on_problem: Callable[[str | None], None], client_id: str = ""
    ) -> None:
        super().__init__(settings, on_problem, bulk=True, client_id=client_id)
        self._clock = clock
        self._lock = threading.Lock()
        self._latest: dict[str, tuple[bytes, float]] = {}  # payload and expiry by full topic
        self._unsent: dict[str, None] = {}
        self._under_way: MQTTMessageInfo | None = None

    @property
    def delivered(self) -> bool:
        with self._lock:
            return not (self._unsent or self._under_way)

    def retain(self, topic: str, payload: bytes, expires_s: float = math.inf) -> None:
        with self._lock:
            self._latest[topic] = payload, expires_s
            self._unsent[topic] = None

    def _connected(self, client: Client) -> None:
        """Assume that the broker has forgotten everything. What has not had its turn goes first."""
        with self._lock:
            self._unsent |= dict.fromkeys(self._latest)
            self._under_way = None
        self._report(None)

    def _poll(self, client: Client) -> None:
        with self._lock:
            if self._under_way and not self._under_way.rc and self._under_way.is_published():
                self._under_way = None
            while self._unsent and not self._under_way:
                topic = next(iter(self._unsent))
                del self._unsent[topic]
                payload, expires_s = self._latest[topic]
                if expires_s > self._clock.now_s():
                    self._under_way = client.publish(topic, payload, qos=1, retain=True)
