"""What the alerts are told beside the history."""

from camera.results import Sweep
from edge.core.observer import Observer
from edge.met.runways import Aviation
from edge.nowcast.alerts.sightings import Sighting
from edge.nowcast.alerts.wording import Surroundings


def surroundings(observer: Observer, aviation: Aviation | None, now_s: float) -> Surroundings:
    sightings = [
        Sighting(name, mor_m, mor_m)
        for name, mor_m in observer.other_sensors_mor_m(now_s).items()
        if mor_m is not None
    ]
    if sweep := observer.sweep(now_s):
        sightings += _camera_sightings(sweep)
    return Surroundings(tuple(sightings), aviation)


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
