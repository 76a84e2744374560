"""The `fogwatch` command."""

import os

import click

from edge import commands
from edge.command_line import Commands


@click.group(cls=Commands, package=commands)
@click.version_option(package_name="fogwatch")
def main() -> None:
    """Watch the visibility beside a runway and forecast fog."""
    # Our arrays are too small to share out, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
