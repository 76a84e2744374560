from dataclasses import replace
from datetime import timedelta

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.clock import utc
from edge.met.quantities import WIND_HINTS
from edge.nowcast.bundle import STARTER_PATH, Bundle, BundleError, load_bundle, pack_bundle
from edge.nowcast.history import History
from edge.nowcast.outlook import series
from edge.nowcast.outlook.adaptation import NO_CATEGORY, adapt, categories
from edge.nowcast.outlook.forecaster import OutlookForecaster, load_outlook_forecaster
from edge.nowcast.outlook.library import HEADER_MEMBER, Element, Library, unpack_library
from edge.nowcast.outlook.results import OutlookSettings
from edge.nowcast.outlook.search import Search, differences, usable_cases
from edge.nowcast.outlook.series import UNKNOWN, UNKNOWN_M, Hourly
from exporter.methods.outlook.building import unfitted_library
from tests.support.weather import LATITUDE, LONGITUDE, START_S, simulated_history, steady_history

DAY_S = 86_400
SETTINGS = OutlookSettings()


def with_cloud(history):
    mor_m = history.columns["mor_m"]
    history.columns["ceiling_m"] = np.where(mor_m < 4000, np.rint(mor_m / 10), np.inf)
    return history


def outlook_forecaster_of(history, settings=SETTINGS):
    return OutlookForecaster(unfitted_library(history, LATITUDE, LONGITUDE), LATITUDE, LONGITUDE, settings)


@pytest.fixture(scope="module")
def weather():
    return with_cloud(simulated_history(330))


@pytest.fixture(scope="module")
def library(weather):
    return unfitted_library(weather.between(None, START_S + 300 * DAY_S), LATITUDE, LONGITUDE)


@pytest.fixture(scope="module")
def outlook_forecaster(library):
    return OutlookForecaster(library, LATITUDE, LONGITUDE, SETTINGS)


@pytest.fixture(scope="module")
def foggy_night(weather):
    """The day up to a 02:00 in dense fog, after the library's end."""
    later = weather.between(START_S + 306 * DAY_S)
    now_s = later.time_s[(later.time_s % DAY_S == 7200) & (later.columns["mor_m"] < 300)][0]
    return weather.between(now_s - 26 * 3600, now_s + 1)


def test_fog_at_night_lasts_the_night_and_lifts_by_day(outlook_forecaster, foggy_night):
    outlook = outlook_forecaster.issue(foggy_night)
    now = utc(foggy_night.time_s[-1])
    assert [hour.time for hour in outlook.hours] == [now + timedelta(hours=h) for h in range(1, 13)]
    assert outlook.hours[0].visibility_m == foggy_night.columns["mor_m"][-1]
    assert [hour.category for hour in outlook.hours[:4]] == ["below_alternate"] * 4
    assert outlook.hours[-1].category == "vfr"
    assert outlook.hours[-1].ceiling_m == outlook.ceiling_cap_m
    assert outlook.hours[2].below_alternate_probability > 0.8 > 0.2 > outlook.hours[-1].below_vfr_probability
    for hour in outlook.hours:
        assert hour.visibility_low_m <= hour.visibility_m <= hour.visibility_high_m
        assert hour.ceiling_low_m <= hour.ceiling_m <= hour.ceiling_high_m
    assert (outlook.reason, outlook.basis, outlook.wind_hints) == (None, "mor_m", False)


def test_the_closest_cases_are_foggy_nights_of_different_days(outlook_forecaster, foggy_night, weather):
    closest = outlook_forecaster.issue(foggy_night).closest
    assert len({case.time.date() for case in closest}) == 5
    assert [case.similarity for case in closest] == sorted((c.similarity for c in closest), reverse=True)
    rows = np.searchsorted(weather.time_s, [case.time.timestamp() for case in closest])
    assert (weather.columns["mor_m"][rows] < 1000).all()


def test_a_lone_sensor_that_has_just_started_gets_an_outlook(outlook_forecaster):
    outlook = outlook_forecaster.issue(steady_history(1, START_S + 310 * DAY_S + 7237, mor_m=200))
    assert [hour.category for hour in outlook.hours[:2]] == ["below_alternate"] * 2
    assert outlook.hours[0].ceiling_m < 100  # from the cases, for want of one to persist
    assert "present ceiling is unknown" in outlook.reason


