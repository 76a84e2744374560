"""The case library, and how it is stored in a site's bundle."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from edge.errors import UserError
from edge.nowcast.bundle import Bundle, BundleError
from edge.nowcast.features.resolution import ObservationResolution
from edge.nowcast.model.manifest import STORED_NAMES
from edge.nowcast.outlook.results import HOURS
from edge.nowcast.outlook.series import ROWS, SCALES, Hourly

HEADER_MEMBER = "analog/library.json"
# One for each series, because unpacking a member briefly takes three times its size.
_ARRAY_MEMBERS = [f"analog/{name}" for name in ("visibility_m", "ceiling_m", *SCALES)]
FORMAT_VERSION = 1
MAX_HOURS = 40 * 8766
PAST_HOURS = 12


class Element(Struct, frozen=True, array_like=True):
    """One comparison between two cases. Their similarity in it is exp(−|difference| / width)."""

    series: str
    hour: Annotated[int, Meta(ge=-PAST_HOURS, le=HOURS)]  # from time zero
    width: Annotated[float, Meta(ge=1e-3)]

    def __post_init__(self) -> None:
        if self.series not in ROWS:
            raise UserError(f"no series {self.series!r}")

    @property
    def is_hint(self) -> bool:
        """Of the hours to come only the sun is known beforehand."""
        return self.hour > 0 and self.series != "daylight"


class _Version(Struct):
    format_version: int


class _Header(_Version, rename=STORED_NAMES):
    first_s: Annotated[int, Meta(ge=-(10**10), le=10**11)]
    hours: Annotated[int, Meta(gt=PAST_HOURS + HOURS, le=MAX_HOURS)]
    resolution: ObservationResolution
    elements: Annotated[tuple[Element, ...], Meta(min_length=1, max_length=200)]


@dataclass(frozen=True)
class Library:
    """Every hour is the time zero of one case, with the 12 hours before it and the 12 after."""

    hourly: Hourly
    resolution: ObservationResolution
    elements: tuple[Element, ...]

    def members(self) -> dict[str, bytes]:
        hourly = self.hourly
        header = _Header(FORMAT_VERSION, hourly.first_s, len(hourly), self.resolution, self.elements)
        rows = (*hourly.metres.astype("<u2"), *hourly.codes)
        arrays = {name: row.tobytes() for name, row in zip(_ARRAY_MEMBERS, rows, strict=True)}
        return {HEADER_MEMBER: msgspec.json.encode(header), **arrays}


def unpack_library(read: Callable[[str], bytes]) -> Library:
    """From a function that gives each member."""
    text = read(HEADER_MEMBER)
    try:
        version = msgspec.json.decode(text, type=_Version).format_version
        if version > FORMAT_VERSION:
            raise UserError(
                f"it has format {version}, and this release reads up to {FORMAT_VERSION}: upgrade"
            )
        header = msgspec.json.decode(text, type=_Header)
        metres, codes = (
            np.empty((2, header.hours), np.uint16),
            np.empty((len(SCALES), header.hours), np.uint8),
        )
        for name, row in zip(_ARRAY_MEMBERS, (*metres, *codes), strict=True):
            row[:] = np.frombuffer(read(name), row.dtype.newbyteorder("<")).reshape(header.hours)
    except (ValueError, RecursionError) as invalid:
        raise BundleError(f"the model's case library cannot be read ({invalid})") from None
    return Library(Hourly(header.first_s, codes, metres), header.resolution, header.elements)


def read_library(bundle: Bundle) -> Library | None:
    return unpack_library(bundle.read) if bundle.has(HEADER_MEMBER) else None
