"""One site's latest payloads, and which of them may be shown. Pure: time is an argument."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from edge.core.payloads import TOPICS, AlertPayload, Observation
from edge.display.box_clock import BoxClock, Instant
from edge.display.receiving import Received, receive
from edge.display.words import CeilingUnit
from edge.nowcast.alerts.levels import RANKS
from edge.nowcast.alerts.settings import FOG, LVP

_AHEAD_S = 5  # how far in the future a payload's time may lie, in real seconds
_LEAST_FAST_LIFETIME_S = 2  # a fast simulation would otherwise flicker whenever the computer hesitates
_CAMERA_REMEMBERED_S = 86_400  # a sweep stays on the broker after the camera has left the configuration

Outage = Literal["no_broker", "unheard", "offline", "silent", "unrecorded"]


class Snapshot(NamedTuple):
    """A site at one instant. All that is shown of it comes from here, and so is current."""

    id: str
    name: str
    outage: Outage | None
    current: dict[str, Received]  # by topic
    now_s: float | None  # on the box's clock
    simulated_speed: float | None
    confirmed: bool  # the box has been heard running; until then, ages rest on this computer's clock
    clock_lead_s: float  # of the box's clock over this computer's
    last_alert: AlertPayload | None  # however old
    refused: dict[str, str]  # why, by topic
    broker_problem: str | None
    lvp_since: datetime | None = None  # set if the last known LVP state, however old, was in force
    has_camera: bool | None = None  # None while nothing tells
    recalled: bool = False  # from the record, and not the present
    synchronised: bool = False  # both clocks are, so ages are right even before the box has been heard

    @property
    def alerts(self) -> list[AlertPayload]:
        """Each alert by name. A box of release 0.1.0 has only the one under `alert`."""
        named = [received.payload for topic, received in self.current.items() if topic.startswith("alert/")]
        overall = self.payload("alert")
        if overall and all(alert.name != overall.name for alert in named):
            named.append(overall)
        return sorted(named, key=lambda alert: (alert.name != FOG, alert.name != LVP, alert.name))

    def payload(self, topic: str) -> Any:
        return self.current[topic].payload if topic in self.current else None

    def panel(self, topic: str) -> Any:
        return self.current[topic].panel if topic in self.current else None


class SiteState:
    def __init__(self, site_id: str, name: str | None = None, unit: CeilingUnit = "ft") -> None:
        self.latest: dict[str, Received] = {}
        self.refused: dict[str, str] = {}
        self._id = site_id
        self._name = name or site_id
        self._clock = BoxClock()
        self._unit = unit
        self._last_alert: AlertPayload | None = None
        self._lvp_since: datetime | None = None

    def take(self, topic: str, data: bytes | bytearray, retained: bool, at: Instant) -> None:
        """A malformed payload leaves the one before it standing until that expires."""
        kind = topic.partition("/")[0]
        if not data:  # how a retained message is deleted
            self.latest.pop(topic, None)
            self.refused.pop(kind, None)
            return
        try:
            self.latest[topic] = received = receive(kind, data, at.steady_s, self._unit)
        except ValueError as error:
            self.refused[kind] = str(error)[:200]
            return
        self.refused.pop(kind, None)
        payload = received.payload
        if topic == "alert":
            self._last_alert = _with_rise(payload, self._last_alert)
            self.latest[topic] = received._replace(payload=self._last_alert)
        elif topic == "observation":
            self._follow_lvp(payload)
        elif topic == "status":
            if payload.state == "offline":
                return
            self._name = (payload.name or self._id)[:200]
            speed = (payload.clock_speed or 1) if payload.simulated else None
            if speed != self._clock.simulated_speed:
                self._clock = BoxClock(speed)
        if not retained and kind != "picture" and self._on_same_clock(received):
            self._clock.add_sample(received.time_s, at, is_status=topic == "status")

    def forget(self) -> None:
        """After a lost connection nobody knows what was missed. The broker will hand over what it has.

        Pictures come through a connection of their own, which may have stayed up.
        """
        self.latest = {topic: each for topic, each in self.latest.items() if topic.startswith("picture/")}
        self.refused.clear()

    def snapshot(self, at: Instant, synchronised: bool, broker_problem: str | None = None) -> Snapshot:
        health = self.latest.get("health")
        synchronised = synchronised and bool(health and health.payload.clock.trusted)
        now_s = self._clock.now_s(at, synchronised)
        current = {
            topic: received
            for topic, received in self.latest.items()
            if now_s is not None and self._is_current(received, now_s, at)
        }
        return self._snapshot(current, now_s, at.wall_s, broker_problem)._replace(synchronised=synchronised)

    def recall(self, payloads: dict[str, bytes], time_s: float) -> Snapshot:
        """The snapshot at a past time, from the payloads that the broker held then."""
        for topic, data in payloads.items():
            if topic.partition("/")[0] in TOPICS:
                self.take(topic, data, True, Instant(0, time_s))
        current = {topic: each for topic, each in self.latest.items() if time_s < each.expires_s}
        site = self._snapshot(current, time_s, time_s, None)
        outage = "unrecorded" if site.outage == "unheard" else site.outage
        return site._replace(outage=outage, confirmed=True, recalled=True)

    def _snapshot(
        self, current: dict[str, Received], now_s: float | None, wall_s: float, broker_problem: str | None
    ) -> Snapshot:
        health = self.latest.get("health")
        if health and "observation" in current and _is_from_earlier_run(current["observation"], health):
            del current["observation"]
        outage = "no_broker" if broker_problem else self._outage(current)
        return Snapshot(
            id=self._id,
            name=self._name,
            outage=outage,
            current={} if outage else current,
            now_s=now_s,
            simulated_speed=self._clock.simulated_speed,
            confirmed=self._clock.confirmed,
            clock_lead_s=0 if now_s is None or self._clock.simulated_speed else now_s - wall_s,
            last_alert=self._last_alert,
            refused=dict(self.refused),
            broker_problem=broker_problem,
            lvp_since=self._lvp_since,
            has_camera=_has_camera(self.latest),
        )

    def _follow_lvp(self, now: Observation) -> None:
        if now.aviation.lvp == "in_force":
            self._lvp_since = self._lvp_since or now.time
        elif now.aviation.lvp != "unknown":
            self._lvp_since = None

    def _outage(self, current: dict[str, Received]) -> Outage | None:
        if all(topic.startswith("picture/") for topic in self.latest):
            return "unheard"
        if "status" not in self.latest:
            return None if current.keys() & {"observation", "alert"} else "silent"
        if self.latest["status"].payload.state == "offline":
            return "offline"
        return None if "status" in current else "silent"

    def _on_same_clock(self, received: Received) -> bool:
        return bool(received.payload.simulated) == bool(self._clock.simulated_speed)

    def _is_current(self, received: Received, now_s: float, at: Instant) -> bool:
        speed = self._clock.speed
        lifetime_s = (received.expires_s - received.time_s) / speed
        if speed > 1:
            lifetime_s = max(lifetime_s, _LEAST_FAST_LIFETIME_S)
        return (
            self._on_same_clock(received)
            and -_AHEAD_S <= (now_s - received.time_s) / speed < lifetime_s
            # Whatever any clock says or is set to, nothing is younger than its arrival.
            and at.steady_s - received.arrived_s < lifetime_s
        )


def _has_camera(latest: dict[str, Received]) -> bool | None:
    health, sweep = latest.get("health"), latest.get("camera")
    if health is None:
        return True if sweep else None
    recent = sweep is not None and health.time_s < sweep.expires_s + _CAMERA_REMEMBERED_S
    return recent or any(part.startswith("camera") for part in health.payload.problems)


def _is_from_earlier_run(observation: Received, health: Received) -> bool:
    """The broker still holds the last observation from before a restart, which the box no longer knows."""
    visibility = observation.payload.sensor
    waiting = any(s.name == visibility and s.age_s is None for s in health.payload.sensors)
    return waiting and observation.time_s < health.time_s and observation.payload.mor_1min_m is not None


def _with_rise(alert: AlertPayload, before: AlertPayload | None) -> AlertPayload:
    """Release 0.1.0 does not say when the level last rose. In doubt it counts as a new rise."""
    rank = RANKS[alert.last_known_level or alert.level]
    if alert.raised_since or rank < RANKS["watch"]:
        return alert
    if before and before.raised_since:
        unchanged = (before.level, before.since) == (alert.level, alert.since)
        followed = before.time <= alert.since <= before.expires and before.level != alert.level
        if unchanged or (followed and rank <= RANKS[before.last_known_level or before.level]):
            return replace(alert, raised_since=before.raised_since)
    return replace(alert, raised_since=alert.since)
