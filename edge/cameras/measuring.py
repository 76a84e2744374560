"""The camera process's work: answer each request to capture or measure a view."""

import os
import traceback

from camera.analyser import Conditions
from camera.errors import CameraError
from edge.cameras.equipment import Equipment
from edge.cameras.messages import Setup, ViewReply, ViewRequest
from edge.errors import UserError
from edge.met import sun
from firmware_io.errors import DeviceError

_MAX_FAULT_CHARACTERS = 300


def answer(request: ViewRequest, setup: Setup, equipment: Equipment) -> ViewReply:
    try:
        if request.begins_sweep:
            equipment.begin_sweep(of_all_views=request.measure)
        stop = equipment.stop(request.view_index)
        frame = stop.capture()
        if not request.measure:
            return ViewReply(picture=frame)
        result, picture = stop.measure(frame, _conditions(request, setup))
        return ViewReply(result, picture, survey_problems=stop.survey_problems())
    except Exception as failure:
        if os.environ.get("FOGWATCH_DEBUG"):
            traceback.print_tb(failure.__traceback__)
        if isinstance(failure, OSError | UserError | CameraError | DeviceError):
            return ViewReply(
                fault=" ".join(str(failure).split())[:_MAX_FAULT_CHARACTERS] or type(failure).__name__
            )
        # Its text is not ours, and might quote an address with a password in it.
        place = traceback.extract_tb(failure.__traceback__)[-1]
        return ViewReply(fault=f"unexpected {type(failure).__name__} in {place.name}")


def _conditions(request: ViewRequest, setup: Setup) -> Conditions:
    if request.time_s is None:
        return Conditions(sensor_mor_m=request.sensor_mor_m)
    place = request.time_s, setup.latitude, setup.longitude
    return Conditions(
        time_s=request.time_s,
        sun_elevation_deg=float(sun.elevation_deg(*place)),
        sun_azimuth_deg=float(sun.azimuth_deg(*place)),
        sensor_mor_m=request.sensor_mor_m,
    )
