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
import tomlkit.items

from camera.editor.edits import Edit
from camera.settings import COMPASS_POINTS, Point, View
from edge.config.loading import load_config
from edge.config.tables import ConfigError
from edge.config.toml_file import read_tables
from edge.files import replacing

_VIEW = "[[camera.view]]\n"
_LANDMARK = "[[camera.view.landmark]]\n"
_SAME_BEARING_DEG = 2
_LANDMARK_DEFAULTS = {"day": True, "night": None}
_COMMENTS_AT_END = re.compile(r"(?:^[ \t]*(?:#.*)?\n)*\Z", re.MULTILINE)
_STRING = r"""\"{3}(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^\\"])*"|'[^']*'"""
_TOKEN = re.compile(_STRING + r"|#[^\n]*|[{}\n]", re.DOTALL)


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
        self._original, self._sections = _read(path)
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
        reference = _usual_reference(direction)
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

    def set_camera_position(self, view_index: int, position: Point) -> None:
        with self._sections[self._view_starts()[view_index]].keys() as keys:
            _set(keys, "camera_position", list(position))

    def set_landmarks(self, view_index: int, edits: Sequence[Edit]) -> None:
        self._unfold_inline_landmarks(view_index)
        view_place, *places = self._landmark_places(view_index)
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
        _write(self._path, self._original, self._sections)

    def _unfold_inline_landmarks(self, view_index: int) -> None:
        """Writes `landmark = [{...}, {...}]` as tables, each below the comments that it had."""
        place = self._view_starts()[view_index]
        with self._sections[place].keys() as keys:
            if "landmark" not in keys:
                return
            *comments, last = _comments_by_table(_take(keys, "landmark"))
        sections = [_Section("\n" + above, _LANDMARK, "") for above in comments]
        for section, landmark in zip(sections, self.views[view_index].landmark, strict=True):
            _write_landmark(section, Edit(landmark))
        self._sections[place + 1 : place + 1] = [*sections, _Section(last, "", "")]

    def _view_starts(self) -> list[int]:
        return [place for place, section in enumerate(self._sections) if section.is_a(_VIEW)]

    def _landmark_places(self, view_index: int) -> list[int]:
        """Where the view's section is, then those of its landmarks."""
        start, end = [*self._view_starts(), len(self._sections)][view_index : view_index + 2]
        return [start, *(place for place in range(start, end) if self._sections[place].is_a(_LANDMARK))]


def name_missing_references(path: Path) -> None:
    """Gives each view that names no reference the usual file name. Until then the file does not load."""
    read_tables(path, dict[str, Any])  # for its limits and its messages
    original, sections = _read(path)
    named = False
    for section in sections:
        if section.is_a(_VIEW):
            with section.keys() as keys:
                if "direction" in keys and not keys.get("reference"):
                    keys["reference"] = [_usual_reference(keys["direction"])]
                    named = True
    if named:
        _write(path, original, sections)


def _usual_reference(direction: object) -> str:
    return f"references/{direction}.jpg"


def _read(path: Path) -> tuple[bytes, list[_Section]]:
    original = path.read_bytes()
    text = re.sub(r"\r\n?", "\n", original.decode("utf-8-sig"))
    return original, _split(text if text.endswith("\n") else text + "\n")


def _write(path: Path, original: bytes, sections: list[_Section]) -> None:
    text = "".join(section.above + section.header + section.body for section in sections)
    if b"\r\n" in original:
        text = text.replace("\n", "\r\n")
    if path.read_bytes() != original:
        raise ConfigError(f"{path} was changed meanwhile: try again")
    with replacing(path) as draft:
        draft.write_bytes(text.encode())
        try:
            load_config(draft)
        except ConfigError as mistake:
            cause = str(mistake).removeprefix(f"{draft}: ")
            raise ConfigError(f"{path} is left as it was, because it would not load: {cause}") from None


def _comments_by_table(array: str) -> list[str]:
    """The comment lines above, inside and beside each inline table, and then those after the last."""
    comments = [""]
    inside = beside = False
    for token in _TOKEN.findall(array):
        if token.startswith("#"):
            comments[-2 if inside or beside else -1] += token + "\n"
        elif token == "{":
            comments.append("")
            inside = True
        elif token == "}":
            inside, beside = False, True
        elif token == "\n":
            beside = False
    return comments


def _take(keys: tomlkit.TOMLDocument, key: str) -> str:
    """Removes the key, and returns its value as it was written, with the comment beside it."""
    item = keys.item(key)
    assert isinstance(item, tomlkit.items.Item)
    del keys[key]
    return f"{item.as_string()}\n{item.trivia.comment}"


def _set(keys: tomlkit.TOMLDocument, key: str, value: object) -> None:
    """None removes the key. The comments in and beside the old value stay."""
    old = keys.get(key)
    if value is None:
        if key in keys:
            for token in _TOKEN.findall(_take(keys, key)):
                if token.startswith("#"):
                    keys.add(tomlkit.comment(token[1:].strip()))
    elif isinstance(old, list) and isinstance(value, list):
        for index, number in enumerate(value):
            if old[index] != number:
                old[index] = number
    elif value != keys.get(key, _LANDMARK_DEFAULTS.get(key)):
        keys[key] = value


def _write_landmark(section: _Section, edit: Edit) -> None:
    landmark = edit.landmark
    distance_m, *box = (int(n) if n == int(n) else n for n in (landmark.distance_m, *landmark.box))
    values = {
        "name": landmark.name,
        "distance_m": distance_m,
        "box": box,
        "day": landmark.day,
        "night": landmark.night,
        "position": landmark.position and list(landmark.position),
    }
    with section.keys() as keys:
        for key, value in values.items():
            _set(keys, key, value)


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
