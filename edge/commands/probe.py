"""`fogwatch probe`."""

import json
import os
from pathlib import Path

import click

from edge.command_line import NumberRange
from edge.errors import UserError

_STABLE_NAMES = Path("/dev/serial/by-id")


@click.command()
@click.argument("port")
@click.option("--baud", type=click.IntRange(50, 1_000_000), help="Try only this speed.")
@click.option("--driver", help="Try only this driver.")
@click.option("--address", "addresses", multiple=True, help="Poll the unit with this id. You can repeat it.")
@click.option(
    "--wait",
    "wait_s",
    type=NumberRange(0.1, 7200),
    default=75,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for a sensor that sends by itself.",
)
@click.option("--listen-only", is_flag=True, help="Send nothing, even if the line is silent.")
def probe(
    port: str,
    baud: int | None,
    driver: str | None,
    addresses: tuple[str, ...],
    wait_s: float,
    listen_only: bool,
) -> None:
    """Find the instrument on PORT and print its lines for site.toml.

    PORT is a device such as /dev/ttyUSB0, or a URL such as socket://HOST:4001. The probe listens first.
    Only on a silent line does it ask for measurements, and it never changes an instrument's settings.
    """
    import msgspec

    from firmware_io.serial.probe import RECOGNISABLE, Probe

    if driver and driver not in RECOGNISABLE:
        raise UserError(f"cannot probe for driver {driver!r}; choose from {', '.join(RECOGNISABLE)}")
    search = Probe(
        _stable_name(port),
        lambda line: click.echo(line, err=True),
        baud=baud,
        drivers=(driver,) if driver else RECOGNISABLE,
        addresses=addresses,
        wait_s=wait_s,
        may_poll=not listen_only,
    )
    for sensor in search.run():
        click.echo("\n[[sensor]]")
        for key, value in msgspec.structs.asdict(sensor).items():
            if value or type(value) is int:
                click.echo(f"{key} = {json.dumps(value, ensure_ascii=False)}")


def _stable_name(port: str) -> str:
    """ttyUSB numbers change when an adapter is plugged in again; its by-id name does not."""
    device = os.path.realpath(port)
    return next(
        (str(link) for link in sorted(_STABLE_NAMES.glob("*")) if str(link.resolve()) == device), port
    )
