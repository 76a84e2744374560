"""`fogwatch-exporter hindcast`"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.command_line import UTC_TIME
from edge.errors import UserError
from exporter.commands.options import (
    archive_arguments,
    archive_paths,
    config_option,
    input_options,
    learning_option,
    position_options,
)

if TYPE_CHECKING:
    from edge.nowcast.history import History
    from edge.nowcast.inputs import ModelInputs
    from exporter.archives.reading import Archive


@click.command()
@click.argument("bundle_name", metavar="BUNDLE")
@archive_arguments
@input_options
@position_options
@config_option("It gives the position, the runway lights and the events of its alerts.")
@click.option(
    "--event", "events", metavar="NAME", multiple=True, help="Write only this event. You can repeat it."
)
@click.option(
    "--lead",
    "leads_min",
    metavar="MINUTES",
    type=int,
    multiple=True,
    help="Write only this lead. You can repeat it.",
)
@click.option("--from", "from_s", type=UTC_TIME, help="The first issue time. Earlier rows serve as history.")
@click.option("--until", "until_s", type=UTC_TIME, help="Stop before this time.")
@learning_option
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The CSV file to write.")
def hindcast(
    bundle_name: str,
    load_archive: Callable[[], "Archive"],
    load_inputs: Callable[["History"], "ModelInputs"],
    config_path: Path | None,
    events: tuple[str, ...],
    leads_min: tuple[int, ...],
    latitude: float | None,
    longitude: float | None,
    from_s: float | None,
    until_s: float | None,
    learning: bool | None,
    out: Path,
) -> None:
    """Write what the box would have forecast at every observation.

    BUNDLE is a .fogmodel file or the word `starter`. A trained model already has the position of its site.
    """
    from edge.config.loading import load_config
    from edge.files import atomic_output
    from edge.nowcast.events import canonical_event
    from exporter.evaluation import hindcast_table as hindcasts
    from exporter.training.summary import date_of

    bundle = hindcasts.open_bundle(bundle_name)
    config = load_config(config_path) if config_path else None
    events = tuple(map(canonical_event, events))
    if absent := set(leads_min) - set(bundle.manifest.leads_min):
        offered = ", ".join(map(str, bundle.manifest.leads_min))
        raise UserError(f"the model has no lead of {min(absent)} min: choose from {offered}")
    protected = (hindcasts.bundle_path(bundle_name), *archive_paths())
    with atomic_output(out, protected) as draft:
        archive = load_archive()
        history = archive.history
        position = hindcasts.position_for(bundle, archive, latitude, longitude, config)
        bundle = hindcasts.unseen_bundle(bundle_name, bundle, position, partial(click.echo, err=True))
        learn = (not config or config.model.learn) if learning is None else learning
        inputs = load_inputs(history)
        for note in hindcasts.input_notes(bundle, inputs):
            click.echo(note, err=True)
        rows = hindcasts.rows_between(history, from_s, until_s)
        first_s, last_s = history.time_s[rows[[0, -1]]]
        for seen in bundle.manifest.sources_overlapping(*position, first_s, last_s + 1):
            click.echo(
                f"Warning: the model was trained on {seen.name} from {date_of(seen.first_s)} to "
                f"{date_of(seen.last_s)}, so scores within that period are too optimistic.",
                err=True,
            )
        with draft.open("wb") as file:
            nowcaster = hindcasts.archive_nowcaster(bundle, history, *position, events, config)
            inputs = hindcasts.on_basis_of(nowcaster, inputs, *position)
            written = hindcasts.write_hindcast(nowcaster, inputs, rows, file, events, leads_min, learn)
    click.echo(f"Wrote {written:,} forecasts to {out}", err=True)
