"""Encoded pictures to pixels, within limits that are checked before anything is decoded."""

import struct
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from camera.errors import CameraError

Pixels = NDArray[Any]  # 8-bit, grey or BGR
Floats = NDArray[Any]

GAMMA = 2.2  # grey levels to this power are proportional to light
MAX_BYTES = 32 * 2**20
MAX_PIXELS = 40_000_000
MIN_SIDE_PX = 64
_MAX_JPEG_SEGMENTS = 1000
_GREY = {
    1: cv2.IMREAD_GRAYSCALE,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}
_COLOUR = {
    1: cv2.IMREAD_COLOR,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}

cv2.setNumThreads(1)  # the other cores belong to the serial path


def read_picture(path: Path) -> bytes:
    """A file, or just enough of a huge one for it to be refused."""
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size or MAX_BYTES, MAX_BYTES) + 1)


def picture_size(encoded: bytes) -> tuple[int, int]:
    """Width and height from the header. Raises CameraError for what must not be decoded."""
    if len(encoded) > MAX_BYTES:
        raise CameraError(f"the picture is larger than {MAX_BYTES // 2**20} MB")
    try:
        if encoded.startswith(b"\xff\xd8"):
            width, height = _jpeg_size(encoded)
        elif encoded.startswith(b"\x89PNG\r\n\x1a\n"):
            width, height = struct.unpack_from(">II", encoded, 16)
        elif encoded.startswith(b"BM"):
            width, height = map(abs, struct.unpack_from("<ii", encoded, 18))
        else:
            raise CameraError("not a JPEG, PNG or BMP picture")
    except struct.error:
        raise CameraError("the picture is cut short") from None
    if width * height > MAX_PIXELS or min(width, height) < MIN_SIDE_PX or not 1 / 16 < width / height < 16:
        raise CameraError(
            f"the picture is {width}x{height}; it must have at least {MIN_SIDE_PX} pixels each way, "
            f"at most {MAX_PIXELS // 10**6} million in all, and sides in a ratio under 16"
        )
    return width, height


def decode(encoded: bytes, min_width_px: float = np.inf, *, colour: bool = False) -> Pixels:
    """Decode at the smallest of the sizes 1, 1/2, 1/4 and 1/8 that is at least so wide."""
    width, _ = picture_size(encoded)
    reduction = max((factor for factor in _GREY if width / factor > min_width_px - 1), default=1)
    pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), (_COLOUR if colour else _GREY)[reduction])
    if pixels is None:
        raise CameraError("the picture is damaged or cut short")
    return pixels


def resized(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    if pixels.shape[1::-1] == size:
        return pixels
    # Area averaging is fast only when it halves.
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = halved(pixels)
    return pixels if pixels.shape[1::-1] == size else cv2.resize(pixels, size)


def halved(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
    return cv2.resize(pixels[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def encode_jpeg(pixels: Pixels, quality: int) -> bytes:
    return cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def _jpeg_size(encoded: bytes) -> tuple[int, int]:
    offset = 2
    for _ in range(_MAX_JPEG_SEGMENTS):
        lead, marker, length = struct.unpack_from(">BBH", encoded, offset)
        if lead != 0xFF or marker == 0xFF:  # padding, which decoders skip too
            offset += 1
        elif 0xC0 <= marker <= 0xCF and marker not in (0xC4, 0xC8, 0xCC):  # a start of frame
            height, width = struct.unpack_from(">HH", encoded, offset + 5)
            return width, height
        elif marker < 0xC0 or 0xD0 <= marker <= 0xDA:
            break
        else:
            offset += 2 + length
    raise CameraError("the picture's header is damaged")
