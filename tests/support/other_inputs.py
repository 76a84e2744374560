"""Simulated neighbours, TAFs and weather-model runs that know something of a site's future."""

import numpy as np

from edge.nowcast.history import History
from edge.nowcast.inputs import Guidance, ModelInputs, Neighbour
from edge.nowcast.taf_guidance import COLUMNS
from tests.support.weather import LATITUDE, LONGITUDE, START_S, as_hourly_reports, simulated_history

HOUR_S = 3600


def upwind_neighbour(history, station="XUPW", ahead_h=3):
    """It has the site's weather some hours earlier."""
    earlier = History(history.time_s - ahead_h * HOUR_S, history.columns)
    return Neighbour(station, earlier, earlier.time_s + 300, LATITUDE, LONGITUDE - 0.4)


def runs_of(columns, time_s, every_h, delay_s, hours):
    """A run every few hours, which repeats the columns at the given hours after its time."""
    firsts = np.arange(0, len(time_s) - max(hours), every_h)
    rows = (firsts[:, None] + hours).ravel()
    run_s = time_s[firsts].repeat(len(hours))
    return Guidance(run_s, run_s + delay_s, time_s[rows], {name: columns[name][rows] for name in columns})


def tafs_of(history):
    columns = {name: history.column(name.removeprefix("worst_")) for name in COLUMNS}
    columns["fog"] = (columns["visibility_m"] < 1000).astype(float)
    tafs = runs_of(columns, history.time_s, 6, 0, np.arange(1, 26))
    for values in tafs.columns.values():
        values[24::25] = np.nan  # the end of validity
    return tafs


def guidance_of(history):
    columns = {name: history.columns[name] for name in ("temperature_c", "dewpoint_c", "wind_speed_ms")}
    return runs_of(columns, history.time_s, 12, 4 * HOUR_S, np.arange(6, 37, 3))


def with_all_inputs(days, seed=0):
    history = as_hourly_reports(simulated_history(days, seed=seed))
    assert history.time_s[0] == START_S
    unrelated = upwind_neighbour(as_hourly_reports(simulated_history(days, seed=seed + 50)), "XFAR")
    return ModelInputs(
        history, (upwind_neighbour(history), unrelated), tafs_of(history), guidance_of(history)
    )
