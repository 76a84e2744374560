"""Keeps `Sites` fed from the broker, through any outage. It never publishes."""

import logging
import threading
from typing import Self

from paho.mqtt.client import Client
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.tables import Mqtt
from edge.display.sites import Sites
from edge.mqtt.client import KEEPALIVE_S, client_factory, explain_failure

_RETRY_S = 1

log = logging.getLogger(__name__)


class Subscriber:
    def __init__(self, settings: Mqtt, sites: Sites, topics: str = "fogwatch/#") -> None:
        self._settings = settings
        self._sites = sites
        self._topics = topics
        self._new_client = client_factory(settings)
        self._stopping = threading.Event()
        self.settled = threading.Event()  # the first attempt has succeeded or failed

    def __enter__(self) -> Self:
        threading.Thread(target=self._run, name="mqtt", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()

    def _run(self) -> None:
        while not self._stopping.is_set():
            client = self._new_client()
            try:
                problem = self._listen(client)
            except Exception as error:  # nothing may end the attempts
                problem = explain_failure(self._settings, error)
            if connection := client.socket():
                connection.close()
            if not self._stopping.is_set():
                self._report(problem)
            self._stopping.wait(_RETRY_S)

    def _listen(self, client: Client) -> str:
        """Serve one connection, and say why it ended."""
        refusals: list[ReasonCode] = []

        def connected(_client: Client, _data: object, _flags: object, answer: ReasonCode, _: object) -> None:
            if answer.is_failure:
                refusals.append(answer)
            else:
                client.subscribe(self._topics)

        def subscribed(
            _client: Client, _data: object, _id: int, answers: list[ReasonCode], _: object
        ) -> None:
            refusals.extend(answer for answer in answers if answer.is_failure)
            if not refusals:
                self._report(None)

        client.on_connect, client.on_subscribe = connected, subscribed
        client.on_message = lambda _client, _data, got: self._sites.take(got.topic, got.payload, got.retain)
        client.connect(self._settings.host, self._settings.port, KEEPALIVE_S)
        while client.loop() == MQTTErrorCode.MQTT_ERR_SUCCESS and not refusals:
            if self._stopping.is_set():
                client.disconnect()
        where = f"{self._settings.host}:{self._settings.port}"
        if refusals:
            return f"{where} refuses us ({refusals[0]}): check username, password_file and the certificate"
        return f"{where} hung up or stopped answering"

    def _report(self, problem: str | None) -> None:
        if problem != self._sites.broker_problem:
            log.info(problem or "connected to the broker")
            self._sites.connection_changed(problem)
        self.settled.set()
