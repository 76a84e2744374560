"""Options that several commands share."""

from pathlib import Path

import click

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

config_option = click.option(
    "--config", "config_path", required=True, type=EXISTING_FILE, help="The site's configuration, site.toml."
)
