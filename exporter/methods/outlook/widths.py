"""Fitting the fuzzy widths, so that similar cases are those that were followed by similar weather."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from edge.nowcast.history import Floats

_PRIOR_PENALTY = 0.002  # as a share of the error, for moving one width from its prior by a factor of e
_STEPS = 10


def fit_sharpness(
    differences: NDArray[np.floating],
    outcomes: NDArray[np.floating],
    candidate_outcomes: NDArray[np.floating],
    importance: Floats,
    prior: Floats,
) -> Floats:
    """[element]: 1/width, for the least squared error of the similarity-weighted mean outcome.

    `differences` is [query, candidate, element], `outcomes` [query, target] and `candidate_outcomes`
    [query, candidate, target], with NaN for unknown.
    """
    differences = differences.astype(np.float32, copy=False)
    # A candidate's unknown outcome takes the other candidates' mean, and so favours no width.
    known = ~np.isnan(candidate_outcomes)
    followed = np.where(known, candidate_outcomes, 0).astype(np.float32)
    mean = followed.sum(1, keepdims=True) / np.maximum(known.sum(1, keepdims=True, dtype=np.float32), 1)
    followed = np.where(known, followed, mean)
    counted = (importance[:, None] * ~np.isnan(outcomes)).astype(np.float32)
    observed = np.nan_to_num(outcomes).astype(np.float32)

    def error_and_gradient(log_factors: Floats) -> tuple[float, Floats]:
        inverse_widths = prior * np.exp(log_factors)
        distance = differences @ inverse_widths.astype(np.float32)
        shares = np.exp(np.maximum(distance.min(1, keepdims=True) - distance, -30))
        shares /= shares.sum(1, keepdims=True)
        residual = (shares[:, None] @ followed)[:, 0] - observed
        by_share = (followed @ (2 * counted * residual)[..., None])[..., 0]
        by_distance = shares * ((shares * by_share).sum(1, keepdims=True) - by_share)
        return float((counted * residual**2).sum()), inverse_widths * (
            by_distance[:, None] @ differences
        ).sum((0, 1))

    start = np.zeros(len(prior))
    first_error = error_and_gradient(start)[0]
    if first_error < 1e-6:
        return prior

    def cost(log_factors: Floats) -> tuple[float, Floats]:
        error, gradient = error_and_gradient(log_factors)
        value = error / first_error + _PRIOR_PENALTY * float(log_factors @ log_factors)
        return 100 * value, 100 * (gradient / first_error + 2 * _PRIOR_PENALTY * log_factors)

    found = minimize(
        cost, start, jac=True, method="L-BFGS-B", bounds=[(-4, 3)] * len(prior), options={"maxiter": _STEPS}
    )
    return np.asarray(prior * np.exp(found.x))
