import numpy as np
import pytest
from scipy.special import expit

from exporter.training.calibration import MOSTLY_MODEL, calibrate


def cases(count):
    rng = np.random.default_rng(0)
    scores, chain = rng.normal(-1, 2, (2, count))
    return scores, chain, rng.random(count) < expit(0.5 * scores + 0.3 * chain - 1)


def test_many_cases_give_the_true_weights():
    assert calibrate(*cases(50_000), False) == pytest.approx((0.5, 0.3, -1), abs=0.03)


def test_few_cases_leave_a_nearly_calibrated_model_almost_as_it_is():
    assert calibrate(*cases(20), True) == pytest.approx(MOSTLY_MODEL, abs=0.05)


def test_repeated_cases_count_once():
    repeated = (np.repeat(values, 6) for values in cases(300))
    assert calibrate(*repeated, True, 1 / 6) == pytest.approx(calibrate(*cases(300), True), abs=1e-3)
