"""Keeps the broker's retained state equal to the box's, through any outage, in bounded memory."""

import math
import select
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterable

import msgspec
from msgspec.structs import asdict
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from edge.clock import Clock, utc
from edge.config.tables import Config
from edge.core.changes import Change
from edge.core.payloads import Message, Status, topic_prefix
from edge.mqtt.background import BackgroundPublisher
from edge.mqtt.change_payload import ChangePayload
from edge.mqtt.client import KEEPALIVE_S, client_factory, explain_failure, explain_refusal
from edge.mqtt.leftovers import Leftovers
from edge.mqtt.outbox import Letter, Outbox

_RETRY_FIRST_S = 0.25
_RETRY_LONGEST_S = 3
# After a restart of the broker, its other clients need a moment to subscribe again.
_OUTBOX_WAITS_S = 3

_encode = msgspec.json.Encoder().encode


class Publisher:
    """Holds the latest payload of each topic and no backlog, except of the changes.

    `publish` writes to the socket on the caller's thread, which saves a hand-over on the latency path.
    The publisher's own thread connects, reads and pings, with a new client for each attempt, and calls
    `on_problem` and `on_message`.
    """

    def __init__(
        self,
        config: Config,
        clock: Clock,
        on_problem: Callable[[str | None], None],
        on_message: Callable[[MQTTMessage], None] | None = None,
        subscriptions: Iterable[str] = (),
    ) -> None:
        self._settings = config.mqtt
        self._clock = clock
        self._prefix = topic_prefix(config.site.id)
        # A fixed id makes the broker drop our previous connection, and its last will, before this one speaks.
        self._new_client = client_factory(config.mqtt, f"fogwatch-{config.site.id}")
        self._on_problem = on_problem
        self._on_message = on_message
        self._subscriptions = list(subscriptions)
        self._lock = threading.RLock()  # over the client and what is to be sent
        self._client: Client | None = None  # once the broker has accepted it
        self._latest: dict[str, tuple[bytes, float]] = {}  # payload and expiry by full topic
        self._unsent: dict[str, None] = {}
        alerts = ["alert", *(f"alert/{name}" for name in config.alerts)]
        self._first = [self._prefix + topic for topic in ("status", "observation", *alerts, "nowcast")]
        # So that bridges and persistent sessions queue them.
        self._acknowledged = {self._prefix + topic for topic in ("status", *alerts)}
        self._pictures = BackgroundPublisher(
            config.mqtt, clock, lambda _problem: None, f"fogwatch_pictures-{config.site.id}"
        )
        self._leftovers = Leftovers(config)
        self._outbox = Outbox(self._delivered)
        self._outbox_opens_s = math.inf
        self._cleared = False
        self.delivered_change = 0  # the number of the last one that the broker has acknowledged
        self._problem: str | None = None
        self._stopping = threading.Event()
        self._wake, self._woken = socket.socketpair()
        self.settled = threading.Event()  # the first attempt has succeeded or failed
        self.heartbeat_s = time.monotonic()
        self.thread = threading.Thread(target=self._run, name="mqtt", daemon=True)

    def restore(self, state: dict[str, bytes]) -> None:
        """Call it before the thread starts."""
        self._leftovers.restore(state.get("retained_topics", b"[]"))
        delivered = state.get("delivered_change", b"")
        self.delivered_change = int(delivered) if delivered.isdigit() else 0

    def state(self) -> dict[str, bytes]:
        with self._lock:
            return {
                "retained_topics": self._leftovers.state(),
                "delivered_change": b"%d" % self.delivered_change,
            }

    def publish(self, message: Message) -> None:
        expires = message.payload.expires
        retain = self.retain
        if message.topic.startswith("picture/"):
            retain = self._pictures.retain
            if self._pictures.thread.ident is None:
                self._pictures.thread.start()
        retain(
            self._prefix + message.topic,
            _encode(message.payload),
            expires.timestamp() if expires else math.inf,
        )

    def send_change(self, change: Change) -> None:
        payload = ChangePayload(**asdict(change), expires=change.time, simulated=self._clock.simulated)
        with self._lock:
            idle = not self._outbox
            self._outbox.add(Letter(self._prefix + "changes", _encode(payload), change.number))
            if idle and self._client:
                self._wake.send(b".")

    def retain(self, topic: str, payload: bytes, expires_s: float = math.inf) -> None:
        with self._lock:
            self._latest[topic] = payload, expires_s
            client = self._client
            if client is None:
                return
            if client.want_write():
                self._unsent[topic] = None
                return
            self._unsent.pop(topic, None)
            client.publish(topic, payload, int(topic in self._acknowledged), retain=True)
            if client.want_write() or client.socket() is None:
                self._wake.send(b".")

    def stop(self, going_offline: bool = True) -> None:
        if going_offline:
            now = utc(self._clock.now_s())
            offline = Status(state="offline", time=now, expires=now, simulated=self._clock.simulated)
            self.retain(self._prefix + "status", _encode(offline))
        self._pictures.__exit__()
        self._stopping.set()
        self._wake.send(b".")
        self.thread.join(3)
        self._wake.close()
        self._woken.close()

    def _run(self) -> None:
        retry_s = _RETRY_FIRST_S
        while not self._stopping.is_set():
            began_s = self.heartbeat_s = time.monotonic()
            client = self._new_client()
            try:
                problem = self._serve_connection(client)
            except Exception as error:  # nothing may end the attempts
                problem = explain_failure(self._settings, error)
            with self._lock:
                self._client = None
                self._unsent.clear()
                self._outbox.connection_lost()
                self._outbox_opens_s = math.inf
                if connection := client.socket():
                    connection.close()
            if not self._stopping.is_set():
                self._report(problem)
            if time.monotonic() - began_s > 10 * KEEPALIVE_S:
                retry_s = _RETRY_FIRST_S
            self._stopping.wait(retry_s)
            retry_s = min(2 * retry_s, _RETRY_LONGEST_S)

    def _serve_connection(self, client: Client) -> str:
        """Serve one connection, and say why it ended. Callbacks only take notes."""
        answers: list[ReasonCode] = []
        received: list[MQTTMessage] = []
        client.on_connect = lambda _client, _data, _flags, reason, _properties: answers.append(reason)
        client.on_message = lambda _client, _data, message: received.append(message)
        client.will_set(self._prefix + "status", _encode(Status(state="offline")), qos=1, retain=True)
        client.max_inflight_messages = client.max_queued_messages = 1000
        client.connect(self._settings.host, self._settings.port, KEEPALIVE_S)
        while connection := client.socket():
            self.heartbeat_s = time.monotonic()
            self._exchange(client, connection)
            if answers and (answer := answers.pop()).is_failure:
                return explain_refusal(self._settings, answer)
            if client.is_connected() and self._client is None:
                self._on_connected(client)
            while received:
                self._take(received.pop(0))
        if self._client is None:
            return explain_refusal(self._settings, None)
        return f"lost the connection to {self._settings.host}:{self._settings.port}"

    def _take(self, message: MQTTMessage) -> None:
        with self._lock:
            if message.topic in self._leftovers.status_topics:
                self._leftovers.spare_if_running(message.topic, bytes(message.payload), self._clock.now_s())
        if self._on_message:
            self._on_message(message)

    def _exchange(self, client: Client, connection: object) -> None:
        assert isinstance(connection, socket.socket)
        buffered = isinstance(connection, ssl.SSLSocket) and connection.pending()
        writers = [connection] if client.want_write() or self._unsent else []
        readable, _, _ = select.select([connection, self._woken], writers, [], 0 if buffered else 1)
        if self._woken in readable:
            self._woken.recv(4096)
        with self._lock:
            if buffered or connection in readable:
                client.loop_read()
            if client.want_write():
                client.loop_write()
            self._catch_up(client)
            is_open = time.monotonic() > self._outbox_opens_s
            if is_open:
                self._send_outbox(client)
            if self._stopping.is_set() and not (self._unsent or (is_open and self._outbox.awaits_answer)):
                client.disconnect()
            client.loop_misc()

    def _send_outbox(self, client: Client) -> None:
        if not self._cleared:
            self._cleared = True
            # Home Assistant's entities go first, before they can see an empty state.
            for topic in sorted(self._leftovers.topics, reverse=True):
                self._outbox.add(Letter(topic, b""))
        self._outbox.send(client, more=not (self._unsent or self._stopping.is_set()))

    def _delivered(self, letter: Letter) -> None:
        self._leftovers.topics.discard(letter.topic)
        self.delivered_change = letter.number or self.delivered_change

    def _catch_up(self, client: Client) -> None:
        while self._unsent and not client.want_write():
            topic = next(iter(self._unsent))
            del self._unsent[topic]
            payload, expires_s = self._latest[topic]
            if expires_s > self._clock.now_s():
                self.retain(topic, payload, expires_s)

    def _on_connected(self, client: Client) -> None:
        """Assume that the broker has forgotten everything."""
        with self._lock:
            if topics := [*self._subscriptions, *self._leftovers.status_topics]:
                client.subscribe([(topic, 0) for topic in topics])
            self._unsent = dict.fromkeys(
                topic for topic in (*self._first, *self._latest) if topic in self._latest
            )
            self._outbox_opens_s = time.monotonic() + _OUTBOX_WAITS_S
            self._client = client
            self._catch_up(client)
        self._report(None)

    def _report(self, problem: str | None) -> None:
        self.settled.set()
        if problem != self._problem:
            self._problem = problem
            self._on_problem(problem)
