"""Asks each source in turn, and publishes what has changed."""

import logging
import math
import time
from collections.abc import Callable
from typing import Protocol

from edge import system
from edge.collect.aviation_weather import MetarSource, TafSource
from edge.collect.guidance import GuidanceSource
from edge.collect.web import ServiceError
from edge.config.tables import Config
from edge.errors import UserError

_REPEAT_S = 1800  # the box may have refused the first message, while its clock was wrong
_LONGEST_BACKOFF_S = 900
_LONGEST_RETRY_AFTER_S = 6 * 3600

log = logging.getLogger("fogwatch")


class Source(Protocol):
    name: str
    interval_s: float

    def poll(self, now_s: float) -> dict[str, bytes]:
        """Messages by topic below the site's; empty ones if there is no report. Raises ServiceError."""


def sources_of(config: Config) -> list[Source]:
    settings = config.collect
    sources: list[Source] = []
    if stations := [neighbour.station for neighbour in config.neighbour]:
        sources.append(MetarSource(settings.reports_url, stations, settings.interval_s))
    if config.site.icao:
        sources.append(TafSource(settings.reports_url, config.site.icao, max(settings.interval_s, 300)))
    if settings.guidance_model:
        sources.append(GuidanceSource(config, settings.guidance_model))
    if not sources:
        raise UserError(
            "there is nothing to collect: add a [[neighbour]], [site] icao or [collect] guidance_model"
        )
    return sources


class Poller:
    """One source's timetable. `steady_s` is a monotonic time."""

    def __init__(self, source: Source, publish: Callable[[str, bytes], None]) -> None:
        self._source = source
        self._publish = publish
        self._sent: dict[str, tuple[bytes, float]] = {}
        self._failures = 0
        self._lacking: list[str] = []
        self.problem: str | None = None
        self.due_s = -math.inf

    def poll(self, steady_s: float, now_s: float) -> None:
        source = self._source
        try:
            messages = source.poll(now_s)
        except ServiceError as error:
            backoff_s = min(source.interval_s * 2 ** min(self._failures, 8), _LONGEST_BACKOFF_S)
            self._failures += 1
            wait_s = max(backoff_s, source.interval_s, min(error.retry_after_s, _LONGEST_RETRY_AFTER_S))
            self.due_s = steady_s + wait_s
            if str(error) != self.problem:
                log.warning("%s: %s", source.name, error)
            self.problem = str(error)
            return
        if self.problem:
            log.info("%s: well again", source.name)
        self.problem, self._failures, self.due_s = None, 0, steady_s + source.interval_s
        lacking = [topic for topic, message in messages.items() if not message]
        if lacking and lacking != self._lacking:
            log.warning("the service has no report for %s: check the ICAO code", ", ".join(lacking))
        self._lacking = lacking
        for topic, message in messages.items():
            last, last_s = self._sent.get(topic, (b"", 0))
            if message and (message != last or steady_s - last_s >= _REPEAT_S):
                self._sent[topic] = message, steady_s
                self._publish(topic, message)


def poll_forever(pollers: list[Poller]) -> None:
    while True:
        system.notify("WATCHDOG=1")
        poller = min(pollers, key=lambda each: each.due_s)
        wait_s = poller.due_s - time.monotonic()
        if wait_s > 0:
            time.sleep(min(wait_s, 60))
        else:
            poller.poll(time.monotonic(), time.time())
