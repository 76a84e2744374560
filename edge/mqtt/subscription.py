"""Listens to some topics through any outage. It never publishes."""

from collections.abc import Callable

from paho.mqtt.client import Client
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.broker import Mqtt
from edge.mqtt.connection import Connection


class Subscription(Connection):
    """`on_message` takes the topic, the payload and whether it was retained. Pictures need `bulk`."""

    def __init__(
        self,
        settings: Mqtt,
        topics: list[str],
        on_message: Callable[[str, bytes, bool], None],
        on_problem: Callable[[str | None], None],
        bulk: bool = False,
    ) -> None:
        super().__init__(settings, on_problem, bulk)
        self._topics = topics
        self._on_message = on_message

    def _connected(self, client: Client) -> None:
        client.on_subscribe = self._subscribed
        client.on_message = lambda _client, _data, got: self._on_message(
            got.topic, bytes(got.payload), got.retain
        )
        client.subscribe([(topic, 0) for topic in self._topics])

    def _subscribed(
        self, _client: Client, _data: object, _id: int, answers: list[ReasonCode], _: object
    ) -> None:
        self._refusals.extend(answer for answer in answers if answer.is_failure)
        if not self._refusals:
            self._report(None)
