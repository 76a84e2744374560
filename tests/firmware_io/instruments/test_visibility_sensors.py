"""Messages laid out as in the makers' manuals, written without the encoders."""

from binascii import crc_hqx

import pytest

from firmware_io.instruments.checksums import vaisala_crc
from firmware_io.instruments.drivers import DRIVERS
from tests.firmware_io.fuzz import sealed
from tests.support.wire import read, readings, refusal, sensor


def fd(body, header="FD  1"):
    return f"\x01{header}\x02{body}\x03\r\n".encode()


def checked(driver, text):
    return read(driver, sealed(sensor(driver), text.encode()))


@pytest.mark.parametrize(
    ("body", "values", "weather"),
    [
        ("00 730 126.90", {"mor_1min_m": 730}, None),
        ("10  730 52  0.4", {"mor_1min_m": 730, "precipitation_mm_h": 0.4}, "DZ"),
        ("20 730 900 //// // /////", {"mor_1min_m": 730, "mor_10min_m": 900}, None),
        ("00      730       900   ////  //  ///// ", {"mor_1min_m": 730, "mor_10min_m": 900}, None),
        ("00 730 ///// //// // /////", {"mor_1min_m": 730, "mor_10min_m": None}, None),
        (
            "00 73 90 S- 71 71 30 0.20 1.50 3",
            {"mor_1min_m": 73, "mor_10min_m": 90, "precipitation_mm_h": 0.2},
            "-SN",
        ),
        (
            "00 73 90 C 30 30 30 0.00 1.50 3 -2.5 840\r\nFZFG\r\n\r\n",
            {"mor_1min_m": 73, "mor_10min_m": 90, "precipitation_mm_h": 0, "luminance_cd_m2": 840},
            "FZFG",
        ),
        (
            "00 9000 9000 C 0 0 0 0.00 1.50 3 2.5 1\r\n\r\nRERA\r\n",
            {"mor_1min_m": 9000, "mor_10min_m": 9000, "precipitation_mm_h": 0, "daylight": 1},
            "",
        ),
        ("0.52 126.80 0.90 14 3 5 2.6 5.5 1270 19.4 1.7 820", {}, None),
    ],
)
def test_fd12_messages(body, values, weather):
    reading = read("fd12", fd(body))
    assert (reading.values, reading.weather, reading.warnings, reading.fault) == (values, weather, (), None)


@pytest.mark.parametrize(
    "body",
    [
        "00 730",
        "00 730 90",
        "00730 900 //// // /////",
        "00 730900 //// // /////",
        "00 7 30 900 //// // /////",
        "00 7?0 900 //// // /////",
        "00 73/ 900 //// // /////",
        "00 -730 900 //// // /////",
        "00 1e4 900 //// // /////",
        "00 99999 900 //// // /////",
        "07 730 900 //// // /////",
        "00 730 900 C 30 30 30 0.00 1.5? 3",
    ],
)
def test_malformed_fd12_bodies(body):
    assert refusal("fd12", fd(body)).reason == "garbled"


@pytest.mark.parametrize(
    ("status", "mor_m", "words"),
    [("01", None, "hardware error"), ("02", 730, "warning"), ("03", None, "dirty"), ("04", 730, "dirty")],
)
def test_hardware_digit(status, mor_m, words):
    reading = read("pwd", fd(f"{status}    730   900", "PW  1"))
    assert reading.values["mor_1min_m"] == mor_m
    assert words in (reading.warnings[0] if mor_m else reading.fault)


def test_a_long_message_that_lost_its_middle_is_not_a_short_one():
    whole, cut = fd("00 730 900 //// // /////"), fd("00 73 // /////")
    assert len(readings(sensor("fd12"), whole, cut)) == 1
    assert not readings(sensor("fd12", message=2), cut)
    assert len(readings(sensor("fd12"), whole, cut, cut)) == 2  # the sensor was set to message 1


