"""Vaisala LT31 transmissometer, which frames its messages as the FS11 does.

<SOH>LT1<STX>VIS  1250.0 AL 00000000000000000000 BL 00800 AL 0<ETX>cccc<EOT><CR><LF>
"""

from firmware_io.instruments.fs11 import STATUS_OK, Fs11, SensorStatus, letter_status
from firmware_io.instruments.instrument import FrameError, capped, slashed
from firmware_io.readings import Values

# Places in the 20 status characters. Those of the parts are letters; the others are hex digits.
_MOR_STATUS = 1
_FROM_SCATTER_SENSOR, _NOT_VALID = 4, 8  # the bits 1 and 2 only mark the ends of the range
_MEASURING_PARTS = {0: "instrument", 8: "transmitter", 13: "receiver"}
_SCATTER_SENSOR = 19
_DETAILS = {2: "the power supply needs attention", 5: "the alignment is poor or under way"}


class Lt31(Fs11):
    prefix = b"LT"
    top_m = 15_000

    def _visibility_status(self, status: bytes) -> SensorStatus:
        if len(status) != 20:
            return super()._visibility_status(status)
        if not status.strip(b"0"):
            return STATUS_OK
        places = {place: bytes([code]) for place, code in enumerate(status) if code not in b"0X"}
        try:
            mor_status = int(places.pop(_MOR_STATUS, b"0"), 16)
        except ValueError:
            raise FrameError("the status of the MOR is not a hex digit") from None
        warnings: list[str] = []
        faults = []
        for place, code in places.items():
            if place in _MEASURING_PARTS or place == _SCATTER_SENSOR:
                lesser, fault = letter_status(_MEASURING_PARTS.get(place, "scatter sensor"), code)
                warnings += lesser
                # The scatter sensor calibrates the transmissometer, and stands in when that has failed.
                if fault and (place == _SCATTER_SENSOR) == bool(mor_status & _FROM_SCATTER_SENSOR):
                    faults.append(fault)
                elif fault:
                    warnings.append(fault)
            else:
                warnings.append(_DETAILS.get(place, f"status character {place + 1} is {chr(code[0])}"))
        if mor_status & _FROM_SCATTER_SENSOR:
            warnings.append("the MOR comes from the scatter sensor, as the transmissometer has failed")
        if mor_status & _NOT_VALID:
            faults.append("the MOR is not valid")
        return tuple(warnings), ", ".join(faults) or None

    def _body(self, values: Values) -> str:
        if self.settings.message == 4:
            return self._message(5, values)
        mor = slashed(capped(values.get("mor_1min_m"), self.top_m), 7, 1)
        light = slashed(capped(values.get("luminance_cd_m2"), 99_999), 5, fill="0")
        body = f"VIS {mor} AL {0:020} BL {light} AL 0"
        if self.settings.message == 1:
            return body
        rate = slashed(values.get("precipitation_mm_h"), 6, 2)
        return f"{body} WMO // WMO15M // WMO60M // RN1M {rate} RNSUM ////// SNSUM //// TMP ///// AL 0"
