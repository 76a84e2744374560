"""The broker, under a client id of its choosing, and without a retained message or a last will."""

import ipaddress
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

import msgspec
from paho.mqtt.enums import MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from edge.clock import utc
from edge.config.tables import Config, Mqtt
from edge.core.payloads import topic_prefix
from edge.doctor.findings import Finding
from edge.mqtt.client import KEEPALIVE_S, client_factory, explain_failure, explain_refusal

_ANSWER_S = 5


class _Session:
    """One connection. Raises OSError with the cause and the remedy."""

    def __init__(self, settings: Mqtt, protocol: MQTTProtocolVersion) -> None:
        self.heard: dict[str, bytes] = {}
        self._answers: list[ReasonCode] = []
        self.client = client = client_factory(settings, protocol=protocol)()
        client.on_connect = lambda _client, _data, _flags, answer, _more: self._answers.append(answer)
        client.on_publish = lambda _client, _data, _id, answer, _more: self._answers.append(answer)
        client.on_message = lambda _client, _data, got: self.heard.update({got.topic: bytes(got.payload)})
        try:
            client.connect(settings.host, settings.port, KEEPALIVE_S)
            answer = self._answer()
        except (OSError, ValueError) as error:
            raise OSError(explain_failure(settings, error)) from None
        if answer is None or answer.is_failure:
            self.close()
            raise OSError(explain_refusal(settings, answer))

    def wait(self, condition: Callable[[], object]) -> bool:
        until_s = time.monotonic() + _ANSWER_S
        while not condition() and time.monotonic() < until_s:
            if self.client.loop(0.1) != MQTTErrorCode.MQTT_ERR_SUCCESS:
                break
        return bool(condition())

    def try_topic(self, topic: str) -> ReasonCode | None:
        now = utc(time.time())
        self.client.publish(topic, msgspec.json.encode({"time": now, "expires": now}), qos=1)
        return self._answer()

    def close(self) -> None:
        self.client.disconnect()

    def _answer(self) -> ReasonCode | None:
        return self._answers.pop() if self.wait(lambda: self._answers) else None


def check_broker(config: Config, service_runs: bool) -> tuple[list[Finding], dict[str, bytes]]:
    """Also the site's payloads that the broker holds, by topic below the site."""
    prefix = topic_prefix(config.site.id)
    probe = f"{prefix}doctor/{secrets.token_hex(4)}"
    try:
        with closing(_Session(config.mqtt, MQTTProtocolVersion.MQTTv311)) as session:
            session.client.subscribe([(topic, 0) for topic in (prefix + "+", probe)])
            session.try_topic(probe)
            echoed = session.wait(lambda: probe in session.heard)
            if echoed and service_runs:
                session.wait(lambda: prefix + "health" in session.heard)
    except (OSError, ValueError) as failure:
        return [Finding("fault", "broker", str(failure))], {}
    heard = {topic.removeprefix(prefix): payload for topic, payload in session.heard.items()}
    return list(_judge(config, probe, echoed)), heard


def _judge(config: Config, probe: str, echoed: bool) -> Iterator[Finding]:
    mqtt = config.mqtt
    where = f"{mqtt.host}:{mqtt.port}"
    rule = f"add `topic readwrite {topic_prefix(config.site.id)}#` for this user to its access list"
    if echoed:
        yield Finding("ok", "broker", f"{where} delivers the box's messages{' over TLS' * mqtt.encrypted}")
    elif (allowed := _may_publish(mqtt, probe)) is None:
        yield Finding("fault", "broker", f"{where} drops the box's messages or hides them from it: {rule}")
    elif allowed:
        yield Finding("warning", "broker", f"{where} takes the box's messages but hides them from it: {rule}")
    else:
        yield Finding("fault", "broker", f"{where} drops the box's messages: {rule}")
    discovery = f"homeassistant/sensor/fogwatch_{config.site.id}/"
    if mqtt.home_assistant and _may_publish(mqtt, discovery + "doctor") is False:
        yield Finding(
            "fault", "broker", f"{where} drops Home Assistant's topics: allow `topic write {discovery}#`"
        )
    if mqtt.username and not mqtt.encrypted and not _is_loopback(mqtt.host):
        yield Finding("warning", "broker", "the login crosses the network unencrypted: set tls or ca_file")


def _may_publish(settings: Mqtt, topic: str) -> bool | None:
    """MQTT 3.1.1 acknowledges even what it drops, and MQTT 5 owns up. None if the broker will not say."""
    with suppress(OSError), closing(_Session(settings, MQTTProtocolVersion.MQTTv5)) as session:
        if (answer := session.try_topic(topic)) is not None:
            return not answer.is_failure
    return None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