@pytest.mark.parametrize(("driver", "rate"), [("fd12", "100.8"), ("fd12", "/////"), ("pwd", "/////")])
def test_message_1_that_lost_a_blank_is_not_message_0(driver, rate):
    assert len(readings(sensor(driver), fd(f"00 73 61 {rate}"), fd(f"00 7361 {rate}"))) == 1


def test_status_text():
    text = "PWD STATUS\r\n SIGNAL 4.10\r\n HARDWARE :\r\n {}\r\n WARNINGS :\r\n Offset Drifted\r\n"
    sound, failed = (read("pwd", fd(text.format(state), "PW  1")) for state in ("OK", "EEPROM ERROR"))
    assert (sound.values, sound.warnings, sound.fault) == ({}, ("offset drifted",), None)
    assert failed.fault == "hardware error: eeprom error"


def test_a_pwd_under_the_fd12_driver_is_named():
    assert "set driver to pwd" in refusal("fd12", fd("00 730 900", "PW  1")).detail


@pytest.mark.parametrize(
    ("driver", "settings", "polls"),
    [
        ("fd12", {}, b"\x05FD\r"),
        ("fd12", {"address": 2, "message": 7}, b"\x05FD 2 7\r"),
        ("pwd", {"message": 0}, b"\r\x05PW 1 0\r"),
        ("fs11", {}, b"\x05FS \r"),
        ("fs11", {"address": 3, "message": 5}, b"\x05FS305\r"),
        ("mitras", {"address": "A"}, b"P A\r\n"),
        ("campbell", {"address": 1}, b"\x02POLL:1:0:0D0B:\x03\r\n"),
        ("biral", {"address": 42}, b":42D?17\r\n"),
        ("cl31", {"address": 1, "message": 2}, b"\x05CL12\r\n"),
        ("wxt", {"checksum": True, "message": 1}, b"0r1Goe\r\n"),
        ("nmea", {}, b"$--WIQ,MWV*2F\r\n$--WIQ,XDR*2D\r\n"),
        ("ptu", {"address": 7}, b"SEND 7\r"),
    ],
)
def test_polls_are_as_published(driver, settings, polls):
    assert b"".join(DRIVERS[driver].build(sensor(driver, **settings)).polls()) == polls


def test_crcs_give_their_catalogued_check_values():
    assert vaisala_crc(b"123456789") == b"D64E"
    assert crc_hqx(b"123456789", 0) == 0x31C3


def test_fs11_extinction_and_foot_lamberts():
    reading = checked("fs11", "FS \x02EXT  12.00 AL 0 ALS 1000 AL 0")
    assert reading.values == {"mor_1min_m": 250, "luminance_cd_m2": 3426}


@pytest.mark.parametrize(
    ("statuses", "mor_m", "luminance"),
    [("W0", 300, 50), ("I0", 300, 50), ("A0", None, None), ("Z0", None, None), ("0E", 300, None)],
)
def test_fs11_status_letters(statuses, mor_m, luminance):
    reading = checked("fs11", "FS1\x02VIS 00300 AL {} BL 00050 AL {}".format(*statuses))
    assert reading.values == {"mor_1min_m": mor_m, "luminance_cd_m2": luminance}
    assert reading.warnings or reading.fault


@pytest.mark.parametrize(
    ("status", "mor_m", "words"),
    [
        ("02000000000000000000", 300, ""),
        ("08000000000000000000", None, "not valid"),
        ("W000000000000W000000", 300, "receiver"),
        ("E0000000E00000000000", None, "transmitter"),
        ("E4000000E00000000000", 300, "comes from the scatter sensor"),
        ("0000000000000000000A", 300, "scatter sensor has an alarm"),
        ("0000000000000000000X", 300, ""),
    ],
)
def test_lt31_status(status, mor_m, words):
    reading = checked("lt31", f"LT1\x02VIS   300.0 AL {status} BL 00050 AL 0")
    said = " ".join([*reading.warnings, reading.fault or ""]).strip()
    assert reading.values["mor_1min_m"] == mor_m
    assert words in said
    assert bool(said) == bool(words)


