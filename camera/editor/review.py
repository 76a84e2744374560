"""The editor's judgement of a view while it is edited, by day and by night."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from camera.appraisal import ReferenceAppraisal, appraise
from camera.editor.distances import read_distance
from camera.editor.survey import candidate_boxes, distance_gaps, pattern_warnings, shape_warnings
from camera.errors import CameraError
from camera.pictures import picture_size, read_picture
from camera.settings import Box, Landmark, View

_SUGGESTIONS = 20
_OUTSIDE = "The box must lie inside the picture."

# `unused` is no fault: the landmark is not meant for that light.
Quality = Literal["good", "poor", "unused", "unchecked"]


class Mark(Struct, frozen=True):
    """A landmark as it stands in the form."""

    name: str
    distance: str
    box: Box
    day: bool
    night: bool | None
    origin: int | None = None


class Draft(Struct, frozen=True):
    camera: str
    marks: Annotated[list[Mark], Meta(max_length=200)]
    revision: str = ""


class Verdict(Struct):
    distance_m: float | None = None
    bearing_deg: float | None = None  # if the distance is from coordinates
    distance_problem: str | None = None
    day: Quality = "unchecked"
    night: Quality = "unchecked"
    warnings: list[str] = []


class Cover(Struct):
    gaps_m: list[tuple[float, float | None]]
    advice: str


class Review(Struct):
    marks: list[Verdict]
    references: list[ReferenceAppraisal | None]  # None for a missing file
    day: Cover
    night: Cover
    problem: str | None  # with the references


class _Faults(NamedTuple):
    shape: list[str]
    day: list[str]
    night: list[str]


def review(view: View, draft: Draft) -> Review:
    verdicts = [_with_distance(mark, draft.camera, view) for mark in draft.marks]
    missing = [path for path in view.reference if not path.is_file()]
    problem = missing_reference(missing[0]) if missing else None
    references: dict[Path, ReferenceAppraisal] = {}
    try:
        faults, references = _judge(view, [mark.box for mark in draft.marks])
    except (CameraError, OSError) as failure:
        problem = problem or str(failure)
    else:
        for mark, verdict, found in zip(draft.marks, verdicts, faults, strict=True):
            _grade(mark, verdict, found)
    covers = []
    for night in (False, True):
        good_m = [v.distance_m for v in verdicts if v.distance_m and (v.night if night else v.day) == "good"]
        cover = Cover(*distance_gaps(good_m))
        if references and all(reference.night != night for reference in references.values()):
            cover.advice = (
                f"This view has no reference for the {'night' if night else 'day'}. "
                "Capture one in clear air with “fogwatch camera capture --add”."
            )
        covers.append(cover)
    return Review(verdicts, [references.get(path) for path in view.reference], covers[0], covers[1], problem)


def suggest(view: View, index: int, drawn: Sequence[Box]) -> list[Box]:
    """Good boxes for the light of that reference, best first, in the first reference's pixels.

    The boxes that are `drawn` already help to align the reference.
    """
    path = view.reference[index]
    reference = _judge(view, drawn)[1][path]
    size = picture_size(read_picture(view.reference[0]))
    boxes = candidate_boxes(read_picture(path), size, reference.shift_px, 2 * _SUGGESTIONS)
    return [
        box
        for box, faults in zip(boxes, _judge(view, boxes)[0], strict=True)
        if not (faults.shape or (faults.night if reference.night else faults.day))
    ][:_SUGGESTIONS]


def missing_reference(path: Path) -> str:
    return f"The reference {path} is missing. Put a clear frame there, or run “fogwatch camera capture”."


def _with_distance(mark: Mark, camera: str, view: View) -> Verdict:
    try:
        distance = read_distance(mark.distance, camera, view.bearing_deg)
    except CameraError as mistake:
        return Verdict(distance_problem=str(mistake))
    return Verdict(distance.metres, distance.bearing_deg)


def _grade(mark: Mark, verdict: Verdict, faults: _Faults) -> None:
    # With `night` left out, the landmark is used at night only if a lamp shows.
    at_night = not faults.night if mark.night is None and mark.day else mark.night is not False
    verdict.day = "unused" if not mark.day else "poor" if faults.shape or faults.day else "good"
    verdict.night = "unused" if not at_night else "poor" if faults.shape or faults.night else "good"
    verdict.warnings = [*faults.shape, *(faults.day if mark.day else ()), *(faults.night if at_night else ())]


def _judge(view: View, boxes: Sequence[Box]) -> tuple[list[_Faults], dict[Path, ReferenceAppraisal]]:
    first, *others = view.reference
    paths = first, *(path for path in others if path.is_file())
    return _judged(view.direction, paths, tuple(path.stat().st_mtime_ns for path in paths), tuple(boxes))


@lru_cache(maxsize=64)  # so that typing a name or a distance decodes no picture
def _judged(
    direction: str, paths: tuple[Path, ...], _modified_ns: tuple[int, ...], boxes: tuple[Box, ...]
) -> tuple[list[_Faults], dict[Path, ReferenceAppraisal]]:
    size = picture_size(read_picture(paths[0]))
    inside = [box for box in boxes if min(box) >= 0 and box[2] <= size[0] and box[3] <= size[1]]
    landmarks = [Landmark(name="box", distance_m=1, box=box) for box in inside]
    appraisal = appraise(View(direction=direction, azimuth_deg=0, reference=list(paths), landmark=landmarks))
    references = dict(zip(paths, appraisal.references, strict=True))
    by_day = next((path for path in paths if not references[path].night), None)
    patterns: list[list[str]] = [[] for _ in inside]
    if by_day and inside:
        patterns = pattern_warnings(read_picture(by_day), size, references[by_day].shift_px, inside)
    faults = {
        box: _Faults(
            shape_warnings(box, size),
            [found.day_problem] if found.day_problem else warnings,
            [found.night_problem] if found.night_problem else [],
        )
        for box, found, warnings in zip(inside, appraisal.boxes, patterns, strict=True)
    }
    return [faults.get(box, _Faults([_OUTSIDE], [], [])) for box in boxes], references
