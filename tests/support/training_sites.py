"""Small archives of each kind, and the methods cut down to suit them."""

from functools import cache

from edge.nowcast.history import History
from edge.nowcast.model.thresholds import Thresholds
from exporter.dataset.cases import SiteHistory, build_cases
from exporter.dataset.resolution import describe
from exporter.methods.method import Task
from exporter.methods.table import METHODS
from exporter.training.trainer import TrainingOptions
from tests.support.weather import LATITUDE, LONGITUDE, as_hourly_reports, simulated_history

PAPER_METHODS = [name for name in METHODS if name != "blend"]
_SMALL = {"rows": 600, "trees": 8, "units": 12, "iterations": 40}


def site_of(history):
    return SiteHistory("simulated", history, LATITUDE, LONGITUDE)


def with_columns(history, **columns):
    return History(history.time_s, history.columns | columns)


@cache
def hourly_reports():
    return as_hourly_reports(simulated_history(60))


@cache
def bare_sensors():
    history = simulated_history(20, seed=1)
    kept = "mor_m", "temperature_c", "humidity_pct", "wind_speed_ms"
    return History(history.time_s, {name: history.columns[name] for name in kept})


def small_settings(name, **changes):
    defaults = METHODS[name].settings
    return defaults | {key: value for key, value in _SMALL.items() if key in defaults} | changes


def training_options(name, events=("vis_le_300", "vis_lt_1000"), leads_min=(60, 180), **changes):
    return TrainingOptions(
        name, METHODS[name], events, leads_min, small_settings(name, **changes), use_starter=False
    )


def fit(name, history, events=("vis_lt_1000",), leads_min=(60,), **changes):
    """The bare method's model, and the cases that it learned from."""
    cases = build_cases(site_of(history), describe(history), Thresholds(events), leads_min)
    (model,) = METHODS[name].fit(Task(cases, tuple(cases.targets), 0, small_settings(name, **changes)))
    return model, cases