@pytest.mark.parametrize(
    ("status", "mor_m", "warnings"),
    [("4101  ", 450, 0), ("010101", 450, 0), ("0505  ", 450, 2), ("0001  ", None, 0), ("0103  ", None, 0)],
)
def test_mitras_status(status, mor_m, warnings):
    reading = read("mitras", f"\x02ID 1 V    450 B ///// S{status}\r\n\x03".encode())
    assert (reading.values["mor_1min_m"], len(reading.warnings)) == (mor_m, warnings)


def test_campbell_published_checksums():
    assert read("campbell", b"\x023 0 0 20428 M 0 20B8\x03\r\n").values == {"mor_1min_m": 20428}
    assert refusal("campbell", b"\x023 0 0 30428 M 0 20B8\x03\r\n").reason == "checksum"


def test_campbell_feet_alarms_and_probe():
    reading = checked("campbell", "8 0 1 60 1000 F 1 0 0 0 2 0 0 0 0 0 0 0 0 0 0 12 0.40 51 -DZ 3.5 99")
    assert reading.values == {
        "mor_1min_m": 304.8,
        "precipitation_mm_h": 0.4,
        "temperature_c": 3.5,
        "humidity_pct": 99,
    }
    assert reading.weather == "-DZ"
    assert "emitter lens" in reading.warnings[1]
    assert "temperature_c" not in checked("campbell", "4 0 0 60 900 M 0 0 -99 -99 -1 3.5 -99").values
    assert checked("campbell", "0 0 3 900 M").values == {"mor_1min_m": None}
    assert "10 minutes" in checked("campbell", "2 0 0 60 900 M 10 0 0" + " 0" * 10).warnings[0]


def test_atmosvue():
    reading = checked(
        "campbell", "14 0 0 4 500 M 0 6.00 1" + " 0" * 13 + " 0.00 0.00 30 30 FG 4.5 99 BLM 25.5 0 0 1"
    )
    assert (reading.values["mor_1min_m"], reading.values["luminance_cd_m2"]) == (500, 25.5)
    assert (reading.weather, reading.warnings, reading.values["humidity_pct"]) == ("FG", (), 99)


VPF750 = (
    "VPF750,002,0060,00.25 KM,51,/,/,FG,-DZ  ,000.110,00.31 KM,012.00,+003.20,"
    "-001.5 C,098 %,012,+00840,{},00.0018,OOO"
)
BIRAL_LINES = [
    ("SWS050,001,060,00.25 KM,30,012.00,XOO", 250, "FG"),
    ("02/01/27,10:00:00,SWS100,001,060,00251 M,99.999,XX,+99.9 C,00.25 KM,OOO,012.00", 251, None),
    ("SWS200,001,600,02.000 KM,00.000,30,+04.5 C,00.252 KM,OOO,ALS,+00118,OOO", 252, "FG"),
    (
        "SWS250,001,0060,00.25 KM,30,/,/,FG,FG   ,000.000,00.25 KM,012.00,012.00,+033.10, +002.0 C,"
        "+99999,XOO,0000,00.0000,OOO",
        250,
        "FG",
    ),
    ("CP01,012.00,OOO", 250, None),
    ("CP01, 00250 M,OOO", 250, None),
    ("VS01,012.00,XOO,100000,2.500,00.80,100,00,100,00,4000,+002.0,0000", 250, None),
    ("CP01,71,012.00,00.0040,-005.0,OOO", 250, "-SN"),
    ("CP,001,52,00.25 KM,00.0400,+008.0,OOO,+00070,OOO", 250, "DZ"),
    (
        "PW01,0060,0000,000.25 KM,RA-,FG,00.40,00.0000,+013.0 C,0000,012.00,012.00,"
        "+026.00,  0001,000,OOO,012.00",
        250,
        "-RA FG",
    ),
    ("SWS050,001,060,00.25 KM,30,012.00,TOO", None, None),
    ("SWS050,001,060,00.25 KM,30,012.00,OFO", None, None),
    ("SWS050,001,060,000251 M,30,011.95,XOO", 251, "FG"),
    ("SWS100,001,600,000900 M,99.999,30,+99.9 C,000251 M,XOO,011.95,ALS,+00040,XOO", 251, "FG"),
    ("CP01,012.00,OOO, EXT:0100,0200,0300,0000", 250, None),
    ("CP01,30,012.00,00.0000,+003.0,OOO,ALS,+00040,OOO", 250, "FG"),
    (
        "VS01,00.250 KM,XOO,100000,2.500,00.80,100,00,100,00,4000,+002.0,0000, EXT:0100,0200,0300,0000",
        250,
        None,
    ),
    (VPF750.format("XOO"), 250, "-DZ"),
    ("02/01/27,10:00:00," + VPF750.format("OOT"), 250, "-DZ"),
    (VPF750.format("OOX"), None, None),
    (VPF750.format("OOB"), None, None),
]


