"""Biral SWS-050, 100, 200 and 250, and VPF-710, 730 and 750.

SWS050,001,060,00.14 KM,30,021.43,XOO<CR><LF>
model, id, averaging time in s, MOR, weather code, extinction per km, self-test letters

On an addressed RS-485 line the same text is wrapped as `:` address text checksum.
"""

import re

from firmware_io.instruments import present_weather
from firmware_io.instruments.checksums import verify
from firmware_io.instruments.framing import LINE_ENDS, Framing
from firmware_io.instruments.instrument import FrameError, Instrument, capped
from firmware_io.instruments.settings import ProtocolSettings
from firmware_io.instruments.units import mor_from_extinction
from firmware_io.readings import Reading, Values, checked_reading

_TOP_M = 99_990
_DISTANCE = r"\d{1,3}\.\d{2,3} ?KM|\d{1,6} ?M"
_FIELDS = {
    "period": r"(?P<period>\d{3,4})",
    "mor": rf"(?P<mor>{_DISTANCE})",
    # An extinction that lost a digit would be a higher visibility, so its width is fixed.
    "mor_or_extinction": rf"(?P<mor>{_DISTANCE}|\d{{3}}\.\d\d)",
    "instant": rf"(?P<instant>{_DISTANCE})",
    "code": r"(?P<code>\d\d|XX)",
    "water": r"(?P<water>\d\d\.\d{3,4})",
    "rate": r"(?P<rate>\d{3}\.\d{3})",
    "light": r"(?P<light>[-+]\d{5})",
    "test": r"(?P<test>[OXT][OXF][OXFB])",
    "probe_test": r"(?P<test>[OXT][OXF][OXFBT])",  # a last T: the VPF-750's temperature and humidity probe
    "temperature": r"(?P<temperature>[-+]\d{2,3}\.\d)(?: ?C)?",
    "humidity": r"(?P<humidity>\d{3}) ?%",
    "light_test": r"(?P<light_test>[OXF][OXFS][OXF])",
    "type": r"(?P<type>[A-Z]{1,2}[-+]?)",
    "obstruction": r"(?P<obstruction>[A-Z]{2}|)",
    "n": r"[-+]?\d{1,6}(?:\.\d{1,4})?(?: ?C)?",
    "text": r"[-+/0-9A-Z]{0,7}",
}


def _fields(names: str) -> str:
    return "".join(rf", *+{_FIELDS.get(name, name)} *+" for name in names.split())


_LIGHT = f"(?:{_fields('ALS light light_test')})?"
_TRANSMISSOMETER_EXTINCTION = f"(?:{_fields('n')})?"
_ANALOGUE_INPUTS = r"(?:,? *+EXT: ?\d{4}(?:, ?\d{4}){3})?"  # of the weather station module
_VPF_OPTIONS = _LIGHT + _ANALOGUE_INPUTS
_LAYOUTS = [
    re.compile(f"{header}{_fields(names)}{tail}$".encode())
    for header, names, tail in (
        ("SWS050", "n period mor code n test", _TRANSMISSOMETER_EXTINCTION + _LIGHT),
        ("SWS[12]00", "n period mor water code n instant test", _TRANSMISSOMETER_EXTINCTION + _LIGHT),
        (
            "SWS250",
            "n period mor code text text text text rate instant n n n n light test n n light_test",
            "",
        ),
        (r"CP\d\d", "mor_or_extinction test", _VPF_OPTIONS),
        (r"VS\d\d", "mor_or_extinction test n n n n n n n n n n", _VPF_OPTIONS),
        (r"CP\d\d", "code mor_or_extinction n n test", _VPF_OPTIONS),
        (r"PW\d\d", "period n mor type obstruction n water n n n n n n n test n", _VPF_OPTIONS),
        ("CP", "n code mor n temperature probe_test light light_test", ""),
        (
            "VPF750",
            "n period mor code text text text text rate instant n n temperature humidity n "
            "light probe_test n light_test",
            "",
        ),
    )
]
_STAMP = rb"\d\d/\d\d/\d\d,\d\d:\d\d:\d\d,"
_OPENING = rb"(?:%s)?(?:SWS\d|CP[\d,]|VS\d|VPF7|PW\d)" % _STAMP
_BANNER = b"Biral Sensor Startup"
# There is no start byte, but a message is known by its first word, which lets it follow noise.
_START = rb"(?=[:SCVPB]|\d\d/)(?:(?=:\d\d%s)|(?<!:\d\d)(?<!%s)(?=%s|%s))" % (
    _OPENING,
    _STAMP,
    _OPENING,
    _BANNER,
)
_CONTROL_BYTES = (8, 10, 13, 17, 18, 19, 20, 33)
_FAULTS = (
    (0, b"T", "the sensor is in test mode"),
    (1, b"F", "the windows are too dirty: clean them"),
    (2, b"X", "the self-test found a fault"),
    (2, b"FB", "a receiver is flooded with light"),
)


def _sum_byte(text: bytes) -> bytes:
    total = sum(text) % 128
    return bytes([127 - total if total in _CONTROL_BYTES else total])


def _negated_sum(text: bytes) -> bytes:
    return b"%02X" % (-sum(text) % 256)


