"""Wind roses, and the directions in which the camera saw least."""

from dataclasses import dataclass

import numpy as np

from edge.nowcast.history import Floats
from exporter.climate.episodes import onset_rows
from exporter.climate.record import ClimateRecord
from exporter.dataset.cases import Rows

WIND_SECTORS = 12  # reports give tens of degrees, which 8 or 16 sectors would share out unevenly
CAMERA_SECTORS = 8
CALM_MS = 0.5
SPEED_LIMITS_MS = (2, 4, 7)
CAMERA_LIMITS_M = (550, 1000, 2000)
CAMERA_TOP_M = 5000  # from here on the camera saw all its landmarks


@dataclass(frozen=True)
class Rose:
    title: str
    shares: Floats  # [sector clockwise from north, class]
    observations: int
    undirected: float = 0  # the share that was calm or variable
    mean: float = np.nan


def sector_shares(direction_deg: Floats, classes: Rows, weights: Floats, shape: tuple[int, int]) -> Floats:
    """Shares of all the weight, so that those without a direction leave the sum short of 1."""
    directed = ~np.isnan(direction_deg)
    sector = np.floor(direction_deg[directed] * shape[0] / 360 + 0.5).astype(np.intp) % shape[0]
    shares = np.zeros(shape)
    np.add.at(shares, (sector, classes[directed]), weights[directed] / weights.sum())
    return shares


def wind_roses(record: ClimateRecord) -> list[Rose]:
    speed_ms, direction_deg = map(record.history.column, ("wind_speed_ms", "wind_direction_deg"))
    if np.isnan(speed_ms + direction_deg).all():
        return []
    before, at = onset_rows(record)
    each = np.ones(len(speed_ms))
    roses = []
    for title, rows, weights in (
        ("All weather", np.arange(len(speed_ms)), record.hours),
        ("Before onset", before, each),
        ("At onset", at, each),
        ("In fog", np.flatnonzero(record.fog), record.hours),
    ):
        rows = rows[~np.isnan(speed_ms[rows])]
        if len(rows):
            shares = sector_shares(
                np.where(speed_ms[rows] < CALM_MS, np.nan, direction_deg[rows]),
                np.searchsorted(SPEED_LIMITS_MS, speed_ms[rows], "right"),
                weights[rows],
                (WIND_SECTORS, len(SPEED_LIMITS_MS) + 1),
            )
            mean_ms = float(np.average(speed_ms[rows], weights=weights[rows]))
            roses.append(Rose(title, shares, len(rows), max(1 - shares.sum(), 0), mean_ms))
    return roses


def camera_roses(record: ClimateRecord) -> list[Rose]:
    metres, direction_deg = map(record.history.column, ("camera_minimum_m", "camera_minimum_direction_deg"))
    reduced = (metres < CAMERA_TOP_M) & ~np.isnan(direction_deg)
    classes = np.searchsorted(CAMERA_LIMITS_M, metres, "right")
    shape = CAMERA_SECTORS, len(CAMERA_LIMITS_M) + 1
    return [
        Rose(
            title,
            sector_shares(direction_deg[rows], classes[rows], record.hours[rows], shape),
            int(rows.sum()),
        )
        for title, rows in (
            ("Any landmark hidden", reduced),
            ("Fog that the sensor did not see", reduced & record.event.holds(metres) & ~record.fog),
            ("Fog at the sensor", reduced & record.fog),
        )
        if rows.any()
    ]
