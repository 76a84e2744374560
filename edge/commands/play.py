"""`fogwatch play`"""

import signal
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import quote

import click

from edge.command_line import UTC_TIME, NumberRange
from edge.commands.options import EXISTING_FILE
from edge.errors import UserError

_LINGER_S = 1.0  # closing a pseudo-terminal discards what its reader has not yet taken


@click.command()
@click.argument("recording", type=EXISTING_FILE)
@click.option(
    "--config",
    "config_path",
    type=EXISTING_FILE,
    help="The site.toml of the box that you are testing. It gives the ports and their line settings.",
)
@click.option(
    "--links",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the links to the pseudo-terminals, which are named after the sensors. "
    "[default: the ports in --config, or else ./ports]",
)
@click.option(
    "--port",
    "ports",
    multiple=True,
    metavar="SENSOR=PORT",
    help="Send this sensor's data out of a real port or URL.",
)
@click.option(
    "--speed",
    type=NumberRange(0.001, 1e6),
    default=1.0,
    help="How many times faster than real time it plays. [default: 1]",
)
@click.option("--from", "from_s", type=UTC_TIME, metavar="UTC", help="Start the recording at this time.")
@click.option("--until", "until_s", type=UTC_TIME, metavar="UTC", help="Stop the recording at this time.")
@click.option(
    "--delay",
    "delay_s",
    type=NumberRange(0, 86_400),
    default=10.0,
    help="The seconds to wait before the first byte, so that you can start the service. [default: 10]",
)
def play(
    recording: Path,
    config_path: Path | None,
    links: Path | None,
    ports: tuple[str, ...],
    speed: float,
    from_s: float | None,
    until_s: float | None,
    delay_s: float,
) -> None:
    """Send a recording out of real or simulated serial ports.

    It prints the options that keep `fogwatch run` in step with the recording's time.
    """
    from edge.clock import Clock, utc
    from edge.config.loading import load_config
    from edge.recording.playback import (
        PseudoTerminalWriter,
        Selection,
        SerialPortWriter,
        clock_arguments,
        read_chunks,
        scan_recording,
        send_in_step,
    )

    selection = Selection(recording, from_s, until_s)
    contents = scan_recording(selection)
    recorded = list(contents.bytes_by_sensor)
    sensors = {sensor.name: sensor for sensor in load_config(config_path).sensor} if config_path else {}
    wired = _wired_ports(ports, recorded, configured=list(sensors))
    if links or not (config_path or wired):
        places = {name: str((links or Path("ports")) / _file_name(name)) for name in recorded} | wired
    else:
        places = wired or {name: sensors[name].port for name in recorded if name in sensors}
    if not places:
        raise UserError(f"{config_path} names none of the recording's sensors: {recorded}")
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    writers: dict[str, PseudoTerminalWriter | SerialPortWriter] = {}  # by port, which sensors may share
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        for name, place in places.items():
            if place in writers:
                continue
            if name in wired:
                writers[place] = SerialPortWriter(place, sensors[name], contents.bytes_per_s(name), speed)
            elif "://" in place:
                raise UserError(f"the port of {name!r} is a URL: choose a folder with --links")
            else:
                writers[place] = PseudoTerminalWriter(Path(place))
            stack.callback(writers[place].close)
        for name in recorded:
            click.echo(
                f"{name!r} is on {places[name]}" if name in places else f"{name!r} is left out", err=True
            )
        clock = Clock(contents.start_s, speed, round(time.time() + delay_s, 3))
        click.echo(
            f"Playing {utc(contents.start_s):%Y-%m-%d %H:%M} to {utc(contents.end_s):%Y-%m-%d %H:%M} UTC, "
            f"which takes {contents.duration_s / speed:.0f} s, in {delay_s:g} s. Give `fogwatch run`:",
            err=True,
        )
        click.echo(" ".join(clock_arguments(clock)))
        senders = {name: writers[place].send for name, place in places.items()}
        send_in_step(read_chunks(selection), senders, clock)
        time.sleep(_LINGER_S)
    for place, writer in writers.items():
        if isinstance(writer, PseudoTerminalWriter) and writer.lost_bytes:
            click.echo(f"{writer.lost_bytes} bytes were lost while nothing read {place}", err=True)


def _wired_ports(pairs: tuple[str, ...], recorded: list[str], configured: list[str]) -> dict[str, str]:
    wired = {}
    for pair in pairs:
        name, _, port = pair.partition("=")
        if not port or name not in recorded:
            raise UserError(f"--port must be SENSOR=PORT, with one of the recording's sensors: {recorded}")
        if name not in configured:
            raise UserError(f"--port needs a --config that gives the line settings of {name!r}")
        wired[name] = port
    return wired


def _file_name(sensor: str) -> str:
    """A name from a recording must not lead out of the folder."""
    return quote(sensor, safe="").replace(".", "%2E") or "%"
