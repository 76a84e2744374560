"""`fogwatch record`"""

import math
import signal
from pathlib import Path

import click

from edge.command_line import NumberRange
from edge.commands.options import config_option
from edge.errors import UserError


@click.command()
@config_option
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The recording to create, such as night.jsonl. To compress it, add .xz, .gz or .bz2.",
)
@click.option(
    "--minutes", type=NumberRange(0, min_open=True), help="How long to record. [default: until Ctrl-C]"
)
def record(config_path: Path, out: Path, minutes: float | None) -> None:
    """Save what the configured serial ports send.

    Stop the service first, because a port can have only one reader.
    """
    from edge.config.loading import load_config
    from edge.recording.files import NewRecording
    from edge.recording.recorder import Recorder

    config = load_config(config_path)
    if not config.sensor:
        raise UserError(f"{config_path} has no [[sensor]] to record")
    if out.exists():
        raise FileExistsError(f"{out} exists: choose another name, or remove it")
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with NewRecording(out) as file:
        recorder = Recorder(config.lines, file, tell=lambda text: click.echo(text, err=True))
        recorder.run(60 * (minutes or math.inf))
    for line in recorder.summary():
        click.echo(line, err=True)
    if not recorder.heard_anything:
        out.unlink()
        raise OSError("no port sent anything, so there is no recording: check them with `fogwatch probe`")
    click.echo(out)
