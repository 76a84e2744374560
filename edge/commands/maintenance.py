from pathlib import Path

import click

from edge.command_line import NumberRange
from edge.commands.options import config_option


@click.command()
@click.argument("sensor", required=False)
@config_option
@click.option("--minutes", type=NumberRange(0, 24 * 60, min_open=True), default=30, show_default=True)
@click.option("--end", is_flag=True, help="End the maintenance now.")
def maintenance(sensor: str | None, config_path: Path, minutes: float, end: bool) -> None:
    """Put a sensor into maintenance while it is cleaned or calibrated, or list each sensor's state.

    Until the time runs out its values are unknown, raise no alert and stay out of the history.
    """
    from edge.config.loading import load_config
    from edge.storage.maintenance import read_maintenance, write_maintenance

    config = load_config(config_path)
    if sensor is not None:
        config.require_source(sensor)
        try:
            write_maintenance(config, sensor, 0 if end else 60 * minutes)
        except OSError as error:
            raise OSError(
                f"cannot write in {config.storage.directory} ({error.strerror}): try with sudo"
            ) from None
    elif end:
        raise click.UsageError("name the sensor whose maintenance is to end")
    periods = read_maintenance(config)
    for name in config.source_names:
        left_s = periods[name].left_s() if name in periods else 0
        click.echo(
            f"{name}: in maintenance for {left_s / 60:.0f} more minutes" if left_s else f"{name}: in service"
        )
