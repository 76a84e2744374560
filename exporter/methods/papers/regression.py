"""Sofia's regressions of visibility, by random forest or LSTM, and their two-piece correction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from edge.errors import UserError
from edge.nowcast.events import parse_event
from edge.nowcast.features.catalogue import FEATURE_INDEX, FEATURES
from edge.nowcast.features.resolution import CLEAR_M
from edge.nowcast.model.thresholds import SUBJECTS
from exporter.methods.compiling import Array, GraphBuilder
from exporter.methods.method import Model, Target, Task
from exporter.methods.papers.fitted import Estimator, learnable, margin_submodel, paper_model
from exporter.methods.papers.lstm import fit_lstm
from exporter.methods.papers.predictors import Inputs, choose_predictors, earlier, prepare
from exporter.methods.papers.sampling import draw, seed_from
from exporter.methods.papers.settings import Settings, checked
from exporter.methods.papers.stages import Stage, concatenated, linear, sequential

BREAK_M = 3500
_RAMP_M = 100  # a step would let the last bit of an estimate choose the piece
_LOG_OFFSET_M = 500  # estimates near zero differ by noise alone
_FEWEST_FOR_A_PIECE = 20
_CORRECTED_FROM_ROWS = 20_000
_LEAST_TO_SPLIT = 10
_VISIBILITY_INSTRUMENTS = ("visibility", "rvr", "camera", "weather")

Predictand = tuple[str, int]  # subject and lead


@dataclass(frozen=True)
class Regression:
    stage: Stage  # [row, predictand] in metres
    importance: Sequence[dict[str, float]] = ()  # of each predictand


Regressor = Callable[[Inputs, Array, Settings, np.random.Generator], Regression]


def regression(regressor: Regressor) -> Callable[[Task], list[Model]]:
    def fit(task: Task) -> list[Model]:
        settings, targets = checked(task.settings), learnable(task)
        predictors = choose_predictors(settings, task.cases.observed_features)
        # At lead 0 the visibility is the answer, so nothing that measures it may be a predictor.
        blind = tuple(
            name
            for name in predictors
            if FEATURES[FEATURE_INDEX[name]].instrument not in _VISIBILITY_INSTRUMENTS
        )
        groups = (blind, [c for c in targets if c[1] == 0]), (predictors, [c for c in targets if c[1] > 0])
        return [
            _fit_targets(regressor, task, settings, prepare(task.cases, settings, names), group)
            for names, group in groups
            if names and group
        ]

    return fit


def _fit_targets(
    regressor: Regressor, task: Task, settings: Settings, inputs: Inputs, targets: list[Target]
) -> Model:
    cases, rng = task.cases, np.random.default_rng(task.seed)
    wanted: list[Predictand] = [(parse_event(event).subject, lead_min) for event, lead_min in targets]
    predictands = list(dict.fromkeys(wanted))
    later_m = [cases.future_m[:, cases.leads_min.index(lead), SUBJECTS.index(of)] for of, lead in predictands]
    observed_m = np.minimum(np.column_stack(later_m), CLEAR_M)
    observed_m[observed_m > settings.up_to_m] = np.nan
    if np.isnan(observed_m).all(0).any():
        raise UserError(f"too few observations are {settings.up_to_m} m or less: raise up_to_m")
    fitted = regressor(inputs, observed_m, settings, rng)

    raw = sequential(fitted.stage, _WITHIN_RANGE)
    rows = rng.permutation(len(cases))[:_CORRECTED_FROM_ROWS]
    raw_m = raw.run(inputs.values[rows])
    pieces = np.array([fit_pieces(x, y, x) for x, y in zip(raw_m.T, observed_m[rows].T, strict=True)])
    raw = sequential(inputs.stage, raw)
    estimate = sequential(raw, _bias_correction(pieces)) if settings.correction else raw

    def estimator(index: int) -> Estimator:
        return Estimator(
            *predictands[index],
            lambda values: raw.run(values)[:, index],
            lambda raw_m: _bias_correction(pieces[[index]]).run(raw_m[:, None])[:, 0],
            fitted.importance[index] if fitted.importance else {},
        )

    submodel = margin_submodel(
        targets, sequential(estimate, _below([*map(predictands.index, wanted)], targets))
    )
    return paper_model(inputs.features, submodel, [*map(estimator, range(len(predictands)))])


_RANGE_M = np.array(0, np.float32), np.array(CLEAR_M, np.float32)
_WITHIN_RANGE = Stage(
    lambda metres: np.clip(metres, *_RANGE_M), lambda graph, metres: graph("Clip", metres, *_RANGE_M)
)


def fit_pieces(estimated_m: Array, observed_m: Array, selector_m: Array) -> Array:
    """[piece, slope and offset]. A forecast can only choose the piece by its own estimate."""
    pieces = np.array([[1, 0], [1, 0]], np.float32)
    for piece, side in zip(pieces, (selector_m <= BREAK_M, selector_m > BREAK_M), strict=True):
        x, y = (
            values[side & ~np.isnan(observed_m)].astype(np.float64) for values in (estimated_m, observed_m)
        )
        if len(x) >= _FEWEST_FOR_A_PIECE and x.std() > 1:
            piece[:] = np.polyfit(x, y, 1)
    return pieces


def _bias_correction(pieces: Array) -> Stage:
    (low_slope, low_offset), (high_slope, high_offset) = np.ascontiguousarray(pieces.transpose(1, 2, 0))
    ramp = np.array(1 / _RAMP_M, np.float32), np.array(0.5 - BREAK_M / _RAMP_M, np.float32)
    shares = np.array(0, np.float32), np.array(1, np.float32)

    def run(metres: Array) -> Array:
        low, high = metres * low_slope + low_offset, metres * high_slope + high_offset
        return np.asarray(low + (high - low) * np.clip(metres * ramp[0] + ramp[1], *shares))

    def to_onnx(graph: GraphBuilder, metres: str) -> str:
        low, high, share = (
            graph("Add", graph("Mul", metres, slope), offset)
            for slope, offset in ((low_slope, low_offset), (high_slope, high_offset), ramp)
        )
        return graph("Add", low, graph("Mul", graph("Sub", high, low), graph("Clip", share, *shares)))

    return sequential(Stage(run, to_onnx), _WITHIN_RANGE)


def _below(columns: Sequence[int], targets: Sequence[Target]) -> Stage:
    """How far each target's estimate lies below its threshold, on a logarithmic scale."""
    picked, offset_m = np.array(columns, np.int64), np.array(_LOG_OFFSET_M, np.float32)
    limits = np.array([parse_event(event).threshold_m for event, _ in targets], np.float32) + offset_m
    return Stage(
        lambda metres: np.log(limits / (metres[:, picked] + offset_m)),
        lambda graph, metres: graph(
            "Log", graph("Div", limits, graph("Add", graph("Gather", metres, picked, axis=1), offset_m))
        ),
    )


