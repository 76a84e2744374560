"""What the broker says of each site. It is read leniently, as the boxes may be of several releases."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct

from edge.clock import epoch_s

TOPICS = ("status", "health", "alert", "alert/+")
_MOST_SITES = 500
_MOST_ALERTS = 64
_MOST_PROBLEMS = 200
_MAX_PAYLOAD_BYTES = 2**18
_SETTLED_AFTER_S = 50  # online for this long, a box is no longer in a loop of restarts

Level = Literal["none", "watch", "warning", "active", "unknown"]


class _Stamped(Struct, frozen=True, kw_only=True):
    time: datetime | None = None
    expires: datetime | None = None
    simulated: bool | None = False


class _Status(_Stamped, frozen=True, kw_only=True):
    state: Literal["online", "offline"]
    name: str | None = None


class _Health(_Stamped, frozen=True, kw_only=True):
    problems: dict[str, str]


class Alert(_Stamped, frozen=True, kw_only=True):
    level: Level
    name: str | None = None  # release 0.1.0 has one alert, without a name
    headline: str = ""
    reasons: list[str] = []


@dataclass
class Site:
    """Times are on this computer's monotonic clock."""

    name: str
    heard_s: float
    has_spoken: bool = False  # since we connected
    offline: bool = False
    stops: int = 0  # since it last ran for a while
    first_stop_s: float = math.inf
    online_since_s: float = math.inf
    simulated: bool = False
    alerts: dict[str, tuple[Alert, float]] = field(default_factory=dict)  # with the time of its expiry
    removed_alerts: set[str] = field(default_factory=set)
    problems: dict[str, str] = field(default_factory=dict)
    health_expires_s: float = -math.inf


class Sites:
    def __init__(self, expected: set[str], steady_s: float) -> None:
        self._expected = expected
        self.by_id = {site_id: Site(site_id, steady_s) for site_id in expected}
        self.removed: set[str] = set()
        self.broker_problem: str | None = "not connected yet"

    def remember(self, site_ids: Iterable[str], steady_s: float) -> None:
        for site_id in site_ids:
            self.by_id.setdefault(site_id, Site(site_id, steady_s))

    def connection_changed(self, problem: str | None, steady_s: float) -> None:
        self.broker_problem = problem
        for site in self.by_id.values():
            site.heard_s, site.has_spoken = steady_s, False
            site.first_stop_s = steady_s if site.stops else math.inf

    def take(self, topic: str, payload: bytes, retained: bool, steady_s: float, now_s: float) -> None:
        site_id, _, below = topic.removeprefix("fogwatch/").partition("/")
        if not payload:
            self._remove(site_id, below)
            return
        full = site_id not in self.by_id and len(self.by_id) >= _MOST_SITES
        if full or len(payload) > _MAX_PAYLOAD_BYTES:
            return
        kind = {"status": _Status, "health": _Health}.get(below, Alert)
        try:
            content = msgspec.json.decode(payload, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return
        site = self.by_id.setdefault(site_id, Site(site_id, steady_s))
        self.removed.discard(site_id)
        if isinstance(content, _Status):
            site.name = content.name or site.name
            if content.state == "offline" and not site.offline:
                site.heard_s, site.stops = steady_s, site.stops + 1
                site.first_stop_s, site.online_since_s = min(site.first_stop_s, steady_s), math.inf
            site.offline = content.state == "offline"
        if site.offline or content.time is None or content.expires is None:
            return
        # A live message is new, whatever the box's clock says. A retained one may be of any age.
        left_s = epoch_s(content.expires) - (now_s if retained else epoch_s(content.time))
        if left_s <= 0:
            return
        site.heard_s, site.has_spoken, site.simulated = steady_s, True, bool(content.simulated)
        site.online_since_s = min(site.online_since_s, steady_s)
        if steady_s - site.online_since_s >= _SETTLED_AFTER_S:
            site.stops, site.first_stop_s = 0, math.inf
        if isinstance(content, _Health):
            site.problems = dict(list(content.problems.items())[:_MOST_PROBLEMS])
            site.health_expires_s = steady_s + left_s
        elif isinstance(content, Alert) and (below != "alert" or content.name is None):
            name = below.partition("/")[2] or "fog"
            if name in site.alerts or len(site.alerts) < _MOST_ALERTS:
                site.alerts[name] = content, steady_s + left_s
                site.removed_alerts.discard(name)

    def _remove(self, site_id: str, below: str) -> None:
        """The box clears the topics of a former name, and of an alert that it no longer has."""
        if (site := self.by_id.get(site_id)) is None:
            return
        if below == "status" and site_id not in self._expected:
            del self.by_id[site_id]
            self.removed.add(site_id)
        elif site.alerts.pop(name := below.removeprefix("alert/"), None):
            site.removed_alerts.add(name)
