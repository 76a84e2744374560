import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import UserError
from edge.met.metar import decode_metar
from edge.met.quantities import RANGES


def decoded(body):
    return decode_metar(f"METAR ZZZZ 150600Z {body}")


@pytest.mark.parametrize(
    ("groups", "metres", "bound"),
    [
        ("0350", 350, None),
        ("0000", 0, "below"),
        ("9999", 10_000, "at_least"),
        ("CAVOK", 10_000, "at_least"),
        ("4000NDV", 4000, None),
        ("1500SW", 1500, None),
        ("25KM", 25_000, None),
        ("10SM", 16_093, None),
        ("P6SM", 9656, "at_least"),
        ("1/16SM", 101, None),
        ("M1/4SM", 402, "below"),
        ("1 1/2SM", 2414, None),
        ("11/2SM", 2414, None),
        ("1/0SM", None, None),
        ("////", None, None),
        ("//// 0300W", None, None),
        ("", None, None),
    ],
)
def test_visibility(groups, metres, bound):
    report = decoded(f"18004KT {groups} 08/07 Q1015 TEMPO 0200 FG RMK VIS 1/8SM")
    assert (report.visibility_m, report.visibility_bound) == (metres, bound)
    assert report.temperature_c == 8


@pytest.mark.parametrize(("group", "minimum"), [("0400NE", (400, None, "NE")), ("200S", (200, None, "S"))])
def test_the_minimum_visibility_is_not_the_prevailing(group, minimum):
    report = decoded(f"VRB01KT 1800 {group} BCFG NSC 03/03 Q1030")
    assert (report.visibility_m, report.minimum_visibility, report.weather) == (1800, minimum, "BCFG")


@pytest.mark.parametrize(
    ("group", "wind"),
    [
        ("27010G25KT", (270, 5.144, 12.861)),
        ("09004MPS", (90, 4, None)),
        ("36018KMH", (360, 5, None)),
        ("VRB02KT", (None, 1.029, None)),
        ("00000KT", (None, 0, None)),
        ("/////KT", (None, None, None)),
        ("/////", (None, None, None)),
        ("12005KY", (None, None, None)),
    ],
)
def test_wind_and_that_a_bad_one_costs_only_itself(group, wind):
    report = decoded(f"{group} 3SM BR OVC004 M03/M04 A2992")
    assert (report.wind_direction_deg, report.wind_speed_ms, report.wind_gust_ms) == pytest.approx(
        wind, abs=1e-3
    )
    assert (report.visibility_m, report.temperature_c, report.dewpoint_c) == (4828, -3, -4)
    assert report.pressure_hpa == pytest.approx(1013.2, abs=0.02)


@pytest.mark.parametrize(
    ("groups", "sky"),
    [
        ("NSC", (0, None, math.inf)),
        ("FEW010 SCT020CB", (4, 304.8, math.inf)),
        ("FEW005 BKN010 OVC050", (8, 152.4, 304.8)),
        ("VV001", (8, 30.48, 30.48)),
        ("VV///", (8, None, None)),
        ("VV//", (8, None, None)),
        ("SKY OBS", (8, None, None)),
        ("BKN/// OVC020", (8, None, None)),
        ("FEW010 ///015", (None, 304.8, None)),
        ("BKN010 //////CB", (6, 304.8, 304.8)),
        ("", (None, None, None)),
    ],
)
def test_no_ceiling_differs_from_an_unknown_one(groups, sky):
    values = decoded(f"18004KT 2000 {groups} 08/07 Q1015").values()
    assert tuple(map(values.get, ("cloud_oktas", "cloud_base_m", "ceiling_m"))) == pytest.approx(sky)


@pytest.mark.parametrize(
    ("groups", "rvr_m"),
    [
        ("R17/0550N R35/0325D", 325),
        ("R17/0300V0800U", 300),
        ("R17/P2000", 2000),
        ("R17L/1000V1200FT", 305),
        ("R17/0800V1400FT/", 244),
        ("R17/225D", 225),
        ("R17/P200", None),
        ("R17/////", None),
    ],
)
def test_rvr_is_the_lowest_of_any_runway(groups, rvr_m):
    assert decoded(f"18004KT 0400 {groups} FG VV001 08/08 Q1015").values().get("rvr_m") == rvr_m


def test_runway_states_are_not_rvr():
    report = decoded("09006KT 3000 -SN BKN008 M02/M03 Q1001 R09/4999 R27/4999// R59/290055")
    assert "rvr_m" not in report.values()
    assert report.unknown_groups == ()


@pytest.mark.parametrize(
    ("trend", "metres"),
    [
        ("NOSIG", 1500),
        ("TEMPO BKN003", 1500),
        ("BECMG FM0700 TL0800 4000 BR TEMPO 0600 FG", 600),
        ("BECMG CAVOK", 10_000),
        ("NOSIG RMK 0200", 1500),
        ("", None),
    ],
)
def test_the_trend_gives_its_lowest_visibility_and_changes_nothing_else(trend, metres):
    report = decoded(f"18004KT 1500 BR SCT004 08/07 Q1015 {trend}=")
    assert report.trend_visibility_m == metres
    assert (report.visibility_m, report.weather, len(report.clouds)) == (1500, "BR", 1)


