import itertools
import shlex
from pathlib import Path

import click

from edge.commands.options import EXISTING_FILE, config_option
from edge.errors import UserError


@click.command()
@click.argument("recordings", metavar="[RECORDING]...", nargs=-1, type=EXISTING_FILE)
@config_option
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write the files in.",
)
def received(recordings: tuple[Path, ...], config_path: Path, out: Path) -> None:
    """Write out the neighbours' reports, TAFs and guidance that the box received.

    Each has the time at which it arrived. The command reads the box's input log, or the recordings that
    you name. It prints the options that give these files to `hindcast`, `verify` or `train`.
    """
    from edge.collect.received import received_files
    from edge.config.loading import load_config
    from edge.files import replacing
    from edge.recording.files import read_log
    from edge.storage.input_log import LOG_DIRECTORY, LOG_PATTERN

    config = load_config(config_path)
    log_directory = config.storage.directory / LOG_DIRECTORY
    paths = recordings or sorted(path for path in log_directory.iterdir() if path.match(LOG_PATTERN))
    files = received_files(config, itertools.chain.from_iterable(map(read_log, paths)))
    if not files:
        raise UserError(
            "no neighbour's report, TAF or guidance was found: check that `fogwatch collect` runs"
        )
    out.mkdir(parents=True, exist_ok=True)
    options = []
    for name, text in files.items():
        with replacing(out / name) as draft:
            draft.write_text(text, encoding="utf-8")
        options += [
            {"taf.csv": "--taf", "guidance.csv": "--guidance"}.get(name, "--neighbour"),
            str(out / name),
        ]
    click.echo(shlex.join(options))
