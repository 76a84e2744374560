"""The model as the core is handed it."""

from typing import NamedTuple

from edge.core.payloads import ModelHealth
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.outlook.forecaster import OutlookForecaster


class LoadedModel(NamedTuple):
    nowcaster: Nowcaster | None
    chain: Nowcaster | None  # takes over if the graphs fail while running
    health: ModelHealth
    outlook_forecaster: OutlookForecaster | None = None


STILL_LOADING = LoadedModel(None, None, ModelHealth("loading", None, None))


def fallback_model(chain: Nowcaster | None, problem: str) -> LoadedModel:
    outcome = "forecasting by the Markov chain" if chain else "no forecasts"
    return LoadedModel(
        chain, None, ModelHealth("fallback", "Markov chain" if chain else None, f"{problem}; {outcome}")
    )
