"""The running notifier: messages from the broker in, notices to the recipients out."""

import logging
import queue
import signal
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from edge import system
from edge.config.broker import Mqtt
from edge.files import write_state_file
from edge.mqtt.subscription import Subscription
from edge.notify.recipient import Recipient, Waiting
from edge.notify.rules import Memory, Rules
from edge.notify.settings import NotifyConfig
from edge.notify.sites import TOPICS, Sites

_MOST_QUEUED = 2000
_ROUND_S = 1

log = logging.getLogger("fogwatch")


class _Saved(Struct):
    memory: Memory
    waiting: list[Waiting]


class Notifier:
    def __init__(self, config: NotifyConfig, state_path: Path) -> None:
        self._state_path = state_path
        self._saved = b""
        self._save_failed = False
        saved = self._load()
        self._recipients: dict[str, tuple[Rules, Recipient]] = {}
        for settings in config.notify:
            key = settings.url_file.name
            while key in self._recipients:  # one recipient may have several tables
                key += "+"
            state = saved.get(key, _Saved(Memory(), []))
            recipient = Recipient(settings.url_file)
            for item in state.waiting:
                recipient.post(item)
            self._recipients[key] = Rules(settings, config.site.id, state.memory), recipient
        wanted = {site for settings in config.notify for site in settings.sites or [config.site.id]}
        self._topics = [
            f"fogwatch/{site}/{topic}" for site in (["+"] if "*" in wanted else wanted) for topic in TOPICS
        ]
        self._sites = Sites(wanted - {"*"}, time.monotonic())
        if "*" in wanted:  # a broker that has lost its memory must not hide a dead box
            for rules, _ in self._recipients.values():
                self._sites.remember(rules.memory.sites, time.monotonic())
        self._inbox: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()

    def serve(self, broker: Mqtt) -> None:
        """Until SIGTERM or SIGINT."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._inbox.put(None))
        with Subscription(broker, self._topics, self._received, self._connection_changed) as subscription:
            threads = [recipient.thread for _, recipient in self._recipients.values()]
            for thread in threads:
                thread.start()
            next_round_s = 0.0
            while self._take_one():
                if time.monotonic() < next_round_s and not self._inbox.empty():
                    continue
                next_round_s = time.monotonic() + _ROUND_S
                self._round()
                if not all(thread.is_alive() for thread in (*threads, subscription.thread)):
                    raise OSError("a thread has died; exiting, to be started afresh")
                system.notify("WATCHDOG=1")
        self._save()

    def _take_one(self) -> bool:
        try:
            action = self._inbox.get(timeout=_ROUND_S)
        except queue.Empty:
            return True
        if action:
            action()
        return action is not None

    def _received(self, topic: str, payload: bytes, retained: bool) -> None:
        while self._inbox.qsize() > _MOST_QUEUED:  # a flood waits at the broker
            time.sleep(0.05)
        self._inbox.put(partial(self._sites.take, topic, payload, retained, time.monotonic(), time.time()))

    def _connection_changed(self, problem: str | None) -> None:
        log.info(problem or "connected to the broker")
        self._inbox.put(partial(self._sites.connection_changed, problem, time.monotonic()))

    def _round(self) -> None:
        for rules, recipient in self._recipients.values():
            for notice in rules.notices(self._sites, time.monotonic()):
                recipient.post(Waiting(time.time(), notice))
        self._sites.removed.clear()
        self._save()

    def _load(self) -> dict[str, _Saved]:
        try:
            return msgspec.json.decode(self._state_path.read_bytes(), type=dict[str, _Saved])
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, msgspec.DecodeError) as error:
            log.warning("starting without %s, so standing alerts are sent again: %s", self._state_path, error)
            return {}

    def _save(self) -> None:
        state = {key: _Saved(rules.memory, to.waiting()) for key, (rules, to) in self._recipients.items()}
        if (encoded := msgspec.json.encode(state, order="deterministic")) == self._saved:
            return
        self._saved = encoded
        try:
            write_state_file(self._state_path, encoded)
        except OSError as error:
            if not self._save_failed:
                log.warning(
                    "cannot write %s, so a restart will repeat messages: %s", self._state_path, error.strerror
                )
            self._save_failed = True
