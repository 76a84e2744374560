import pytest

from edge.met.rvr import Lights, rvr_m
from edge.met.visibility import threshold_lx
from edge.nowcast.bundle import STARTER_PATH, load_bundle
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.model.rvr_limits import Lighting
from edge.nowcast.nowcaster import Nowcaster
from tests.support.paths import ROOT
from tests.support.weather import LATITUDE, LONGITUDE, START_S, steady_history

BRIGHT, DIM = Lights(edge_cd=10_000, centre_line_cd=5000), Lights(edge_cd=100)
NOON_S, MIDNIGHT_S = START_S + 12 * 3600, START_S


def forecast(event, path=STARTER_PATH, lights=None, end_s=MIDNIGHT_S, lead_min=60, **weather):
    nowcaster = Nowcaster(load_bundle(path), LATITUDE, LONGITUDE, "mor_m", events=[event], lights=lights)
    nowcast = nowcaster.issue(ModelInputs(steady_history(120, end_s, **weather)))
    return next(f for f in nowcast.forecasts if (f.event, f.lead_min) == (event, lead_min))


@pytest.mark.parametrize("luminance_cd_m2", [2, 300, 10_000])
def test_the_limit_on_mor_is_where_the_rvr_crosses_its_own(luminance_cd_m2):
    mor_m = Lighting(BRIGHT).visibility_at_m(550, luminance_cd_m2, "mor_m")
    assert rvr_m(mor_m, BRIGHT, threshold_lx(luminance_cd_m2, "icao")) == pytest.approx(550, abs=0.1)


def test_a_threshold_that_the_bundle_lacks_lies_between_its_neighbours():
    low, middle, high = (forecast(f"vis_lt_{limit_m}", mor_m=1200) for limit_m in (1000, 1200, 1500))
    assert low.probability < middle.probability < high.probability
    assert middle.decided_by == "model"


def test_the_same_rvr_limit_is_a_higher_mor_by_day_and_with_dim_lights():
    def chance(event, **changes):
        return forecast(event, mor_m=900, rvr_m=2000, **changes).probability

    assert chance("rvr_lt_550", lights=BRIGHT) < chance("vis_lt_200") < chance("rvr_lt_550", lights=DIM)
    assert chance("rvr_lt_550", lights=BRIGHT, end_s=NOON_S) > chance("vis_lt_200", end_s=NOON_S)


def test_an_rvr_that_is_low_already_persists_whatever_the_lights_suggest():
    low = forecast("rvr_lt_550", lights=BRIGHT, lead_min=10, mor_m=450, rvr_m=400)
    assert (low.predicted, low.decided_by) == (True, "model")
    assert not forecast("rvr_lt_550", lights=BRIGHT, lead_min=10, mor_m=450, rvr_m=1100).predicted


def test_a_released_bundle_forecasts_a_ceiling_by_persistence():
    (path,) = (ROOT / "tests/stored/format_1").glob("*.fogmodel")
    low = forecast("vis_lt_800_or_ceiling_lt_60", path, mor_m=9000, ceiling_m=30)
    assert (low.predicted, low.decided_by) == (True, "fallback")
    assert forecast("ceiling_lt_60", path, mor_m=9000, cloud_oktas=1).probability < 0.01
