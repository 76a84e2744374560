"""`fogwatch-exporter train`"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.command_line import UTC_TIME
from exporter.commands.options import (
    archive_arguments,
    archive_paths,
    config_option,
    input_options,
    position_options,
)

if TYPE_CHECKING:
    from edge.nowcast.forecasts import Basis
    from edge.nowcast.history import History
    from edge.nowcast.inputs import ModelInputs
    from exporter.archives.reading import Archive


@click.command()
@archive_arguments
@position_options
@input_options
@config_option("It gives the position, and adds the events and leads of its alerts.")
@click.option("--from", "from_s", type=UTC_TIME, help="Leave out observations before this time.")
@click.option("--until", "until_s", type=UTC_TIME, help="Leave out observations from this time on.")
@click.option(
    "--event",
    "events",
    metavar="NAME",
    multiple=True,
    help="An event to learn instead of the default ones, such as vis_le_300. You can repeat it.",
)
@click.option(
    "--lead",
    "leads_min",
    metavar="MINUTES",
    type=int,
    multiple=True,
    help="A lead time to learn instead of the default ones. You can repeat it.",
)
@click.option(
    "--basis",
    type=click.Choice(["mor_m", "visibility_m", "rvr_m"]),
    help="The kind of visibility to forecast. The default is the first of these that the archive mostly has.",
)
@click.option(
    "--gate",
    default="learned",
    metavar="LIMITS",
    help="The limits that rule out fog: learned (the default), none, or your own, like humidity=85,wind=7.",
)
@click.option(
    "--starter/--no-starter",
    default=True,
    help="Whether to start from the pretrained starter model. It is on by default.",
)
@click.option("--seed", type=click.IntRange(0, 10**8), default=0, help="The same seed gives the same file.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The .fogmodel file to write.")
@click.option(
    "--method",
    "method_name",
    metavar="NAME",
    default="blend",
    help="The default, blend, is the best. For research, docs/methods.md lists the published methods.",
)
@click.option("--set", "assignments", metavar="NAME=VALUE", multiple=True, help="A setting of the method.")
def train(
    load_archive: Callable[[], "Archive"],
    load_inputs: Callable[["History"], "ModelInputs"],
    config_path: Path | None,
    latitude: float | None,
    longitude: float | None,
    from_s: float | None,
    until_s: float | None,
    method_name: str,
    assignments: tuple[str, ...],
    events: tuple[str, ...],
    leads_min: tuple[int, ...],
    basis: "Basis | None",
    gate: str,
    starter: bool,
    seed: int,
    out: Path,
) -> None:
    """Train a model for a site on its archives, and print its skill.

    An ARCHIVE is a file or a folder of past observations, such as `fetch` writes. Usually you need only
    --config and --out.
    """
    from edge.config.loading import load_config
    from edge.files import atomic_output
    from edge.nowcast.outlook.library import HEADER_MEMBER
    from exporter.dataset.cases import SiteHistory
    from exporter.evaluation.hindcast_table import rows_between
    from exporter.methods.table import find_method
    from exporter.training.choices import parse_gate, parse_settings
    from exporter.training.site_config import differences, options_for
    from exporter.training.summary import describe_skill, describe_training
    from exporter.training.trainer import TrainingOptions, build_bundle

    method = find_method(method_name)
    settings = parse_settings(method, assignments)
    options = TrainingOptions(
        method_name, method, events, leads_min, settings, basis, parse_gate(gate), starter, seed
    )

    config = load_config(config_path) if config_path else None
    if config and latitude is None and longitude is None:
        latitude, longitude = config.site.latitude, config.site.longitude

    with atomic_output(out, archive_paths()) as draft:
        archive = load_archive()
        history = archive.history.rows(rows_between(archive.history, from_s, until_s))
        name = archive.station or (config.site.id if config else "site")
        site = SiteHistory(name, history, *archive.position(latitude, longitude)).with_inputs(
            load_inputs(history)
        )
        if config:
            options = options_for(config, site, options)
            for sentence in differences(config, site):
                click.echo(sentence, err=True)
        bundle = build_bundle(site, options)
        draft.write_bytes(bundle.content)
    click.echo(f"{describe_training(bundle.manifest)}\n\n{describe_skill(bundle.manifest)}")
    if not bundle.has(HEADER_MEMBER):
        click.echo("No outlook: it needs 60 days of visibility reports at most 3 hours apart", err=True)
    click.echo(f"Wrote {out} ({bundle.size_bytes / 1e6:.1f} MB)", err=True)
