"""`fogwatch-exporter hindcast`"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.command_line import UTC_TIME
from exporter.commands.options import archive_arguments, archive_paths, position_options

if TYPE_CHECKING:
    from exporter.archives.reading import Archive


@click.command()
@click.argument("bundle_name", metavar="BUNDLE")
@archive_arguments
@position_options
@click.option("--from", "from_s", type=UTC_TIME, help="The first issue time. Earlier rows serve as history.")
@click.option("--until", "until_s", type=UTC_TIME, help="Stop before this time.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The CSV file to write.")
def hindcast(
    bundle_name: str,
    load_archive: Callable[[], "Archive"],
    latitude: float | None,
    longitude: float | None,
    from_s: float | None,
    until_s: float | None,
    out: Path,
) -> None:
    """Write what the box would have forecast at every observation.

    BUNDLE is a .fogmodel file, which knows its site's position, or the word `starter`.
    """
    from exporter.evaluation import hindcast_table as hindcasts
    from exporter.output import atomic_output
    from exporter.training.summary import date_of

    bundle = hindcasts.open_bundle(bundle_name)
    with atomic_output(out, (hindcasts.bundle_path(bundle_name), *archive_paths())) as draft:
        archive = load_archive()
        history = archive.history
        position = hindcasts.position_for(bundle, archive, latitude, longitude)
        rows = hindcasts.rows_between(history, from_s, until_s)
        first_s, last_s = history.time_s[rows[[0, -1]]]
        for seen in bundle.manifest.sources_overlapping(*position, first_s, last_s + 1):
            click.echo(
                f"Warning: the model was trained on {seen.name} from {date_of(seen.first_s)} to "
                f"{date_of(seen.last_s)}, so scores within that period are too optimistic.",
                err=True,
            )
        with draft.open("wb") as file:
            nowcaster = hindcasts.archive_nowcaster(bundle, history, *position)
            written = hindcasts.write_hindcast(nowcaster, history, rows, file)
    click.echo(f"Wrote {written:,} forecasts to {out}", err=True)
