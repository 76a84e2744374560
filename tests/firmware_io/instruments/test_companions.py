"""Ceilometers, wind, pressure and humidity sensors, and the text pattern."""

import math

import pytest

from firmware_io.instruments.wxt import crc
from tests.firmware_io.fuzz import sealed
from tests.support.wire import read, readings, refusal, sensor

NO_LAYERS = "  0 ///" * 4


def checked(driver, text, **settings):
    return read(driver, sealed(sensor(driver), text.encode()), **settings)


@pytest.mark.parametrize(
    ("bases", "sky", "expected"),
    [
        ("10 00120 ///// ///// 000000000080", "  8 012" + NO_LAYERS, (120, 8, 120)),
        ("10 01000 ///// ///// 000000000000", "  8 010" + NO_LAYERS, (304.8, 8, 304.8)),
        ("20 00120 00900 ///// 000000000080", "  2 012  6 090" + NO_LAYERS[7:], (120, 6, 900)),
        ("00 ///// ///// ///// 000000000080", "  0 ///" + NO_LAYERS, (None, 0, math.inf)),
        ("00 ///// ///// ///// 000000000080", " 99 ///" + NO_LAYERS, (None, None, None)),
        ("40 00030 00200 ///// 000000000080", "  0 ///" + NO_LAYERS, (30, 8, 30)),
        ("40 00040 00200 ///// 000000000080", "  9 003" + NO_LAYERS, (40, 8, 30)),
        ("/0 ///// ///// ///// 000000000080", "  0 ///" + NO_LAYERS, (None, None, None)),
    ],
)
def test_cloud(bases, sky, expected):
    values = checked("cl31", f"CL020225\x02\r\n{bases}\r\n{sky}\r\n").values
    assert (values["cloud_base_m"], values["cloud_oktas"], values["ceiling_m"]) == expected


def test_a_clear_sky_without_a_sky_condition_is_no_ceiling():
    values = checked("cl31", "CL020215\x02\r\n00 ///// ///// ///// 000000000080\r\n").values
    assert (values["cloud_base_m"], values["ceiling_m"]) == (None, math.inf)


def test_ceilometer_flags_in_words():
    dirty = checked("cl31", "CL020215\x02\r\n1W 00120 ///// ///// 000080000080\r\n")
    blocked = read("ct25k", b"\x01CT02010\x02\r\n1A 00120 ///// ///// 00010100\r\n\x03\r\n")
    assert (dirty.values["cloud_base_m"], dirty.warnings) == (120, ("the window is dirty: clean it",))
    assert (blocked.values["cloud_base_m"], blocked.fault) == (None, "the light path is blocked")


def ct25k(header, *lines):
    return "\r\n".join([f"\x01{header}\x02", *lines, "\x03\r\n"]).encode()


CT25K_BASES = "20 00090 00600 ///// 00000100"
CT25K_SKY = "  2 009  7 060  0 ///  0 ///"
CT25K_PROFILE = [
    "100 N 100 +20 90 200 +5 20 LF7HN1 30",
    *[f"{gate:03}" + "0001" * 16 for gate in range(0, 256, 16)],
]


@pytest.mark.parametrize(
    ("header", "lines", "expected"),
    [
        ("CTB2010", [], (90, None, None)),
        ("CTB2023", CT25K_PROFILE, (90, None, None)),
        ("CTB2060", [CT25K_SKY], (90, 7, 600)),
        ("CTB2061", [CT25K_SKY + "  0 ///"], (90, 7, 600)),
        ("CTB2073", [*CT25K_PROFILE, CT25K_SKY], (90, 7, 600)),
        ("CTB1660", ["  9 004" + NO_LAYERS[7:]], (90, 8, 40)),
        ("CTB2060", [" -1 ///" + NO_LAYERS[7:]], (90, None, None)),
    ],
)
def test_ct25k_messages(header, lines, expected):
    assert tuple(read("ct25k", ct25k(header, CT25K_BASES, *lines), address="B").values.values()) == expected


