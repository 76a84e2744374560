"""The `fogwatch camera` commands for setting a camera up."""

import importlib.util
import os
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from camera.errors import CameraError
from edge.commands.options import EXISTING_FILE, config_option
from edge.errors import UserError

if TYPE_CHECKING:
    from camera.results import Bound
    from edge.cameras.supervisor import CameraSupervisor
    from edge.config.tables import Config

_direction_option = click.option(
    "--direction", "directions", multiple=True, help="Use only this view. You can repeat this option."
)


@click.command()
@config_option
@_direction_option
@click.option(
    "--around",
    type=click.IntRange(1, 36),
    help="First add this many views, evenly spaced around the compass from north.",
)
@click.option("--add", is_flag=True, help="Capture one more reference for each view, for example at night.")
def capture(config_path: Path, directions: tuple[str, ...], around: int | None, add: bool) -> None:
    """Capture the reference pictures that are missing.

    Do this in clear weather, and stop the service first if the camera turns. No file is overwritten.
    """
    from edge.config.loading import load_config

    if around or add:
        _require("tomlkit")
    from edge.cameras import references

    references.name_missing(config_path)
    if around:
        camera = load_config(config_path).camera
        if not (camera and (camera.source or camera.folder or camera.rotator)):
            raise UserError("no view was added: first give [camera] a source, a folder or a rotator")
        references.add_views_around(config_path, around)
    supervisor, chosen = _supervisor(load_config(config_path), directions)
    failed = []
    with closing(supervisor):
        for index, direction in enumerate(chosen):
            try:
                click.echo(references.capture(config_path, direction, supervisor, index, add))
            except (OSError, UserError, CameraError) as failure:
                click.echo(f"{direction}: {failure}", err=True)
                failed.append(direction)
    if failed:
        raise OSError(f"no reference was captured for {', '.join(failed)}")


@click.command()
@config_option
@_direction_option
@click.option(
    "--pictures",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save the pictures in this folder, with each landmark marked.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
def sweep(config_path: Path, directions: tuple[str, ...], pictures: Path | None, as_json: bool) -> None:
    """Measure every view once, and print the visibility in each direction.

    Stop the service first if the camera turns. The exit status is 1 if the equipment fails.
    """
    import msgspec

    from edge.config.loading import load_config

    supervisor, _ = _supervisor(load_config(config_path), directions)
    if pictures:
        pictures.mkdir(parents=True, exist_ok=True)
    with closing(supervisor):
        outcome = supervisor.sweep(time.time(), None, clock_trusted=True)
    if pictures:
        for direction, picture in outcome.pictures.items():
            (pictures / f"{direction}-annotated.jpg").write_bytes(picture)
    result = outcome.sweep
    if as_json:
        click.echo(msgspec.json.encode(result))
    else:
        for seen in result.directions:
            states = [landmark.state for landmark in seen.landmarks]
            counts = ", ".join(f"{states.count(state)} {state}" for state in ("visible", "hidden", "unknown"))
            _row(seen.direction, seen.visibility_m, seen.bound, seen.upper_m, seen.reason or counts)
        towards = f"towards {result.minimum_direction}" if result.minimum_direction else ""
        _row("minimum", result.minimum_m, result.minimum_bound, result.minimum_upper_m, towards)
        _row("prevailing", result.prevailing_m, result.prevailing_bound, result.prevailing_upper_m, "")
    if outcome.fault:
        raise OSError(outcome.fault)


@click.command()
@config_option
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8081,
    show_default=True,
    help="The port on which the editor listens. Only this computer can connect to it.",
)
def edit(config_path: Path, port: int) -> None:
    """Draw landmarks on the reference pictures, in a web browser."""
    _require("aiohttp", "tomlkit")
    import asyncio
    from collections.abc import Sequence

    from camera.editor.edits import Edit
    from camera.editor.server import Editor
    from camera.settings import Point, View
    from edge.cameras.site_file import SiteFile

    @_as_camera_error()
    def load() -> list[View]:
        return SiteFile(config_path).views

    @_as_camera_error()
    def save(view_index: int, edits: Sequence[Edit], camera_position: Point | None) -> None:
        file = SiteFile(config_path)
        file.set_landmarks(view_index, edits)
        if camera_position:
            file.set_camera_position(view_index, camera_position)
        file.save()

    opened = SiteFile(config_path)
    if not opened.views:
        raise UserError(f"{config_path} has no views: add them with `fogwatch camera capture --around 8`")
    if not os.access(config_path.resolve().parent, os.W_OK):
        raise UserError(f"you may not change {config_path}, so the editor could not save: run it with sudo")
    site = opened.config.site
    unsaved_path = config_path.resolve().with_name(f".{config_path.name}.unsaved.json")
    editor = Editor(load, save, site.name or site.id, (site.latitude, site.longitude), unsaved_path)
    click.echo("Open this address in a browser. Press Ctrl+C here to stop the editor.", err=True)
    with suppress(KeyboardInterrupt):
        asyncio.run(editor.serve(port, click.echo))


