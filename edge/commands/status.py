from functools import partial
from pathlib import Path

import click

from edge.command_line import NumberRange
from edge.commands.options import config_option


@click.command()
@config_option
@click.option("--all", "every_site", is_flag=True, help="Show every site on the broker.")
@click.option(
    "--wait",
    "wait_s",
    type=NumberRange(0, 3600),
    default=35,
    show_default=True,
    metavar="SECONDS",
    help="How long to listen to a box whose messages do not fit this computer's clock.",
)
def status(config_path: Path, every_site: bool, wait_s: float) -> None:
    """Print what the tower display shows. The exit status is 3 if a site's alert level is unknown."""
    from edge.config.loading import load_config
    from edge.display.banner import banner
    from edge.display.terminal import describe, read_sites

    sites = read_sites(load_config(config_path), every_site, wait_s, partial(click.echo, err=True))
    click.echo("\n\n".join([*map(describe, sites), "Advisory only: not a certified observing system."]))
    if any(banner(site).level == "unknown" for site in sites):
        raise SystemExit(3)
