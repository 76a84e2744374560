import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.nowcast.features.catalogue import FEATURE_INDEX, FEATURES, feature_columns
from edge.nowcast.features.computation import compute_features
from edge.nowcast.features.resolution import ObservationResolution
from edge.nowcast.history import History
from edge.nowcast.inputs import ModelInputs
from tests.support.weather import LATITUDE, LONGITUDE, simulated_history, steady_history

HOURLY = ObservationResolution("mor_m", 60, 10_000, (100, 400, 800, 1500, 5000, 10_000), 1, 1)


def features_at(history, rows, resolution=None, **options):
    return compute_features(
        ModelInputs(history),
        np.array(rows),
        resolution or ObservationResolution(),
        LATITUDE,
        LONGITUDE,
        **options,
    )


def last(history, resolution=None, **options):
    row = features_at(history, [len(history) - 1], resolution, **options)[0]
    return dict(zip(FEATURE_INDEX, row, strict=False))


@pytest.fixture(scope="module")
def ragged():
    """Irregular times, and values missing at random."""
    rng = np.random.default_rng(1)
    history = simulated_history(4, step_min=1)
    history = history.rows(rng.random(len(history)) < 0.3)
    columns = {name: np.where(rng.random(len(v)) < 0.1, np.nan, v) for name, v in history.columns.items()}
    columns["station_pressure_hpa"] = history.columns["pressure_hpa"] - 40
    history = History(
        history.time_s, columns, rng.choice(np.array(["", "BR", "-RA BCFG"], object), len(history))
    )
    return history, features_at(history, range(len(history)))


@settings(max_examples=40)
@given(row=st.integers(0, 1600))
def test_deleting_the_future_changes_no_feature(ragged, row):
    history, everything = ragged
    np.testing.assert_array_equal(features_at(history.rows(slice(row + 1)), [row])[0], everything[row])


def test_no_feature_needs_more_than_the_box_keeps(ragged):
    history, everything = ragged
    kept = history.between(history.time_s[-1] - 26 * 3600)
    np.testing.assert_array_equal(features_at(kept, [len(kept) - 1])[0], everything[-1])


def test_names_are_unique_and_an_unknown_one_is_refused():
    assert len(FEATURE_INDEX) == len(FEATURES)
    with pytest.raises(ValueError, match="no feature 'moon'"):
        feature_columns(["moon"])


def test_features_are_what_their_names_say():
    history = steady_history(1560, mor_m=8000, humidity_pct=80, wind_speed_ms=4, wind_direction_deg=270)
    hours_ago = np.arange(1560)[::-1] / 60
    history.columns["temperature_c"] = 10 + hours_ago
    history.columns["camera_minimum_m"] = 1000 + 6000 * hours_ago
    history.columns["mor_m"][-121] = 500
    got = last(history, ObservationResolution(cadence_min=30))
    expected = {
        "temperature_c_change_180min": -3,
        "temperature_c_step_2": 11,
        "below_warmest_c": 12,
        "dewpoint_c": 6.7,
        "wind_east_ms": 4,
        "wind_sine": -1,
        "log_visibility_min_3h": np.log(500),
        "log_visibility_mean_3h": np.log([8000, 8000, 500, 8000]).mean(),
        "log_visibility_max_50min": np.log(8000),
        "log_visibility_change_120min": np.log(16),
        "log_camera_minimum_lag_5min": np.log(1500),
        "log_camera_minimum_lag_10min": np.log(2000),
        "lowest_visibility_m": 1000,
        "visibility_under_10000m": 1,
        "visibility_under_5000m": 0,
    }
    assert {name: got[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_minute_rows_look_like_the_hourly_reports_that_a_model_learned():
    minutes = simulated_history(2, step_min=1).rows(slice(-59))
    hours = minutes.rows(minutes.time_s % 3600 == 0)
    from_minutes, from_hours = last(minutes, HOURLY), last(hours, HOURLY)
    known = [name for name, value in from_hours.items() if not np.isnan(value) and name != "visibility_fall"]
    assert len(known) > 100
    assert [from_minutes[name] for name in known] == [from_hours[name] for name in known]
    assert all(np.isnan(from_hours[feature.name]) for feature in FEATURES if feature.fine)


@pytest.mark.parametrize(("mor_m", "presented_m"), [(37_000, 10_000), (730, 800), (460, 400), (60, 60)])
def test_values_are_rounded_and_capped_as_the_archive_was(mor_m, presented_m):
    got = last(steady_history(1, mor_m=mor_m, temperature_c=5.4, dewpoint_c=4.6), HOURLY)
    assert np.exp(got["log_far_visibility"]) == pytest.approx(presented_m, rel=1e-5)
    assert (got["visibility_m"], got["spread_c"], got["humidity_pct"]) == (mor_m, 0, 100)


def test_a_gap_is_unknown_rather_than_the_value_before_it():
    history = steady_history(400, mor_m=9000)
    got = last(history.rows((np.arange(400) < 250) | (np.arange(400) == 399)))
    assert np.isnan([got["log_visibility_change_10min"], got["log_visibility_change_60min"]]).all()
    assert got["log_visibility_change_180min"] == 0


def test_station_pressure_gives_tendencies_but_no_level():
    history = steady_history(200, mor_m=9000, pressure_hpa=np.nan)
    history.columns["station_pressure_hpa"] = 930 + np.arange(200) / 60
    got = last(history)
    assert np.isnan(got["pressure_hpa"])
    assert got["barometer_hpa_change_180min"] == pytest.approx(3, abs=0.01)


def test_an_untrusted_clock_gives_no_sun_or_season():
    got = last(steady_history(5, mor_m=9000), clock_trusted=False)
    assert all(np.isnan(got[feature.name]) for feature in FEATURES if feature.instrument == "clock")


@pytest.mark.parametrize(
    ("weather", "flags"),
    [
        ("", set()),
        ("FZFG", {"fog"}),
        ("BCFG BR", {"fog_nearby", "mist"}),
        ("-SHRASN", {"showers", "rain", "snow"}),
    ],
)
def test_present_weather(weather, flags):
    history = steady_history(1, mor_m=900)
    got = last(History(history.time_s, history.columns, np.array([weather], object)))
    assert {name[8:] for name, value in got.items() if name.startswith("weather_") and value == 1} == flags


def test_unreported_rvr_is_above_range_only_in_good_visibility():
    assert last(steady_history(1, mor_m=9000))["rvr_m"] >= 2000
    assert np.isnan(last(steady_history(1, mor_m=400))["rvr_m"])
