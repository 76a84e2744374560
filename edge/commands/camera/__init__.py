"""`fogwatch camera`: measure frames, and set a camera up."""

from pathlib import Path

import click

from edge.command_line import UTC_TIME
from edge.commands.camera.setup import COMMANDS
from edge.commands.options import EXISTING_FILE, config_option
from edge.errors import UserError


@click.group(commands=COMMANDS)
def camera() -> None:
    """Set a camera up and read the visibility from its frames."""


@camera.command()
@config_option
@click.option("--direction", help="The view that the frames show. Needed if there are several.")
@click.option(
    "--time",
    "time_s",
    type=UTC_TIME,
    metavar="UTC",
    help="When they were taken, for the sun's height. Left out: daytime, unless a frame is plainly night.",
)
@click.option(
    "--pictures", type=click.Path(file_okay=False, path_type=Path), help="Save annotated pictures here."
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

    from camera.analyser import Conditions, ViewAnalyser
    from camera.pictures import read_picture
    from edge.config.loading import load_config
    from edge.met.sun import elevation_deg

    config = load_config(config_path)
    if config.camera is None or not config.camera.view:
        raise UserError(f"{config_path} has no views: add a [[camera.view]] with a reference and landmarks")
    views = config.camera.view
    chosen = [view for view in views if direction is None or view.direction.upper() == direction.upper()]
    if len(chosen) != 1:
        problem = "name a view with --direction" if direction is None else f"there is no view {direction}"
        raise UserError(f"{problem}; there are: {', '.join(view.direction for view in views)}")
    if not chosen[0].landmark:
        raise UserError(f"view {chosen[0].direction} has no landmarks: draw some with `fogwatch camera edit`")
    analyser = ViewAnalyser(chosen[0], config.camera)
    conditions = Conditions()
    if time_s is not None:
        conditions = Conditions(
            time_s, float(elevation_deg(time_s, config.site.latitude, config.site.longitude))
        )

    taken = set()
    if pictures:
        pictures.mkdir(parents=True, exist_ok=True)
        taken = {path.resolve() for path in (*frames, *chosen[0].reference)}
    for path in frames:
        frame = read_picture(path)
        result = analyser.measure(frame, conditions)
        click.echo(msgspec.json.encode({"frame": click.format_filename(path), **msgspec.to_builtins(result)}))
        if pictures and (picture := analyser.picture(frame, result)):
            _free_path(pictures, path.stem, taken).write_bytes(picture)


def _free_path(directory: Path, stem: str, taken: set[Path]) -> Path:
    """A name that is neither an input's nor that of an earlier picture of this run."""
    path, number = directory / f"{stem}-annotated.jpg", 1
    while path.resolve() in taken:
        number += 1
        path = directory / f"{stem}-annotated-{number}.jpg"
    taken.add(path.resolve())
    return path
