"""The record's messages, and what they showed at each whole minute.

Payloads are kept as the JSON that was published and are read by name, never through today's payload types.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

import msgspec
from msgspec import Raw, Struct


class Issued(Struct, frozen=True, omit_defaults=True):
    """One message, as it was published."""

    time_s: float
    topic: str  # below fogwatch/<site id>/
    payload: Raw
    clock_trusted: bool = True
    correction_s: float = 0  # added to `time_s` when the clock was set later; the payload lacks it

    def fields(self) -> dict[str, Any]:
        """The payload, with its `time` and `expires` corrected."""
        fields: dict[str, Any] = msgspec.json.decode(self.payload)
        for name in ("time", "expires") if self.correction_s else ():
            moment = datetime.fromisoformat(fields[name]) + timedelta(seconds=self.correction_s)
            fields[name] = moment.isoformat().replace("+00:00", "Z")
        return fields


class Minute(Struct, frozen=True, omit_defaults=True):
    """What was current at a whole minute. What was unknown or had expired is left out."""

    time_s: int
    values: dict[str, float] = {}  # the observation's numbers, such as `mor_1min_m`, `rvr_m` and `ceiling_m`
    category: str = "unknown"
    lvp: str = "unknown"
    levels: dict[str, str] = {}  # by alert
    probabilities: dict[str, float] = {}  # by alert
    forecasts: dict[str, dict[int, float]] = {}  # probabilities by event and lead in minutes
    sensors: dict[str, str] = {}  # states by name
    problems: list[str] = []  # the parts that had one
    clock_trusted: bool = True
    lowest: dict[str, float] = {}  # distances that were shown since the minute before, if under `values`


class _Distances(Struct):
    mor_1min_m: float | None = None
    visibility_m: float | None = None
    rvr_m: float | None = None
    ceiling_m: float | None = None


_decode_distances = msgspec.json.Decoder(_Distances).decode


def summarise_minutes(messages: Iterable[Issued], from_s: int, until_s: int) -> Iterator[Minute]:
    """`messages` are in time order. There is no minute for a time at which the service was not running."""
    latest: dict[str, Issued] = {}
    stream = iter(messages)
    message = next(stream, None)
    for time_s in range(from_s, until_s, 60):
        lowest: dict[str, float] = {}
        while message and message.time_s <= time_s:
            if message.topic == "observation" and message.time_s > time_s - 60:
                for name, metres in msgspec.structs.asdict(_decode_distances(message.payload)).items():
                    if metres is not None:
                        lowest[name] = min(metres, lowest.get(name, metres))
            if message.topic.partition("/")[0] in ("status", "observation", "nowcast", "alert", "health"):
                latest[message.topic] = message
            message = next(stream, None)
        if "status" in latest and time_s - latest["status"].time_s < 60:
            payloads = {topic: issued.fields() for topic, issued in latest.items()}
            current = {
                topic: payload
                for topic, payload in payloads.items()
                if datetime.fromisoformat(payload["expires"]).timestamp() > time_s
            }
            if "status" in current:
                yield _minute(time_s, current, latest["status"].clock_trusted, lowest)


def _minute(
    time_s: int, payloads: dict[str, dict[str, Any]], clock_trusted: bool, lowest: dict[str, float]
) -> Minute:
    observation, health = payloads.get("observation", {}), payloads.get("health", {})
    alerts = {topic[6:]: payload for topic, payload in payloads.items() if topic.startswith("alert/")}
    forecasts: dict[str, dict[int, float]] = {}
    for forecast in payloads.get("nowcast", {}).get("forecasts", ()):
        if forecast["probability"] is not None:
            leads = forecasts.setdefault(forecast["event"], {})
            leads[forecast["lead_min"]] = round(forecast["probability"], 3)
    return Minute(
        time_s,
        {name: value for name, value in observation.items() if type(value) in (int, float)},
        observation.get("aviation", {}).get("category", "unknown"),
        observation.get("aviation", {}).get("lvp", "unknown"),
        {name: alert["level"] for name, alert in alerts.items()},
        {
            name: alert["probability"]
            for name, alert in alerts.items()
            if alert.get("probability") is not None
        },
        forecasts,
        {sensor["name"]: sensor["state"] for sensor in health.get("sensors", ())},
        list(health.get("problems", ())),
        clock_trusted,
        {name: metres for name, metres in lowest.items() if metres != observation.get(name)},
    )