def forest(inputs: Inputs, observed_m: Array, settings: Settings, rng: np.random.Generator) -> Regression:
    def grow(target_m: Array) -> RandomForestRegressor:
        known = ~np.isnan(target_m)
        return RandomForestRegressor(
            settings.trees,
            max_depth=settings.depth,
            min_samples_split=_LEAST_TO_SPLIT,
            max_features="sqrt",
            max_samples=min(settings.rows, int(known.sum())),
            random_state=seed_from(rng),
        ).fit(inputs.values[known], target_m[known])

    def stage(fitted: RandomForestRegressor) -> Stage:
        return Stage(
            lambda values: fitted.predict(values)[:, None].astype(np.float32),
            lambda graph, value: graph.estimator(fitted, value),
        )

    forests = [*map(grow, observed_m.T)]
    importance = [dict(zip(inputs.predictors, f.feature_importances_.tolist(), strict=True)) for f in forests]
    return Regression(concatenated([*map(stage, forests)]), importance)


def lstm(inputs: Inputs, observed_m: Array, settings: Settings, rng: np.random.Generator) -> Regression:
    """A predictor whose past is not among the features keeps its present value at every step."""
    names = inputs.predictors
    present = [name for name in names if "_step_" not in name] or names
    layout = np.array(
        [
            [names.index(then if (then := earlier(name, steps)) in names else name) for name in present]
            for steps in reversed(range(settings.window))
        ]
    )
    known = np.flatnonzero(~np.isnan(observed_m).all(1))
    drawn, weights = draw(np.fmin.reduce(observed_m[known], 1) < 5000, settings.rows, rng)
    rows = known[drawn]
    sequences, scaled = inputs.values[rows][:, layout], observed_m[rows] / CLEAR_M
    network = fit_lstm(sequences, scaled, weights, settings.units, settings.epochs, rng)
    stage = Stage(
        lambda values: network.predict(values[:, layout]),
        lambda graph, value: network.to_onnx(graph, graph("Gather", value, layout, axis=1)),
    )
    return Regression(sequential(stage, linear(CLEAR_M * np.eye(scaled.shape[1]), np.zeros(1))))
