import re

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.signal import lfilter

from edge.errors import UserError
from edge.nowcast.alerts.tracker import AlertSettings
from edge.nowcast.history import History
from edge.nowcast.table import write_table
from exporter.cli import main
from exporter.climate import conditions, episodes, fluctuation, frequency, roses
from exporter.climate.record import ClimateRecord
from exporter.climate.transitions import Transitions, count_transitions
from exporter.evaluation.verification.alerts import AlertHindcast
from tests.exporter.evaluation.hindcasts import make_hindcast
from tests.support.weather import LATITUDE, LONGITUDE, simulated_history, with_drifting_fog

NEW_YEAR_S = 1_420_070_400  # 2015


def hourly(visibility_m, weather=None, **columns):
    columns = {name: np.broadcast_to(x, len(visibility_m)).astype(float) for name, x in columns.items()}
    time_s = NEW_YEAR_S + 3600 * np.arange(len(visibility_m))
    return History(time_s, {"visibility_m": np.array(visibility_m, float), **columns}, weather)


def record_of(history):
    return ClimateRecord(history, "vis_lt_1000", (LATITUDE, LONGITUDE))


def power_law_noise(exponent, length=2**16):
    """Equation 5 of Cornejo-Bueno et al.: the spectrum falls as the power 2 × exponent − 1."""
    spectrum = np.fft.rfft(np.random.default_rng(1).normal(size=length))
    spectrum[1:] *= np.sin(np.pi * np.fft.rfftfreq(length)[1:]) ** (0.5 - exponent)
    return np.fft.irfft(spectrum)


@pytest.mark.parametrize("exponent", [0.5, 0.7, 0.97, 1.37, 1.5])
def test_dfa_recovers_a_known_exponent(exponent):
    scaling = fluctuation.analyse(power_law_noise(exponent))
    assert scaling.crossover is None
    assert scaling.short_exponent == scaling.long_exponent == pytest.approx(exponent, abs=0.04)


def test_dfa_finds_where_a_short_memory_ends():
    def scaling(memory):
        noise = np.random.default_rng(0).normal(size=2**16)
        return fluctuation.analyse(lfilter([1], [1, -np.exp(-1 / memory)], noise))

    brief, longer = scaling(4), scaling(12)
    assert 20 < brief.crossover < longer.crossover / 1.5 < 120
    assert longer.short_exponent > 1.2
    assert brief.long_exponent == pytest.approx(0.55, abs=0.08)


def test_dfa_sees_through_an_annual_cycle_and_gaps():
    rng = np.random.default_rng(0)
    season = np.sin(2 * np.pi * np.arange(6 * 8766) / 8766)
    values = 6 * season + (2 + season) * rng.normal(size=len(season))
    values[rng.random(len(values)) < 0.05] = np.nan
    assert fluctuation.analyse(fluctuation.joined(values)).long_exponent > 0.7
    scaling = fluctuation.analyse(fluctuation.joined(fluctuation.without_annual_cycle(values, 1)))
    assert (scaling.short_exponent, scaling.long_exponent) == pytest.approx((0.5, 0.5), abs=0.05)


@pytest.mark.parametrize(
    ("order", "clear_pct", "fog_pct", "printed_pct"),
    [(1, 95.57, 75.37, 85.47), (2, 95.90, 83.74, 89.82), (3, 96.01, 86.71, 91.36), (4, 96.13, 87.38, 91.76)],
)
def test_persistence_is_that_printed_for_valladolid(order, clear_pct, fog_pct, printed_pct):
    counts = np.ones((2**order, 2))
    counts[0], counts[-1] = 11 * np.array([clear_pct, 100 - clear_pct]), (100 - fog_pct, fog_pct)
    assert Transitions(counts).order == order
    assert 100 * Transitions(counts).persistence == pytest.approx(printed_pct, abs=0.0051)


def test_counting_recovers_valladolids_second_order_table():
    printed = [0.0410, 0.4978, 0.1140, 0.8374]  # fog after 00, 01, 10 and 11
    states = [0, 0]
    for draw in np.random.default_rng(0).random(200_000).tolist():
        states.append(int(draw < printed[2 * states[-2] + states[-1]]))
    states = np.array(states, float)
    assert count_transitions(states, 2).probabilities[:, 1] == pytest.approx(printed, abs=0.015)
    # The paper's first-order table and its 2027 foggy hours of 13,288 follow from it.
    assert count_transitions(states, 1).persistence == pytest.approx(0.8547, abs=0.01)
    assert states.mean() == pytest.approx(2027 / 13_288, abs=0.01)


