"""A box with a sensor that keeps sending, a broker and a tower, each of which can be made to fail."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from firmware_io.serial.pseudo_terminal import PseudoTerminal
from tests.support.box import Box, fd12, write_site
from tests.support.broker import Mosquitto, Subscriber


class Sensor:
    """An FD12 that sends `frame` twenty times a second while it is plugged in."""

    def __init__(self, link: Path) -> None:
        self.frame = fd12(150).encode()
        self._link = link
        self._terminal: PseudoTerminal | None = None

    def plug_in(self) -> None:
        self._terminal = terminal = PseudoTerminal(self._link)
        self._thread = threading.Thread(target=self._send, args=[terminal], daemon=True)
        self._thread.start()

    def unplug(self) -> None:
        if self._terminal:
            self._terminal = None
            self._thread.join()

    def _send(self, terminal: PseudoTerminal) -> None:
        with terminal:
            while self._terminal:
                terminal.write(self.frame)
                time.sleep(0.05)


class Rig(ExitStack):
    def __init__(self, directory: Path) -> None:
        super().__init__()
        self.directory = directory
        self.broker = self.enter_context(Mosquitto(directory))
        self.tower = self.enter_context(Subscriber(self.broker.port))
        self.sensor = Sensor(directory / "visibility")
        self.sensor.plug_in()
        self.callback(self.sensor.unplug)

    def start(self, more: str = "", speed: float | None = 60, port: int | None = None, **how: Any) -> Box:
        """With a speed, on a simulated clock that goes on across restarts."""
        config_path = write_site(self.directory, more=f"{more}\n[mqtt]\nport = {port or self.broker.port}")
        self._anchor_s: float = getattr(self, "_anchor_s", time.time())
        clock = [
            "--clock-start",
            "2024-06-01T12:00",
            "--clock-anchor",
            self._anchor_s,
            "--clock-speed",
            speed,
        ]
        self.box = self.enter_context(Box(config_path, *(clock if speed else []), **how))
        return self.box

    def next(self, topic: str, condition: Callable[[Any], Any] = lambda payload: True) -> Any:
        """The first payload from now on that meets the condition."""
        return self.tower.wait_for(topic, condition, after=len(self.tower.messages))

    def problem(self, part: str, words: str = "") -> str:
        """Wait until the latest health has this problem."""
        return str(
            self._health(lambda problems: part in problems and words in problems[part])["problems"][part]
        )

    def well(self, part: str) -> None:
        self._health(lambda problems: part not in problems)

    def _health(self, condition: Callable[[dict[str, str]], bool]) -> Any:
        topics = [topic for topic, _ in self.tower.messages]
        latest = max((place for place, topic in enumerate(topics) if topic == "health"), default=0)
        return self.tower.wait_for("health", lambda health: condition(health["problems"]), after=latest)

    def nowcasts_go_on(self) -> Any:
        return self.next("nowcast", lambda nowcast: nowcast["forecasts"][0]["probability"] is not None)
