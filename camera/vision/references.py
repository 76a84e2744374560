"""A clear picture of a view, reduced to what frames are compared with."""

from collections.abc import Collection

import cv2

from camera.errors import CameraError
from camera.pictures import Floats, Pixels, picture_size, read_picture
from camera.settings import View
from camera.vision.frame import Frame, Layout, Shift
from camera.vision.lamps import Spots
from camera.vision.patterns import Patterns
from camera.vision.registration import reference_spectrum, register
from camera.vision.sky import sky_boxes


class Reference:
    def __init__(self, frame: Frame, shift: Shift, *, night: bool, without: Collection[int] = ()) -> None:
        """`shift` is from the first reference to this one. `without` lists landmarks not to take from it."""
        layout = frame.layout
        self.shift = shift
        self.night = night
        self.thumbnail = frame.thumbnail
        self.sky_level = frame.sky_level
        self.median_level = frame.level_at(0.5)
        self.lighting = lighting(frame.thumbnail)
        self.atlas = frame.atlas(shift)
        self.patterns = Patterns(self.atlas, layout)
        self.lamps = [Spots(self.atlas[slot]).lamps() if night else [] for slot in layout.slots]
        for index in without:
            self.patterns.usable[index], self.lamps[index] = False, []
        self.aloft: set[int] = set()
        self.floating: set[int] = set()  # whose patterns are dirt or cloud
        if not night:
            self.aloft, floating = sky_boxes(frame, shift)
            self.drop_floating({index for index in floating if self.patterns.usable[index]})

    def drop_floating(self, landmarks: set[int]) -> None:
        self.floating |= landmarks
        for index in landmarks:
            self.patterns.usable[index] = False


def lighting(thumbnail: Pixels) -> Floats:
    """The broad spread of light and shade, by which the most alike reference is found."""
    return cv2.resize(cv2.blur(thumbnail, (5, 5)), (32, 24)).astype("float32")


def load_references(view: View) -> tuple[Layout, list[Reference]]:
    """The configured references. Raises CameraError or OSError, naming the file or the landmark."""
    references: list[Reference] = []
    for path in view.reference:
        try:
            encoded = read_picture(path)
            if not references:
                layout = _layout(view, picture_size(encoded))
            frame = Frame(encoded, layout)
        except CameraError as mistake:
            raise CameraError(f"reference {path} of view {view.direction}: {mistake}") from mistake
        except OSError as mistake:
            raise OSError(
                f"cannot read reference {path} of view {view.direction}: {mistake.strerror}"
            ) from mistake
        shift: Shift = (0, 0)
        if references:
            shift = register(frame, reference_spectrum(references[0].thumbnail, layout)).shift
        references.append(Reference(frame, shift, night=frame.looks_like_night))
    # Dirt may touch a mast in one picture, and a thin mast may be lost in the light of another.
    days = [reference for reference in references if not reference.night]
    floating = {
        index
        for index in set().union(*(day.floating for day in days))
        if sum(index in day.floating for day in days) >= sum(day.patterns.usable[index] for day in days)
    }
    for day in days:
        day.drop_floating(floating)
    return layout, references


def _layout(view: View, size: tuple[int, int]) -> Layout:
    for landmark in view.landmark:
        if landmark.box[2] > size[0] or landmark.box[3] > size[1]:
            raise CameraError(
                f"the box of landmark {landmark.name!r} reaches outside its {size[0]}x{size[1]} pixels; "
                "a box is [x0, y0, x1, y1] in the first reference"
            )
    return Layout(size, [landmark.box for landmark in view.landmark])
