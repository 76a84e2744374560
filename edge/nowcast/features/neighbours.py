"""Features from other stations' reports: each station by itself, and all of them by distance and wind."""

from collections.abc import Mapping, Sequence

import numpy as np

from edge.met.earth import bearing_deg, distance_km
from edge.nowcast.features import catalogue
from edge.nowcast.features.resolution import REPORTS, SERIES, Singles, log_lowness, present
from edge.nowcast.history import Times
from edge.nowcast.inputs import Neighbour

MAX_AGE_S = 2 * 3600
_REACH_KM = 50  # a station this far away counts half as much as one beside the site
_COLUMN = {name: index for index, name in enumerate(catalogue.NEIGHBOUR_FEATURES)}
_DIFFERENCES = slice(-len(catalogue.NEIGHBOUR_DIFFERENCES), None)
_POOLED = [_COLUMN[name] for name in catalogue.NEARBY_MEANS]


def _by_report(neighbour: Neighbour) -> Singles:
    """[report, feature] with one more row that is all unknown. No report sees a later one."""
    if "features" not in neighbour.derived:
        time_s = neighbour.history.time_s
        series = dict(zip(SERIES, present(neighbour.history, np.arange(len(time_s)), REPORTS).T, strict=True))
        series["log_lowness"] = log_lowness(series["log_visibility"], series["log_ceiling"])

        def before(name: str, lag_min: int) -> Singles:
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
    table: Singles = neighbour.derived["features"]
    return table


def station_features(neighbour: Neighbour, time_s: Times, site: Mapping[str, Singles]) -> Singles:
    """[row, feature] from the latest report that had arrived. `site` has the site's own series."""
    table = _by_report(neighbour)
    if not len(neighbour.history):
        return table[np.full(len(time_s), -1)]
    rows = neighbour.available_s.searchsorted(time_s, "right") - 1
    features: Singles = table[np.where(time_s - neighbour.history.time_s[rows] <= MAX_AGE_S, rows, -1)]
    features[:, _DIFFERENCES] -= np.array([site[name] for name in catalogue.NEIGHBOUR_DIFFERENCES]).T
    return features


def nearby_features(
    neighbours: Sequence[Neighbour],
    by_station: Sequence[Singles],
    site: Mapping[str, Singles],
    position: tuple[float, float],
) -> Singles:
    """[row, feature] that mean the same at any site. A station with no position is left out."""
    placed = [
        (features[:, _POOLED], distance_km(*position, *place), np.radians(bearing_deg(*position, *place)))
        for neighbour, features in zip(neighbours, by_station, strict=True)
        if (place := neighbour.position)
    ]
    if not placed:
        return np.full((len(site["wind_east_ms"]), len(catalogue.NEARBY_FEATURES)), np.nan, np.float32)
    values, distances_km, bearings = map(np.array, zip(*placed, strict=True))  # values: [station, row, mean]
    known = ~np.isnan(values)
    weights = known / (1 + (distances_km[:, None, None] / _REACH_KM) ** 2)
    total = weights.sum(0)
    weighted = np.where(known, values, 0) * weights
    means = weighted.sum(0) / np.where(total > 0, total, np.nan)
    # How far each station's weather is from clear, where it is near.
    trouble = weights[..., 0] * catalogue.CLEAR_LOWNESS - weighted[..., 0]
    towards_site_ms = -np.outer(np.sin(bearings), site["wind_east_ms"]) - np.outer(
        np.cos(bearings), site["wind_north_ms"]
    )
    unknown = 0 * means[:, 0]
    upwind = (trouble * np.tanh(towards_site_ms / 3)).sum(0)
    return np.column_stack((means, trouble.max(0) + unknown, upwind + unknown, total[:, 0] + unknown))
