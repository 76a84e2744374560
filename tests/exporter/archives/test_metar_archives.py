import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import UserError
from exporter.archives.reading import read_archives
from tests.exporter.archives.views import times, values

FOG = "ZZZZ 312330Z 00000KT 0200 FG VV001 04/04 Q1025"
MIST = "ZZZZ 010000Z 09002KT 1500 BR NSC 04/04 Q1025"


@pytest.mark.parametrize(
    "text",
    [
        f"202401312330 METAR {FOG}=\n202402010000 METAR {MIST}=\n",
        f"# newest first\n202402010000 METAR {MIST}=\n"
        f"202401312330 METAR {FOG.replace(' 0200', chr(10) + '   0200')}=\n"
        "202401311700 TAF ZZZZ 311700Z 3118/0118 09005KT 9999\n   TEMPO 0103/0107 0100 FG=\n",
        f"2024/01/31 23:30\n{FOG}\n\n2024/02/01 00:00\n{MIST}\n",
        f"ZZZZ,2024,01,31,23,30,METAR {FOG}=\nZZZZ,2024,02,01,00,00,METAR {MIST}=\n",
        f"when;report\n31/01/2024 23:30;{FOG}\n01/02/2024 00:00;{MIST}\n",
        f"local time,report\n2024-01-31 15:30,{FOG}\n2024-01-31 16:00,{MIST}\n",
        f"station,valid,metar\nZZZZ,2024-02-01 08:30,{FOG}\nZZZZ,2024-02-01 09:00,{MIST}\n",
        f'"202401312330 METAR {FOG}=",,\r\n"202402010000 METAR {MIST}=",,\r\n'.lower(),
    ],
)
def test_every_layout_gives_the_reports_own_utc_times(read, text):
    archive = read(text)
    assert times(archive) == ["2024-01-31 23:30", "2024-02-01 00:00"]
    assert values(archive) == [200, 1500]
    assert (archive.station, list(archive.history.weather)) == ("ZZZZ", ["FG", "BR"])


def test_undated_reports_need_a_month_and_run_into_the_next(read):
    with pytest.raises(UserError, match="--month"):
        read(f"{FOG}\n{MIST}\n")
    assert times(read(f"{FOG}\n{MIST}\n", month="2023-12")) == ["2023-12-31 23:30", "2024-01-01 00:00"]


def test_a_long_gap_in_undated_reports_is_not_guessed_at(read):
    third, twenty_fifth = (FOG.replace("312330", f"{day}2330") for day in ("03", "25"))
    assert times(read(f"{third}\n{twenty_fifth}\n", month="2024-01"))[1] == "2024-01-25 23:30"
    with pytest.raises(UserError, match="month is in doubt"):
        read(f"{twenty_fifth}\n{FOG.replace('312330', '122330')}\n", month="2024-01")


def test_bulletins_are_dated_by_their_heading_and_may_correct(read):
    text = (
        f"\x01\r\r\n123\r\r\nSAXX31 ZZZZ 010000\r\r\nMETAR\r\r\n{FOG}\r\r\n"
        "     NOSIG=\r\r\nYYYY 312330Z NIL=\r\r\n\x03"
        f"\x01\r\r\n124\r\r\nSAXX31 ZZZZ 010000 CCA\r\r\nMETAR {FOG.replace('0200', '0100')}=\r\r\n\x03"
    )
    archive = read(text, month="2024-02")
    assert (times(archive), values(archive)) == (["2024-01-31 23:30"], [100])


@pytest.mark.parametrize("order", [1, -1])
def test_a_correction_replaces_its_report_wholly_wherever_it_stands(read, order):
    lines = [f"202401312330 METAR {FOG}=\n", "202401312330 METAR COR ZZZZ 312330Z 00000KT 2000 NSC 04/04=\n"]
    archive = read("".join(lines[::order]))
    assert (values(archive), values(archive, "pressure_hpa"), archive.history.weather[0]) == (
        [2000],
        [None],
        "",
    )
    assert " 1 applied, replacing 1 " in str(archive.account)


def test_bad_lines_are_counted_and_leak_into_no_other_report(read):
    archive = read(
        f"202401312330 METAR {FOG} TEMPO\n202401312345 METAR ZZZZ 3123?5Z 0050\n202401150000 METAR {MIST}\n"
    )
    assert values(archive, "trend_visibility_m") == [200]
    assert archive.account.skipped.keys() == {"not a METAR", "the date and the report disagree"}


def test_stations_are_chosen_and_never_mixed(read):
    text = f"202401312330 {FOG}\n202402010000 {MIST.replace('ZZZZ', 'KYYY')}\n"
    with pytest.raises(UserError, match=r"2 stations \(ZZZZ, KYYY\).*--station"):
        read(text)
    with pytest.raises(UserError, match="no station XXXX"):
        read(text, stations=("XXXX",))
    assert values(read(text, stations=("yyy",))) == [1500]
    assert values(read(text, stations=("ZZZZ", "KYYY"))) == [200, 1500]


def test_a_table_that_names_no_station_joins_reports_only_when_told(read):
    files = f"202401312330 {FOG}\n", "time,mor_m,temperature_c\n2024-01-31 23:30,120,3.8\n"
    with pytest.raises(UserError, match="names no station"):
        read(*files)
    joined = read(*files, stations=("ZZZZ",))
    assert (values(joined), values(joined, "mor_m")) == ([200], [120])


@given(
    st.lists(
        st.sampled_from([FOG, MIST, "=", "\n", "202401312330 ", "SAXX31 ZZZZ 390000\n"]) | st.text(max_size=8)
    )
)
def test_any_text_is_read_in_time_order_or_refused(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "reports.txt"
    path.write_bytes(f"202401312330 {FOG}=\n{''.join(pieces)}".encode())
    try:
        time_s = read_archives([path]).history.time_s.tolist()
    except UserError as error:
        assert "\n" not in str(error)
    else:
        assert time_s == sorted(set(time_s))
