"""Boosted trees with the threshold and the lead among their inputs, so that one model serves many targets."""

from collections.abc import Sequence

import numpy as np
from onnx import ModelProto
from sklearn.ensemble import HistGradientBoostingClassifier

from edge.nowcast.events import event_parts
from edge.nowcast.features.catalogue import (
    FEATURE_INDEX,
    FEATURES,
    FORECAST_LEADS_MIN,
    SUN_ELEVATIONS,
    SUN_LEADS_MIN,
)
from edge.nowcast.features.resolution import Floats32
from edge.nowcast.model.batches import batches
from exporter.dataset.outages import outage_masks
from exporter.methods.compiling import GraphBuilder, compile_model
from exporter.methods.method import Model, Target, Task

# A third of the features, which forecasts as well as all of them and fits three times as fast.
TREE_PREDICTORS = (
    *("log_visibility", "log_far_visibility", "log_rvr", "log_camera_minimum", "minimum_shortfall"),
    *("log_camera_minimum_lag_5min", "log_camera_minimum_lag_10min", "temperature_c", "spread_c"),
    *("humidity_pct", "wind_speed_ms", "wind_east_ms", "wind_north_ms", "pressure_hpa", "log_ceiling"),
    *("log_cloud_base", "cloud_oktas", "log_precipitation", "solar_w_m2", "weather_fog_nearby"),
    *("weather_drizzle", "weather_rain", "weather_snow", "log_visibility_change_10min"),
    *("log_visibility_change_60min", "log_far_visibility_change_180min", "temperature_c_change_60min"),
    *("temperature_c_change_180min", "dewpoint_c_change_180min", "log_spread_change_60min"),
    *("barometer_hpa_change_180min", "log_ceiling_change_60min", "log_visibility_mean_3h"),
    *("log_visibility_min_6h", "log_visibility_min_24h", "log_spread_mean_3h", "log_spread_max_12h"),
    *("log_wind_speed_mean_3h", "wind_east_ms_mean_6h", "wind_north_ms_mean_6h"),
    *("log_precipitation_mean_12h", "weather_rain_mean_3h", "log_visibility_min_50min"),
    *("log_visibility_mean_50min", "log_wind_speed_mean_50min", "visibility_unrest", "below_warmest_c"),
    *("above_crossover_c", "dewpoint_anomaly_c", "log_spread_in_2h", "sun_elevation_deg", "hour_sine"),
    *("season_sine", "season_cosine", "log_lowness_change_60min", "log_lowness_min_3h", "lowness_rise"),
)
_OF_NEIGHBOURS = ("log_lowness", "log_spread", "log_wind_speed", "log_lowness_change_120min")
OTHERS_TREE_PREDICTORS = tuple(
    feature.name
    for feature in FEATURES
    if (feature.instrument in ("taf", "guidance") and feature.lead_min in (None, 60))
    or (
        feature.instrument.startswith("neighbour") and feature.name.endswith((*_OF_NEIGHBOURS, "_difference"))
    )
)
_EXAMPLES = 25_000  # for a fold of up to _TYPICAL_CASES, and more for a longer one
_TYPICAL_CASES = 25_000
_OUTAGES = 0.1
_BINS = 31
_ROWS_AT_ONCE = 4096
_SUBJECT_FEATURES = {"vis": "log_visibility", "rvr": "log_rvr", "ceiling": "log_ceiling"}
_MARGINS = slice(-len(_SUBJECT_FEATURES), None)
_STEPS_PER_MARGIN = 4


def _at_lead(feature: str, lead_min: int) -> str:
    """Another's forecast for the valid time stands in one column, whatever the lead."""
    if FEATURES[FEATURE_INDEX[feature]].lead_min is None:
        return feature
    nearest = min(FORECAST_LEADS_MIN, key=lambda given: abs(given - lead_min))
    return f"{feature.rpartition('_in_')[0]}_in_{nearest}min"


class _Stacking:
    """A target's inputs are `features[columns] * factor + offset`: the features and some terms of its own."""

    def __init__(self, features: Sequence[str], targets: Sequence[Target]) -> None:
        every = (_at_lead(feature, lead_min) for _, lead_min in targets for feature in features)
        self.features = tuple(dict.fromkeys((*_SUBJECT_FEATURES.values(), *every, *SUN_ELEVATIONS)))
        terms = []
        for name, lead_min in targets:
            sun = SUN_ELEVATIONS[np.abs(np.array(SUN_LEADS_MIN) - lead_min).argmin()]
            valid = [_at_lead(feature, lead_min) for feature in features]
            own: list[tuple[int, float, float]] = [(self.features.index(f), 1, 0) for f in (*valid, sun)]
            own.append((0, 0, lead_min))
            limits_m = {part.subject: part.boundary_m for part in event_parts(name)}
            own += [(0, 0, np.log(limits_m.get(subject, 1))) for subject in _SUBJECT_FEATURES]
            # The margins to the limits. A subject that is no part of the event is far from it.
            own += [
                (self.features.index(feature), -1, np.log(limits_m[subject]))
                if subject in limits_m
                else (0, 0, -10)
                for subject, feature in _SUBJECT_FEATURES.items()
            ]
            terms.append(own)
        columns, self.factor, self.offset = np.array(terms, np.float32).transpose(2, 0, 1)
        self.columns = columns.astype(np.int64)
        self.width = self.columns.shape[1]

    def __call__(self, features: Floats32) -> Floats32:
        """[row × target, input]"""
        return np.asarray(features[:, self.columns] * self.factor + self.offset).reshape(-1, self.width)


