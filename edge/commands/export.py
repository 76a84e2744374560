import math
from contextlib import nullcontext
from pathlib import Path

import click

from edge.command_line import UTC_TIME
from edge.commands.options import config_option
from edge.errors import UserError


@click.command()
@config_option
@click.option(
    "--out",
    default="-",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="The file to write. [default: stdout]",
)
@click.option(
    "--from", "from_s", type=UTC_TIME, default=-math.inf, metavar="UTC", help="The first time to write."
)
@click.option(
    "--until", "until_s", type=UTC_TIME, default=math.inf, metavar="UTC", help="Stop before this time."
)
@click.option(
    "--simulated", is_flag=True, help="Write the history of runs on a simulated clock, as with `play`."
)
def export(config_path: Path, out: str, from_s: float, until_s: float, simulated: bool) -> None:
    """Write the box's history as a table for `fogwatch-exporter train`."""
    import itertools

    from edge.config.loading import load_config
    from edge.files import atomic_output
    from edge.nowcast.table import write_table
    from edge.storage.history_reader import HistoryReader
    from edge.storage.record import data_directory
    from edge.storage.store import STORE_NAME

    config = load_config(config_path)
    path = data_directory(config.storage, simulated) / STORE_NAME
    other = data_directory(config.storage, not simulated) / STORE_NAME
    advice = (
        "leave out --simulated for the real one"
        if simulated
        else "add --simulated for the one that `play` made"
    )
    hint = f": {advice}" if other.exists() else ""
    if not path.exists():
        raise UserError(f"there is no history in {path.parent} yet{hint}")
    read = (config_path, *(Path(f"{path}{ending}") for ending in ("", "-wal", "-shm")))
    if Path(out).resolve() in map(Path.resolve, read):
        raise UserError(f"--out {out} would overwrite what is being read")
    site = config.site
    constants = {"station": site.icao or site.id, "latitude": site.latitude, "longitude": site.longitude}
    with HistoryReader(path) as reader:
        if reader.damage:
            click.echo(
                f"Warning: {path} is damaged ({reader.damage}). {reader.row_count:,} rows can still be read, "
                "and they are used. Restart the service to repair the store.",
                err=True,
            )
        pieces = reader.between(from_s, until_s)
        if (first := next(pieces, None)) is None:
            raise UserError(f"the history has no rows in that period{hint}")
        with (
            nullcontext(out) if out == "-" else atomic_output(Path(out)) as draft,
            click.open_file(str(draft), "w", encoding="utf-8") as file,
        ):
            for piece in itertools.chain([first], pieces):
                write_table(piece, file, header=piece is first, constants=constants)  # type: ignore[arg-type]
