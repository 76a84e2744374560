"""What the forecasts rest on: how much worse they get when a group of features is taken from other times."""

from collections import defaultdict

import numpy as np
from msgspec import Struct

from edge.nowcast.features.catalogue import FEATURES, Feature, input_group
from edge.nowcast.features.resolution import Floats32
from edge.nowcast.history import Floats
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.scores import ratio
from exporter.dataset.pairing import Rows
from exporter.evaluation.hindcast import Hindcast
from exporter.parallel import in_parallel

_SAMPLE_ROWS = 2000
_WORDS = {
    "visibility": "Visibility",
    "rvr": "RVR",
    "humidity": "Temperature and humidity",
    "wind": "Wind speed",
    "vane": "Wind direction",
    "barometer": "Pressure",
    "altimeter": "Pressure",
    "weather": "Present weather",
    "solar": "Sunshine",
    "sounding": "Fog stability index",
    "minimum": "Minimum visibility",
    "taf": "TAF",
    "guidance": "Weather model",
    "clock": "Sun, hour and season",
}


class Importance(Struct, frozen=True):
    features: str
    brier_rise: dict[int, float]  # by lead: the relative rise, averaged over the events that occurred


def _group(feature: Feature) -> str:
    if input_group(feature) == "neighbours":
        return "Neighbouring stations"
    words = _WORDS.get(feature.instrument, feature.instrument.capitalize())
    if feature.instrument in ("visibility", "humidity"):
        return f"{words}, {'past' if feature.memory_min else 'now'}"
    return words


def _outcomes(hindcast: Hindcast) -> Floats32:
    """[row, event, lead], NaN where there is no case or the event never occurred."""
    outcomes = np.full(hindcast.predictions.probability.shape, np.nan, np.float32)
    for event in hindcast.predictions.events:
        for lead_min in hindcast.later_rows:
            pairs, _ = hindcast.pairs(event, lead_min)
            if pairs.observed.any():
                outcomes[pairs.rows, *hindcast.target(event, lead_min)] = pairs.observed
    return outcomes


def _sample(probability: Floats, outcomes: Floats32, random: np.random.Generator) -> tuple[Rows, Floats]:
    """Rows, drawn mostly from where the errors are, and the weights that undo that."""
    share = np.zeros(len(outcomes))
    for target in np.ndindex(outcomes.shape[1:]):
        errors = np.nan_to_num(probability[:, *target] - outcomes[:, *target]) ** 2
        share += errors / (errors.sum() or 1)
    chance = np.minimum(_SAMPLE_ROWS * (0.6 * share / (share.sum() or 1) + 0.4 / len(share)), 1)
    rows = np.flatnonzero(random.random(len(chance)) < chance)
    return rows, 1 / chance[rows]


def measure_importance(hindcast: Hindcast, nowcaster: Nowcaster, inputs: ModelInputs) -> list[Importance]:
    """The most important first."""
    outcomes, random = _outcomes(hindcast), np.random.default_rng(0)
    scored = np.isfinite(outcomes).any(0)
    if not scored.any():
        return []
    rows, weights = _sample(hindcast.predictions.probability, outcomes, random)
    archive_rows = np.searchsorted(inputs.site.time_s, hindcast.time_s)
    features = nowcaster.features(inputs, archive_rows[rows])
    donors = random.permutation(nowcaster.features(inputs, np.sort(random.choice(archive_rows, len(rows)))))

    def brier(swapped: list[int]) -> Floats:
        altered = features.copy()
        altered[:, swapped] = donors[:, swapped]
        probability = nowcaster.predict_features(hindcast.time_s[rows], altered).probability
        return np.tensordot(weights, np.nan_to_num((probability - outcomes[rows]) ** 2), 1)

    groups = defaultdict(list)
    for column in np.flatnonzero(np.fmax.reduce(features) > np.fmin.reduce(features)).tolist():
        groups[_group(FEATURES[column])].append(column)
    baseline, *errors = in_parallel(brier, [[], *groups.values()], "Feature importance")
    results = []
    for name, error in zip(groups, errors, strict=True):
        rise = np.nansum(ratio(error, baseline) - 1, 0) / np.maximum(scored.sum(0), 1)
        leads = zip(hindcast.predictions.leads_min, rise.tolist(), scored.sum(0), strict=True)
        if rise.any():
            results.append(Importance(name, {lead_min: value for lead_min, value, keep in leads if keep}))
    return sorted(results, key=lambda result: -sum(result.brier_rise.values()))
