"""Features from other stations' reports, each as it was known at the issue time."""

from collections.abc import Mapping

import numpy as np

from edge.nowcast.features import catalogue
from edge.nowcast.features.resolution import REPORTS, SERIES, Floats32, log_lowness, series_table
from edge.nowcast.history import Times
from edge.nowcast.inputs import Neighbour

MAX_AGE_S = 2 * 3600
_DIFFERENCES = slice(-len(catalogue.NEIGHBOUR_DIFFERENCES), None)


def _by_report(neighbour: Neighbour) -> Floats32:
    """[report, feature] with one more row that is all unknown. No report sees a later one."""
    if "features" not in neighbour.derived:
        time_s = neighbour.history.time_s
        series = dict(
            zip(SERIES, series_table(neighbour.history, np.arange(len(time_s)), REPORTS).T, strict=True)
        )
        series["log_lowness"] = log_lowness(series["log_visibility"], series["log_ceiling"])

        def before(name: str, lag_min: int) -> Floats32:
            wanted_s = time_s - 60 * lag_min + 600  # the times of reports vary a little
            rows = np.searchsorted(time_s, wanted_s, "right") - 1
            near_enough = wanted_s - time_s[rows] <= 4800
            return np.asarray(series[name][np.append(np.where(near_enough, rows, -1), -1)])

        columns = (
            *(series[name] for name in catalogue.NEIGHBOUR_SERIES),
            *(series[name] - before(name, lag_min) for name, lag_min in catalogue.NEIGHBOUR_CHANGES),
            np.fmin.reduce([before("log_lowness", 60 * hours) for hours in range(1, 7)]),
            *(series[name] for name in catalogue.NEIGHBOUR_DIFFERENCES),
        )
        neighbour.derived["features"] = np.column_stack(columns)
    table: Floats32 = neighbour.derived["features"]
    return table


def station_features(neighbour: Neighbour, time_s: Times, site: Mapping[str, Floats32]) -> Floats32:
    """[row, feature] from the latest report that had arrived. `site` has the site's own series."""
    table = _by_report(neighbour)
    if not len(neighbour.history):
        return np.asarray(table[np.full(len(time_s), -1)])
    rows = neighbour.available_s.searchsorted(time_s, "right") - 1
    features: Floats32 = table[np.where(time_s - neighbour.history.time_s[rows] <= MAX_AGE_S, rows, -1)]
    features[:, _DIFFERENCES] -= np.array([site[name] for name in catalogue.NEIGHBOUR_DIFFERENCES]).T
    return features
