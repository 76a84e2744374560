from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from exporter.commands.options import archive_arguments, archive_paths

if TYPE_CHECKING:
    from exporter.archives.reading import Archive


@click.command()
@archive_arguments
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The CSV table to write.")
def convert(load_archive: Callable[[], "Archive"], out: Path) -> None:
    """Convert archives to one table in UTC and metric units.

    An ARCHIVE is a file, a folder or a zip file. It may be compressed. Its format is recognised from its
    content.
    """
    from edge.files import atomic_output
    from edge.nowcast.table import write_table
    from exporter.output import open_compressed

    with atomic_output(out, archive_paths()) as draft, open_compressed(draft) as file:
        archive = load_archive()
        place = {"station": archive.station, "latitude": archive.latitude, "longitude": archive.longitude}
        known = {name: value for name, value in place.items() if value is not None}
        write_table(archive.history, file, constants=known)
    click.echo(f"Wrote {len(archive.history):,} rows to {out}", err=True)
