"""`fogwatch-exporter outlook`"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.command_line import UTC_TIME
from edge.errors import UserError
from exporter.commands.options import archive_arguments, archive_paths, position_options

if TYPE_CHECKING:
    from exporter.archives.reading import Archive


@click.command()
@click.argument("bundle_name", metavar="BUNDLE")
@archive_arguments
@position_options
@click.option(
    "--from",
    "from_s",
    type=UTC_TIME,
    help="The first issue time. The default is the end of the training data.",
)
@click.option("--until", "until_s", type=UTC_TIME, help="Stop before this time.")
@click.option(
    "--set",
    "assignments",
    metavar="NAME=VALUE",
    multiple=True,
    help="Change a setting of site.toml's [outlook] table.",
)
@click.option(
    "--observed-winds",
    is_flag=True,
    help="Use the observed winds as wind hints. This shows what a perfect wind forecast would add.",
)
@click.option("--details", is_flag=True, help="Also print the scores by hour and by month.")
@click.option("--out", type=click.Path(path_type=Path), help="Also write every outlook to this CSV file.")
def outlook(
    bundle_name: str,
    load_archive: Callable[[], "Archive"],
    latitude: float | None,
    longitude: float | None,
    from_s: float | None,
    until_s: float | None,
    assignments: tuple[str, ...],
    observed_winds: bool,
    details: bool,
    out: Path | None,
) -> None:
    """Score a model's 12-hour outlook, beside persistence.

    BUNDLE is a .fogmodel file that `train` wrote.
    """
    from contextlib import nullcontext

    import msgspec

    from edge.config.advice import explain_invalid
    from edge.files import atomic_output
    from edge.nowcast.bundle import load_bundle
    from edge.nowcast.outlook.library import read_library
    from edge.nowcast.outlook.results import NO_LIBRARY, OutlookSettings
    from exporter.evaluation import hindcast_table
    from exporter.evaluation.outlook import forecast_lines, run_outlook_hindcast
    from exporter.reports.outlook import describe_hindcast
    from exporter.training.summary import date_of

    given = {name.strip(): value.strip() for name, _, value in (a.partition("=") for a in assignments)}
    try:
        settings = msgspec.convert(given, OutlookSettings, strict=False)
    except msgspec.ValidationError as invalid:
        raise UserError(
            f"--set: {explain_invalid(invalid, OutlookSettings)} "
            f"(the names are {', '.join(OutlookSettings.__struct_fields__)})"
        ) from None
    bundle_path = hindcast_table.bundle_path(bundle_name)
    bundle = load_bundle(bundle_path, with_graphs=False)
    library = read_library(bundle)
    if library is None:
        raise UserError(NO_LIBRARY)
    last_case_s = int(library.hourly.time_s[-1])

    with atomic_output(out, (bundle_path, *archive_paths())) if out else nullcontext() as draft:
        archive = load_archive()
        position = hindcast_table.position_for(bundle, archive, latitude, longitude)
        hindcast_table.rows_between(archive.history, from_s, until_s)
        history = archive.history.between(None, until_s)
        if from_s is None:
            from_s = last_case_s + 1
            if history.time_s[-1] < from_s:
                raise UserError(
                    f"the model's cases run to {date_of(last_case_s)}, and no observation is later: "
                    "train with --until to keep some back, or give --from"
                )
        elif from_s <= last_case_s:
            click.echo(
                f"Each outlook uses earlier cases only, but the widths were fitted on cases up to "
                f"{date_of(last_case_s)}, so the scores may be a little too optimistic.",
                err=True,
            )
        hindcast = run_outlook_hindcast(library, history, position, from_s, settings, observed_winds)
        report = describe_hindcast(hindcast, details)
        if draft:
            with draft.open("w", encoding="ascii") as file:
                file.writelines(forecast_lines(hindcast))
    click.echo(report)
