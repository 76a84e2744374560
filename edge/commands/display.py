import ipaddress
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import click

from edge.commands.options import ceiling_unit_option, config_option
from edge.errors import UserError
from edge.mqtt.options import login_options


@click.command()
@config_option
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8080,
    show_default=True,
    help="The port of the page. With 0, a free port is chosen.",
)
@click.option(
    "--listen",
    "address",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="The address to listen on. With 0.0.0.0, everyone on the network can look and acknowledge, "
    "without a password.",
)
@click.option(
    "--allow-host",
    "host_names",
    multiple=True,
    metavar="NAME",
    help="A DNS name by which browsers reach this server. You can repeat it.",
)
@click.option(
    "--acknowledge-from",
    "acknowledging",
    multiple=True,
    metavar="ADDRESS",
    help="Only this address or network may silence every screen. You can repeat it.  [default: everyone]",
)
@ceiling_unit_option
@login_options
def display(
    config_path: Path,
    port: int,
    address: str,
    host_names: tuple[str, ...],
    acknowledging: tuple[str, ...],
    unit: Literal["ft", "m"],
    username: str | None,
    password_file: Path | None,
) -> None:
    """Serve the tower display as a web page.

    It shows what the broker carries. It also serves Prometheus metrics at /metrics.
    """
    if not find_spec("aiohttp"):
        raise UserError("the display needs aiohttp: in the source folder, run pip install '.[display]'")
    try:
        address.encode("idna")
    except UnicodeError:
        raise UserError(f"--listen {address!r} is not an address: write one like 0.0.0.0") from None
    try:
        networks = [ipaddress.ip_network(text, strict=False) for text in acknowledging]
    except ValueError:
        raise UserError(
            "--acknowledge-from takes an address like 192.0.2.7 or a network like 192.0.2.0/24"
        ) from None
    import asyncio
    import logging

    from msgspec.structs import replace

    from edge.config.loading import load_config
    from edge.display.server import ServerOptions, serve

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    options = ServerOptions(address, port, host_names, networks, unit)
    config = load_config(config_path)
    config = replace(config, mqtt=config.mqtt.as_user(username, password_file))
    asyncio.run(serve(config, options, click.echo))
