"""Options that several commands share."""

from pathlib import Path

import click

from edge.config import location

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def find_config() -> Path:
    if not (found := location.default_config(Path())):
        raise click.ClickException(
            f"there is no site.toml in this folder, and none at {location.INSTALLED_CONFIG}: "
            "name yours with --config, or write a new one with `fogwatch init`"
        )
    return found


def _given_or_default(ctx: click.Context, option: click.Parameter, given: Path | None) -> Path:
    return given or Path(str(EXISTING_FILE.convert(find_config(), option, ctx)))


config_option = click.option(
    "--config",
    "config_path",
    type=EXISTING_FILE,
    callback=_given_or_default,
    help=f"The site's configuration.  [default: site.toml in this folder, or {location.INSTALLED_CONFIG}]",
)

ceiling_unit_option = click.option(
    "--ceiling-unit",
    "unit",
    type=click.Choice(["ft", "m"]),
    default="ft",
    show_default=True,
    help="The unit of cloud heights.",
)
