"""Hindcasts of made-up forecasts."""

import numpy as np

from edge.nowcast.events import parse_event
from edge.nowcast.history import History
from edge.nowcast.model.forecaster import MODEL, Predictions
from exporter.evaluation.hindcast import Hindcast

FOG = parse_event("vis_le_300")
LEADS_MIN = (10, 30, 60, 120)


def make_hindcast(
    metres, chance, start=0, step_s=600, time_s=None, quantiles_m=(1, 1, 1), leads_min=LEADS_MIN, **columns
):
    """`chance` is by row, or by row and lead. A warning takes 0.4."""
    time_s = np.arange(len(metres)) * step_s if time_s is None else np.asarray(time_s)
    probability = (np.reshape(chance, (len(metres), 1, -1)) * np.ones(len(leads_min)))[start:]
    predictions = Predictions(
        time_s[start:],
        (FOG.name,),
        leads_min,
        probability,
        probability >= 0.4,
        np.full(probability.shape, MODEL, np.int8),
        np.full((1, len(leads_min)), 0.4),
        np.broadcast_to(quantiles_m, (len(probability), len(leads_min), 3)),
    )
    history = History(time_s, {"mor_m": np.array(metres, float), **columns})
    return Hindcast(history, start, predictions, "mor_m", 0)
