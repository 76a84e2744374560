import numpy as np
import pytest
import xarray as xr
from scores.categorical import BinaryContingencyManager
from scores.probability import brier_score as their_brier_score

from edge.nowcast.scores import Contingency, Tally, brier_score, skill_score

THEIR_NAMES = {
    "pod": "probability_of_detection",
    "far": "false_alarm_ratio",
    "pofd": "probability_of_false_detection",
    "bias": "frequency_bias",
    "csi": "critical_success_index",
    "f1": "f1_score",
    "gss": "gilberts_skill_score",
    "tss": "true_skill_statistic",
    "hss": "heidke_skill_score",
}


def cases(seed, rate):
    random = np.random.default_rng(seed)
    probability = random.beta(rate, 1 - rate, 3000)
    now, observed = random.random((2, 3000)) < probability
    return now, probability, probability > 0.3, observed


@pytest.mark.parametrize(("seed", "rate"), [(0, 0.01), (1, 0.2), (2, 0.7)])
def test_formulas_agree_with_the_scores_package(seed, rate):
    now, probability, predicted, observed = cases(seed, rate)
    tally = Tally.count(now, probability, predicted, observed)
    truth = xr.DataArray(observed.astype(float))
    for said, table in [
        (predicted, Contingency.count(predicted, observed)),
        (predicted, tally.forecast),
        (now, tally.persistence),
    ]:
        theirs = BinaryContingencyManager(xr.DataArray(said.astype(float)), truth)
        for ours, name in THEIR_NAMES.items():
            assert getattr(table, ours) == pytest.approx(float(getattr(theirs, name)())), ours
    their_brier = float(their_brier_score(xr.DataArray(probability), truth))
    assert tally.brier == pytest.approx(their_brier)
    assert brier_score(probability, observed) == pytest.approx(their_brier)
    assert tally.persistence_brier == pytest.approx(brier_score(now, observed))


def test_finleys_tornado_table():
    table = Contingency(28, 72, 23, 2680)
    ours = [table.pod, table.far, table.csi, table.gss, table.tss, table.hss]
    assert ours == pytest.approx([0.549, 0.720, 0.228, 0.216, 0.523, 0.355], abs=5e-4)


def test_onset_and_ending_count_only_the_changes():
    now, probability, predicted, observed = cases(3, 0.3)
    tally = Tally.count(now, probability, predicted, observed)
    assert tally.onset == pytest.approx(predicted[~now & observed].mean())
    assert tally.ending == pytest.approx((~predicted[now & ~observed]).mean())


def test_blocks_are_scored_at_once_and_add_up():
    columns = cases(4, 0.2)
    block = np.arange(3000) // 1000
    blocks = Tally.count_blocks(*columns, block, 3)
    assert blocks.sums.sum(0) == pytest.approx(Tally.count(*columns).sums)
    assert blocks.forecast.hss[1] == pytest.approx(
        Tally.count(*(c[block == 1] for c in columns)).forecast.hss
    )


@pytest.mark.filterwarnings("error")
def test_scores_without_events_are_undefined_rather_than_perfect():
    table = Contingency(0, 0, 0, 100)
    assert np.isnan([table.pod, table.far, table.csi, table.f1, table.gss, table.tss, table.hss]).all()
    assert np.isnan(skill_score(0.1, 0))