@pytest.mark.parametrize("spoil", ["stale", "absent", "empty"])
def test_an_unknown_visibility_gives_no_outlook(outlook_forecaster, foggy_night, spoil):
    stale = np.append(foggy_night.columns["mor_m"][:-1], np.nan)
    history = {
        "stale": History(foggy_night.time_s, foggy_night.columns | {"mor_m": stale}),
        "absent": History(foggy_night.time_s, {}),
        "empty": foggy_night.rows(slice(0)),
    }[spoil]
    outlook = outlook_forecaster.issue(history)
    assert not outlook.hours
    assert "visibility is unknown" in outlook.reason


def test_a_library_without_fog_does_not_promise_that_fog_will_clear(foggy_night):
    fine = simulated_history(90)
    fine.columns["mor_m"][:] = np.maximum(fine.columns["mor_m"], 6000)
    outlook = outlook_forecaster_of(fine).issue(foggy_night)
    assert not outlook.hours
    assert "as poor as this" in outlook.reason


def test_without_ceilings_only_the_worst_category_is_given(foggy_night):
    outlook = outlook_forecaster_of(simulated_history(200)).issue(foggy_night)
    assert outlook.hours[2].category == "below_alternate"
    last = outlook.hours[-1]
    assert (last.category, last.ceiling_m, last.below_vfr_probability) == (None, None, None)
    assert last.visibility_category == "vfr"
    assert "no ceilings" in outlook.reason


def test_no_case_comes_from_the_same_spell_or_the_future(weather, outlook_forecaster):
    now_s = START_S + 150 * DAY_S
    history = weather.between(now_s - DAY_S, now_s + 1)
    outlook = outlook_forecaster.issue(history)
    assert max(case.time for case in outlook.closest) <= utc(now_s - 5 * DAY_S)

    spoiled = weather.between(None, START_S + 300 * DAY_S)
    recent = spoiled.time_s > now_s - 4 * DAY_S
    columns = spoiled.columns | {"ceiling_m": np.where(recent, 30, spoiled.columns["ceiling_m"])}
    assert outlook_forecaster_of(History(spoiled.time_s, columns)).issue(history) == outlook


def test_before_the_library_begins_there_is_no_outlook(outlook_forecaster):
    assert "too few cases" in outlook_forecaster.issue(steady_history(5, START_S - DAY_S, mor_m=9000)).reason


def test_an_untrusted_clock_is_not_consulted(outlook_forecaster, foggy_night):
    def values(history, clock_trusted):
        return [hour.visibility_m for hour in outlook_forecaster.issue(history, clock_trusted).hours]

    in_1970 = History(foggy_night.time_s - foggy_night.time_s[0], foggy_night.columns)
    assert len(values(in_1970, False)) == 12
    assert values(in_1970, False) == values(foggy_night, False) != values(foggy_night, True)


def test_a_hint_of_wind_disperses_the_fog(outlook_forecaster, foggy_night):
    def chance(speed_ms):
        hints = {speed: np.full(len(foggy_night), speed_ms) for speed, _ in WIND_HINTS.values()}
        outlook = outlook_forecaster.issue(History(foggy_night.time_s, foggy_night.columns | hints))
        assert outlook.wind_hints
        return sum(hour.below_alternate_probability for hour in outlook.hours)

    assert chance(8.0) < chance(0.5) - 0.2


def test_the_screen_keeps_the_cases_that_a_full_search_finds(library):
    search, hourly = Search(library), library.hourly
    every = np.flatnonzero(usable_cases(hourly))
    sharpness = np.array([series.step_of(element.series) / element.width for element in library.elements])
    kept = []
    for case in every[::300]:
        wanted = search.describe(hourly, case)
        best = every[np.argsort(sharpness @ search.element_differences(wanted, every))[:100]]
        kept.append(np.isin(best, search.closest(wanted, 100)[0]).mean())
    assert np.mean(kept) > 0.97


