"""Retained topics that an earlier configuration left on the broker."""

from contextlib import suppress
from urllib.parse import quote

import msgspec

from edge.clock import epoch_s
from edge.config.tables import Config
from edge.core.payloads import TOPICS, Status, topic_prefix
from edge.mqtt.external import ExternalTopics
from edge.mqtt.home_assistant import discovery_messages


def retained_topics(config: Config) -> set[str]:
    """All that may be retained under this configuration."""
    below = {*TOPICS, *(f"alert/{name}" for name in config.alerts)} - {"picture", "changes", "camera"}
    if config.camera:
        below |= {"camera", *(f"picture/{quote(view.direction, safe='')}" for view in config.camera.view)}
    discovery = discovery_messages(config) if config.mqtt.home_assistant else {}
    return {
        *(topic_prefix(config.site.id) + topic for topic in below),
        *ExternalTopics(config).topics,
        *discovery,
    }


class Leftovers:
    def __init__(self, config: Config) -> None:
        self._current = retained_topics(config)
        self.topics: set[str] = set()

    def restore(self, saved: bytes) -> None:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            self.topics = msgspec.json.decode(saved, type=set[str]) - self._current

    def state(self) -> bytes:
        return msgspec.json.encode(sorted(self._current | self.topics))

    @property
    def status_topics(self) -> list[str]:
        """Of the site's former ids."""
        return [topic for topic in self.topics if topic.split("/")[::2] == ["fogwatch", "status"]]

    def spare_if_running(self, status_topic: str, payload: bytes, now_s: float) -> None:
        """A box that was set up from another's card or backup must leave that other box's topics alone."""
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            status = msgspec.json.decode(payload, type=Status)
            if status.state == "online" and status.expires and epoch_s(status.expires) > now_s:
                site_id = status_topic.split("/")[1]
                theirs = topic_prefix(site_id), f"homeassistant/sensor/fogwatch_{site_id}/"
                self.topics = {topic for topic in self.topics if not topic.startswith(theirs)}
