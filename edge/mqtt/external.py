"""The topics on which neighbours' reports, the TAF and guidance arrive."""

import time

from edge.config.tables import Config
from edge.core.external_payloads import GUIDANCE_TOPIC, MAX_MESSAGE_BYTES, METAR_TOPICS, TAF_TOPIC
from edge.core.payloads import topic_prefix

_BURST_BYTES = 8 * MAX_MESSAGE_BYTES
_BYTES_PER_S = 25  # 2 MB a day on each topic
_LEAST_BYTES = 250


class ExternalTopics:
    """Keeps a sender that repeats itself, or floods, out of the core and the input log."""

    def __init__(self, config: Config, speed: float = 1) -> None:
        self._prefix = topic_prefix(config.site.id)
        below = [*(METAR_TOPICS + each.station for each in config.neighbour), TAF_TOPIC, GUIDANCE_TOPIC]
        self.topics = [self._prefix + topic for topic in below]
        self._bytes_per_s = _BYTES_PER_S * speed
        self._allowance = dict.fromkeys(self.topics, (float(_BURST_BYTES), time.monotonic()))
        self._last: dict[str, tuple[bytes, float]] = {}
        self._repeat_after_s = 600 / speed  # the box's clock may have been wrong the first time

    def admit(self, topic: str, payload: bytes) -> tuple[str, str] | None:
        """The topic below the site's and the text, if the core is to have them."""
        if topic not in self._allowance or not payload:
            return None
        now_s = time.monotonic()
        last, last_s = self._last.get(topic, (b"", 0))
        if len(payload) > MAX_MESSAGE_BYTES:
            payload = f"over {MAX_MESSAGE_BYTES} bytes".encode()  # the core refuses this, and health shows it
        left_bytes, then_s = self._allowance[topic]
        left_bytes = min(left_bytes + (now_s - then_s) * self._bytes_per_s, _BURST_BYTES)
        left_bytes -= max(len(payload), _LEAST_BYTES)
        if left_bytes < 0 or (payload == last and now_s - last_s < self._repeat_after_s):
            return None
        self._allowance[topic], self._last[topic] = (left_bytes, now_s), (payload, now_s)
        return topic.removeprefix(self._prefix), payload.decode("utf-8-sig", errors="replace")