@pytest.mark.parametrize("header", ["CT02060", "CT02061"])
@pytest.mark.parametrize("sky", [CT25K_SKY, "  8 003" + NO_LAYERS[7:], " -1 ///" + NO_LAYERS[7:]])
def test_lost_bytes_never_raise_a_ct25ks_ceiling(header, sky):
    data = ct25k(header, CT25K_BASES, sky + "  0 ///" * header.endswith("1"))
    right = read("ct25k", data).values["ceiling_m"]
    for start in range(len(data)):
        for end in range(start + 1, len(data)):
            for reading in readings(sensor("ct25k"), data[:start] + data[end:]):
                assert reading.values["ceiling_m"] in (right, None), data[:start] + data[end:]


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("0R4,Tr=-4.5C,Ra=1.2M,Sl=0.004100V,Rt=982.0R,Sr=-0.100250V", {}),
        ("0R0,Tr=9.0#,Ta=4.5C,Sr=0.000310V,Zz=7x,Ua=97.0P", {"temperature_c": 4.5, "humidity_pct": 97}),
        ("0R0,Dm=7D,Pa=000987.5H,Id=N/mast_2", {"wind_direction_deg": 7, "station_pressure_hpa": 987.5}),
        ("0R2,Pa=0.9875B", {"station_pressure_hpa": 987.5}),
    ],
)
def test_wxt_fields_that_are_not_used_are_skipped(line, values):
    assert read("wxt", line.encode() + b"\r\n").values == values


def test_wxt_units_and_housing_temperatures():
    values = read(
        "wxt", b"0R0,Sm=10.0N,Ta=50.0F,Tp=70.0F,Pa=29.92I,Ri=0.10I,Rd=10s,Vh=0.0#,Id=mast\r\n"
    ).values
    assert values == pytest.approx(
        {
            "wind_speed_ms": 5.144,
            "temperature_c": 10,
            "station_pressure_hpa": 1013.2,
            "precipitation_mm_h": 2.54,
        },
        rel=1e-3,
    )


def test_wxt_invalid_values_are_unknown():
    reading = read("wxt", b"0R1,Dm=120#,Sm=3.0#\r\n")
    assert reading.values == {"wind_direction_deg": None, "wind_speed_ms": None}
    assert reading.warnings


@pytest.mark.parametrize(
    "line",
    [
        b"0R1,Dn=0m=030D,Sm=0.2M",
        b"0R2,Ta=199C",
        b"0R2,Ta=19.9",
        b"0R2,Ta=19.9M",
        b"0R4,Tr=1.0CRa=0.0M",
        b"0R3,Ri=12M",
    ],
)
def test_damaged_wxt_lines(line):
    assert refusal("wxt", line + b"\r\n").reason == "garbled"


def test_wxt_crc():
    assert crc(b"0r2") == b"Gje"
    assert refusal("wxt", b"0r2,Ta=3.0C" + crc(b"0r2,Ta=2.0C") + b"\r\n").reason == "checksum"


@pytest.mark.parametrize(
    ("sentence", "values"),
    [
        ("IIMWV,090,R,36.0,K,A", {"wind_direction_deg": 90, "wind_speed_ms": 10}),
        ("WIMWV,090,R,3.0,M,V", {"wind_direction_deg": None, "wind_speed_ms": None}),
        (
            "WIXDR,A,010,D,0,A,050,D,1,S,2.0,M,1,S,4.0,M,2",
            {"wind_direction_deg": 50, "wind_speed_ms": 2, "wind_gust_ms": 4},
        ),
        ("WIXDR,C,5.0,C,0,C,9.0,C,1,P,1.002,B,0", {"temperature_c": 5, "station_pressure_hpa": 1002}),
        ("WIXDR,C,5.0,C,4,C,9.0,C,5,H,90.0,P,4", {"temperature_c": 5, "humidity_pct": 90}),
        ("WIXDR,C,25.0,C,2,U,12.0,V,1", {}),
        ("YXXDR,C,5.0,C,TEMP,C,11.0,C,WATER,A,3.0,D,ROLL", {"temperature_c": 5}),
        (
            "WIMDA,29.6,I,1.0030,B,5.0,C,,C,90.0,,3.5,C,200,T,,M,,N,2.0,M",
            {"station_pressure_hpa": 1003, "temperature_c": 5, "humidity_pct": 90, "dewpoint_c": 3.5}
            | {"wind_direction_deg": 200, "wind_speed_ms": 2},
        ),
        ("WIXDR,C,004.5,C,,", {"temperature_c": 4.5}),
        ("WIXDR,C,4.5,C,", {"temperature_c": 4.5}),
        ("WIXDR,H,97,P,RH,C,4.5,C", {"temperature_c": 4.5, "humidity_pct": 97}),
        ("WIXDR,C,+004.5,C,TEMP,P,0.9875,B,PRESS,", {"temperature_c": 4.5, "station_pressure_hpa": 987.5}),
        ("IIMWV,090,R,002.50,M,00,", {"wind_direction_deg": 90, "wind_speed_ms": 2.5}),
        ("IIMWV,090,R,002.50,M,04", {"wind_direction_deg": None, "wind_speed_ms": None}),
        ("GPZDA,100000,02,01,2027,,", {}),
    ],
)
def test_nmea_sentences(sentence, values):
    assert checked("nmea", sentence).values == pytest.approx(values)


