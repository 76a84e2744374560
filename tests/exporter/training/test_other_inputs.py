from dataclasses import replace

import numpy as np
import pytest

from edge.nowcast.inputs import ModelInputs
from edge.nowcast.nowcaster import Nowcaster
from exporter.training.trainer import TrainingOptions, train_site
from tests.support.other_inputs import with_all_inputs
from tests.support.training_sites import site_of
from tests.support.weather import LATITUDE, LONGITUDE

OPTIONS = TrainingOptions(events=["vis_lt_1000"], leads_min=[120, 360])


def trained(inputs):
    bundle = train_site(site_of(inputs.site).with_inputs(inputs), OPTIONS).bundle()
    return Nowcaster(bundle, LATITUDE, LONGITUDE)


@pytest.fixture(scope="module")
def nowcaster(short_fits):
    return trained(with_all_inputs(200))


@pytest.fixture(scope="module")
def later():
    return with_all_inputs(120, seed=3)


def brier(nowcaster, inputs):
    fog = inputs.site.columns["visibility_m"] < 1000
    return np.mean((nowcaster.predict(inputs).probability[:-2, 0, 0] - fog[2:]) ** 2)


def test_the_bundle_records_its_inputs(nowcaster):
    assert nowcaster.bundle.manifest.input_groups == ("site", "neighbours", "taf", "guidance")
    assert nowcaster.bundle.manifest.neighbours == ("XUPW", "XFAR")


@pytest.mark.parametrize("group", ["neighbours", "taf", "guidance"])
def test_each_input_helps_by_itself(nowcaster, later, group):
    assert brier(nowcaster, later.only([group])) < 0.95 * brier(nowcaster, ModelInputs(later.site))


def test_with_nothing_but_the_site_it_is_as_good_as_a_model_of_the_site_alone(nowcaster, later):
    alone = trained(with_all_inputs(200).only([]))
    assert brier(nowcaster, later.only([])) < 1.02 * brier(alone, later)


def test_deleting_everything_not_yet_available_changes_no_forecast(nowcaster, later):
    hindcast = nowcaster.predict(later)
    for row in range(0, len(later.site), 29):
        nowcast = nowcaster.issue(later.known_at(later.site.time_s[row]))
        assert [f.probability for f in nowcast.forecasts] == pytest.approx(
            hindcast.probability[row].ravel(), abs=3e-6
        )


def test_neighbours_are_known_by_their_names_and_strangers_are_ignored(nowcaster, later):
    upwind, far = later.neighbours
    shuffled = replace(
        later, neighbours=(replace(upwind, station="XNEW"), far, replace(upwind, station="xupw"))
    )
    assert brier(nowcaster, shuffled) == brier(nowcaster, later)
