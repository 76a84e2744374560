"""Every site on the broker, in bounded memory. The subscriptions' threads write, and others read."""

import re
import threading
from collections.abc import Callable

from edge.config import tables
from edge.config.camera import MAX_VIEWS
from edge.core.payloads import TOPICS
from edge.display.box_clock import Instant
from edge.display.site import SiteState, Snapshot
from edge.display.words import CeilingUnit
from edge.nowcast.alerts.settings import MOST_ALERTS
from edge.system import clock_synchronised

MAX_SITES = 64
MAX_PICTURE_BYTES = 64 * 2**20  # of all sites together

_TOPIC = re.compile(r"fogwatch/([A-Za-z0-9_-]{1,64})/((?!picture$)\w+|picture/[^/]{1,200}|alert/[\w-]{1,32})")


class Sites:
    def __init__(self, own: tables.SiteSettings, unit: CeilingUnit = "ft") -> None:
        self.own_id = own.id
        self.broker_problem: str | None = "connecting to the broker"
        self.overflowed = False
        self.refused_count = 0
        self.on_change: Callable[[], object] = lambda: None
        self._sites = {own.id: SiteState(own.id, own.name, unit)}
        self._unit = unit
        self._lock = threading.Lock()

    def take(self, full_topic: str, data: bytes | bytearray, retained: bool) -> None:
        match = _TOPIC.fullmatch(full_topic)
        if not match or (kind := match[2].partition("/")[0]) not in TOPICS:
            return
        site_id, topic = match.groups()
        with self._lock:
            site = self._sites.get(site_id)
            if site is None and len(self._sites) >= MAX_SITES:
                self.overflowed = True
                return
            site = site or SiteState(site_id, unit=self._unit)
            site.take(topic, data, retained, Instant.now())
            self.refused_count += kind in site.refused
            if site.latest:
                self._sites[site_id] = site
            elif not data and site_id != self.own_id:
                self._sites.pop(site_id, None)
            if kind == "picture":
                self._limit_pictures(site)
            elif kind == "alert":
                for oldest in _by_arrival(site, "alert/")[:-MOST_ALERTS]:
                    del site.latest[oldest]
        self.on_change()

    def connection_changed(self, problem: str | None) -> None:
        with self._lock:
            self.broker_problem = problem
            if problem:
                for site in self._sites.values():
                    site.forget()
        self.on_change()

    def snapshots(self) -> dict[str, Snapshot]:
        synchronised = clock_synchronised()
        with self._lock:
            at = Instant.now()
            return {
                site_id: self._sites[site_id].snapshot(at, synchronised, self.broker_problem)
                for site_id in sorted(self._sites)
            }

    def unknown_site(self, site_id: str) -> Snapshot:
        """For a page that asks for a site which may yet appear."""
        return SiteState(site_id[:64]).snapshot(Instant.now(), False, self.broker_problem)

    def _limit_pictures(self, grown: SiteState) -> None:
        """The oldest go first."""
        for topic in _by_arrival(grown, "picture/")[:-MAX_VIEWS]:
            del grown.latest[topic]
        pictures = [
            (site.latest, topic) for site in self._sites.values() for topic in _by_arrival(site, "picture/")
        ]
        pictures.sort(key=lambda place: place[0][place[1]].arrived_s, reverse=True)
        total_bytes = 0
        for latest, topic in pictures:
            total_bytes += latest[topic].size_bytes
            if total_bytes > MAX_PICTURE_BYTES:
                del latest[topic]


def _by_arrival(site: SiteState, prefix: str) -> list[str]:
    topics = [topic for topic in site.latest if topic.startswith(prefix)]
    return sorted(topics, key=lambda topic: site.latest[topic].arrived_s)