@click.command("import")
@click.argument("xml_path", metavar="XML", type=EXISTING_FILE)
@config_option
@click.option(
    "--frame-size",
    default="1920x1080",
    show_default=True,
    help="The width and height, in pixels, of the pictures on which the markers were placed.",
)
@click.option("--replace", is_flag=True, help="Replace the landmarks that a view already has.")
def import_landmarks(xml_path: Path, config_path: Path, frame_size: str, replace: bool) -> None:
    """Import landmarks from an XML file of MicroStep-MIS Remote Observer.

    Capture the reference pictures first, so that the boxes get the right scale.
    """
    _require("tomlkit")
    from edge.cameras.importing import import_markers

    if not (size := re.fullmatch(r"([1-9]\d{2,4})x([1-9]\d{2,4})", frame_size.lower())):
        raise UserError(f"--frame-size {frame_size} is not a width and height like 1920x1080")
    click.echo("\n".join(import_markers(xml_path, config_path, (int(size[1]), int(size[2])), replace)))
    click.echo(
        "A marker is only a point, so its box is a guess. Check each box with `fogwatch camera edit`.",
        err=True,
    )


COMMANDS = (capture, edit, import_landmarks, sweep)


@contextmanager
def _as_camera_error() -> Iterator[None]:
    """The editor shows a CameraError on its page, and does not know our UserError."""
    try:
        yield
    except UserError as mistake:
        raise CameraError(str(mistake)) from mistake


def _require(*packages: str) -> None:
    if missing := [package for package in packages if importlib.util.find_spec(package) is None]:
        remedy = "in the source folder, run pip install '.[display]'"
        raise UserError(f"this command needs {' and '.join(missing)}: {remedy}")


def _supervisor(config: "Config", directions: tuple[str, ...]) -> tuple["CameraSupervisor", list[str]]:
    """A supervisor of just these views, and their names in its order."""
    from msgspec.structs import replace

    from edge.cameras.supervisor import CameraSupervisor

    settings = config.camera
    if settings is None or not settings.can_sweep:
        raise UserError(
            "there is no camera to use: [camera] needs a source, a folder or a rotator, "
            "and at least one [[camera.view]]"
        )
    by_name = {view.direction.upper(): view for view in settings.view}
    if unknown := [name for name in directions if name.upper() not in by_name]:
        raise UserError(f"there is no view {unknown[0]}; there are: {', '.join(by_name)}")
    views = [by_name[name] for name in dict.fromkeys(map(str.upper, directions))] or settings.view
    # Without a sensor's reading nothing is learned, so the service's learned references are only read.
    supervisor = CameraSupervisor(
        replace(settings, view=views), config.site.latitude, config.site.longitude, config.storage.directory
    )
    return supervisor, [view.direction for view in views]


def _row(name: str, metres: float | None, bound: "Bound", upper_m: float | None, remark: str) -> None:
    if metres is None:
        visibility = "unknown"
    elif bound == "between":
        visibility = f"{metres:.0f} to {upper_m:.0f} m"
    else:
        visibility = f"{bound.replace('_', ' ')} {metres:.0f} m"
    click.echo(f"{name:<11} {visibility:<18} {remark}".rstrip())
