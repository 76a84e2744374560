"""The web server."""

import asyncio
import ipaddress
import logging
import signal
import socket
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from aiohttp import web

from edge.config.tables import Config
from edge.display.acknowledgements import Acknowledgements
from edge.display.hosts import host_guard
from edge.display.past import Past
from edge.display.routes import MAX_REQUEST_BYTES, Network, Routes
from edge.display.sites import Sites
from edge.display.streams import Streams
from edge.display.words import CeilingUnit
from edge.mqtt.subscription import Subscription

_TOPICS = ["fogwatch/+/+", "fogwatch/+/alert/+"]
_PICTURE_TOPICS = ["fogwatch/+/picture/+"]
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

log = logging.getLogger(__name__)


class ServerOptions(NamedTuple):
    address: str
    port: int
    host_names: Collection[str]
    acknowledging: Sequence[Network]  # empty: everyone who can see the page
    ceiling_unit: CeilingUnit


async def serve(config: Config, options: ServerOptions, on_ready: Callable[[str], None]) -> None:
    """Run until SIGTERM or SIGINT."""
    sites = Sites(config.site, options.ceiling_unit)
    acknowledgements = Acknowledgements(config)
    pasts = {simulated: Past(config, options.ceiling_unit, simulated) for simulated in (False, True)}
    streams = Streams(
        sites,
        acknowledgements.has,
        has_past=lambda site: site.id == sites.own_id and pasts[bool(site.simulated_speed)].exists(),
    )

    def connection_changed(problem: str | None) -> None:
        log.info(problem or "connected to the broker")
        sites.connection_changed(problem)

    subscription = Subscription(config.mqtt, _TOPICS, sites.take, connection_changed)
    # On a slow link an alert must never wait behind a picture, so pictures have their own connection.
    pictures = Subscription(config.mqtt, _PICTURE_TOPICS, sites.take, lambda _: None, bulk=True)
    listener = _listen(options.address, options.port)
    bound, port = listener.getsockname()[:2]
    guard = host_guard(options.host_names, on_loopback=ipaddress.ip_address(bound).is_loopback)
    app = web.Application(middlewares=[guard], client_max_size=MAX_REQUEST_BYTES)
    app.on_response_prepare.append(_add_headers)
    app.add_routes(Routes(sites, streams, acknowledgements, pasts, options.acknowledging).table())
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, keepalive_timeout=15)
    await runner.setup()
    ticking = asyncio.create_task(streams.run())
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, ticking.cancel)
    try:
        with subscription, pictures, suppress(asyncio.CancelledError):
            await web.SockSite(runner, listener).start()
            host = socket.gethostname() if ipaddress.ip_address(bound).is_unspecified else bound
            on_ready(f"http://{f'[{host}]' if ':' in host else host}:{port}/")
            await ticking
    finally:
        await runner.cleanup()


def _listen(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET
        )
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise OSError(
            f"cannot listen on {address} port {port} ({cause}): check --port and --listen"
        ) from None


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
