"""Options that several commands share."""

import math
from pathlib import Path
from typing import Any

import click

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

config_option = click.option(
    "--config", "config_path", required=True, type=EXISTING_FILE, help="The site's configuration, site.toml."
)


class NumberRange(click.FloatRange):
    """Unlike click's own range, it refuses `nan`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value!r} is not a number", param, ctx)
        return number