def test_times_go_round_and_an_unknown_is_far_from_everything():
    before, after = (series.encode("time_of_day", np.array([turn])) for turn in (23.5 / 24, 0.5 / 24))
    assert differences(before, after)[0] == pytest.approx(256 / 24, abs=1)
    assert UNKNOWN not in series.encode("time_of_year", np.linspace(0, 1, 2000))
    scale = series.encode("temperature_c", np.linspace(-90, 90, 500))
    assert differences(scale, np.uint8(UNKNOWN)).min() >= 64
    assert differences(scale[:1], scale[-1:]) == 127


def test_equal_cases_give_the_plain_percentiles():
    metres = np.full((100, 13, 2), 5000, np.uint16)
    metres[:, 1:] = 100 * np.random.default_rng(0).permutation(np.arange(1, 101))[:, None, None]
    hourly = Hourly(0, np.zeros((1, 1300), np.uint8), metres.reshape(-1, 2).T)
    forecast = adapt(hourly, 13 * np.arange(100), np.zeros(100, np.float32), metres[0, 0], SETTINGS)
    assert forecast.metres[:, 0].tolist() == [5000, 5000]
    assert np.isin(forecast.metres[:, 1:], (3000, 3100)).all()
    assert np.isin(forecast.low_m, (1000, 1100)).all()
    assert np.isin(forecast.high_m, (9000, 9100)).all()
    assert forecast.below[:, 5] == pytest.approx([0.31, 0.47])


@pytest.mark.parametrize(
    ("visibility_m", "ceiling_m", "expected"),
    [
        (4828, 305, 2),  # 3 miles and 1000 ft
        (4828, 274, 1),
        (4023, 6000, 1),
        (3219, 183, 1),  # 2 miles and 600 ft
        (3219, 152, 0),
        (3000, 6000, 0),
        (800, UNKNOWN_M, 0),
        (4000, UNKNOWN_M, NO_CATEGORY),
        (9000, UNKNOWN_M, NO_CATEGORY),
        (UNKNOWN_M, 6000, NO_CATEGORY),
    ],
)
def test_flying_categories(visibility_m, ceiling_m, expected):
    assert categories(np.array([visibility_m, ceiling_m], np.uint16), SETTINGS) == expected


def test_limits_are_settings():
    assert categories(np.array([4000, 152], np.uint16), OutlookSettings(alternate_ceiling_m=152.4)) == 1
    with pytest.raises(msgspec.ValidationError, match="above the VFR"):
        msgspec.convert({"alternate_ceiling_m": 400}, OutlookSettings)


def test_the_library_travels_in_a_bundle(library, outlook_forecaster, foggy_night):
    starter = load_bundle(STARTER_PATH, with_graphs=False)
    assert load_outlook_forecaster(starter, LATITUDE, LONGITUDE, SETTINGS) is None
    bundle = Bundle(pack_bundle(starter.manifest, library.members()), with_graphs=False)
    loaded = load_outlook_forecaster(bundle, LATITUDE, LONGITUDE, SETTINGS)
    assert loaded.issue(foggy_night) == outlook_forecaster.issue(foggy_night)


@pytest.fixture(scope="module")
def small(library):
    hourly = library.hourly
    part = replace(hourly, codes=hourly.codes[:, :200], metres=hourly.metres[:, :200])
    return Library(part, library.resolution, (Element("log_visibility", 0, 1),)).members()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"format_version":1', b'"format_version":2', "upgrade"),
        (b"log_visibility", b"log_visibilitx", "no series"),
        (b'"hours":200', b'"hours":201', "cannot be read"),
    ],
)
def test_a_library_that_cannot_be_used_says_why(small, old, new, message):
    with pytest.raises(BundleError, match=message):
        unpack_library((small | {HEADER_MEMBER: small[HEADER_MEMBER].replace(old, new, 1)}).get)


@given(at=st.integers(0, 250), inserted=st.binary(max_size=3), cut=st.integers(0, 3))
def test_a_damaged_library_is_refused_or_works(small, foggy_night, at, inserted, cut):
    header = small[HEADER_MEMBER]
    try:
        damaged = unpack_library((small | {HEADER_MEMBER: header[:at] + inserted + header[at + cut :]}).get)
    except BundleError:
        return
    outlook = OutlookForecaster(damaged, LATITUDE, LONGITUDE, SETTINGS).issue(foggy_night)
    assert outlook.hours or outlook.reason