def test_no_transition_is_counted_across_a_gap():
    assert count_transitions(np.array([1, 1, np.nan, 0, 0, 1]), 1).counts.tolist() == [[1, 1], [0, 1]]


def test_an_episode_of_45_half_hourly_reports_lasts_22_and_a_half_hours_as_at_poprad():
    visibility_m = np.repeat([9000.0, 200, 9000], [10, 45, 10])
    record = record_of(History(NEW_YEAR_S + 1800 * np.arange(65), {"visibility_m": visibility_m}))
    assert episodes.lengths_h(record, record.fog_events).tolist() == [22.5]


def test_fog_is_placed_by_month_and_hour_and_extra_reports_do_not_inflate_it():
    hours = np.arange(8760 + 31 * 24)  # two Januaries
    foggy = (hours % 8760 < 31 * 24) & (hours % 24 == 5)
    plain = hourly(np.where(foggy, 300, 9000))
    time_s = np.union1d(plain.time_s, plain.time_s[foggy] + 1200)
    with_specials = History(
        time_s, {"visibility_m": plain.columns["visibility_m"][(time_s - NEW_YEAR_S) // 3600]}
    )
    for history in (plain, with_specials):
        seasons = frequency.seasons(record_of(history))
        assert seasons.hours_a_year == pytest.approx(31)
        assert np.argwhere(seasons.by_month_and_hour).tolist() == [[0, 5]]


def test_a_trend_is_found_in_whole_years_only():
    hours = np.arange(6 * 8766 + 2000)
    year, hour = np.divmod(hours, 8766)
    years = frequency.years(record_of(hourly(np.where((hour > 100) & (hour <= 400 - 20 * year), 300, 9000))))
    assert years.whole.tolist() == [True] * 6 + [False]
    assert years.trend == pytest.approx((-200, -200, -200), abs=5)


def test_episodes_are_typed_by_their_onset():
    visibility_m, wind_ms, ceiling_m = np.full(96, 9000), np.ones(96), np.full(96, np.inf)
    weather = np.full(96, "", object)
    visibility_m[[4, 28, 29, 52, 53, 54, 76, 77, 78, 79]] = 300
    weather[[3, 4, 28, 29]] = "-RA", "FG", "FZFG", "BCFG"
    ceiling_m[25:29] = 600, 400, 150, 30
    wind_ms[76] = 5
    record = record_of(hourly(visibility_m, weather, wind_speed_ms=wind_ms, ceiling_m=ceiling_m))
    assert {kind.name: kind.lengths_h.tolist() for kind in episodes.formations(record)} == {
        "Precipitation": [1],
        "Stratus-lowering": [2],
        "Radiation": [3],
        "Advection": [4],
    }
    assert {kind.name: kind.hours for kind in episodes.reported_types(record)} == {
        "FG": 1,
        "FZFG": 1,
        "BCFG": 1,
    }


def test_roses_tell_the_wind_before_onset_from_that_at_onset():
    day = {"visibility_m": [9000, 9000, 300, 9000], "direction": [350, 90, 180, 10], "speed": [8, 3, 1, 0]}
    visibility_m, direction, speed = (np.tile(values, 5) for values in day.values())
    record = record_of(hourly(visibility_m, wind_direction_deg=direction, wind_speed_ms=speed))
    overall, before, at, _ = roses.wind_roses(record)
    assert (overall.shares[0, 3], overall.undirected, overall.mean) == pytest.approx((0.25, 0.25, 3))
    assert (before.shares[3, 1], at.shares[6, 0]) == pytest.approx((1, 1))


def test_the_quantiles_and_the_gate_agree_that_fog_needs_damp_air():
    record = record_of(simulated_history(120))
    clear, foggy = conditions.quantile_table(record)["Humidity, %"]
    assert clear[0] < 75 < 95 < foggy[0]
    assert foggy[[0, -1]] == pytest.approx(
        np.quantile(record.history.columns["humidity_pct"][record.fog], (0, 1)), abs=1
    )
    for candidate in conditions.gate_candidates(record):
        assert candidate.rule.max_humidity_pct < foggy[0]
        assert candidate.lost < 0.01
    densest, *_, clearest = conditions.chain_rows(record)
    assert densest.chances[0] > 0.9 > 0.01 > clearest.chances[0]


def climate(history, tmp_path, *options, name="site.csv"):
    with (tmp_path / name).open("w") as file:
        write_table(history, file)
    out = tmp_path / "climate.html"
    arguments = ["climate", str(tmp_path / name), "--out", str(out), *options]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    page = re.sub(r'src="[^"]*"', "", out.read_text("utf-8")) if out.exists() else None
    return result, page


def test_the_account_the_report_and_verification_count_the_same_fogs(tmp_path):
    minutes = np.array([0, 60, 120, 180, 240, 360, 420, 480, 484, 488, *range(540, 3000, 60)])
    # A break of two hours, a missing report within fog, and a fog that only a special report saw.
    metres = np.where(np.isin(minutes, [60, 240, 360, 484]), 200.0, 9000)
    history = History(NEW_YEAR_S + 60 * minutes, {"visibility_m": metres})
    result, page = climate(history, tmp_path)
    assert "Fog episodes  3 " in result.stderr
    assert re.search(r"Episodes(<[^>]*>|\s)+3<", page)
    record = record_of(history)
    assert episodes.lengths_h(record, record.fog_events) == pytest.approx([1, 3, 4 / 60])
    hindcast = make_hindcast(metres, np.zeros(len(metres)), time_s=history.time_s)
    assert len(AlertHindcast(hindcast, AlertSettings()).fog_events) == 3


@pytest.mark.slow
def test_a_full_archive_gives_every_figure_and_a_name_stays_text(tmp_path):
    history = simulated_history(45)
    history.columns["camera_minimum_m"] = np.minimum(
        with_drifting_fog(23).columns["camera_minimum_m"][:6480], 5000
    )
    history.columns["camera_minimum_direction_deg"] = np.full(len(history), 135.0)
    result, page = climate(history, tmp_path, "--latitude", "47", "--longitude", "0", name="<b>.csv")
    assert "radiation fog" in result.stdout
    assert page.count("<img") == 7
    assert "Fog climate: &lt;b&gt;.csv" in page
    assert not re.search(r"\b(nan|None|inf)\b", page)


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize(
    ("history", "options", "said"),
    [
        (hourly([9000] * 900), [], "There was no fog to place"),
        (
            hourly([200] * 30, temperature_c=3, wind_speed_ms=0, wind_direction_deg=0),
            [],
            "gap of the archive",
        ),
        (hourly([9000, 200]), [], "no temperature, pressure, humidity or wind"),
        (hourly([9000, 200, 9000] * 300).rows(slice(None, None, 25)), [], "Too few observations"),
        (
            hourly([9000, 9000, 200] * 40).rows(slice(None, None, 3)),
            ["--event", "vis_lt_9500"],
            "next 3 hours",
        ),
        (hourly([9000, 600] * 20, rvr_m=[np.nan, 900] * 20), ["--event", "rvr_lt_2000"], "RVR below 2000 m"),
    ],
    ids=["no fog", "only fog", "two rows", "daily", "three-hourly", "RVR"],
)
def test_a_poor_archive_gets_a_report_that_says_what_is_missing(history, options, said, tmp_path):
    result, page = climate(history, tmp_path, *options)
    assert result.exit_code == 0
    assert said in page
    assert not re.search(r"\b(nan|None|inf)\b", page)


@pytest.mark.parametrize(
    ("history", "options", "message"),
    [
        (hourly([np.nan] * 9, temperature_c=4), [], "no visibility"),
        (hourly([500]), [], "fewer than two"),
        (hourly([500] * 9), ["--event", "fog"], "not an event"),
        (hourly([500] * 9), ["--event", "rvr_lt_550"], "no RVR"),
        (hourly([np.nan] * 9, rvr_m=400), [], "give an event like rvr_lt_550"),
        (hourly([500] * 9, ceiling_m=30), ["--event", "ceiling_lt_60"], "one limit on visibility or RVR"),
        (hourly([500] * 9), ["--event", "vis_lt_800_or_ceiling_lt_60"], "one limit on visibility or RVR"),
    ],
)
def test_mistakes_end_in_one_line_and_no_file(history, options, message, tmp_path):
    result, page = climate(history, tmp_path, *options)
    assert (result.exit_code, page) == (1, None)
    assert message in result.stderr.splitlines()[-1]


def test_reports_and_the_boxs_own_mor_are_both_counted():
    reported = np.arange(300) < 200
    columns = {"visibility_m": np.where(reported, 100, np.nan), "mor_m": np.where(reported, np.nan, 100)}
    history = History(3600 * np.arange(300), columns)
    assert ClimateRecord(history, "vis_lt_1000", (47, 8)).fog.sum() == 300
    with pytest.raises(UserError, match="--latitude"):
        ClimateRecord(history, "vis_lt_1000", None)
