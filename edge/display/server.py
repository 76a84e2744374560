"""The web server. It is read-only."""

import asyncio
import ipaddress
import signal
import socket
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Middleware

from edge.config.tables import Config
from edge.display.hosts import host_guard
from edge.display.metrics import exposition
from edge.display.sites import Sites
from edge.display.streams import Streams
from edge.display.subscriber import Subscriber

_PAGE = Path(__file__).with_name("page")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


async def serve(
    config: Config, address: str, port: int, host_names: Collection[str], on_ready: Callable[[str], None]
) -> None:
    """Run until SIGTERM or SIGINT."""
    sites = Sites(config.site)
    streams = Streams(sites)
    subscriber = Subscriber(config.mqtt, sites)
    listener = _listen(address, port)
    bound, port = listener.getsockname()[:2]
    guard = host_guard(host_names, on_loopback=ipaddress.ip_address(bound).is_loopback)
    runner = web.AppRunner(
        _application(sites, streams, guard), access_log=None, shutdown_timeout=0.1, keepalive_timeout=15
    )
    await runner.setup()
    ticking = asyncio.create_task(streams.run())
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, ticking.cancel)
    try:
        with subscriber, suppress(asyncio.CancelledError):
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


def _application(sites: Sites, streams: Streams, guard: Middleware) -> web.Application:
    async def picture(request: web.Request) -> web.Response:
        site, topic = sites.snapshots().get(request.query.get("site", "")), request.query.get("topic", "")
        if not (site and topic.startswith("picture/") and topic in site.current):
            raise web.HTTPNotFound(text="There is no such current picture.")
        return web.Response(body=site.payload(topic).jpeg, content_type="image/jpeg")

    async def metrics(_: web.Request) -> web.Response:
        text = exposition(sites, streams.page_count)
        return web.Response(text=text, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    async def page(request: web.Request) -> web.FileResponse:
        return web.FileResponse(_PAGE / (request.match_info["file"] or "index.html"))

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    app = web.Application(middlewares=[guard])
    app.on_response_prepare.append(add_headers)
    app.router.add_get("/events", streams.serve, allow_head=False)
    app.router.add_get("/picture", picture)
    app.router.add_get("/metrics", metrics)
    app.router.add_get(r"/{file:([a-z]+\.(js|css|svg))?}", page)
    return app
