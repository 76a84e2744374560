import logging
import os
import time
from pathlib import Path

import click

from edge.clock import Clock
from edge.command_line import UTC_TIME, NumberRange
from edge.commands.options import config_option
from edge.errors import UserError

_LATEST_S = 9_972_028_800  # 2286-01-01


@click.command()
@config_option
@click.option(
    "--clock-start", type=UTC_TIME, metavar="UTC", help="Run on a simulated clock that starts at this time."
)
@click.option(
    "--clock-speed",
    type=NumberRange(0, 100_000, min_open=True),
    help="Run the simulated clock this many times as fast.",
)
@click.option(
    "--clock-anchor",
    type=NumberRange(0, _LATEST_S),
    metavar="EPOCH",
    help="The system time at which the simulated clock starts, in seconds since 1970.",
)
def run(
    config_path: Path, clock_start: float | None, clock_speed: float | None, clock_anchor: float | None
) -> None:
    """Run the service, which reads the sensors, forecasts and publishes over MQTT.

    It runs until it is stopped. The signal SIGHUP reloads the configuration. The clock options are for
    tests with `fogwatch play`, which prints them.
    """
    if clock_start is not None and not 0 <= clock_start < _LATEST_S:
        raise UserError("--clock-start must lie in the years 1970 to 2285")
    from edge.service.daemon import serve

    # The journal stamps each line itself.
    prefix = "" if "JOURNAL_STREAM" in os.environ else "%(asctime)sZ "
    logging.Formatter.converter = time.gmtime
    logging.basicConfig(
        level=logging.INFO, format=prefix + "%(levelname)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S"
    )
    anchor_s = clock_anchor or time.time()
    start_s = anchor_s if clock_start is None and clock_speed else clock_start
    serve(config_path, Clock(start_s, clock_speed or 1, anchor_s))
