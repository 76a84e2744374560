"""Features from others' forecasts, a TAF or a weather model, as they were known at each issue time."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.features import catalogue
from edge.nowcast.features.resolution import REPORTS, SERIES, Floats32, log_lowness, series_table
from edge.nowcast.history import Floats, History, Times
from edge.nowcast.inputs import Guidance

MAX_TAF_AGE_S = 13 * 3600
MAX_RUN_AGE_S = 48 * 3600
_EARLIER_RUNS = 3  # the newest run may begin some hours ahead, and earlier ones cover the time until then
_LONGEST_STEP_S = 6 * 3600
_RUN_KEY = 1 << 36  # more than any time in seconds
_HOURS_S = 3600 * np.arange(max(catalogue.FORECAST_LEADS_MIN) // 60 + catalogue.TAF_WINDOW_H + 1)
_LEAD_HOURS = np.array(catalogue.FORECAST_LEADS_MIN) // 60
_WINDOWS = np.maximum(
    _LEAD_HOURS[:, None] + np.arange(-catalogue.TAF_WINDOW_H, catalogue.TAF_WINDOW_H + 1), 0
)
_GUIDANCE_SERIES = (*catalogue.GUIDANCE_SERIES, *catalogue.GUIDANCE_CHANGES)
_GUIDANCE_ERRORS = [*map(_GUIDANCE_SERIES.index, catalogue.GUIDANCE_ERRORS)]


class _Runs(NamedTuple):
    guidance: Guidance
    firsts: NDArray[np.intp]  # each run's first row
    keys: Times  # they order the rows by run and then by valid time
    series: Floats32  # [row, series], with one more row that is all unknown

    @classmethod
    def of(cls, guidance: Guidance, series: Floats32) -> "_Runs":
        starts = np.append(True, (np.diff(guidance.run_s) != 0) | (np.diff(guidance.available_s) != 0))
        return cls(
            guidance, np.flatnonzero(starts), (starts.cumsum() - 1) * _RUN_KEY + guidance.valid_s, series
        )

    def rows_at(self, issue_s: Times, valid_s: Times, max_age_s: int) -> NDArray[np.intp]:
        """For [issue, lead] valid times: the row at or before each in the newest run that has one, or -1."""
        newest = self.guidance.available_s[self.firsts].searchsorted(issue_s, "right")[:, None] - 1
        found = np.full(valid_s.shape, -1)
        for earlier in range(_EARLIER_RUNS + 1):
            run = np.maximum(newest - earlier, 0)
            rows = self.keys.searchsorted(run * _RUN_KEY + valid_s, "right") - 1
            usable = (newest >= earlier) & (
                issue_s[:, None] - self.guidance.run_s[self.firsts[run]] <= max_age_s
            )
            found = np.where((found < 0) & usable & (rows >= self.firsts[run]), rows, found)
            if found.min(initial=0) >= 0:
                break
        return found


def _series_of(time_s: Times, columns: dict[str, Floats]) -> dict[str, Floats32]:
    table = series_table(History(time_s, columns), np.arange(len(time_s)), REPORTS)
    series = dict(zip(SERIES, table.T, strict=True))
    return series | {"log_lowness": log_lowness(series["log_visibility"], series["log_ceiling"])}


def _taf_runs(taf: Guidance) -> _Runs:
    if "taf" not in taf.derived:
        series = _series_of(taf.valid_s, taf.columns)
        worst = {name: taf.columns[f"worst_{name}"] for name in ("visibility_m", "ceiling_m")}
        series |= {f"worst_{name}": values for name, values in _series_of(taf.valid_s, worst).items()}
        series["fog"] = np.append(taf.columns["fog"], np.nan).astype(np.float32)
        table = np.column_stack([series[name] for name in (*catalogue.TAF_SERIES, "worst_log_lowness")])
        taf.derived["taf"] = _Runs.of(taf, table)
    runs: _Runs = taf.derived["taf"]
    return runs


def taf_rows_in_force(taf: Guidance, issue_s: Times, valid_s: Times) -> NDArray[np.intp]:
    """For each pair of times, the row of the TAF that was known at the first and covers the second, or -1."""
    return _taf_runs(taf).rows_at(issue_s, valid_s[:, None], MAX_TAF_AGE_S)[:, 0]


def taf_features(taf: Guidance, time_s: Times, site: Mapping[str, Floats32]) -> Floats32:
    """[row, feature] in the order of `catalogue.TAF_FEATURES`."""
    runs = _taf_runs(taf)
    rows = runs.rows_at(time_s, time_s[:, None] + _HOURS_S, MAX_TAF_AGE_S)
    at_leads = runs.series[rows[:, _LEAD_HOURS]]
    # Forecasters are often right about a fog and wrong about its hour.
    around = runs.series[:, -1][rows[:, _WINDOWS]]
    known = np.maximum((around == around).sum(2, dtype=np.float32), 1)
    lowest = np.fmin.reduce(around, axis=2) + 0 * at_leads[..., -1]
    mean = np.where(around == around, around, 0).sum(2, dtype=np.float64) / known + 0 * lowest
    by_lead = np.concatenate((at_leads[..., :-1], lowest[..., None], mean[..., None]), axis=2)
    errors = [site[name] - at_leads[:, 0, catalogue.TAF_SERIES.index(name)] for name in catalogue.TAF_ERRORS]
    return np.column_stack((by_lead.reshape(len(time_s), -1), *errors))


def _guidance_runs(guidance: Guidance) -> _Runs:
    if "guidance" not in guidance.derived:
        series = _series_of(guidance.valid_s, guidance.columns)
        series["barometer_hpa"] = np.fmax(series["pressure_hpa"], series["barometer_hpa"])
        table = np.column_stack([series[name] for name in _GUIDANCE_SERIES])
        guidance.derived["guidance"] = _Runs.of(guidance, table)
    runs: _Runs = guidance.derived["guidance"]
    return runs


def guidance_features(guidance: Guidance, time_s: Times, site: Mapping[str, Floats32]) -> Floats32:
    """[row, feature] in the order of `catalogue.GUIDANCE_FEATURES`, interpolated within one run."""
    runs, valid_s = _guidance_runs(guidance), time_s[:, None] + 3600 * _LEAD_HOURS
    rows = runs.rows_at(time_s, valid_s, MAX_RUN_AGE_S)
    past_s = valid_s - guidance.valid_s[rows]
    following = np.where(past_s > 0, np.minimum(rows + 1, len(guidance) - 1), rows)
    step_s = runs.keys[following] - runs.keys[rows]
    rows[(past_s > step_s) | (step_s > _LONGEST_STEP_S)] = -1
    share = (past_s / np.maximum(step_s, 1))[..., None]
    values = runs.series[rows] + share * (runs.series[following] - runs.series[rows])
    errors = np.array([site[name] for name in catalogue.GUIDANCE_ERRORS]).T - values[:, 0, _GUIDANCE_ERRORS]
    changes = values[..., len(catalogue.GUIDANCE_SERIES) :]
    changes -= changes[:, :1].copy()
    return np.column_stack((values.reshape(len(time_s), -1), errors))
