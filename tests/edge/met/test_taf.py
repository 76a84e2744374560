import csv
import lzma
import math
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import UserError
from edge.met.taf import decode_taf
from edge.nowcast.taf_guidance import COLUMNS, taf_guidance, taf_rows

HEADING = "TAF ZZZZ 100500Z 1006/1106"


def at(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


TENTH_S = at("2024-01-10")


def hourly(body, *names, heading=HEADING):
    """The named columns at each change, by the hours since the 10th began."""
    rows = taf_rows(decode_taf(f"{heading} {body}", TENTH_S))[:-1]
    values = {(time_s - TENTH_S) / 3600: [row[COLUMNS.index(name)] for name in names] for time_s, row in rows}
    return {hour: tuple(None if math.isnan(v) else round(v, 2) for v in row) for hour, row in values.items()}


def test_fm_replaces_everything_from_its_minute():
    body = "18010KT 1/4SM FG VV002 FM101430 VRB03KT 1 1/2SM SCT005 FM110000 27005KT P6SM BKN010"
    assert hourly(body, "visibility_m", "ceiling_m", "wind_direction_deg", "fog") == {
        6: (402, 60.96, 180, 1),
        14.5: (2414, math.inf, None, 0),
        24: (9656, 304.8, 270, 0),
    }


def test_becmg_is_possible_during_its_period_and_keeps_what_it_does_not_state():
    body = "09004MPS 8000 BKN010 BECMG 1008/1010 0600 FG BECMG 1012/1014 18002MPS BECMG 1016/1018 CAVOK"
    assert hourly(body, "visibility_m", "worst_visibility_m", "ceiling_m", "wind_speed_ms", "fog") == {
        6: (8000, 8000, 304.8, 4, 0),
        8: (8000, 600, 304.8, 4, 1),
        10: (600, 600, 304.8, 4, 1),
        14: (600, 600, 304.8, 2, 1),
        18: (10_000, 10_000, math.inf, 2, 0),
    }


def test_the_worst_of_overlapping_groups_gives_the_probability():
    body = "00000KT 6000 NSC TEMPO 1007/1012 2000 BR PROB30 TEMPO 1008/1010 0300 FG PROB40 1020/1024 BKN002"
    assert hourly(body, "visibility_m", "worst_visibility_m", "worst_ceiling_m", "worst_probability") == {
        6: (6000, 6000, math.inf, 1),
        7: (6000, 2000, math.inf, 0.5),
        8: (6000, 300, math.inf, 0.3),
        10: (6000, 2000, math.inf, 0.5),
        12: (6000, 6000, math.inf, 1),
        20: (6000, 6000, 60.96, 0.4),
        24: (6000, 6000, math.inf, 1),
    }


@pytest.mark.parametrize("sky", ["VV///", "BKN0O?"])
def test_a_ceiling_of_unknown_height_is_never_taken_for_none(sky):
    rows = hourly(f"00000KT CAVOK BECMG 1008/1010 0200 FG {sky}", "ceiling_m", "worst_ceiling_m")
    assert (rows[8], rows[10]) == ((math.inf, None), (None, None))


@pytest.mark.parametrize(
    ("change", "from_h"),
    [
        ("TEMP0 1008/1010", 8),
        ("BEMG 1008/1010", 8),
        ("1008/1010", 8),
        ("INTER 1008/1010", 8),
        ("TEMPO 1008 / 1010", 8),
        ("PROB 30 1008/1010", 8),
        ("TEMPO", 6),
        ("TEMPO 1088/1010", 6),
        ("FM10800", 6),
    ],
)
def test_fog_in_a_mistyped_change_is_still_forecast_but_not_as_prevailing(change, from_h):
    rows = hourly(f"00000KT 9999 NSC {change} 0300 FG", "visibility_m", "worst_visibility_m")
    assert rows[from_h] == (10_000, 300)


@pytest.mark.parametrize(
    "groups",
    [
        "TX12/1014Z TNM03/1105Z",
        "WS015/24040KT",
        "620304 510008 QNH2992INS",
        "AMD NOT SKED",
        "RMK FOG 0100 NXT FCST BY 101200Z",
        "AUTOMATED SENSOR METWATCH 1006 TIL 1014",
        "= 0100 FG",
    ],
)
def test_further_groups_and_notes_change_nothing(groups):
    plain = f"{HEADING} 20008KT 4000 BR BKN007"
    assert decode_taf(f"{plain}\n   {groups}".lower(), TENTH_S) == decode_taf(plain, TENTH_S)


def test_of_alternative_visibilities_the_lower_counts():
    assert hourly("20008KT 4000/1500 RA/DZ BKN007", "visibility_m") == {6: (1500,)}


def test_the_form_used_until_2008():
    body = "18005KT 9999 SCT020 TEMPO 2124 4000 FM0130 00000KT 0300 FG VV001 BECMG 0406 5000"
    assert hourly(body, "visibility_m", "worst_visibility_m", heading="ZZZZ 101700Z 101818") == {
        18: (10_000, 10_000),
        21: (10_000, 4000),
        24: (10_000, 10_000),
        25.5: (300, 300),
        30: (5000, 5000),
    }


@pytest.mark.parametrize(
    ("times", "near", "issued", "start", "end"),
    [
        ("312300Z 0100/0124", "2025-01-01", "2024-12-31 23:00", "2025-01-01", "2025-01-02"),
        ("281700Z 2818/0100", "2024-02-28", "2024-02-28 17:00", "2024-02-28 18:00", "2024-03-01"),
        ("281700Z 2818/0124", "2023-02-28", "2023-02-28 17:00", "2023-02-28 18:00", "2023-03-02"),
        ("010010Z 3024/0106", "2024-04-30", "2024-05-01 00:10", "2024-05-01", "2024-05-01 06:00"),
        ("1006/1106", "2024-01-10 05:40", "2024-01-10 05:40", "2024-01-10 06:00", "2024-01-11 06:00"),
    ],
)
def test_month_ends_and_hour_24(times, near, issued, start, end):
    taf = decode_taf(f"TAF ZZZZ {times} 00000KT CAVOK", at(near))
    assert (taf.issued_s, taf.from_s, taf.until_s) == (at(issued), at(start), at(end))


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("TAF AMD ZZZZ 100500Z 1006/1106 CAVOK", (True, 0, False, False)),
        ("TAF COR ZZZZ 100500Z 1006/1106 CAVOK", (False, 1, False, False)),
        ("ZZZZ 100500Z CCB 1006/1106 CAVOK", (False, 2, False, False)),
        ("TAF AMD ZZZZ 100500Z 1006/1106 CNL=", (True, 0, True, False)),
        ("TAF ZZZZ 100500Z NIL=", (False, 0, False, True)),
        ("TAF ZZZZ 100500Z 1006/1106 NIL", (False, 0, False, True)),
    ],
)
def test_headings(text, flags):
    taf = decode_taf(text, TENTH_S)
    assert (taf.station, taf.amended, taf.correction, taf.cancelled, taf.nil) == ("ZZZZ", *flags)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("METAR ZZZZ 100500Z 18004KT 0800 FG", "not a TAF"),
        ("TAF ZZZZ 100500Z 1006/2006 CAVOK", "not possible"),
        ("TAF ZZZZ 102500Z 1006/1106 CAVOK", "not possible"),
        (HEADING + " BKN010" * 1000, "at most"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(UserError, match=cause):
        decode_taf(text, TENTH_S)


def test_each_taf_replaces_the_last_but_repeats_late_ones_and_nil_do_not():
    arrivals = {
        5.1: f"{HEADING} 00000KT 0100 FG",
        5.2: f"{HEADING} 00000KT 0100 FG",
        5.3: "TAF COR ZZZZ 100500Z 1006/1106 00000KT 0200 FG",
        5.4: "TAF ZZZZ 092300Z 1000/1100 00000KT CAVOK",
        11: "TAF ZZZZ 101100Z NIL",
        12: "TAF AMD ZZZZ 101200Z 1006/1106 CNL",
    }
    pairs = [(TENTH_S + round(hour * 3600), decode_taf(text, TENTH_S)) for hour, text in arrivals.items()]
    guidance = taf_guidance(reversed(pairs))
    assert ((guidance.available_s - TENTH_S) / 3600).tolist() == [5.1, 5.1, 5.3, 5.3, 12]
    assert ((guidance.valid_s - TENTH_S) / 3600).tolist() == [6, 30, 6, 30, 12]
    np.testing.assert_equal(guidance.columns["visibility_m"], [100, np.nan, 200, np.nan, np.nan])
    assert not taf_guidance([])


WORDS = st.sampled_from(
    [
        "FM",
        "TEMPO",
        "BECMG",
        "PROB30",
        "CAVOK",
        "NSW",
        "FG",
        "0300",
        "9999",
        "1/2SM",
        "BKN002",
        "VV///",
        "CNL",
    ]
)
TIMES = st.from_regex(r"(FM)?(09|10|11)[0-2][0-9](00|/1[01][0-2][0-9])?", fullmatch=True)


@given(st.lists(WORDS | TIMES | st.text(max_size=8), max_size=25))
def test_any_text_after_a_heading_gives_ordered_rows_whose_worst_is_no_better(words):
    taf = decode_taf(" ".join([HEADING, *words]), TENTH_S)
    guidance = taf_guidance([(taf.issued_s, taf)])
    columns = guidance.columns
    assert (np.diff(guidance.valid_s) > 0).all()
    assert all(np.isnan(values[-1:]).all() for values in columns.values())
    assert not (columns["worst_visibility_m"] > columns["visibility_m"]).any()
    assert not (columns["worst_ceiling_m"] > columns["ceiling_m"]).any()


@given(
    st.text(max_size=40)
    | st.from_regex(r"ZZZZ ([0-9]{6}Z? )?[0-9]{4}/?[0-9]{2,4} FM[0-9]{4,6}", fullmatch=True)
)
def test_any_text_is_decoded_or_refused(text):
    try:
        taf = decode_taf(text, TENTH_S)
    except UserError:
        return
    assert taf.from_s <= taf.until_s
    assert taf_rows(taf)


@given(
    st.integers(at("2020-01-01") // 3600, at("2029-01-01") // 3600),
    st.dictionaries(st.integers(1, 30 * 60 - 1), st.integers(1, 49), max_size=6),
)
def test_what_is_written_on_any_day_is_read_back(hour, changes):
    def written(minutes, form):
        return datetime.fromtimestamp(hour * 3600 + minutes * 60, UTC).strftime(form)

    text = f"TAF ZZZZ {written(-40, '%d%H%M')}Z {written(0, '%d%H')}/{written(1800, '%d%H')} 00000KT 8000 NSC"
    for minutes, hundreds in sorted(changes.items()):
        text += f" FM{written(minutes, '%d%H%M')} 00000KT {hundreds:02}00 NSC"
    periods = decode_taf(text, hour * 3600).periods
    read = {period.from_s // 60 - hour * 60: period.conditions.visibility_m / 100 for period in periods}
    assert read == {0: 80, **changes}


@pytest.mark.slow
def test_every_group_of_twelve_years_of_real_tafs_is_understood(data_dir):
    with lzma.open(data_dir / "puget/KPAE.taf.csv.xz", "rt") as file:
        rows = [(at(time), text) for time, text in list(csv.reader(file))[1:]]
    assert len(rows) > 20_000
    for time_s, text in rows:
        taf = decode_taf(text, time_s)
        assert (taf.issued_s, taf.unknown_groups) == (time_s, ()), text
