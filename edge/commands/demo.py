"""`fogwatch demo`"""

import signal
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import click

from edge.command_line import UTC_TIME, NumberRange
from edge.commands.options import EXISTING_FILE
from edge.errors import UserError


@click.command()
@click.option(
    "--speed",
    type=NumberRange(0.1, 5000),
    metavar="FACTOR",
    help="How many times faster than real time it runs.  [default: so that it takes two minutes]",
)
@click.option(
    "--port", type=click.IntRange(1, 65_535), help="The port of the display page.  [default: a free port]"
)
@click.option("--recording", type=EXISTING_FILE, help="Show this recording instead of the simulated night.")
@click.option(
    "--config", "config_path", type=EXISTING_FILE, help="The site.toml that names the recording's sensors."
)
@click.option("--from", "from_s", type=UTC_TIME, metavar="UTC", help="Start the recording at this time.")
@click.option("--until", "until_s", type=UTC_TIME, metavar="UTC", help="Stop the recording at this time.")
def demo(
    speed: float | None,
    port: int | None,
    recording: Path | None,
    config_path: Path | None,
    from_s: float | None,
    until_s: float | None,
) -> None:
    """Watch a simulated fog night go through the real service. It needs no hardware and no broker."""
    if (recording is None) != (config_path is None):
        raise UserError("--recording and --config go together: the configuration names the recorded sensors")
    if recording is None and (from_s, until_s) != (None, None):
        raise UserError("--from and --until choose a part of a --recording")
    if not all(map(find_spec, ("amqtt", "aiohttp", "tomlkit"))):
        raise UserError("the demo needs more packages: in the source folder, run pip install '.[demo]'")
    from tempfile import TemporaryDirectory

    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), TemporaryDirectory(prefix="fogwatch-demo-") as name:
        from edge.demo.runner import run_scenario
        from edge.demo.scenarios import recorded_scenario, simulated_scenario
        from edge.recording.playback import Selection

        if recording and config_path:
            scenario = recorded_scenario(
                Selection(recording, from_s, until_s, with_feeds=True), config_path, speed
            )
        else:
            scenario = simulated_scenario(Path(name), speed)
        run_scenario(scenario, Path(name), port, click.echo)
