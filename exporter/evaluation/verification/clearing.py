"""How good the chance and the likely time of clearing are, over the forecasts issued in fog."""

import numpy as np
from msgspec import Struct

from edge.nowcast.alerts.clearing import ClearingTracker
from edge.nowcast.fog_events import find_fog_events
from edge.nowcast.history import Floats
from edge.nowcast.scores import Tally, skill_score
from exporter.dataset.pairing import Rows
from exporter.evaluation.baselines import markov_chain
from exporter.evaluation.verification.alerts import AlertHindcast


class ChanceScores(Struct, frozen=True):
    lead_min: int
    cases: int
    mean_chance: float
    cleared_share: float
    brier_skill: float  # over the Markov chain
    ending: float


class TimeScores(Struct, frozen=True):
    """Against the end of the fog event. Times beyond the longest lead count as that lead."""

    cases: int
    fog_events: int
    median_error_min: float
    mean_error_min: float
    usual_mean_error_min: float  # of always saying the median time that fog has left
    outlasted_share: float  # the fog stayed more than an hour past the likely time


class ClearingScores(Struct, frozen=True):
    chances: list[ChanceScores]
    time: TimeScores | None


def score_clearing(alerts: AlertHindcast) -> ClearingScores:
    hindcast, event, chances = alerts.hindcast, alerts.target.event, []
    for lead_min in filter(None, hindcast.later_rows):
        pairs, past = hindcast.pairs(event, lead_min)
        pairs = pairs.where(pairs.now)
        if len(pairs):
            probability = hindcast.probability(event, lead_min)[pairs.rows]
            predicted = hindcast.predicted(event, lead_min)[pairs.rows]
            tally = Tally.count(pairs.now, probability, predicted, pairs.observed)
            skill = skill_score(
                tally.brier, Tally.count(pairs.now, *markov_chain(pairs, past), pairs.observed).brier
            )
            chance, cleared = 1 - probability.mean(), 1 - pairs.observed.mean()
            chances.append(
                ChanceScores(lead_min, len(pairs), *map(float, (chance, cleared, skill, tally.ending)))
            )
    return ClearingScores(chances, _score_time(alerts))


def _minutes_left(alerts: AlertHindcast) -> tuple[Rows, Rows, Floats]:
    """Every foggy row of the archive whose fog event was seen to end, that event, and the time to its end."""
    time_s, state = alerts.hindcast.history.time_s, alerts.hindcast.state(alerts.settings.event)
    fog = state == 1
    fog_events = find_fog_events(time_s, fog, np.isfinite(state))
    rows = np.flatnonzero(fog)
    fog_event = np.searchsorted(fog_events.last, rows)
    rows, fog_event = rows[fog_events.ending_seen[fog_event]], fog_event[fog_events.ending_seen[fog_event]]
    end_s = (time_s[fog_events.last[fog_event]] + time_s[fog_events.last[fog_event] + 1]) / 2
    return rows, fog_event, (end_s - time_s[rows]) / 60


def _score_time(alerts: AlertHindcast) -> TimeScores | None:
    hindcast, predictions = alerts.hindcast, alerts.hindcast.predictions
    rows, fog_event, left_min = _minutes_left(alerts)
    horizon_min = max(predictions.leads_min)
    left_min = np.minimum(left_min, horizon_min)
    past, scored = rows < hindcast.start, rows >= hindcast.start
    if not scored.any():
        return None
    usual_min = np.median(left_min[past] if hindcast.has_past and past.any() else left_min)
    chances = predictions.probability[
        rows[scored] - hindcast.start, predictions.events.index(alerts.target.event)
    ]
    tracker, likely_min = ClearingTracker(), []
    for time_s, row in zip(hindcast.history.time_s[rows[scored]].tolist(), chances.tolist(), strict=True):
        likely = tracker.update(time_s, dict(zip(predictions.leads_min, row, strict=True))).likely_time
        likely_min.append(min((likely.timestamp() - time_s) / 60, horizon_min) if likely else horizon_min)
    late_min = left_min[scored] - likely_min
    return TimeScores(
        cases=len(late_min),
        fog_events=len(np.unique(fog_event[scored])),
        median_error_min=float(np.median(np.abs(late_min))),
        mean_error_min=float(np.abs(late_min).mean()),
        usual_mean_error_min=float(np.abs(left_min[scored] - usual_min).mean()),
        outlasted_share=float(np.mean(late_min > 60)),
    )
