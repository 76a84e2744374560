"""Turning out-of-fold scores into probabilities, and probabilities into yes or no."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from edge.nowcast.history import Floats
from edge.nowcast.model.manifest import Skill
from edge.nowcast.scores import Contingency, Tally
from exporter.dataset.scoring import brier_skill, markov_rates

Flags = NDArray[np.bool_]
Calibration = tuple[float, float, float]

CHAIN_ALONE: Calibration = (0, 1, 0)
MOSTLY_MODEL: Calibration = (0.93, 0.05, 0)


def calibrate(
    scores: Floats, chain: Floats, observed: Flags, nearly_calibrated: bool, case_weight: float = 1
) -> Calibration:
    """Logistic regression on the model's and the chain's log-odds, with a Gaussian prior on the weights.

    `case_weight` is under 1 where cases are so close in time that they repeat each other.
    """
    prior = np.array(MOSTLY_MODEL if nearly_calibrated else CHAIN_ALONE, np.float64)
    precision = np.array([300, 300, 100] if nearly_calibrated else [1, 1, 1]) / case_weight
    inputs = np.array((scores, chain, np.ones(len(scores))))
    sign = np.where(observed, 1, -1)

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        log_odds, shift = weights @ inputs, weights - prior
        loss = precision @ shift**2 / 2 - log_expit(sign * log_odds).sum()
        return float(loss), inputs @ (expit(log_odds) - observed) + precision * shift

    def hessian(weights: Floats) -> Floats:
        probability = expit(weights @ inputs)
        return np.asarray((inputs * (probability * (1 - probability))) @ inputs.T + np.diag(precision))

    found = minimize(loss_and_gradient, prior, jac=True, hess=hessian, method="trust-exact", tol=0.1)
    of_model, of_chain, constant = found.x.round(4).tolist()
    return of_model, of_chain, constant


def decision_threshold(probability: Floats, observed: Flags) -> float:
    """For calibrated probabilities CSI peaks at CSI/(1+CSI), which is steadier than a search."""
    threshold = 0.25
    for _ in range(4 if observed.any() else 0):
        csi = Contingency.count(probability >= threshold, observed).csi
        threshold = float(np.clip(csi / (1 + csi), 0.05, 0.5))
    return round(threshold, 3)


def measure_skill(probability: Floats, predicted: Flags, now: Flags, observed: Flags) -> Skill | None:
    if not observed.any() or (now == observed).all():
        return None
    tally = Tally.count(now, probability, predicted, observed)
    chain = Tally.count(now, markov_rates(now, observed)[now.astype(int)], now, observed)
    scores = brier_skill(tally, chain), tally.forecast.csi, tally.persistence.csi
    return Skill(
        len(observed), int(observed.sum()), *(round(float(np.nan_to_num(score)), 4) for score in scores)
    )
