import numpy as np
import pytest

from edge.nowcast.history import History
from edge.nowcast.model.thresholds import Thresholds
from exporter.dataset.cases import build_cases
from exporter.dataset.pairing import pair_with_outcomes, supports_lead
from exporter.dataset.resolution import describe
from tests.exporter.evaluation.hindcasts import make_hindcast
from tests.support.training_sites import site_of

HOURS_S = 3600 * np.arange(500)
RANDOM = np.random.default_rng(0)
LEADS_MIN = (0, 10, 30, 55, 58, 60, 70, 110, 115, 120)


@pytest.mark.parametrize(
    ("time_s", "supported"),
    [
        (HOURS_S, (0, 60, 120)),
        (HOURS_S + 60 * RANDOM.integers(50, 56, 500), (0, 60, 120)),
        (np.union1d(HOURS_S, 60 * RANDOM.integers(0, 30_000, 100)), (0, 60, 120)),
        (HOURS_S // 6 + RANDOM.integers(0, 30, 500), (0, 10, 30, 60, 70, 110, 120)),
    ],
    ids=["hourly", "minutes that vary", "special reports", "a logger"],
)
def test_training_and_verification_support_the_same_leads(time_s, supported):
    metres = np.full(len(time_s), 5000.0)
    history = History(time_s, {"mor_m": metres})
    cases = build_cases(site_of(history), describe(history), Thresholds(["vis_le_300"]), LEADS_MIN)
    hindcast = make_hindcast(metres, np.zeros(len(metres)), time_s=time_s, leads_min=LEADS_MIN)
    assert cases.observed_leads_min == tuple(hindcast.later_rows) == supported


def test_no_report_is_lost_because_its_minute_varies():
    time_s = HOURS_S + 60 * np.random.default_rng(1).integers(50, 56, 500)
    issues, outcomes = pair_with_outcomes(time_s, time_s, 60)
    assert (issues.tolist(), outcomes.tolist()) == ([*range(499)], [*range(1, 500)])


def test_one_observation_supports_no_lead():
    assert not supports_lead(HOURS_S[:1], HOURS_S[:1], 1)
