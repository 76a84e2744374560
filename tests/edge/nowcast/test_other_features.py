from dataclasses import replace

import numpy as np
import pytest

from edge.met.taf import decode_taf
from edge.nowcast.features.catalogue import FEATURE_INDEX, FEATURES, SITE_FEATURES, input_group
from edge.nowcast.features.computation import compute_features
from edge.nowcast.features.resolution import REPORTS
from edge.nowcast.history import History
from edge.nowcast.inputs import Guidance, ModelInputs, Neighbour
from edge.nowcast.taf_guidance import taf_guidance
from tests.support.other_inputs import HOUR_S, with_all_inputs
from tests.support.weather import LATITUDE, LONGITUDE, START_S, steady_history

WEATHER = {"visibility_m": 9000, "temperature_c": 10, "wind_speed_ms": 5, "wind_direction_deg": 270}


def features(inputs, rows, clock_trusted=True):
    return compute_features(
        inputs, np.array(rows), REPORTS, LATITUDE, LONGITUDE, clock_trusted, len(FEATURES)
    )


def at(hours, weather=WEATHER, **others):
    site = steady_history(1, START_S + round(hours * HOUR_S), **weather)
    return dict(zip(FEATURE_INDEX, features(ModelInputs(site, **others), [0])[0], strict=True))


def foggy_station():
    history = steady_history(1, START_S, visibility_m=200, temperature_c=7)
    return (Neighbour("XFOG", history, history.time_s + 300),)


def tafs(*timed):
    return taf_guidance((START_S + hours * HOUR_S, decode_taf(text, START_S)) for hours, text in timed)


def test_deleting_everything_not_yet_available_changes_no_feature():
    inputs = with_all_inputs(6)
    every = features(inputs, range(len(inputs.site)))
    groups = np.array([*map(input_group, FEATURES)])
    assert all(np.isfinite(every[:, groups == group]).any() for group in inputs.groups)
    for row, time_s in enumerate(inputs.site.time_s):
        np.testing.assert_allclose(features(inputs.known_at(time_s), [row])[0], every[row], atol=1e-5)


def test_a_neighbours_report_counts_from_its_arrival_until_it_is_stale():
    seen = [
        at(hours, neighbours=foggy_station())["neighbour_1_log_visibility"] for hours in (0.08, 0.09, 2, 2.1)
    ]
    np.testing.assert_allclose(np.exp(seen), [np.nan, 200, 200, np.nan], rtol=1e-5)
    assert at(1, neighbours=foggy_station())["neighbour_1_temperature_c_difference"] == -3


def test_a_taf_is_read_at_the_valid_time_and_an_amendment_replaces_it():
    taf = tafs(
        (0, "TAF XXXX 140000Z 1400/1410 27005KT 9999 SCT020 TEMPO 1403/1405 0300 FG VV001"),
        (2, "TAF AMD XXXX 140200Z 1402/1410 27005KT 2000 BR BKN003"),
        (4, "TAF AMD XXXX 140400Z 1404/1410 CNL"),
    )
    first, amended, cancelled = (at(hours, taf=taf) for hours in (1, 2, 4))
    worst_m = [np.exp(first[f"taf_worst_log_visibility_in_{lead}min"]) for lead in (60, 120, 360, 720)]
    np.testing.assert_allclose(worst_m, [10_000, 300, 10_000, np.nan], rtol=1e-3)
    assert np.exp(amended["taf_worst_log_visibility_in_60min"]) == pytest.approx(2000, rel=1e-5)
    assert all(np.isnan(value) for name, value in cancelled.items() if name.startswith("taf_"))


def test_guidance_is_interpolated_within_the_newest_run_that_covers_the_time():
    run_s, valid_s = START_S + HOUR_S * np.array([[0, 0, 1, 1], [0, 4, 4, 8]])
    runs = Guidance(run_s, run_s, valid_s, {"humidity_pct": np.array([60.0, 100, 50, 70])})
    got = at(1, guidance=runs)
    humidity = [got[f"guidance_humidity_pct_in_{lead}min"] for lead in (0, 120, 180, 360, 540)]
    np.testing.assert_allclose(humidity, [70, 90, 50, 65, np.nan])


def test_without_a_trusted_clock_others_inputs_are_unknown():
    assert np.isnan(features(with_all_inputs(3), [40], clock_trusted=False)[0, len(SITE_FEATURES) :]).all()


def test_neighbours_never_enter_the_sites_own_features():
    inputs = with_all_inputs(3)
    alone, together = (features(given, [40])[0] for given in (replace(inputs, neighbours=()), inputs))
    np.testing.assert_array_equal(alone[: len(SITE_FEATURES)], together[: len(SITE_FEATURES)])


def test_a_reported_minimum_is_a_feature_and_its_absence_is_unknown():
    reported = at(0, WEATHER | {"minimum_visibility_m": 900, "minimum_visibility_direction_deg": 270})
    assert reported["minimum_shortfall"] == pytest.approx(np.log(10))
    assert (reported["minimum_upwind"], reported["lowest_visibility_m"]) == (1, 900)
    assert all(np.isnan(at(0)[f.name]) for f in FEATURES if f.instrument == "minimum")


def test_a_neighbour_without_reports_is_unknown():
    silent = Neighbour("XXXX", History(np.zeros(0, np.int64), {}), np.zeros(0, np.int64))
    got = at(1, neighbours=(silent,))
    assert np.isnan(got["neighbour_1_log_lowness"])
