from contextlib import nullcontext
from functools import partial
from pathlib import Path

import click

from edge.command_line import NumberRange
from edge.commands.options import config_option

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command()
@config_option
@click.option(
    "--wait",
    "wait_s",
    type=NumberRange(0.1, 7200),
    default=75,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for each sensor's first reading.",
)
@click.option(
    "--user",
    metavar="NAME",
    help="Check with this user's rights. [default: fogwatch for the installed service]",
)
def doctor(config_path: Path, wait_s: float, user: str | None) -> None:
    """Check the box, and say how to correct each problem. The exit status is 1 if there is a fault.

    If the service is running, the doctor reads the health that it publishes, and does not disturb it.
    Otherwise the doctor reads the sensors directly, and the camera makes one sweep.
    """
    from edge.display.words import printable
    from edge.doctor import service
    from edge.doctor.checks import run_checks

    config_path = config_path.absolute()
    user = user or (service.USER if service.is_installed(config_path) else None)
    faults = 0
    with service.acting_as(user) if user else nullcontext():
        for level, part, text in run_checks(config_path, wait_s, partial(click.echo, err=True)):
            faults += level == "fault"
            click.echo(f"{click.style(f'{level:<7}', fg=_COLOURS[level])}  {printable(f'{part}: {text}')}")
    if faults:
        raise SystemExit(1)
