"""References for other light and other seasons, learned while sensor and camera agree that it is clear.

A frame is kept only from the middle of an hour of such agreement, so the first veil of a slow fog is dropped
with the fog. The camera's result is always measured against the configured references, never against learned
ones, so they cannot grow hazier one after another.
"""

import logging
import time
import zlib
from pathlib import Path

import msgspec

from camera.errors import CameraError
from camera.files import write_state_file
from camera.pictures import encode_jpeg
from camera.results import Light
from camera.vision.frame import Frame, Layout, Shift
from camera.vision.references import Reference

FORMAT_VERSION = 1
CLEAR_SENSOR_M = 9000
CLEAR_BEFORE_AND_AFTER_S = 1800
RENEWAL_S = 14 * 86_400
_LIGHTS = ("morning", "noon", "evening", "twilight", "night")

log = logging.getLogger(__name__)


class Learned(msgspec.Struct, frozen=True):
    version: int
    survey: int  # a checksum of the first reference and the boxes that it was checked against
    time_s: float
    shift: Shift
    without: list[int]
    jpeg: bytes


def light_slot(light: Light, sun_elevation_deg: float, sun_azimuth_deg: float) -> str:
    if light != "day":
        return light
    return "noon" if sun_elevation_deg > 25 else "morning" if sun_azimuth_deg < 180 else "evening"


class LearnedReferences:
    """One file for each of five kinds of light in each quarter of the year."""

    def __init__(
        self, directory: Path, direction: str, layout: Layout, first: Reference, floating: set[int]
    ) -> None:
        """`floating` are the boxes that hold only dirt or cloud in the configured references."""
        self._directory = directory
        self._direction = direction
        self._layout = layout
        self._survey = zlib.crc32(layout.boxes.tobytes(), zlib.crc32(first.thumbnail.tobytes()))
        self._floating = floating
        self._quarter: int | None = None
        self._references: dict[str, Reference] = {}
        self._learned_s: dict[str, float] = {}
        self._clear_span_s: tuple[float, float] | None = None
        self._candidate: tuple[str, Learned] | None = None

    def at(self, time_s: float) -> list[Reference]:
        """This quarter's references or, for a light that has none yet, an earlier quarter's."""
        quarter = time.gmtime(time_s).tm_mon % 12 // 3  # December to February is 0
        if quarter != self._quarter:
            self._quarter, self._references, self._learned_s, self._candidate = quarter, {}, {}, None
            for slot in _LIGHTS:
                for age in range(4):
                    if learned := self._load(slot, (quarter - age) % 4):
                        self._learned_s[slot] = learned.time_s if age == 0 else -RENEWAL_S
                        break
        return list(self._references.values())

    def wants(self, slot: str, time_s: float) -> bool:
        return abs(time_s - self._learned_s.get(slot, -RENEWAL_S)) >= RENEWAL_S

    def interrupt(self) -> None:
        """It is not known to be clear."""
        self._clear_span_s = self._candidate = None

    def offer(self, frame: Frame, shift: Shift, without: list[int], slot: str, time_s: float) -> None:
        """A frame in which sensor and camera agree that it is clear."""
        if self._clear_span_s and not 0 <= time_s - self._clear_span_s[1] <= CLEAR_BEFORE_AND_AFTER_S:
            self.interrupt()
        since_s = self._clear_span_s[0] if self._clear_span_s else time_s
        self._clear_span_s = since_s, time_s
        if self._candidate is None:
            if time_s - since_s >= CLEAR_BEFORE_AND_AFTER_S and self.wants(slot, time_s):
                jpeg = encode_jpeg(frame.grey, quality=95)
                self._candidate = slot, Learned(FORMAT_VERSION, self._survey, time_s, shift, without, jpeg)
        elif time_s - self._candidate[1].time_s >= CLEAR_BEFORE_AND_AFTER_S:
            self._keep(*self._candidate)
            self._candidate = None

    def _path(self, slot: str, quarter: int | None) -> Path:
        return self._directory / f"{self._direction}-{quarter}-{slot}.reference"

    def _adopt(self, slot: str, learned: Learned) -> None:
        frame = Frame(learned.jpeg, self._layout)
        self._references[slot] = Reference(
            frame, learned.shift, night=slot == "night", without=learned.without
        )
        self._references[slot].drop_floating(self._floating)

    def _load(self, slot: str, quarter: int) -> Learned | None:
        path = self._path(slot, quarter)
        try:
            learned = msgspec.msgpack.decode(path.read_bytes(), type=Learned)
            if (learned.version, learned.survey) != (FORMAT_VERSION, self._survey):
                return None
            self._adopt(slot, learned)
        except FileNotFoundError:
            return None
        except (OSError, CameraError, IndexError, UnicodeDecodeError, msgspec.DecodeError) as damage:
            log.warning("ignoring the learned reference %s: %s", path, damage)
            return None
        return learned

    def _keep(self, slot: str, learned: Learned) -> None:
        self._adopt(slot, learned)
        self._learned_s[slot] = learned.time_s
        path = self._path(slot, self._quarter)
        try:
            write_state_file(path, msgspec.msgpack.encode(learned))
        except OSError as failure:
            log.warning("the learned reference %s is kept in memory only: %s", path, failure)
