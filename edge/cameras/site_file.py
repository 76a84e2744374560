"""Changes to the views in site.toml that leave every other line as it was."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
import tomlkit.exceptions

from camera.editor.edits import Edit
from camera.settings import COMPASS_POINTS, View
from edge.config.loading import load_config
from edge.config.tables import ConfigError
from edge.files import replacing

_VIEW = "[[camera.view]]\n"
_LANDMARK = "[[camera.view.landmark]]\n"
_SAME_BEARING_DEG = 2
_LANDMARK_DEFAULTS = {"day": True, "night": None}
_COMMENTS_AT_END = re.compile(r"(?:^[ \t]*(?:#.*)?\n)*\Z", re.MULTILINE)


@dataclass
class _Section:
    """One table as it is written: the comments above it, its header line and its keys."""

    above: str
    header: str
    body: str

    def is_a(self, header: str) -> bool:
        return tomllib.loads(self.header) == tomllib.loads(header)

    @contextmanager
    def keys(self) -> Iterator[tomlkit.TOMLDocument]:
        try:
            keys = tomlkit.parse(self.body)
        except tomlkit.exceptions.TOMLKitError as error:
            raise ConfigError(f"cannot edit the table {self.header.strip()}: {error}") from None
        yield keys
        self.body = keys.as_string()


class SiteFile:
    """Make changes, then `save`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.config = load_config(path)
        self._original = path.read_bytes()
        text = self._original.decode("utf-8-sig").replace("\r\n", "\n")
        self._sections = _split(text if text.endswith("\n") else text + "\n")
        self.views = list(self.config.camera.view) if self.config.camera else []
        if len(self._view_starts()) != len(self.views):
            raise ConfigError(
                f"{path}: write each view under a [[camera.view]] line, so that it can be edited"
            )

    def view_facing(self, bearing_deg: float) -> int:
        """The index of the view with that bearing, which is added if there is none."""
        for index, view in enumerate(self.views):
            if abs((view.bearing_deg - bearing_deg + 180) % 360 - 180) <= _SAME_BEARING_DEG:
                return index
        point, rest = divmod(bearing_deg, 22.5)
        direction = f"{bearing_deg:03.0f}" if rest else COMPASS_POINTS[int(point)]
        reference = f"references/{direction}.jpg"
        keys: dict[str, Any] = {"direction": direction, "reference": [reference]}
        if View(**keys).bearing_deg != bearing_deg:
            keys["azimuth_deg"] = bearing_deg
        starts = self._view_starts()
        place = self._landmark_places(len(starts) - 1)[-1] + 1 if starts else len(self._sections) - 1
        self._sections.insert(place, _Section("\n", _VIEW, tomlkit.dumps(keys)))
        keys["reference"] = [self._path.absolute().parent / reference]
        self.views.append(View(**keys))
        return len(self.views) - 1

    def add_reference(self, view_index: int, path: Path) -> None:
        with suppress(ValueError):
            path = path.relative_to(self._path.absolute().parent)
        with self._sections[self._view_starts()[view_index]].keys() as keys:
            keys["reference"].append(path.as_posix())

    def set_landmarks(self, view_index: int, edits: Sequence[Edit]) -> None:
        view_place, *places = self._landmark_places(view_index)
        with self._sections[view_place].keys() as keys:
            keys.pop("landmark", None)  # written inline
        kept = {edit.origin: edit for edit in edits if edit.origin in range(len(places))}
        for origin, place in enumerate(places):
            section = self._sections[place]
            if origin in kept:
                _write_landmark(section, kept[origin])
            else:
                comments = re.findall(r"^[ \t]*#.*\n", section.body, re.MULTILINE)
                above = section.above if section.above.strip() else ""
                self._sections[place] = _Section(above + "".join(comments), "", "")
        end = max([view_place, *places]) + 1
        for edit in reversed([edit for edit in edits if kept.get(edit.origin) is not edit]):
            self._sections.insert(end, _Section("\n", _LANDMARK, ""))
            _write_landmark(self._sections[end], edit)

    def save(self) -> None:
        """All or nothing, and only a configuration that loads."""
        text = "".join(section.above + section.header + section.body for section in self._sections)
        if b"\r\n" in self._original:
            text = text.replace("\n", "\r\n")
        if self._path.read_bytes() != self._original:
            raise ConfigError(f"{self._path} was changed meanwhile: try again")
        with replacing(self._path) as draft:
            draft.write_bytes(text.encode())
            try:
                load_config(draft)
            except ConfigError as mistake:
                cause = str(mistake).removeprefix(f"{draft}: ")
                raise ConfigError(f"{self._path} is left as it was, because then: {cause}") from None

    def _view_starts(self) -> list[int]:
        return [place for place, section in enumerate(self._sections) if section.is_a(_VIEW)]

    def _landmark_places(self, view_index: int) -> list[int]:
        """Where the view's section is, then those of its landmarks."""
        start, end = [*self._view_starts(), len(self._sections)][view_index : view_index + 2]
        return [start, *(place for place in range(start, end) if self._sections[place].is_a(_LANDMARK))]


def _write_landmark(section: _Section, edit: Edit) -> None:
    landmark = edit.landmark
    distance_m, *box = (int(n) if n == int(n) else n for n in (landmark.distance_m, *landmark.box))
    values = {
        "name": landmark.name,
        "distance_m": distance_m,
        "box": box,
        "day": landmark.day,
        "night": landmark.night,
    }
    with section.keys() as keys:
        for key, value in values.items():
            if value is None:
                keys.pop(key, None)
            elif value != keys.get(key, _LANDMARK_DEFAULTS.get(key)):
                keys[key] = value


def _split(text: str) -> list[_Section]:
    """The last section holds only the comments that end the file."""
    sections = [_Section("", "", "")]
    for line in [*re.findall(r".*\n", text), ""]:
        last = sections[-1]
        if (not line or line.lstrip().startswith("[")) and _is_complete(last.body):
            comments = _COMMENTS_AT_END.search(last.body)
            assert comments is not None
            last.body = last.body[: comments.start()]
            sections.append(_Section(comments[0], line, ""))
        else:
            last.body += line
    return sections


def _is_complete(body: str) -> bool:
    """False inside a string or an array of several lines, where a bracket starts no table."""
    try:
        tomllib.loads(body)
    except tomllib.TOMLDecodeError:
        return False
    return True
