import getpass
import os
from pathlib import Path

import click

from edge.command_line import NumberRange
from edge.commands.options import config_option
from edge.errors import UserError

_MOST_CHARACTERS = 200


@click.command()
@click.argument("sensor", required=False)
@config_option
@click.option(
    "--minutes",
    type=NumberRange(0, 24 * 60, min_open=True),
    default=30,
    show_default=True,
    help="How long the maintenance lasts.",
)
@click.option(
    "--by", metavar="NAME", help="Who does the work. The record keeps it. [default: your login name]"
)
@click.option("--reason", metavar="TEXT", help="Why the work is done. The record keeps it.")
@click.option("--end", is_flag=True, help="End the maintenance now.")
def maintenance(
    sensor: str | None, config_path: Path, minutes: float, by: str | None, reason: str | None, end: bool
) -> None:
    """Put a sensor or the camera into maintenance while you clean or calibrate it.

    SENSOR is a name from site.toml, or the word "camera". Until the time runs out, its values are unknown,
    raise no alert and stay out of the history. Without SENSOR, the command lists every sensor's state.
    """
    from edge.config.loading import load_config
    from edge.storage.maintenance import maintainable, read_maintenance, write_maintenance

    config = load_config(config_path)
    names = maintainable(config)
    if sensor is not None:
        if sensor not in names:
            raise UserError(f"no sensor is named {sensor!r}; there are: {', '.join(names) or 'none'}")
        by, reason = _one_line("--by", by or _login_name()), _one_line("--reason", reason)
        try:
            write_maintenance(config, sensor, 0 if end else 60 * minutes, by, reason)
        except OSError as error:
            raise OSError(
                f"cannot write in {config.storage.directory} ({error.strerror}): try with sudo"
            ) from None
    elif end:
        raise click.UsageError("name the sensor whose maintenance is to end")
    periods = read_maintenance(config)
    for name in names:
        if (period := periods.get(name)) and (left_s := period.left_s()):
            why = f" ({period.by}: {period.reason})" if period.by and period.reason else ""
            click.echo(f"{name}: in maintenance for {left_s / 60:.0f} more minutes{why}")
        else:
            click.echo(f"{name}: in service")


def _login_name() -> str | None:
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # a user without a name, as in some containers
        return None


def _one_line(option: str, text: str | None) -> str | None:
    text = " ".join((text or "").split())
    if len(text) > _MOST_CHARACTERS or not text.isprintable():
        raise UserError(f"{option} must be plain text of at most {_MOST_CHARACTERS} characters")
    return text or None
