"""The record's sweeps, each with what the sensor read at the time."""

from collections.abc import Iterator
from datetime import datetime

from edge.cameras.checking import Look
from edge.clock import utc
from edge.storage.minutes import Issued
from edge.storage.record import Record


def stored_looks(record: Record, from_s: float, until_s: float) -> Iterator[Look]:
    observation = None
    for issued in record.messages(from_s - 60, until_s):
        if issued.topic == "observation":
            observation = issued
        elif issued.topic == "camera" and issued.time_s >= from_s:
            mor_m = _sound_mor_m(observation, issued.time_s)
            for direction in issued.fields()["directions"]:
                yield Look(f"{utc(issued.time_s):%Y-%m-%dT%H:%MZ}", direction, mor_m)


def _sound_mor_m(observation: Issued | None, time_s: float) -> float | None:
    """As the service gives it to the camera: nothing from a sensor that is silent or doubted."""
    if observation is None:
        return None
    fields = observation.fields()
    doubted = any(
        (doubt["sensor"], doubt["quantity"]) == (fields["sensor"], "mor_1min_m")
        for doubt in fields.get("doubted", ())
    )
    values_m = fields["mor_1min_m"], fields["mor_10min_m"]
    expired = datetime.fromisoformat(fields["expires"]).timestamp() <= time_s
    return None if doubted or expired or None in values_m else min(values_m)