@pytest.mark.parametrize(("remark", "air"), [("T10121023", (-1.2, -2.3)), ("T02501023", (-1, -2.3))])
def test_tenths_in_the_remarks_refine_but_do_not_contradict(remark, air):
    report = decoded(f"18004KT 1/4SM FZFG VV002 M01/M02 A3001 RMK AO2 {remark}")
    assert (report.temperature_c, report.dewpoint_c) == air


@pytest.mark.parametrize(
    ("heading", "correction"),
    [
        ("METAR ZZZZ 150600Z", 0),
        ("METAR COR ZZZZ 150600Z", 1),
        ("zzzz 150600z cor auto", 1),
        ("ZZZZ 150600Z CCB", 2),
    ],
)
def test_heading(heading, correction):
    report = decode_metar(f"{heading} 18004KT 0800 FG")
    assert (report.station, report.day, report.hour, report.minute) == ("ZZZZ", 15, 6, 0)
    assert (report.correction, report.visibility_m) == (correction, 800)


def test_text_without_a_station_and_time_is_refused():
    with pytest.raises(UserError, match="not a METAR"):
        decode_metar("18004KT 0800 FG")


@given(st.lists(st.text("0123456789/MPSKTVRQAGFNE+-", max_size=12) | st.text(max_size=6), max_size=12))
def test_any_groups_decode_to_table_names(groups):
    values = decoded(" ".join(groups)).values()
    assert values.keys() <= RANGES.keys()
    assert not any(map(math.isnan, values.values()))


@given(st.text("ABCXYZ0123456789/", max_size=8), st.integers(0, 6))
def test_an_unknown_group_anywhere_changes_no_value(noise, at):
    groups = ["18004KT", "0600", "R17/0900N", "FG", "OVC001", "08/08", "Q1015"]
    report = decoded(" ".join([*groups[:at], f"?{noise}", *groups[at:]]))
    assert report.values() == decoded(" ".join(groups)).values()
    assert report.unknown_groups == (f"?{noise}",)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_agrees_with_the_metar_package_wherever_that_reads_the_whole_report(data_dir):
    from benchmarks.archives import differences, peer_decode, real_reports

    reports = real_reports(data_dir)[::7]
    differing = [text for text in reports if differences(text)]
    assert len(reports) > 10_000
    assert len(differing) < 10
    for text in differing:
        assert not peer_decode(text).decode_completed or decode_metar(text).unknown_groups or "NSW" in text, (
            text
        )


@pytest.mark.parametrize(
    ("groups", "minimum"),
    [
        ("3000 0700NW", (700, 315)),
        ("9999 1200", (1200, None)),
        ("1200SW 6000N", (None, None)),
        ("1500 R27 RVR 0900", (None, None)),
    ],
)
def test_the_minimum_and_its_direction_are_values_of_the_table(groups, minimum):
    values = decoded(f"18004KT {groups} BCFG NSC 08/07 Q1015").values()
    assert (values.get("minimum_visibility_m"), values.get("minimum_visibility_direction_deg")) == minimum


@pytest.mark.parametrize(
    ("spoiled", "clean"),
    [
        ("FEW020TCU BKN040 09008KT 7SM 30/24 A3008", "09008KT 7SM FEW020TCU BKN040 30/24 A3008"),
        ("09008KT 10/09 OVC002 1/2SM FG A3008", "09008KT 1/2SM FG OVC002 10/09 A3008"),
        ("09008KT 5000 BKN040CB BKN003 10/09 Q1010", "09008KT 5000 BKN003 BKN040CB 10/09 Q1010"),
        ("////03KT 0400 RMID/0650 FG", "VRB03KT 0400 R17/0650 FG"),
        (
            "00000KT 0400 R17L   /0350N FG OVC0 01 08 /08 Q1 015",
            "00000KT 0400 R17L/0350N FG OVC001 08/08 Q1015",
        ),
        ("00000KT 1 1/2 SM BR BKN 004 08/08 A3001 RM K FOG", "00000KT 1 1/2SM BR BKN004 08/08 A3001"),
        ("00000KT 4000HZ BKNO12 08/02 Q1015 TEMPO0800", "00000KT 4000 HZ BKN012 08/02 Q1015 TEMPO 0800"),
        ("AUTO 00000KT 9999 //BKN007/// 08/02 Q1015", "AUTO 00000KT 9999 // BKN007 08/02 Q1015"),
    ],
)
def test_groups_that_are_misplaced_broken_or_run_together(spoiled, clean):
    report, expected = decoded(spoiled), decoded(clean)
    assert (report.values(), report.weather, report.unknown_groups) == (
        expected.values(),
        expected.weather,
        (),
    )


def test_a_ceiling_with_a_spoiled_height_is_unknown_and_not_absent():
    assert "ceiling_m" not in decoded("00000KT 9999 FEW010 BKN0 08/02 Q1015").values()


@pytest.mark.parametrize(("groups", "weather"), [("//", "//"), ("// BR", "BR"), ("", "")])
def test_weather_that_was_not_observed_differs_from_none(groups, weather):
    assert decoded(f"AUTO 00000KT 3000 {groups} NCD 08/07 Q1015").weather == weather