class Biral(Instrument):
    framing = Framing(_START, LINE_ENDS, 512)
    can_be_spliced = True

    def __init__(self, settings: ProtocolSettings) -> None:
        super().__init__(settings)
        self.address = self.address and self.address.zfill(2)
        self._last_fields: dict[re.Pattern[bytes], dict[str, bytes]] = {}

    def address_of(self, frame: bytes) -> bytes | None:
        return frame[1:3] if frame.startswith(b":") else None

    def decode(self, frame: bytes) -> Reading:
        if frame.startswith(_BANNER):
            return Reading({})
        if frame.startswith(b":"):
            verify(frame[-2:], _negated_sum(frame[1:-2]))
            frame = frame[3:-2]
        elif self.address:
            raise FrameError("the address is missing")
        elif self.settings.checksum:
            if frame[-1:] != _sum_byte(frame[:-1]):
                raise FrameError("the checksum is wrong", "checksum")
            frame = frame[:-1]
        for layout in _LAYOUTS:
            if match := layout.search(frame):  # a date and time may come first
                fields = match.groupdict()
                last, self._last_fields[layout] = self._last_fields.get(layout), fields
                if last:
                    _check_widths(last, fields)
                return _reading(fields)
        raise FrameError("the fields fit no message")

    def _wrapped(self, text: bytes) -> bytes:
        if self.address:
            text = b":" + self.address + text + _negated_sum(self.address + text)
        return text + b"\r\n"

    def polls(self) -> list[bytes]:
        return [self._wrapped(b"D?")]

    def encode(self, values: Values) -> bytes:
        """An SWS-200 set to report in metres."""
        mor_m = capped(values.get("mor_1min_m"), _TOP_M)
        mor = f"{mor_m or 0:05.0f} M"
        water_mm = (values.get("precipitation_mm_h") or 0) / 60
        code = present_weather.simulated_wmo_code(values)
        line = (
            f"SWS200,001,060,{mor},{water_mm:06.3f},{code:02},+10.0 C,{mor},XO{'X' if mor_m is None else 'O'}"
        )
        if (luminance := capped(values.get("luminance_cd_m2"), 40_000)) is not None:
            line += f",ALS,{luminance:+06.0f},XOO"
        text = line.encode()
        return self._wrapped(text + _sum_byte(text) if self.settings.checksum and not self.address else text)


def _check_widths(last: dict[str, bytes], fields: dict[str, bytes]) -> None:
    """Widths differ between sensors, so only the frame before shows that 00.42 KM was sent as 00.142 KM."""
    if len(fields.get("period", b"")) < len(last.get("period", b"")):
        raise FrameError("the averaging time has lost a digit", "cut")
    for name in ("mor", "instant"):
        if name in fields and len(fields[name]) != len(last[name]):
            before, now = (each[name].rstrip(b" KM").partition(b".") for each in (last, fields))
            if (len(before[2]), len(now[2])) == (3, 2):
                raise FrameError("the visibility has lost a digit", "cut")
            if not before[1] and len(before[0]) < len(now[0]) == 6:
                raise FrameError("the visibility has gained a digit")


def _metres(field: bytes) -> float | None:
    if field.endswith(b"KM"):
        return round(float(field[:-2]) * 1000, 1)
    return float(field[:-1]) if field.endswith(b"M") else mor_from_extinction(float(field), _TOP_M)


def _reading(fields: dict[str, bytes]) -> Reading:
    period_s = int(fields.get("period", 60)) or 60
    values: dict[str, float | None] = {"mor_1min_m": _metres(fields["mor"])}
    warnings = []
    if period_s > 60 and "instant" in fields:
        values["mor_1min_m"] = _metres(fields["instant"])
    elif period_s > 60:
        warnings.append(f"the sensor averages over {period_s} s, so fog shows late: set it to 60 s")
    if "rate" in fields:
        values["precipitation_mm_h"] = float(fields["rate"])
    elif fields.get("water") not in (None, b"99.999"):  # the SWS-100's filler
        values["precipitation_mm_h"] = round(float(fields["water"]) * 3600 / period_s, 2)
    if fields.get("light") not in (None, b"+99999") and fields["light_test"] != b"FFF":  # not fitted
        is_good = fields["light_test"][1:] in (b"OO", b"XO")
        values["luminance_cd_m2"] = max(float(fields["light"]), 0) if is_good else None
        if fields["light_test"][1:] != b"OO":
            warnings.append("the luminance meter is dirty, saturated or at fault")
    if "type" in fields:
        kind = fields["type"]
        weather = present_weather.from_metar_text(kind[2:] + kind[:2] + b" " + fields["obstruction"])
    else:
        weather = present_weather.from_wmo_code(fields.get("code", b""))
    test = fields["test"]
    if test[1:2] == b"X":
        warnings.append("the windows are getting dirty: clean them")
    if "temperature" in fields:  # only the VPF-750 has a probe in the free air
        has_failed = test.endswith(b"T")
        for name, quantity in (("temperature", "temperature_c"), ("humidity", "humidity_pct")):
            if name in fields:
                values[quantity] = None if has_failed else float(fields[name])
        if has_failed:
            warnings.append("the temperature and humidity probe has failed")
    fault = ", ".join(text for place, letters, text in _FAULTS if test[place] in letters)
    return checked_reading(values, weather, tuple(warnings), fault or None)
