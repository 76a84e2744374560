"""Sets up a throwaway site around the real service, feeds its ports, and tells what it publishes."""

import queue
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from msgspec.structs import replace
from paho.mqtt.client import Client, MQTTMessage

from edge.clock import Clock
from edge.config.tables import Config, Mqtt, Storage
from edge.core.external_payloads import METAR_TOPICS
from edge.core.payloads import TOPICS, topic_prefix
from edge.demo import reports
from edge.demo.broker import LOOPBACK, embedded_broker, free_port
from edge.demo.child import Child
from edge.demo.narration import Narrator
from edge.demo.scenarios import Scenario
from edge.mqtt.client import client_factory
from edge.recording.playback import PseudoTerminalWriter, clock_arguments, send_in_step

_START_UP_S = 3.0
_LAST_MESSAGES_S = 0.5
_LONGEST_LAG_S = 30
# At hundreds of times real time, a sensor would otherwise go stale whenever this computer hesitates.
_LEAST_REAL_INTERVAL_S = 0.6
_NARRATED = ("observation", "nowcast", "alert/+", "camera", "health", "taf", METAR_TOPICS + "+")


def run_scenario(
    scenario: Scenario, directory: Path, page_port: int | None, say: Callable[[str], None]
) -> None:
    with ExitStack() as stack:
        broker_port = stack.enter_context(embedded_broker())
        config = _isolated(scenario.config, directory, broker_port, scenario.speed)
        config_path = directory / "site.toml"
        config_path.write_text(
            tomlkit.dumps(_without_nulls(msgspec.to_builtins(config, enc_hook=str))), "utf-8"
        )
        received: queue.SimpleQueue[MQTTMessage] = queue.SimpleQueue()
        client = stack.enter_context(_subscriber(config, received))
        ports = {sensor.port for sensor in config.sensor}
        writers = {port: stack.enter_context(closing(PseudoTerminalWriter(Path(port)))) for port in ports}
        prefix = topic_prefix(config.site.id)
        senders: dict[str, Callable[[bytes], object]] = {
            **{sensor.name: writers[sensor.port].send for sensor in config.sensor},
            **{feed.name: partial(client.publish, feed.topic) for feed in config.feed},
            **{topic: partial(client.publish, prefix + topic, retain=True) for topic in reports.TOPICS},
        }
        clock = Clock(scenario.start_s, scenario.speed, time.time() + _START_UP_S)
        if scenario.camera:
            stack.enter_context(scenario.camera(clock))
        service = Child(["run", "--config", str(config_path), *clock_arguments(clock)], directory / "run.log")
        stack.callback(service.close)
        page_port = page_port or free_port()
        display = Child(
            ["display", "--config", str(config_path), "--port", str(page_port)], directory / "display.log"
        )
        stack.callback(display.close)
        say(scenario.introduction + "\n")
        say(f"Display  http://{LOOPBACK}:{page_port}/")
        say(f"MQTT     mosquitto_sub -h {LOOPBACK} -p {broker_port} -v -t 'fogwatch/#'")
        say("Times are UTC. Ctrl-C stops.\n")
        narrator = Narrator()
        narrate = partial(_narrate, received, narrator, [service, display], say)
        send_in_step(scenario.chunks, senders, clock, wait=narrate)
        # On a busy computer the messages lag behind the clock, and the end of the story is still to come.
        give_up_s = time.monotonic() + _LONGEST_LAG_S
        while narrator.heard_until_s < scenario.end_s and time.monotonic() < give_up_s:
            narrate(0.1)
        narrate(_LAST_MESSAGES_S)


def _narrate(
    received: queue.SimpleQueue[MQTTMessage],
    narrator: Narrator,
    children: list[Child],
    say: Callable[[str], None],
    duration_s: float,
) -> None:
    until_s = time.monotonic() + duration_s
    while (left_s := until_s - time.monotonic()) > 0 or not received.empty():
        for child in children:
            child.check()
        with suppress(queue.Empty):
            message = received.get(timeout=min(max(left_s, 0), 0.2))
            for line in _lines(narrator, message.topic.split("/")[2], bytes(message.payload)):
                say(line)


def _lines(narrator: Narrator, kind: str, data: bytes) -> list[str]:
    if not data:  # a topic has been removed
        return []
    if kind == "input":
        return narrator.lines_for_metar(data.decode(errors="replace"))
    return narrator.lines_for(msgspec.json.decode(data, type=TOPICS[kind]))


def _isolated(config: Config, directory: Path, broker_port: int, speed: float) -> Config:
    """The same site, cut off from its real ports, broker and store."""
    links = {sensor.port: str(directory / "ports" / str(index)) for index, sensor in enumerate(config.sensor)}
    sensors = [
        replace(
            sensor,
            port=links[sensor.port],
            interval_s=min(max(sensor.interval_s or 0, _LEAST_REAL_INTERVAL_S * speed), 86_400),
        )
        for sensor in config.sensor
    ]
    return replace(
        config, sensor=sensors, mqtt=Mqtt(LOOPBACK, broker_port), storage=Storage(directory / "store")
    )


def _without_nulls(value: Any) -> Any:
    """TOML has no null: an unset key is left out."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list | tuple) else value


@contextmanager
def _subscriber(config: Config, received: queue.SimpleQueue[MQTTMessage]) -> Iterator[Client]:
    client = client_factory(config.mqtt)()
    client.on_message = lambda _client, _userdata, message: received.put(message)
    client.connect(config.mqtt.host, config.mqtt.port)
    client.subscribe([(topic_prefix(config.site.id) + topic, 0) for topic in _NARRATED])
    client.loop_start()
    try:
        yield client
    finally:
        client.disconnect()
        client.loop_stop()
