"""The camera process's work: answer each request to look at a view."""

import os
import traceback

from camera.errors import CameraError
from camera.judge import Conditions
from edge.cameras.equipment import Equipment
from edge.cameras.messages import Look, Seen, Setup
from edge.errors import UserError
from edge.met import sun
from firmware_io.errors import DeviceError

_MAX_FAULT_CHARACTERS = 300


def answer(look: Look, setup: Setup, equipment: Equipment) -> Seen:
    try:
        if look.begins_sweep:
            equipment.begin_sweep(of_all_views=look.measure)
        stop = equipment.stop(look.view_index)
        frame = stop.capture()
        if not look.measure:
            return Seen(picture=frame)
        return Seen(*stop.measure(frame, _conditions(look, setup)))
    except Exception as failure:
        if os.environ.get("FOGWATCH_DEBUG"):
            traceback.print_tb(failure.__traceback__)
        if isinstance(failure, OSError | UserError | CameraError | DeviceError):
            return Seen(
                fault=" ".join(str(failure).split())[:_MAX_FAULT_CHARACTERS] or type(failure).__name__
            )
        # Its text is not ours, and might quote an address with a password in it.
        place = traceback.extract_tb(failure.__traceback__)[-1]
        return Seen(fault=f"unexpected {type(failure).__name__} in {place.name}")


def _conditions(look: Look, setup: Setup) -> Conditions:
    if look.time_s is None:
        return Conditions(sensor_mor_m=look.sensor_mor_m)
    place = look.time_s, setup.latitude, setup.longitude
    return Conditions(
        time_s=look.time_s,
        sun_elevation_deg=float(sun.elevation_deg(*place)),
        sun_azimuth_deg=float(sun.azimuth_deg(*place)),
        sensor_mor_m=look.sensor_mor_m,
    )
