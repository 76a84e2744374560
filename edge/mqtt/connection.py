"""A connection that comes back after any failure, for everything but the service's own time-critical one."""

import socket
import threading
from collections.abc import Callable
from typing import Self

from paho.mqtt.client import Client
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from edge import system
from edge.config.broker import Mqtt
from edge.mqtt.client import KEEPALIVE_S, PacedClient, client_factory, explain_failure

# MQTT cannot interrupt a message, so a ping waits for a whole picture: 8 s for 64 kB at 64 kbit/s.
_BULK_KEEPALIVE_S = 90
# Little is under way at a time, so that a slow link's own queue stays short for the other connections.
_BULK_BUFFER_BYTES = {socket.SO_SNDBUF: 4096, socket.SO_RCVBUF: 8192}
_RETRY_S = 1


class Connection:
    """A context manager. The hooks and `on_problem` run on its own thread."""

    def __init__(
        self, settings: Mqtt, on_problem: Callable[[str | None], None], bulk: bool, client_id: str = ""
    ) -> None:
        self._settings = settings
        self._on_problem = on_problem
        self._bulk = bulk
        self._new_client = client_factory(settings, client_id, kind=PacedClient if bulk else Client)
        self._refusals: list[ReasonCode] = []
        self._problem: str | None = ""
        self._stopping = threading.Event()
        self.settled = threading.Event()  # the first attempt has succeeded or failed
        self.thread = threading.Thread(target=self._run, name="mqtt", daemon=True)

    def __enter__(self) -> Self:
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()

    def _connected(self, client: Client) -> None:
        raise NotImplementedError

    def _poll(self, client: Client) -> None:
        """Called after each exchange, and at least once a second."""

    def _report(self, problem: str | None) -> None:
        if problem != self._problem:
            self._problem = problem
            system.notify(f"STATUS={problem or ''}")  # for `systemctl status` and the doctor
            self._on_problem(problem)
        self.settled.set()

    def _run(self) -> None:
        while not self._stopping.is_set():
            client = self._new_client()
            try:
                problem = self._serve(client)
            except Exception as error:  # nothing may end the attempts
                problem = explain_failure(self._settings, error)
            if connection := client.socket():
                connection.close()
            if not self._stopping.is_set():
                self._report(problem)
            self._stopping.wait(_RETRY_S)

    def _serve(self, client: Client) -> str:
        """Serve one connection, and say why it ended."""

        def answered(_client: Client, _data: object, _flags: object, answer: ReasonCode, _: object) -> None:
            if answer.is_failure:
                self._refusals.append(answer)
            else:
                self._connected(client)

        self._refusals.clear()
        client.on_connect = answered
        # paho would make this pair by listening on a TCP port, which the units' sandbox forbids.
        client._sockpairR, client._sockpairW = pair = socket.socketpair()
        for end in pair:
            end.setblocking(False)
        settings = self._settings
        client.connect(settings.host, settings.port, _BULK_KEEPALIVE_S if self._bulk else KEEPALIVE_S)
        if self._bulk and isinstance(connection := client.socket(), socket.socket):
            for option, size in _BULK_BUFFER_BYTES.items():
                connection.setsockopt(socket.SOL_SOCKET, option, size)
        while client.loop() == MQTTErrorCode.MQTT_ERR_SUCCESS and not self._refusals:
            if self._stopping.is_set():
                client.disconnect()
            elif client.is_connected():
                self._poll(client)
        where = f"{settings.host}:{settings.port}"
        if self._refusals:
            who = f"the user {settings.username}" if settings.username else "a client that has no username"
            return (
                f"{where} refuses {who} ({self._refusals[0]}): check the username, its password and the "
                "certificate; on an installed box, a command needs sudo to read the password"
            )
        return f"{where} hung up or stopped answering"
