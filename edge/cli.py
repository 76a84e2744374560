"""The `fogwatch` command."""

import os

import click

from edge import commands
from edge.command_line import Commands


@click.group(cls=Commands, package=commands)
@click.version_option(package_name="fogwatch")
def main() -> None:
    """Watch the visibility beside a runway, and forecast fog.

    To see it work without hardware, run `fogwatch demo`. To set up a box, use `init`, `probe` and `doctor`.
    Add --help to a command to see its options. All times are UTC.
    """
    # Our arrays are too small to share out, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