@pytest.mark.parametrize(("line", "mor_m", "weather"), BIRAL_LINES)
def test_biral_messages(line, mor_m, weather):
    reading = read("biral", line.encode() + b"\r\n")
    assert (reading.values["mor_1min_m"], reading.weather) == (mor_m, weather)


def test_the_vpf750s_probe_can_fail_alone():
    sound, failed = (read("biral", VPF750.format(test).encode() + b"\r\n") for test in ("OOO", "OOT"))
    optical = {"mor_1min_m": 250, "precipitation_mm_h": 0.11, "luminance_cd_m2": 840}
    assert (sound.values, sound.warnings) == (optical | {"temperature_c": -1.5, "humidity_pct": 98}, ())
    assert failed.values == optical | {"temperature_c": None, "humidity_pct": None}
    assert "probe" in failed.warnings[0]
    assert refusal("biral", b"SWS050,001,060,00.25 KM,30,012.00,OOT\r\n").reason == "garbled"


@pytest.mark.parametrize(("line", "mor_m"), [row[:2] for row in BIRAL_LINES if row[1]])
def test_damage_never_raises_a_birals_visibility(line, mor_m):
    data = line.encode() + b"\r\n"
    lost = [data[:start] + data[end:] for end in range(len(data)) for start in range(max(end - 30, 0), end)]
    for damaged in lost:
        found = readings(sensor("biral"), data, damaged)
        assert max(reading.values["mor_1min_m"] or 0 for reading in found) == mor_m, damaged


def test_a_doubled_digit_is_not_a_six_digit_visibility():
    whole, longer = (b"SWS050,001,060,%s M,30,011.95,XOO\r\n" % digits for digits in (b"00251", b"002551"))
    assert len(readings(sensor("biral"), whole, longer)) == 1


def test_biral_lost_digits():
    assert refusal("biral", b"CP01,02.00,OOO\r\n").reason == "garbled"
    whole, cut = (b"CP01,%s KM,OOO\r\n" % distance for distance in (b"00.142", b"00.42"))
    assert len(readings(sensor("biral"), whole, cut)) == 1


def test_biral_checksum_byte_may_be_anything():
    for mor_m in range(1, 2000, 7):
        settings = sensor("biral", checksum=True)
        (reading,) = readings(settings, DRIVERS["biral"].encode({"mor_1min_m": mor_m}, settings))
        assert reading.values["mor_1min_m"] == mor_m
    assert read("biral", b"CP01,012.00,OOOZ\r\n", checksum=True).values == {"mor_1min_m": 250}
    assert refusal("biral", b"CP01,002.00,OOOZ\r\n", checksum=True).reason == "checksum"
