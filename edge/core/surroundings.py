"""What the alerts are told beside the history."""

import math
from collections.abc import Callable

from camera.results import Sweep
from edge.core.observer import Observer
from edge.core.quality.doubts import SensorVisibility
from edge.nowcast.alerts.sightings import Sighting
from edge.nowcast.alerts.wording import Surroundings


def surroundings(
    observer: Observer, has_site_sensor: bool, now_s: float, outside_reasons: Callable[[str, int], list[str]]
) -> Surroundings:
    sensors = observer.visibilities(now_s)
    own = sensors[0] if has_site_sensor else None
    sightings = [
        Sighting(other.sensor, other.mor_m, None if other.at_least else other.mor_m, doubt=_reason(other))
        for other in sensors
        if other is not own and other.mor_m is not None
    ]
    for other in sensors:
        # Its frozen values have passed for clear air, and so have replaced the fog that it saw.
        if other is not own and (fog_m := observer.sources[other.sensor].quality.fog_before_freezing_m()):
            sightings.append(Sighting(other.sensor, fog_m, fog_m, lost=True))
    if sweep := observer.sweep(now_s):
        sightings += _camera_sightings(sweep)
    ceiling_m = observer.ceiling_m(now_s)
    return Surroundings(
        tuple(sightings),
        observer.aviation(now_s),
        doubt=_reason(own) if own else None,
        at_least=bool(own and own.at_least),
        provisional=any(sensor.doubt and sensor.doubt.check == "spike" for sensor in sensors),
        ceiling_m=math.nan if ceiling_m is None else ceiling_m,
        outside_reasons=outside_reasons,
    )


def _reason(sensor: SensorVisibility) -> str | None:
    return sensor.doubt.reason if sensor.doubt else None


def _camera_sightings(sweep: Sweep) -> list[Sighting]:
    return [
        Sighting(
            view.direction,
            view.limits_m[0],
            view.limits_m[1] if view.obscured else None,
            by_camera=True,
            estimate_m=view.estimate_m,
            closing_from=sweep.closing_from if sweep.closing_in else None,
        )
        for view in sorted(sweep.directions, key=lambda view: view.direction != sweep.minimum_direction)
        if view.bound != "unknown"
    ]
