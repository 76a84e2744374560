from functools import partial
from pathlib import Path
from typing import Literal

import click

from edge.command_line import UTC_TIME, NumberRange
from edge.commands.options import ceiling_unit_option, config_option
from edge.errors import UserError


@click.command()
@config_option
@click.option(
    "--at",
    "at_s",
    type=UTC_TIME,
    metavar="UTC",
    help="Print what the tower saw at this time. It is read from the box's record, and needs no broker.",
)
@click.option("--simulated", is_flag=True, help="With --at, read the record of runs on a simulated clock.")
@click.option("--all", "every_site", is_flag=True, help="Show every site on the broker.")
@ceiling_unit_option
@click.option(
    "--wait",
    "wait_s",
    type=NumberRange(0, 3600),
    default=35,
    show_default=True,
    metavar="SECONDS",
    help="How long to listen to the box if the times of its messages differ from this computer's clock.",
)
def status(
    config_path: Path,
    at_s: float | None,
    simulated: bool,
    every_site: bool,
    unit: Literal["ft", "m"],
    wait_s: float,
) -> None:
    """Print what the tower display shows. The exit status is 3 if a site's alert level is unknown."""
    if at_s is not None and every_site:
        raise UserError("--at reads this box's own record, so it cannot be used with --all")
    if at_s is None and simulated:
        raise UserError("--simulated chooses the record that --at reads, so give --at too")
    from edge.config.loading import load_config
    from edge.display.banner import banner
    from edge.display.terminal import describe, read_sites

    config = load_config(config_path)
    if at_s is None:
        sites = read_sites(config, every_site, unit, wait_s, partial(click.echo, err=True))
    else:
        from edge.display.past import recall_for_terminal

        sites = [recall_for_terminal(config, unit, simulated, at_s)]
    click.echo(
        "\n\n".join([*map(describe, sites), "Advisory only. This is not a certified observing system."])
    )
    if any(banner(site).level == "unknown" for site in sites):
        raise SystemExit(3)
