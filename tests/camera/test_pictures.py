import struct
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camera.errors import CameraError
from camera.pictures import MAX_BYTES, decode, picture_size

PIXELS = np.random.default_rng(0).integers(0, 255, (80, 120, 3), np.uint8)
ENCODED = {suffix: cv2.imencode(suffix, PIXELS)[1].tobytes() for suffix in (".jpg", ".png", ".bmp")}
ENCODED["progressive"] = cv2.imencode(".jpg", PIXELS, (cv2.IMWRITE_JPEG_PROGRESSIVE, 1))[1].tobytes()


@pytest.mark.parametrize("kind", ENCODED)
def test_the_header_gives_the_size(kind):
    assert picture_size(ENCODED[kind]) == (120, 80)
    assert decode(ENCODED[kind], 60).shape == (40, 60)


def test_huge_pictures_are_refused_before_decoding(monkeypatch):
    monkeypatch.delattr(cv2, "imdecode")
    jpeg, png = ENCODED[".jpg"], ENCODED[".png"]
    at = jpeg.index(b"\xff\xc0") + 5
    for huge in (
        jpeg[:at] + struct.pack(">HH", 30_000, 30_000) + jpeg[at + 4 :],
        png[:16] + struct.pack(">II", 30_000, 30_000) + png[24:],
    ):
        with pytest.raises(CameraError, match="30000x30000"):
            decode(huge)
    with pytest.raises(CameraError, match="larger than"):
        decode(jpeg + bytes(MAX_BYTES))


@given(st.sampled_from(sorted(ENCODED)), st.integers(0, 200), st.binary(max_size=8), st.integers(0, 40_000))
def test_a_damaged_picture_is_refused_or_has_the_size_that_was_checked(kind, at, junk, length):
    damaged = (ENCODED[kind][:at] + junk + ENCODED[kind][at + len(junk) :])[:length]
    with suppress(CameraError):
        assert decode(damaged).shape[::-1] == picture_size(damaged)
