"""`none` must be true whatever fails. FOGWATCH_SEEDS=500 tries more than the usual few."""

import os

import pytest

from tests.support.fault_trials import Trial

SEEDS = int(os.environ.get("FOGWATCH_SEEDS", 12))


def check(directory, seeds, recording=None):
    outcomes = {seed: Trial(directory, seed, recording).run() for seed in seeds}
    assert {seed: each.violations[0] for seed, each in outcomes.items() if each.violations} == {}
    # A box that never says none would pass too, and so would trials without fog.
    assert sum(each.steps_none for each in outcomes.values()) > 50 * len(seeds)
    assert sum(each.steps_judged for each in outcomes.values()) > 100 * len(seeds)


@pytest.mark.slow
def test_in_simulated_fog(tmp_path):
    check(tmp_path, range(SEEDS))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["airport_2020-03-12.fd12", "lamont_2019-01-03.fd12p"])
def test_in_real_fog(tmp_path, data_dir, name):
    check(tmp_path, range(1000, 1000 + SEEDS // 2), data_dir / "recordings" / f"{name}.jsonl.xz")
