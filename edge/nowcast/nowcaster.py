"""Forecasts from a history and a bundle. The box and the hindcast run this same code."""

import math
from collections.abc import Callable, Iterable

import msgspec
import numpy as np
from numpy.typing import NDArray

from edge.met.rvr import Lights
from edge.met.visibility import ThresholdModel
from edge.nowcast.bundle import Bundle
from edge.nowcast.features.catalogue import feature_columns
from edge.nowcast.features.computation import compute_features
from edge.nowcast.features.resolution import Singles
from edge.nowcast.forecasts import Basis, Forecast, Nowcast, VisibilityRange
from edge.nowcast.history import History, Times
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.model.batches import batches
from edge.nowcast.model.forecaster import DECIDERS, Forecaster, Predictions
from edge.nowcast.model.rvr_limits import TYPICAL_LIGHTS, Lighting

_BATCH_ROWS = 2048

# Alters the forecasts for a batch of the site's rows. Batches come in time order.
Correction = Callable[["Nowcaster", History, NDArray[np.intp], Predictions], Predictions]


class Nowcaster:
    """`events` are forecast beside the bundle's own. Those that it has not learned are derived from the rest.

    RVR is derived from the visibility, with `lights` at their maximum or else with typical lights.
    """

    def __init__(
        self,
        bundle: Bundle,
        latitude: float,
        longitude: float,
        basis: Basis | None = None,
        *,
        events: Iterable[str] = (),
        lights: Lights | None = None,
        threshold_model: ThresholdModel = "icao",
    ) -> None:
        manifest = bundle.manifest
        self.bundle = bundle
        self.basis: Basis = basis or manifest.basis
        lighting = Lighting(lights or TYPICAL_LIGHTS, threshold_model)
        self._forecaster = Forecaster(manifest, events, lighting, self.basis)
        self.events = self._forecaster.events
        self.leads_min = manifest.leads_min
        self.input_groups = manifest.input_groups
        self.neighbours = manifest.neighbours
        self._count = (
            int(feature_columns(f for graph in manifest.graphs for f in graph.features).max(initial=0)) + 1
        )
        self._position = latitude, longitude
        self._resolution = msgspec.structs.replace(manifest.resolution, basis=self.basis)
        self._targets = [(event, lead_min) for event in self.events for lead_min in self.leads_min]

    def features(self, inputs: ModelInputs, rows: NDArray[np.intp], clock_trusted: bool = True) -> Singles:
        """[row, feature] in the order of `catalogue.FEATURES`."""
        inputs = inputs.only(self.input_groups).with_neighbours(self.neighbours)
        return compute_features(inputs, rows, self._resolution, *self._position, clock_trusted, self._count)

    def predict_features(self, time_s: Times, features: Singles) -> Predictions:
        """A forecast depends only on its row of features, which may be altered to see what matters."""
        return self._forecaster(time_s, features, self.bundle.scorer)

    def predict(
        self,
        inputs: ModelInputs,
        rows: NDArray[np.intp] | None = None,
        clock_trusted: bool = True,
        correct: Correction | None = None,
    ) -> Predictions:
        """Forecasts issued at the given rows, or at all."""
        rows = np.arange(len(inputs.site)) if rows is None else rows
        parts = []
        for batch in batches(rows, _BATCH_ROWS):
            part = self.predict_features(
                inputs.site.time_s[batch], self.features(inputs, batch, clock_trusted)
            )
            parts.append(correct(self, inputs.site, batch, part) if correct else part)
        return Predictions.join(parts)

    def issue(
        self, inputs: ModelInputs, clock_trusted: bool = True, correct: Correction | None = None
    ) -> Nowcast:
        """The forecast at the site's last row."""
        if not len(inputs.site):
            inputs = ModelInputs(History(np.zeros(1, np.int64), {}))
        now = self.predict(inputs, np.array([len(inputs.site) - 1]), clock_trusted, correct)
        # An event that is predicted because a rarer one is has, for now, a lower threshold.
        thresholds = np.where(now.predicted, np.minimum(now.thresholds, now.probability), now.thresholds)
        forecasts = [
            Forecast(event, lead_min, None, None, "fallback", threshold)
            if math.isnan(probability)
            else Forecast(event, lead_min, probability, predicted, DECIDERS[decider], threshold)
            for (event, lead_min), probability, predicted, decider, threshold in zip(
                self._targets,
                now.probability.ravel().tolist(),
                now.predicted.ravel().tolist(),
                now.decided_by.ravel().tolist(),
                thresholds.ravel().tolist(),
                strict=True,
            )
        ]
        ranges = [
            VisibilityRange(lead_min, *quantiles_m)
            for lead_min, quantiles_m in zip(self.leads_min, now.quantiles_m[0].tolist(), strict=True)
            if not math.isnan(quantiles_m[0])
        ]
        return Nowcast(self.basis, forecasts, ranges)
