"""The best open recipe, after Sakik's for Ankara: one LightGBM ensemble for each event and lead.

State, tendencies to 6 h, rolling statistics to 24 h and the sun at issue and valid time; 250 trees of 15
leaves; the mean of four models on fortnight folds; the threshold with the best out-of-fold CSI.
Neighbours give their state, its change in two hours, and their differences from the site. The TAF gives its
prevailing and worst conditions now, at the valid time, and two hours before and after that.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

from edge.met import sun
from edge.nowcast.events import event_state
from edge.nowcast.features.runs import taf_rows_in_force
from edge.nowcast.history import Floats, Times
from edge.nowcast.inputs import Neighbour
from edge.nowcast.scores import Contingency
from exporter.dataset.cases import SiteHistory, subject_metres
from exporter.dataset.resolution import basis_of

_FORTNIGHT_S = 14 * 86_400
_STATE = ["temperature_c", "dewpoint_c", "wind_speed_ms", "wind_gust_ms", "pressure_hpa", "cloud_oktas"]
_OF_NEIGHBOURS = (
    *("visibility_m", "ceiling_m", "cloud_base_m", "wind_speed_ms", "wind_direction_deg"),
    *("precipitation_mm_h", "temperature_c", "dewpoint_c", "pressure_hpa"),
)
_TAF_COLUMNS = ("visibility_m", "ceiling_m", "worst_visibility_m", "worst_ceiling_m")
_TOP_M = 10_000


def features_of(site: SiteHistory) -> pd.DataFrame:
    history = site.history
    column = history.column
    table = pd.DataFrame({name: column(name) for name in _STATE}, pd.to_datetime(history.time_s, unit="s"))
    table["visibility"] = column(basis_of(history))
    table["log_visibility"] = np.log1p(table["visibility"])
    table["spread"] = table["temperature_c"] - table["dewpoint_c"]
    table["humidity"] = column("humidity_pct")
    table["precipitation"] = column("precipitation_mm_h")
    table["ceiling"] = np.minimum(column("ceiling_m"), _TOP_M)
    table["cloud_base"] = column("cloud_base_m")
    direction = np.radians(column("wind_direction_deg"))
    table["wind_u"], table["wind_v"] = column("wind_speed_ms") * np.array(
        [np.sin(direction), np.cos(direction)]
    )
    derived: dict[str, Floats | pd.Series] = {}
    for name in ("log_visibility", "temperature_c", "spread", "wind_speed_ms", "pressure_hpa", "ceiling"):
        for minutes in (10, 30, 60, 180, 360):
            derived[f"{name}_change_{minutes}"] = table[name] - table[name].shift(minutes, "min").reindex(
                table.index
            )
    for name in ("log_visibility", "spread", "wind_speed_ms"):
        for hours in (3, 6, 24):
            window = table[name].rolling(f"{hours}h")
            derived |= {f"{name}_mean_{hours}": window.mean(), f"{name}_min_{hours}": window.min()}
    for name, period_s in (("day", 86_400), ("year", 365.25 * 86_400)):
        angle = 2 * np.pi * history.time_s / period_s
        table[f"{name}_sine"], table[f"{name}_cosine"] = np.sin(angle), np.cos(angle)
    table["sun"] = sun.elevation_deg(history.time_s.astype(float), site.latitude, site.longitude)
    for neighbour in site.neighbours:
        derived |= _neighbour_features(neighbour, site)
    return pd.concat((table, pd.DataFrame(derived, table.index)), axis=1).dropna(axis=1, how="all")


def _neighbour_features(neighbour: Neighbour, site: SiteHistory) -> dict[str, Floats]:
    def latest(time_s: Times) -> dict[str, Floats]:
        rows = neighbour.available_s.searchsorted(time_s, "right") - 1
        fresh = (rows >= 0) & (time_s - neighbour.history.time_s[rows] < 7200)
        known = {
            name: np.where(fresh, neighbour.history.column(name)[rows], np.nan) for name in _OF_NEIGHBOURS
        }
        known["ceiling_m"] = np.minimum(known["ceiling_m"], _TOP_M)
        return known | {"spread_c": known["temperature_c"] - known["dewpoint_c"]}

    now, before = latest(site.history.time_s), latest(site.history.time_s - 7200)
    for name in ("temperature_c", "dewpoint_c", "pressure_hpa"):
        now[name] -= site.history.column(name)
    now |= {f"{name}_change": now[name] - before[name] for name in ("visibility_m", "ceiling_m", "spread_c")}
    return {f"{neighbour.station}_{name}": values for name, values in now.items()}


def _taf_features(site: SiteHistory, lead_min: int) -> Iterator[Floats]:
    if taf := site.taf:
        issue_s = site.history.time_s
        for ahead_min in (0, lead_min, max(lead_min - 120, 0), lead_min + 120):
            rows = taf_rows_in_force(taf, issue_s, issue_s + 60 * ahead_min)
            for name in _TAF_COLUMNS:
                yield np.where(rows >= 0, np.minimum(taf.columns[name][rows], _TOP_M), np.nan)


def _inputs(site: SiteHistory, table: pd.DataFrame, lead_min: int) -> Floats:
    valid_sun = sun.elevation_deg(
        site.history.time_s.astype(float) + 60 * lead_min, site.latitude, site.longitude
    )
    return np.column_stack((table.to_numpy(float), valid_sun, *_taf_features(site, lead_min)))


@dataclass(frozen=True)
class Peer:
    columns: list[str]
    targets: dict[tuple[str, int], tuple[list[LGBMClassifier], float]]  # the folds' models and the threshold

    @classmethod
    def train(cls, site: SiteHistory, targets: Sequence[tuple[str, int]], threads: int = 1) -> "Peer":
        """Leads that the archive has no pairs for are left out."""
        table = features_of(site)
        metres = subject_metres(site.history, basis_of(site.history))
        fitted = {}
        for event, lead_min in targets:
            now = pd.Series(event_state(event, metres), table.index)
            later = now.shift(-lead_min, "min").reindex(table.index).to_numpy(float)
            rows = np.isfinite(later + now.to_numpy(float))
            if rows.mean() < 0.2:
                continue
            inputs, observed = _inputs(site, table, lead_min)[rows], later[rows] == 1
            fold = site.history.time_s[rows] // _FORTNIGHT_S % 4
            models, out_of_fold = [], np.zeros(len(observed))
            for held_out in (fold == number for number in range(4)):
                model = LGBMClassifier(
                    n_estimators=250,
                    num_leaves=15,
                    learning_rate=0.03,
                    min_child_samples=40,
                    colsample_bytree=0.7,
                    reg_lambda=5,
                    n_jobs=threads,
                    verbose=-1,
                )
                models.append(model.fit(inputs[~held_out], observed[~held_out]))
                out_of_fold[held_out] = model.booster_.predict(inputs[held_out], num_threads=threads)
            thresholds = np.arange(0.05, 0.7, 0.01)
            csi = [Contingency.count(out_of_fold >= threshold, observed).csi for threshold in thresholds]
            fitted[event, lead_min] = models, float(thresholds[np.nanargmax(csi)])
        return cls(list(table.columns), fitted)

    def hindcast(
        self, site: SiteHistory, from_s: int, threads: int = 1
    ) -> dict[tuple[str, int], tuple[Floats, float]]:
        """Each target's probabilities for the rows from `from_s` on, and its threshold."""
        table = features_of(site)[self.columns]
        forecasts = {}
        for target, (models, threshold) in self.targets.items():
            inputs = _inputs(site, table, target[1])[site.history.time_s >= from_s]
            each = [model.booster_.predict(inputs, num_threads=threads) for model in models]
            forecasts[target] = np.mean(np.array(each), axis=0), threshold
        return forecasts
