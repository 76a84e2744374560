"""Coverage-guided fuzzing of every decoder: `python -m tests.firmware_io.fuzz CORPUS -max_total_time=120`.

Needs `pip install atheris`. `check` is also run by the ordinary tests.
"""

import math
import sys
from binascii import crc_hqx
from pathlib import Path


def sealed(settings, data):
    """`data` in this driver's frame with a right checksum, which no fuzzer would find by itself."""
    from firmware_io.instruments import checksums, wxt

    if settings.driver in ("fs11", "lt31", "cl31"):
        return b"\x01" + data + b"\x03" + checksums.vaisala_crc(data + b"\x03") + b"\x04"
    if settings.driver == "campbell":
        return b"\x02%s %04X\x03" % (data, crc_hqx(data, 0))
    if settings.driver == "nmea":
        return b"$" + data + b"*" + checksums.xor_sum(data) + b"\r\n"
    if settings.driver == "gill":
        return b"\x02" + data + b"\x03" + checksums.xor_sum(data) + b"\r\n"
    if settings.driver == "wxt" and settings.checksum:
        return data + wxt.crc(data) + b"\r\n"
    return data


def unsealed(settings, frame):
    """The reverse of `sealed`, for one frame."""
    head, tail = {
        "fs11": (1, 8),
        "lt31": (1, 8),
        "cl31": (1, 8),
        "campbell": (1, 8),
        "nmea": (1, 5),
        "gill": (1, 5),
    }.get(settings.driver, (0, 5 if settings.driver == "wxt" and settings.checksum else 0))
    return frame[head : len(frame) - tail]


def check(settings, data):
    """No bytes raise, give an impossible value, read differently when split, or spoil what follows."""
    import msgspec

    from tests.support.wire import frame, readings, results

    data = sealed(settings, data)
    found = readings(settings, data)
    msgspec.json.encode(results(settings, data))
    for reading in found:
        for name, value in reading.values.items():
            assert value is None or math.isfinite(value) or name == "ceiling_m"
            assert value is None or not name.startswith("mor_") or 0 <= value <= 200_000
        assert not reading.fault or set(reading.values.values()) <= {None}
        assert not (settings.measures_visibility and reading.values) or "mor_1min_m" in reading.values
    assert readings(settings, data[: len(data) // 2], data[len(data) // 2 :]) == found
    good = frame(settings)
    assert readings(settings, data, good, good)[-1] == readings(settings, good)[-1]


def main():
    import atheris

    with atheris.instrument_imports(include=["firmware_io"]):
        from tests.support.wire import VARIANTS, frame
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for index, settings in enumerate(VARIANTS):
        (corpus / f"seed{index}").write_bytes(bytes([index]) + unsealed(settings, frame(settings)))
    atheris.Setup(sys.argv, lambda data: check(VARIANTS[sum(data[:1]) % len(VARIANTS)], data[1:]))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
