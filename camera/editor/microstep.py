"""Landmarks from the XML of MicroStep-MIS Remote Observer."""

import math
from typing import NamedTuple
from xml.etree import ElementTree

import msgspec

from camera.errors import CameraError
from camera.settings import MIN_BOX_PX, Landmark

MAX_XML_BYTES = 4 * 2**20
_HALF_BOX = (1 / 80, 1 / 60)  # of the frame's width and height: 48 by 36 pixels in full HD
_POINTS_TOWARDS = {"bottom": (0, 1), "top": (0, -1), "left": (-1, 0), "right": (1, 0)}


class Marker(NamedTuple):
    """`x` and `y` are the tip of an arrow, which stops just short of the object."""

    name: str
    distance_m: float
    x: float
    y: float
    towards: tuple[int, int]
    day: bool
    night: bool

    def landmark(self, marked_size: tuple[int, int], reference_size: tuple[int, int]) -> Landmark:
        if not (0 <= self.x <= marked_size[0] and 0 <= self.y <= marked_size[1]):
            raise CameraError(
                f"marker {self.name!r} at {self.x:.0f}, {self.y:.0f} lies outside a frame of "
                f"{marked_size[0]}x{marked_size[1]}: give the size that it was placed on with --frame-size"
            )
        spans = []
        for axis, tip in enumerate((self.x, self.y)):
            size = reference_size[axis]
            half = max(round(size * _HALF_BOX[axis]), MIN_BOX_PX)
            centre = round(tip * size / marked_size[axis] + self.towards[axis] * half / 2)
            centre = min(max(centre, half), size - half)
            spans.append((centre - half, centre + half))
        (x0, x1), (y0, y1) = spans
        fields = {"name": self.name, "distance_m": self.distance_m, "day": self.day, "night": self.night}
        try:
            return msgspec.convert(fields | {"box": (x0, y0, x1, y1)}, Landmark)
        except msgspec.ValidationError as mistake:
            raise CameraError(f"marker {self.name!r}: {mistake}") from None


def read_markers(xml: bytes) -> dict[float, list[Marker]]:
    """The markers of each azimuth, nearest first."""
    if len(xml) > MAX_XML_BYTES:
        raise CameraError(f"larger than the {MAX_XML_BYTES >> 20} MB that a landmark file may be")
    try:
        root = ElementTree.fromstring(xml)
    except (ElementTree.ParseError, LookupError, ValueError) as mistake:  # the last two: its encoding
        raise CameraError(f"not well-formed XML: {mistake}") from None
    markers: dict[float, list[Marker]] = {}
    for point in root.iterfind("*[@azimuth]"):
        azimuth_deg = _number(point, "azimuth", "a view") % 360
        markers.setdefault(azimuth_deg, []).extend(map(_marker, point.iterfind("{*}labels/*")))
    if not any(markers.values()):
        raise CameraError("no landmarks: expected <x azimuth=...> with <labels>, as Remote Observer saves it")
    return {
        azimuth: sorted(found, key=lambda marker: marker.distance_m) for azimuth, found in markers.items()
    }


def _marker(label: ElementTree.Element) -> Marker:
    name = " ".join(label.get("label", "").split()) or "unnamed"
    owner = f"marker {name!r}"
    distance = label.find("{*}dist")
    if distance is None:
        raise CameraError(f"{owner} has no <dist>: give it a distance")
    types = {(kind.text or "").strip().upper() for kind in label.iterfind("{*}types/*")}
    night = "LABEL_TYPE_NIGHT" in types
    return Marker(
        name,
        _number(distance, "value", owner),
        _number(label, "x", owner),
        _number(label, "y", owner),
        _POINTS_TOWARDS.get(label.get("arrowPosition", "").lower(), (0, 0)),
        day="LABEL_TYPE_DAY" in types or not night,
        night=night,
    )


def _number(element: ElementTree.Element, attribute: str, owner: str) -> float:
    text = element.get(attribute, "")
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise CameraError(f"{owner} has {attribute}={text[:40]!r}: expected a number like 1200.5")
