"""`fogwatch camera`: measure frames, check the survey, and set a camera up."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.command_line import UTC_TIME
from edge.commands.camera.setup import COMMANDS
from edge.commands.options import EXISTING_FILE, config_option
from edge.errors import UserError

if TYPE_CHECKING:
    from camera.analyser import Conditions
    from camera.settings import View
    from edge.config.camera import CameraSettings
    from edge.config.tables import Config

_CHECKED_DAYS = 30

_direction_option = click.option(
    "--direction", help="The view. If you give frames and the site has several views, it is required."
)
_time_option = click.option(
    "--time",
    "time_s",
    type=UTC_TIME,
    metavar="UTC",
    help="When the frames were taken. Without it, they count as daytime unless they plainly show night.",
)


@click.group(commands=COMMANDS)
def camera() -> None:
    """Set up a camera, and read the visibility from its pictures."""


@camera.command()
@config_option
@_direction_option
@_time_option
@click.option(
    "--pictures",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save the pictures in this folder, with each landmark marked.",
)
@click.argument("frames", metavar="FRAME...", nargs=-1, required=True, type=EXISTING_FILE)
def measure(
    config_path: Path,
    direction: str | None,
    time_s: float | None,
    pictures: Path | None,
    frames: tuple[Path, ...],
) -> None:
    """Measure frames of one view, and print a JSON line for each. Nothing is stored or learned."""
    import msgspec

    from camera.analyser import ViewAnalyser
    from camera.pictures import read_picture
    from edge.config.loading import load_config

    config = load_config(config_path)
    settings = _settings(config, config_path)
    view = _chosen_view(settings, direction)
    analyser = ViewAnalyser(view, settings)
    conditions = _conditions(config, time_s)

    taken = set()
    if pictures:
        pictures.mkdir(parents=True, exist_ok=True)
        taken = {path.resolve() for path in (*frames, *view.reference)}
    for path in frames:
        frame = read_picture(path)
        result = analyser.measure(frame, conditions)
        click.echo(msgspec.json.encode({"frame": click.format_filename(path), **msgspec.to_builtins(result)}))
        if pictures and (picture := analyser.picture(frame, result)):
            _free_path(pictures, path.stem, taken).write_bytes(picture)


@camera.command()
@config_option
@_direction_option
@click.option(
    "--mor", "mor_m", type=float, metavar="METRES", help="The MOR that the sensor read at that time."
)
@_time_option
@click.option(
    "--from",
    "from_s",
    type=UTC_TIME,
    help=f"The start of the period to check.  [default: {_CHECKED_DAYS} days before the last sweep]",
)
@click.option("--until", "until_s", type=UTC_TIME, help="The end of the period to check.  [default: now]")
@click.argument("frames", metavar="[FRAME]...", nargs=-1, type=EXISTING_FILE)
def check(
    config_path: Path,
    direction: str | None,
    mor_m: float | None,
    time_s: float | None,
    from_s: float | None,
    until_s: float | None,
    frames: tuple[Path, ...],
) -> None:
    """Find landmarks that disagree with the visibility sensor.

    Such a landmark is seen in fog that should hide it, or is hidden in clear air.

    The command checks the frames that you name or, without frames, the sweeps in the record.
    It changes nothing. The exit status is 1 if a landmark needs your attention.
    """
    import msgspec

    from camera.analyser import ViewAnalyser
    from camera.pictures import read_picture
    from edge.cameras.checking import Look, SurveyCheck
    from edge.commands.camera.stored_sweeps import stored_looks
    from edge.config.loading import load_config
    from edge.storage.record import Record

    config = load_config(config_path)
    settings = _settings(config, config_path)
    views = [_chosen_view(settings, direction)] if frames or direction else settings.view
    survey = SurveyCheck(views)
    if frames:
        if from_s is not None or until_s is not None:
            raise UserError("--from and --until choose stored sweeps: leave them out when you name frames")
        if mor_m is None or not 0 < mor_m < math.inf:
            raise UserError("give the visibility that the sensor read for these frames, such as --mor 180")
        analyser, conditions = ViewAnalyser(views[0], settings), _conditions(config, time_s, mor_m)
        for path in frames:
            result = analyser.measure(read_picture(path), conditions)
            if result.reason:
                click.echo(f"{click.format_filename(path)} cannot be judged: {result.reason}", err=True)
            survey.add(Look(click.format_filename(path), msgspec.to_builtins(result), mor_m))
    else:
        if mor_m is not None or time_s is not None:
            raise UserError("--mor and --time describe frames: name the frames, or leave them out")
        record = Record.of(config)
        until_s = time.time() if until_s is None else until_s
        if from_s is None:
            from_s = max(record.hours_s(until_s=until_s), default=until_s) - _CHECKED_DAYS * 86_400
        for look in stored_looks(record, from_s, until_s):
            survey.add(look)
        if not survey.looks:
            raise UserError(f"{record.directory} has no sweeps in this period: name frames, with --mor")

    findings = list(survey.findings())
    for _, text in findings:
        click.echo(text)
    click.echo(survey.summary())
    if any(serious for serious, _ in findings):
        raise SystemExit(1)


def _settings(config: "Config", config_path: Path) -> "CameraSettings":
    if config.camera is None or not config.camera.view:
        raise UserError(f"{config_path} has no views: add a [[camera.view]] with a reference and landmarks")
    return config.camera


def _chosen_view(settings: "CameraSettings", direction: str | None) -> "View":
    views = settings.view
    chosen = [view for view in views if direction is None or view.direction.upper() == direction.upper()]
    if len(chosen) != 1:
        problem = "name a view with --direction" if direction is None else f"there is no view {direction}"
        raise UserError(f"{problem}; there are: {', '.join(view.direction for view in views)}")
    if not chosen[0].landmark:
        raise UserError(f"view {chosen[0].direction} has no landmarks: draw some with `fogwatch camera edit`")
    return chosen[0]


def _conditions(config: "Config", time_s: float | None, mor_m: float | None = None) -> "Conditions":
    from camera.analyser import Conditions
    from edge.met.sun import elevation_deg

    if time_s is None:
        return Conditions(sensor_mor_m=mor_m)
    sun_deg = float(elevation_deg(time_s, config.site.latitude, config.site.longitude))
    return Conditions(time_s, sun_deg, sensor_mor_m=mor_m)


def _free_path(directory: Path, stem: str, taken: set[Path]) -> Path:
    """A name that is neither an input's nor that of an earlier picture of this run."""
    path, number = directory / f"{stem}-annotated.jpg", 1
    while path.resolve() in taken:
        number += 1
        path = directory / f"{stem}-annotated-{number}.jpg"
    taken.add(path.resolve())
    return path
