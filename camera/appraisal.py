"""Whether measuring can use each box of a view, by day and by night. It asks the references themselves."""

from msgspec import Struct

from camera.settings import View
from camera.vision.frame import Shift
from camera.vision.references import Reference, load_references

_NO_DAY_REFERENCE = "The view has no daytime reference."
_NO_NIGHT_REFERENCE = "The view has no night reference, so a missing lamp will not count as fog."
_IN_THE_SKY = (
    "What shows in the box does not stand on the ground. It seems to be a cloud, or dirt on the window."
)
_NO_PATTERN = "The box holds no pattern: include an outline, such as a roof against the sky."
_NO_LAMP = "No lamp shows in the box in any night reference."


class BoxAppraisal(Struct, frozen=True):
    """Each problem is a sentence. With none, the landmark can be both seen and hidden in that light.

    The landmark's own `day` and `night` settings are left to the caller.
    """

    day_problem: str | None
    night_problem: str | None


class ReferenceAppraisal(Struct, frozen=True):
    night: bool
    shift_px: Shift  # add this to a box to find its place in this reference


class Appraisal(Struct, frozen=True):
    boxes: list[BoxAppraisal]  # in the order of the view's landmarks
    references: list[ReferenceAppraisal]


def appraise(view: View) -> Appraisal:
    """Raises CameraError or OSError if a reference cannot be used, or a box reaches outside it."""
    _, references = load_references(view)
    days, nights = ([r for r in references if r.night == night] for night in (False, True))
    return Appraisal(
        [
            BoxAppraisal(_day_problem(days, index), _night_problem(nights, index))
            for index in range(len(view.landmark))
        ],
        [ReferenceAppraisal(reference.night, reference.shift) for reference in references],
    )


def _day_problem(references: list[Reference], index: int) -> str | None:
    if not references:
        return _NO_DAY_REFERENCE
    if any(reference.patterns.usable[index] for reference in references):
        return None
    return _IN_THE_SKY if any(index in reference.floating for reference in references) else _NO_PATTERN


def _night_problem(references: list[Reference], index: int) -> str | None:
    if not references:
        return _NO_NIGHT_REFERENCE
    return None if any(reference.lamps[index] for reference in references) else _NO_LAMP
