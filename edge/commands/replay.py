import gc
import itertools
import sys
from datetime import datetime
from pathlib import Path

import click

from edge.commands.options import EXISTING_FILE, find_config
from edge.errors import UserError


@click.command()
@click.argument("recordings", metavar="[RECORDING]...", nargs=-1, type=EXISTING_FILE)
@click.option(
    "--day",
    "days",
    type=click.DateTime(["%Y-%m-%d"]),
    multiple=True,
    metavar="YYYY-MM-DD",
    help="Replay this UTC day of the box's own input log. You can repeat this option.",
)
@click.option(
    "--config",
    "config_path",
    type=EXISTING_FILE,
    help="The site's configuration, site.toml. The service's own input log does not need it.",
)
@click.option("--current", is_flag=True, help="Use --config and its model instead of the logged ones.")
@click.option("--bundle", type=EXISTING_FILE, help="Use this model instead of any other.")
def replay(
    recordings: tuple[Path, ...],
    days: tuple[datetime, ...],
    config_path: Path | None,
    current: bool,
    bundle: Path | None,
) -> None:
    """Print what the box would have published, one JSON line for each message.

    The service's input log is replayed with the configuration and the model that were in use, and the result
    is compared with what was issued. Nothing is written, and no port or broker is used. To publish a
    recording, use `play` with `run`, or `demo --recording`.
    """
    import msgspec

    from edge.config.loading import load_config
    from edge.core.payloads import topic_prefix
    from edge.recording.files import read_log
    from edge.recording.replay import Replay
    from edge.recording.setups import Setups
    from edge.storage.record import RECORD_DIRECTORY, Record

    if bool(recordings) == bool(days):
        raise click.UsageError("name a recording, or give --day, but not both")
    if days:
        config_path = config_path or find_config()
    if current and not config_path:
        raise click.UsageError("--current needs --config")
    config = load_config(config_path) if config_path else None
    if config and days:
        recordings = _logged(config.storage.directory, {f"{day:%Y-%m-%d}" for day in days})
    directories = [recordings[0].resolve().parent.parent, *([config.storage.directory] if config else [])]
    setups = Setups(config, not current, bundle, directories, config_path)
    replaying, encode = Replay(setups), msgspec.json.encode
    gc.set_threshold(50_000)  # the many messages that wait for their batch are no garbage
    with open(sys.stdout.fileno(), "wb", buffering=2**16, closefd=False) as output:
        for topic, payload in replaying.messages(itertools.chain.from_iterable(map(read_log, recordings))):
            output.write(
                encode({"topic": topic_prefix(setups.config.site.id) + topic, "payload": payload}) + b"\n"
            )
    if setups.is_log:
        directory = next((path for path in directories if (path / RECORD_DIRECTORY).is_dir()), directories[0])
        click.echo("\n".join(replaying.comparison.verdict(Record(directory))), err=True)


def _logged(directory: Path, days: set[str]) -> tuple[Path, ...]:
    """The user's shell cannot expand a pattern here, because only the service and root may list the files."""
    from edge.storage.input_log import LOG_DIRECTORY, LOG_PATTERN

    paths = sorted(path for path in (directory / LOG_DIRECTORY).iterdir() if path.match(LOG_PATTERN))
    day_of = {path: path.name.partition("_")[2].partition(".")[0] for path in paths}
    held = set(day_of.values())
    if missing := days - held:
        period = f"it holds days from {min(held)} to {max(held)}" if held else "it is empty"
        raise UserError(f"the input log has nothing for {min(missing)}: {period}")
    return tuple(path for path in paths if day_of[path] in days)
