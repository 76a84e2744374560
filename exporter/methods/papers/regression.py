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
from exporter.methods.method import Model, Target, Task
from exporter.methods.papers.fitted import Estimator, learnable, margin_part, paper_model
from exporter.methods.papers.lstm import fit_lstm
from exporter.methods.papers.predictors import Inputs, choose_predictors, earlier, prepare
from exporter.methods.papers.sampling import draw, seed_from
from exporter.methods.papers.settings import Settings, checked
from exporter.methods.papers.stages import Array, Stage, Wiring, in_turn, linear, side_by_side

BREAK_M = 3500
_RAMP_M = 100  # a step would let the last bit of an estimate choose the piece
_SOFTENING_M = 500  # estimates near zero differ by noise alone
_FEWEST_FOR_A_PIECE = 20
_CORRECTED_FROM_ROWS = 20_000
_LEAST_TO_SPLIT = 10
_SEEING = ("visibility", "rvr", "camera", "weather")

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
        blind = tuple(name for name in predictors if FEATURES[FEATURE_INDEX[name]].instrument not in _SEEING)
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

    raw = in_turn(fitted.stage, _WITHIN_RANGE)
    rows = rng.permutation(len(cases))[:_CORRECTED_FROM_ROWS]
    raw_m = raw.run(inputs.values[rows])
    pieces = np.array([fit_pieces(x, y, x) for x, y in zip(raw_m.T, observed_m[rows].T, strict=True)])
    raw = in_turn(inputs.stage, raw)
    estimate = in_turn(raw, _correcting(pieces)) if settings.correction else raw

    def estimator(index: int) -> Estimator:
        return Estimator(
            *predictands[index],
            lambda values: raw.run(values)[:, index],
            lambda raw_m: _correcting(pieces[[index]]).run(raw_m[:, None])[:, 0],
            fitted.importance[index] if fitted.importance else {},
        )

    part = margin_part(targets, in_turn(estimate, _below([*map(predictands.index, wanted)], targets)))
    return paper_model(inputs.features, part, [*map(estimator, range(len(predictands)))])


_RANGE_M = np.array(0, np.float32), np.array(CLEAR_M, np.float32)
_WITHIN_RANGE = Stage(
    lambda metres: np.clip(metres, *_RANGE_M), lambda graph, metres: graph("Clip", metres, *_RANGE_M)
)


def fit_pieces(estimated_m: Array, observed_m: Array, chooser_m: Array) -> Array:
    """[piece, slope and offset]. A forecast can only choose the piece by its own estimate."""
    pieces = np.array([[1, 0], [1, 0]], np.float32)
    for piece, side in zip(pieces, (chooser_m <= BREAK_M, chooser_m > BREAK_M), strict=True):
        x, y = (
            values[side & ~np.isnan(observed_m)].astype(np.float64) for values in (estimated_m, observed_m)
        )
        if len(x) >= _FEWEST_FOR_A_PIECE and x.std() > 1:
            piece[:] = np.polyfit(x, y, 1)
    return pieces


def _correcting(pieces: Array) -> Stage:
    (low_slope, low_offset), (high_slope, high_offset) = np.ascontiguousarray(pieces.transpose(1, 2, 0))
    ramp = np.array(1 / _RAMP_M, np.float32), np.array(0.5 - BREAK_M / _RAMP_M, np.float32)
    shares = np.array(0, np.float32), np.array(1, np.float32)

    def run(metres: Array) -> Array:
        low, high = metres * low_slope + low_offset, metres * high_slope + high_offset
        return np.asarray(low + (high - low) * np.clip(metres * ramp[0] + ramp[1], *shares))

    def wire(graph: Wiring, metres: str) -> str:
        low, high, share = (
            graph("Add", graph("Mul", metres, slope), offset)
            for slope, offset in ((low_slope, low_offset), (high_slope, high_offset), ramp)
        )
        return graph("Add", low, graph("Mul", graph("Sub", high, low), graph("Clip", share, *shares)))

    return in_turn(Stage(run, wire), _WITHIN_RANGE)


def _below(columns: Sequence[int], targets: Sequence[Target]) -> Stage:
    """How far each target's estimate lies below its threshold, on a logarithmic scale."""
    picked, softening = np.array(columns, np.int64), np.array(_SOFTENING_M, np.float32)
    limits = np.array([parse_event(event).threshold_m for event, _ in targets], np.float32) + softening
    return Stage(
        lambda metres: np.log(limits / (metres[:, picked] + softening)),
        lambda graph, metres: graph(
            "Log", graph("Div", limits, graph("Add", graph("Gather", metres, picked, axis=1), softening))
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
    return Regression(side_by_side([*map(stage, forests)]), importance)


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
        lambda graph, value: network.wire(graph, graph("Gather", value, layout, axis=1)),
    )
    return Regression(in_turn(stage, linear(CLEAR_M * np.eye(scaled.shape[1]), np.zeros(1))))
