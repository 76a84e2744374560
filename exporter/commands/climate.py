"""`fogwatch-exporter climate`"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.command_line import UTC_TIME
from exporter.commands.options import archive_arguments, archive_paths, position_options

if TYPE_CHECKING:
    from exporter.archives.reading import Archive


@click.command()
@archive_arguments
@position_options
@click.option("--from", "from_s", type=UTC_TIME, help="Leave out observations before this time.")
@click.option("--until", "until_s", type=UTC_TIME, help="Leave out observations from this time on.")
@click.option(
    "--event", metavar="NAME", default="vis_lt_1000", show_default=True, help="The event that counts as fog."
)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The HTML report to write.")
def climate(
    load_archive: Callable[[], "Archive"],
    latitude: float | None,
    longitude: float | None,
    from_s: float | None,
    until_s: float | None,
    event: str,
    out: Path,
) -> None:
    """Write a report on the fog climate of a site.

    It shows when fog and low cloud occur, how long they last, and in what weather. If the position of the
    site is not known, the report leaves out sunrise, sunset and radiation fog.
    """
    from edge.files import atomic_output
    from exporter.climate.record import ClimateRecord, parse_fog_event
    from exporter.climate.report import Climate
    from exporter.evaluation.hindcast_table import rows_between

    parse_fog_event(event)  # refuse before the slow work
    with atomic_output(out, archive_paths()) as draft:
        archive = load_archive()
        history = archive.history.rows(rows_between(archive.history, from_s, until_s))
        placed = (latitude, longitude, archive.latitude) != (None, None, None)
        record = ClimateRecord(history, event, archive.position(latitude, longitude) if placed else None)
        report = Climate(archive.station or archive_paths()[0].name, record)
        draft.write_text(report.page(), "utf-8")
    click.echo("\n".join(report.summary()))
    click.echo(f"Wrote {out}", err=True)
