import math
from contextlib import closing, nullcontext
from pathlib import Path

import click

from edge.command_line import UTC_TIME
from edge.commands.options import config_option
from edge.errors import UserError


@click.command()
@config_option
@click.option(
    "--out", default="-", type=click.Path(dir_okay=False, allow_dash=True), help="[default: stdout]"
)
@click.option("--from", "from_s", type=UTC_TIME, default=-math.inf, metavar="UTC", help="The first time.")
@click.option("--until", "until_s", type=UTC_TIME, default=math.inf, metavar="UTC", help="Exclusive.")
@click.option("--simulated", is_flag=True, help="The history of runs on a simulated clock instead.")
def export(config_path: Path, out: str, from_s: float, until_s: float, simulated: bool) -> None:
    """Write the box's history as a table that `fogwatch-exporter train` takes."""
    import itertools
    import sqlite3

    from edge.config.loading import load_config
    from edge.files import replacing
    from edge.nowcast.table import write_table
    from edge.storage.record import data_directory
    from edge.storage.store import STORE_NAME, Store

    config = load_config(config_path)
    path = data_directory(config.storage, simulated) / STORE_NAME
    if not path.exists():
        raise UserError(f"there is no history in {path.parent} yet")
    target = Path(out)
    read = (config_path, *(Path(f"{path}{ending}") for ending in ("", "-wal", "-shm")))
    if target.resolve() in map(Path.resolve, read):
        raise UserError(f"--out {out} would overwrite what is being read")
    if not target.parent.is_dir():
        raise UserError(f"--out {out}: there is no directory {target.parent}")
    is_stream = out == "-" or (target.exists() and not target.is_file())
    position = {"latitude": config.site.latitude, "longitude": config.site.longitude}
    try:
        with closing(Store(path, read_only=True)) as store:
            pieces = store.between(from_s, until_s)
            if (first := next(pieces, None)) is None:
                raise UserError("the history has no rows in that period")
            with (
                nullcontext(out) if is_stream else replacing(target) as draft,
                click.open_file(str(draft), "w", encoding="utf-8") as file,
            ):
                for piece in itertools.chain([first], pieces):
                    write_table(piece, file, header=piece is first, constants=position)  # type: ignore[arg-type]
    except sqlite3.Error as error:
        raise UserError(f"cannot read {path}: {error}") from None