def fit_boosted(
    task: Task,
    features: Sequence[str],
    training_targets: Sequence[Target],
    targets: Sequence[Target],
    weight: float,
    rng: np.random.Generator,
) -> Model:
    """Learn from the outcomes in `training_targets`, and forecast `targets`, which are among them."""
    cases = task.cases
    outcomes = cases.outcomes_of(training_targets)
    chance = np.isfinite(outcomes) * (task.learnable * cases.interest**1.7)[:, None]
    size = np.clip(task.learnable.sum() / _TYPICAL_CASES, 1, 2)
    chance = np.minimum(chance * size * _EXAMPLES / chance.sum(), 1)
    rows, columns = np.nonzero(rng.random(chance.shape) < chance)

    stacking = _Stacking(features, training_targets)
    inputs = np.empty((len(rows), stacking.width), np.float32)
    for batch in batches(np.arange(len(rows)), _ROWS_AT_ONCE):
        values, own = cases.rows(rows[batch]).columns(stacking.features), columns[batch]
        values[~rng.permutation(outage_masks(stacking.features, len(batch), _OUTAGES, rng))] = np.nan
        inputs[batch] = np.take_along_axis(values, stacking.columns[own], axis=1)
        inputs[batch] = inputs[batch] * stacking.factor[own] + stacking.offset[own]
    trees = HistGradientBoostingClassifier(
        learning_rate=0.1,
        max_iter=80,
        max_leaf_nodes=24,
        min_samples_leaf=100,
        l2_regularization=50,
        max_features=0.25,
        max_bins=_BINS + 1,
        early_stopping=False,
        random_state=int(rng.integers(2**31)),
    )
    trees.fit(_binned(inputs), outcomes[rows, columns], chance.max() / chance[rows, columns])
    round_thresholds_down(trees)

    stacking = _Stacking(features, targets)

    def predict(features: Floats32) -> Floats32:
        return np.asarray(trees.predict_proba(stacking(features))[:, 1].reshape(len(features), -1))

    return Model(
        stacking.features, tuple(targets), "probability", predict, lambda: _compile(trees, stacking), weight
    )


def _binned(inputs: Floats32) -> Floats32:
    """Each value as the nearest of a few, which spares scikit-learn its slow weighted quantiles."""
    # The margins to the limits end each row. Their steps are even, so that one falls exactly on the limit.
    margins = inputs[:, _MARGINS]
    margins[:] = (np.floor(_STEPS_PER_MARGIN * np.clip(margins, -5.5, 1.9)) + 0.5) / _STEPS_PER_MARGIN
    for column in inputs.T[: _MARGINS.start]:
        sample = column[:: max(len(column) // 4000, 1)]
        if len(sample := sample[~np.isnan(sample)]):
            levels = np.unique(np.quantile(sample, np.linspace(0.005, 0.995, _BINS), method="nearest"))
            nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, column)]
            column[:] = np.where(np.isnan(column), np.nan, nearest)
        else:
            column[:] = 0
    return inputs


def round_thresholds_down(trees: HistGradientBoostingClassifier) -> None:
    """ONNX holds thresholds in float32. Rounded to nearest, some would send a value down the other branch."""
    for (tree,) in trees._predictors:
        exact = tree.nodes["num_threshold"]
        single = exact.astype(np.float32)
        exact[:] = np.where(single > exact, np.nextafter(single, np.float32(-np.inf)), single)


def _compile(trees: HistGradientBoostingClassifier, stacking: _Stacking) -> ModelProto:
    def to_onnx(graph: GraphBuilder, features: str) -> str:
        gathered = graph("Gather", features, stacking.columns, axis=1)
        stacked = graph("Add", graph("Mul", gathered, stacking.factor), stacking.offset)
        classes = graph.estimator(trees, graph("Reshape", stacked, np.array([-1, stacking.width])))
        of_event = graph("Gather", classes, np.array([1]), axis=1)
        return graph("Reshape", of_event, np.array([-1, len(stacking.columns)]))

    return compile_model(to_onnx, len(stacking.features))
