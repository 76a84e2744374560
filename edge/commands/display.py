from importlib.util import find_spec
from pathlib import Path

import click

from edge.commands.options import config_option
from edge.errors import UserError


@click.command()
@config_option
@click.option("--port", type=click.IntRange(0, 65_535), default=8080, show_default=True)
@click.option(
    "--listen",
    "address",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="0.0.0.0 lets everyone on the network look, without a password.",
)
@click.option(
    "--allow-host",
    "host_names",
    multiple=True,
    metavar="NAME",
    help="A DNS name by which browsers reach this server. May be repeated.",
)
def display(config_path: Path, port: int, address: str, host_names: tuple[str, ...]) -> None:
    """Serve the tower display, and Prometheus metrics at /metrics, from what the broker carries."""
    if not find_spec("aiohttp"):
        raise UserError("the display needs aiohttp: install Fogwatch with its extra, as fogwatch[display]")
    try:
        address.encode("idna")
    except UnicodeError:
        raise UserError(f"--listen {address!r} is not an address: write one like 0.0.0.0") from None
    import asyncio
    import logging

    from edge.config.loading import load_config
    from edge.display.server import serve

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    asyncio.run(serve(load_config(config_path), address, port, host_names, click.echo))
