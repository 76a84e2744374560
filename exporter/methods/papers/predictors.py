"""The papers' predictor sets, and features made fit for estimators that know nothing of gaps or units."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from edge.errors import UserError
from edge.nowcast.features.catalogue import FEATURE_INDEX, STEPPED
from edge.nowcast.features.resolution import CLEAR_M
from exporter.dataset.cases import Cases
from exporter.methods.compiling import Array, GraphBuilder
from exporter.methods.papers.settings import Settings
from exporter.methods.papers.stages import Stage, column_selector, linear, sequential

_DIRECTION = ("wind_sine", "wind_cosine")
_WIND = ("wind_speed_ms", "wind_east_ms", "wind_north_ms")
_CLOCK = ("hour_sine", "hour_cosine", "season_sine", "season_cosine")
_AIR = ("temperature_c", "humidity_pct", "pressure_hpa")
_POPRAD = ("wind_speed_ms", *_DIRECTION, *_AIR, "log_precipitation")
# Poprad's three sources of visibility, now and 5 or 10 minutes ago.
VISIBILITY_SOURCES = {
    f"poprad-{source}" + (f"-{delay}" if delay else ""): series + (f"_lag_{delay}min" if delay else "")
    for source, series in (
        ("sensor", "log_mor"),
        ("metar", "log_reported_visibility"),
        ("camera", "log_camera_minimum"),
    )
    for delay in (0, 5, 10)
}
PREDICTOR_SETS = {
    "poprad": ("log_visibility", *_POPRAD),
    **{name: (source, *_POPRAD) for name, source in VISIBILITY_SOURCES.items()},
    "valladolid": ("log_visibility", "log_rvr", *_AIR, *_WIND),
    "chengdu": (
        "log_visibility",
        "cloud_oktas",
        "log_ceiling",
        "wind_speed_ms",
        *_DIRECTION,
        *_AIR,
        "dewpoint_c",
    ),
    "sofia": (
        *("log_visibility", *_CLOCK, *_WIND, "cloud_oktas", "log_cloud_base"),
        *("temperature_c", "dewpoint_c", "spread_c", "pressure_hpa", "fog_stability_index"),
    ),
    "halifax": (
        *("log_visibility", "log_ceiling", "cloud_oktas", "log_spread", "temperature_c", "weather_rain"),
        *("log_wind_speed", "wind_east_ms", "wind_north_ms", "wind_east_ms_mean_6h", "wind_north_ms_mean_6h"),
        *("log_visibility_step_1", "log_visibility_mean_6h", "log_spread_mean_3h", "log_ceiling_mean_3h"),
        *_CLOCK,
    ),
}
_VISIBILITY = "log_visibility"
_MOST_DEVIATIONS = np.array(12, np.float32)
_EXPLAINED_VARIANCE = 0.95


def earlier(name: str, steps: int) -> str:
    """The feature that many observations ago, or itself if its past is not among the features."""
    return f"{name}_step_{steps}" if steps and name in STEPPED else name


def choose_predictors(settings: Settings, observed: tuple[str, ...]) -> tuple[str, ...]:
    """Sets and features joined by +. A set does without what the archive lacks, except its visibility."""
    names: list[str] = []
    for part in settings.predictors.split("+"):
        if part not in PREDICTOR_SETS and part not in FEATURE_INDEX:
            raise UserError(
                f"{part!r} is neither a feature nor a predictor set: choose from {', '.join(PREDICTOR_SETS)}"
            )
        needed = VISIBILITY_SOURCES.get(part, part)
        if needed in FEATURE_INDEX and needed not in (_VISIBILITY, *observed):
            raise UserError(
                f"the predictors {part} need {needed}, and the archive lacks that column or its rows are too "
                "far apart: choose other predictors"
            )
        names += PREDICTOR_SETS.get(part, (part,))
    windowed = dict.fromkeys(earlier(name, steps) for steps in range(settings.window) for name in names)
    return tuple(name for name in windowed if name in (_VISIBILITY, *observed))


@dataclass(frozen=True)
class Inputs:
    features: tuple[str, ...]  # what the stage takes
    predictors: tuple[str, ...]  # what it gives, unless it ends in principal components
    stage: Stage
    values: Array  # of the cases that it was fitted on


def prepare(cases: Cases, settings: Settings, predictors: tuple[str, ...] = ()) -> Inputs:
    predictors = predictors or choose_predictors(settings, cases.observed_features)
    features = tuple(dict.fromkeys((_VISIBILITY, *predictors)))
    raw = cases.columns(features)
    stage = sequential(_imputer(features, raw), column_selector(features, predictors))
    stage = sequential(stage, _standardiser(stage.run(raw)))
    if settings.pca and (values := stage.run(raw).astype(np.float64)).std(0).any():
        pca = PCA(_EXPLAINED_VARIANCE, svd_solver="covariance_eigh").fit(values)
        stage = sequential(stage, linear(pca.components_.T, -pca.mean_ @ pca.components_.T))
    return Inputs(features, predictors, stage, stage.run(raw))


def _imputer(features: tuple[str, ...], raw: Array) -> Stage:
    """A gap takes the value that is usual at the present visibility, so in fog it does not read as clear.

    A gap in a series' past takes its present value, so that it does not read as a change.
    """
    log_visibility = raw[:, 0].astype(np.float64)
    lines = []
    for column in raw.T:
        known = ~np.isnan(column)
        x, y = log_visibility[known], column[known].astype(np.float64)
        rise = (x - x.mean()) @ y / (len(x) * (x.var() + 1e-3))
        lines.append((rise, y.mean() - rise * x.mean()))
    slope, offset = np.array(lines, np.float32).T
    bases = [name.partition("_step_")[0] for name in features]
    present = column_selector(
        features, [b if b in features else n for b, n in zip(bases, features, strict=True)]
    )
    # Nothing is forecast while the visibility is unknown, but the graph must stay finite.
    clear = np.array(np.log(CLEAR_M), np.float32)

    def run(values: Array) -> Array:
        usual = np.where(np.isnan(values[:, :1]), clear, values[:, :1]) * slope + offset
        return np.where(np.isnan(values), present.run(np.where(np.isnan(values), usual, values)), values)

    def to_onnx(graph: GraphBuilder, value: str) -> str:
        unknown, first = graph("IsNaN", value), graph("Gather", value, np.array([0]), axis=1)
        first = graph("Where", graph("IsNaN", first), clear, first)
        usual = graph("Add", graph("Mul", first, slope), offset)
        return graph("Where", unknown, present.to_onnx(graph, graph("Where", unknown, usual, value)), value)

    return Stage(run, to_onnx)


def _standardiser(values: Array) -> Stage:
    centre = values.mean(0, np.float64).astype(np.float32)
    # A predictor that is nearly always zero, as rain is, would otherwise outweigh all the others.
    scale = np.maximum(values.std(0, np.float64), np.ptp(values, 0) / _MOST_DEVIATIONS).astype(np.float32)
    scale[scale < 1e-4] = 1
    return Stage(
        lambda values: np.clip((values - centre) / scale, -_MOST_DEVIATIONS, _MOST_DEVIATIONS),
        lambda graph, value: graph(
            "Clip", graph("Div", graph("Sub", value, centre), scale), -_MOST_DEVIATIONS, _MOST_DEVIATIONS
        ),
    )
