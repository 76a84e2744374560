"""Every speed and size, each beside its floor or peer. Name parts to run only those."""

import importlib
from itertools import chain

import click

from benchmarks.results import show

PARTS = ("box", "nowcast", "camera_speed", "commands", "training", "display", "network")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(parts: tuple[str, ...]) -> None:
    show(
        chain.from_iterable(
            importlib.import_module(f"benchmarks.{part}").measure() for part in parts or PARTS
        )
    )


main()
