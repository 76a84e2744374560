"""One site's latest payloads, and which of them may be shown. Pure: time is an argument."""

from typing import Any, Literal, NamedTuple

from edge.core.payloads import AlertPayload
from edge.display.box_clock import BoxClock, Instant
from edge.display.receiving import Received, receive

_AHEAD_S = 5  # how far in the future a payload's time may lie, in real seconds
_LEAST_FAST_LIFETIME_S = 2  # a fast simulation would otherwise flicker whenever the computer hesitates

Outage = Literal["no_broker", "unheard", "offline", "silent"]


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

    def payload(self, topic: str) -> Any:
        return self.current[topic].payload if topic in self.current else None

    def panel(self, topic: str) -> Any:
        return self.current[topic].panel if topic in self.current else None


class SiteState:
    def __init__(self, site_id: str, name: str | None = None) -> None:
        self.latest: dict[str, Received] = {}
        self.refused: dict[str, str] = {}
        self._id = site_id
        self._name = name or site_id
        self._clock = BoxClock()
        self._last_alert: AlertPayload | None = None

    def take(self, topic: str, data: bytes | bytearray, retained: bool, at: Instant) -> None:
        """A malformed payload leaves the one before it standing until that expires."""
        kind = topic.partition("/")[0]
        if not data:  # how a retained message is deleted
            self.latest.pop(topic, None)
            self.refused.pop(kind, None)
            return
        try:
            self.latest[topic] = received = receive(kind, data, at.steady_s)
        except ValueError as error:
            self.refused[kind] = str(error)[:200]
            return
        self.refused.pop(kind, None)
        payload = received.payload
        if topic == "alert":
            self._last_alert = payload
        elif topic == "status":
            if payload.state == "offline":
                return
            self._name = (payload.name or self._id)[:200]
            speed = (payload.clock_speed or 1) if payload.simulated else None
            if speed != self._clock.simulated_speed:
                self._clock = BoxClock(speed)
        if not retained and self._on_same_clock(received):
            self._clock.add_sample(received.time_s, at, is_status=topic == "status")

    def forget(self) -> None:
        """After a lost connection nobody knows what was missed. The broker will hand over what it has."""
        self.latest.clear()
        self.refused.clear()

    def snapshot(self, at: Instant, synchronised: bool, broker_problem: str | None = None) -> Snapshot:
        health = self.latest.get("health")
        now_s = self._clock.now_s(at, synchronised and bool(health and health.payload.clock.trusted))
        current = {
            topic: received
            for topic, received in self.latest.items()
            if now_s is not None and self._is_current(received, now_s, at)
        }
        outage = "no_broker" if broker_problem else self._outage(current)
        return Snapshot(
            id=self._id,
            name=self._name,
            outage=outage,
            current={} if outage else current,
            now_s=now_s,
            simulated_speed=self._clock.simulated_speed,
            confirmed=self._clock.confirmed,
            clock_lead_s=0 if now_s is None or self._clock.simulated_speed else now_s - at.wall_s,
            last_alert=self._last_alert,
            refused=dict(self.refused),
            broker_problem=broker_problem,
        )

    def _outage(self, current: dict[str, Received]) -> Outage | None:
        if not self.latest:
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
