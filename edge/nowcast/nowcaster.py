"""Forecasts from a history and a bundle. The box and the hindcast run this same code."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product

import msgspec
import numpy as np
from numpy.typing import NDArray

from edge.met.rvr import Lights
from edge.met.visibility import ThresholdModel
from edge.nowcast.bundle import Bundle
from edge.nowcast.features.catalogue import feature_columns
from edge.nowcast.features.computation import compute_features
from edge.nowcast.features.resolution import Floats32
from edge.nowcast.forecasts import Basis, Forecast, Nowcast, VisibilityRange
from edge.nowcast.history import History, Times
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.model.batches import batches
from edge.nowcast.model.forecaster import DECIDERS, FALLBACK, Forecaster, Predictions
from edge.nowcast.model.rvr_limits import TYPICAL_LIGHTS, Lighting

_BATCH_ROWS = 2048
_DECIDERS = np.array(DECIDERS, object)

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
        self._targets = list(zip(*product(self.events, self.leads_min), strict=True))  # events, and leads

    def features(self, inputs: ModelInputs, rows: NDArray[np.intp], clock_trusted: bool = True) -> Floats32:
        """[row, feature] in the order of `catalogue.FEATURES`."""
        inputs = inputs.only(self.input_groups).with_neighbours(self.neighbours)
        return compute_features(inputs, rows, self._resolution, *self._position, clock_trusted, self._count)

    def predict_features(self, time_s: Times, features: Floats32) -> Predictions:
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
        return self.issue_last([(inputs, 1)], clock_trusted, correct)[0]

    def issue_last(
        self,
        stretches: Sequence[tuple[ModelInputs, int]],
        clock_trusted: bool = True,
        correct: Correction | None = None,
    ) -> list[Nowcast]:
        """The forecasts at that many last rows of each site, each exactly as if it had been issued alone.

        The stretches are in time order, and their sites have the same columns.
        """
        sites, parts = [], []
        for inputs, count in stretches:
            rows = np.arange(len(inputs.site) - count, len(inputs.site))
            sites.append(inputs.site.rows(slice(-count, None)))
            parts.append(self.features(inputs, rows, clock_trusted))
        width = min(part.shape[1] for part in parts)  # further columns are of inputs that no graph takes
        site, features = History.join(sites), np.concatenate([part[:, :width] for part in parts])
        scorer = self.bundle.scorer
        score = partial(scorer, singly=True) if scorer and len(site) > 1 else scorer
        said = self._forecaster(site.time_s, features, score)
        return self._nowcasts(correct(self, site, np.arange(len(site)), said) if correct else said)

    def _nowcasts(self, said: Predictions) -> list[Nowcast]:
        # An event that is predicted because a rarer one is has, for now, a lower threshold.
        thresholds = np.where(said.predicted, np.minimum(said.thresholds, said.probability), said.thresholds)
        unknown = np.isnan(said.probability)
        probability, predicted = said.probability.astype(object), said.predicted.astype(object)
        probability[unknown] = predicted[unknown] = None
        deciders = _DECIDERS[np.where(unknown, FALLBACK, said.decided_by)]
        fields = (f.reshape(len(f), -1).tolist() for f in (probability, predicted, deciders, thresholds))
        return [
            Nowcast(self.basis, list(map(Forecast, *self._targets, *row)), self._ranges(quantiles_m))
            for *row, quantiles_m in zip(*fields, said.quantiles_m.tolist(), strict=True)
        ]

    def _ranges(self, quantiles_m: list[list[float]]) -> list[VisibilityRange]:
        return [
            VisibilityRange(lead_min, *range_m)
            for lead_min, range_m in zip(self.leads_min, quantiles_m, strict=True)
            if not math.isnan(range_m[0])
        ]