@pytest.mark.parametrize(
    ("text", "values", "words"),
    [
        ("Q,120,010.00,N,00,", (120, 5.144), ""),
        ("Q,,000.03,M,60,", (None, 0.03), ""),
        ("Q,120,003.00,M,+340.00,+012.00,62,", (120, 3), "heating"),
        ("Q,999,999.99,M,04,", (None, None), "blocked"),
        ("A, M15, 120,003.00, M, 130,005.00, 00, ", (120, 3, 5), ""),
    ],
)
def test_gill(text, values, words):
    reading = checked("gill", text)
    assert tuple(reading.values.values()) == pytest.approx(values, abs=1e-3)
    assert words in "".join(reading.warnings) + (reading.fault or "")


def test_gill_formats_that_need_setting_up():
    maximet = "Q,0999.9,098,+003.5,2027-01-02T10:00:00.0,0000,"
    fields = ("station_pressure_hpa", "humidity_pct", "temperature_c", "-")
    assert tuple(checked("gill", maximet, fields=fields).values.values()) == (999.9, 98, 3.5)
    assert "fields setting" in refusal("gill", sealed(sensor("gill"), maximet.encode())).detail
    assert "polar" in refusal("gill", sealed(sensor("gill"), b"Q,+001.00,-002.00,M,00,")).detail


@pytest.mark.parametrize(
    ("line", "values"),
    [
        (">RH= 91.50%RH T= 41.00'F", {"humidity_pct": 91.5, "temperature_c": 5}),
        ("P1= 990.1 hPa P= 990.0 hPa QNH= 1020.0 hPa", {"station_pressure_hpa": 990, "pressure_hpa": 1020}),
        (
            "RH= 99.0 %RH T= 9.0 'C Ta= 5.0 'C Td= 4.9 'C",
            {"humidity_pct": 99, "temperature_c": 5, "dewpoint_c": 4.9},
        ),
        ("N  RH= 60.0 %RH T= -9.0 'C x= 1.1 g/kg H2O= 1840 ppmV", {"humidity_pct": 60, "temperature_c": -9}),
        ("A3h= 7 P= 98750 Pa", {"station_pressure_hpa": 987.5}),
        ("P= ****.* hPa", {"station_pressure_hpa": None}),
    ],
)
def test_ptu(line, values):
    assert read("ptu", line.encode() + b"\r\n").values == pytest.approx(values)


@pytest.mark.parametrize(
    ("pattern", "line", "value"),
    [
        ("{solar_w_m2}", " -1.5 ", -1.5),
        ("GHI={solar_w_m2} W/m²", "GHI=  412W/m²", 412),
        ("{},{},{solar_w_m2},{}", "2027-01-02 10:00,,412.5,ok,12 V", 412.5),
        ("{} {solar_w_m2} {}", "A   412\t7", 412),
        ("$(a+)*{solar_w_m2}", "$(a+)*412", 412),
        ("S;{solar_w_m2}", "S;////", None),
    ],
)
def test_patterns(pattern, line, value):
    assert read("text", line.encode() + b"\r\n", pattern=pattern).values == {"solar_w_m2": value}


@pytest.mark.parametrize("line", [b"T= 45 'C", b"P= 10132 hPa", b"RH= 9.0.1 %RH"])
def test_damaged_ptu_lines(line):
    assert refusal("ptu", line + b"\r\n").reason == "garbled"


def test_a_pattern_must_fit_the_whole_line():
    assert not readings(sensor("text", pattern="{solar_w_m2}"), b"41 2\r\n", b"412x\r\n", b"4\x002\r\n")


def test_scale():
    settings = {"pattern": "VIS {mor_1min_m} km", "scale": {"mor_1min_m": 1000}}
    assert read("text", b"VIS 0.25 km\n", **settings).values == {"mor_1min_m": 250}
    assert sensor("text", **settings).measures_visibility


def test_light_steps():
    settings = {"pattern": "EDGE {light_setting_pct}", "light_steps": {"off": 0, "3": 10}}
    found = readings(sensor("text", **settings), b"EDGE 3\nEDGE OFF\nEDGE 4\n")
    assert [reading.values["light_setting_pct"] for reading in found] == [10, 0, None]
    assert "light_steps" in found[2].warnings[0]
