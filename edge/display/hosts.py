"""The names by which the server may be reached, and the pages that may write to it."""

import ipaddress
import socket
from collections.abc import Collection

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware


def host_guard(host_names: Collection[str], on_loopback: bool) -> Middleware:
    """A foreign site can point its own name at this server, and its page could then read ours."""
    own = socket.gethostname()
    own_names = () if on_loopback else (own, f"{own.partition('.')[0]}.local")
    allowed = {name.lower() for name in ("localhost", *own_names, *host_names)}

    def is_ours(request: web.Request) -> bool:
        try:
            host = request.url.host or ""
            return host in allowed or ipaddress.ip_address(host).is_loopback or not on_loopback
        except ValueError:
            return False

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not is_ours(request):
            raise web.HTTPForbidden(text="To use this host name, give it to `fogwatch display --allow-host`.")
        return await handler(request)

    return guard


def require_own_page(request: web.Request) -> None:
    """A browser says where a request is from, and sends JSON to another site only with its consent."""
    fetch_site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if fetch_site:  # it is right also behind a proxy that rewrites the host's name
        is_own = fetch_site == "same-origin"
    else:
        is_own = origin is None or origin.partition("://")[2].lower() == request.host.lower()
    if not is_own or request.content_type != "application/json":
        raise web.HTTPForbidden(text="Only the display's own page may acknowledge an alarm.")
