"""A real Mosquitto on loopback, and a subscriber that keeps what it hears."""

import getpass
import json
import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import paho.mqtt.client as mqtt
import pytest
from paho.mqtt.enums import CallbackAPIVersion


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_until(condition: Callable[[], Any], what: str = "the condition", timeout_s: float = 60) -> Any:
    """Return the condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def program(name: str) -> str:
    """The path of a program that some tests need. CI installs them all, so there a missing one fails."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if not path:
        if os.environ.get("CI"):
            pytest.fail(f"needs {name} installed")
        pytest.skip(f"needs {name} installed")
    return path


class Mosquitto:
    """Keeps nothing on disk, so a restart forgets every retained message."""

    def __init__(
        self, directory: Path, settings: str = "allow_anonymous true", port: int | None = None
    ) -> None:
        self.port = port or free_port()
        self.config = directory / f"mosquitto-{self.port}.conf"
        self.config.write_text(
            f"user {getpass.getuser()}\nset_tcp_nodelay true\nlistener {self.port} 127.0.0.1\n{settings}\n"
        )
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> Self:
        self.process = subprocess.Popen([program("mosquitto"), "-c", self.config], stderr=subprocess.DEVNULL)
        ports = [int(port) for port in re.findall(r"(?m)^listener (\d+)", self.config.read_text())]
        wait_until(lambda: all(map(self._listening, ports)), "Mosquitto to listen")
        return self

    def _listening(self, port: int) -> bool:
        assert self.process and self.process.poll() is None, "Mosquitto refused its configuration"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    __enter__ = start

    def __exit__(self, *_: object) -> None:
        self.stop()


class Subscriber:
    """`messages` holds (topic below the site, payload) in order of arrival."""

    def __init__(self, port: int, prepare: Callable[[mqtt.Client], object] = lambda client: None) -> None:
        self.messages: list[tuple[str, Any]] = []
        self.cleared: list[str] = []
        self._subscribed = False
        self.client = mqtt.Client(CallbackAPIVersion.VERSION2)
        self.client.on_connect = lambda client, *_: client.subscribe("fogwatch/#")
        self.client.on_subscribe = lambda *_: setattr(self, "_subscribed", True)
        self.client.on_message = self._keep
        self.client.reconnect_delay_set(1, 1)
        prepare(self.client)
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        wait_until(lambda: self._subscribed, "the subscription")

    def _keep(self, _client: mqtt.Client, _data: object, message: mqtt.MQTTMessage) -> None:
        topic = message.topic.split("/", 2)[2]
        if not message.payload:
            self.cleared.append(message.topic)
        elif topic.startswith("input/"):
            self.messages.append((topic, message.payload.decode()))
        else:
            self.messages.append((topic, json.loads(message.payload)))

    def payloads(self, topic: str, after: int = 0) -> list[Any]:
        return [payload for name, payload in self.messages[after:] if name == topic]

    def wait_for(
        self,
        topic: str,
        condition: Callable[[Any], Any] = lambda payload: True,
        after: int = 0,
        timeout_s: float = 60,
    ) -> Any:
        """The first payload on the topic, from message number `after` on, that meets the condition."""
        return wait_until(
            lambda: next(filter(condition, self.payloads(topic, after)), None), topic, timeout_s
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.disconnect()
        self.client.loop_stop()
