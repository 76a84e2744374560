"""What the server answers. Only an acknowledgement changes anything."""

import asyncio
import ipaddress
import time
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from aiohttp import web

from edge.display.acknowledgements import Acknowledgements
from edge.display.alarms import alarms
from edge.display.banner import banner
from edge.display.frames import site_frame
from edge.display.hosts import require_own_page
from edge.display.metrics import exposition
from edge.display.past import Past
from edge.display.site import Snapshot
from edge.display.sites import Sites
from edge.display.streams import Streams

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

MAX_REQUEST_BYTES = 2**18
_PAGE = Path(__file__).with_name("page")
_MOST_WAITING_FOR_PAST = 16
_RECALLED_KEPT = 3  # for their pictures, which the page asks for next


class _Acknowledged(msgspec.Struct):
    site: str
    id: str


_decode_acknowledged = msgspec.json.Decoder(
    Annotated[list[_Acknowledged], msgspec.Meta(max_length=2000)]
).decode


class Routes:
    def __init__(
        self,
        sites: Sites,
        streams: Streams,
        acknowledgements: Acknowledgements,
        pasts: dict[bool, Past],  # by whether the site is simulated
        acknowledging: Sequence[Network],
    ) -> None:
        self._sites = sites
        self._streams = streams
        self._acknowledgements = acknowledgements
        self._pasts = pasts
        self._acknowledging = acknowledging
        self._recalled: OrderedDict[int, Snapshot] = OrderedDict()
        self._reading, self._writing = asyncio.Lock(), asyncio.Lock()
        self._waiting_count = 0

    def table(self) -> list[web.RouteDef]:
        return [
            web.get("/events", self._streams.serve, allow_head=False),
            web.post("/acknowledge", self._acknowledge),
            web.get("/past", self._past),
            web.get("/picture", self._picture),
            web.get("/metrics", self._metrics),
            web.get(r"/{file:([a-z]+\.(js|css|svg))?}", self._page),
        ]

    async def _page(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(_PAGE / (request.match_info["file"] or "index.html"))

    async def _metrics(self, _: web.Request) -> web.Response:
        text = exposition(self._sites, self._streams.page_count)
        return web.Response(text=text, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    async def _picture(self, request: web.Request) -> web.Response:
        site, topic = (
            self._sites.snapshots().get(request.query.get("site", "")),
            request.query.get("topic", ""),
        )
        if "at" in request.query:
            at_s = self._moment_s(request)
            site = self._recalled.get(at_s) or await self._recall(at_s)
        if not (site and topic.startswith("picture/") and topic in site.current):
            raise web.HTTPNotFound(text="There is no such picture.")
        return web.Response(body=site.payload(topic).jpeg, content_type="image/jpeg")

    async def _acknowledge(self, request: web.Request) -> web.Response:
        """Only an alarm that stands now can be acknowledged, so a late click cannot silence the next one."""
        require_own_page(request)
        sender = ipaddress.ip_address(request.remote or "0.0.0.0")
        if self._acknowledging and not any(sender in network for network in self._acknowledging):
            raise web.HTTPForbidden(text="This computer is not listed in `--acknowledge-from`.")
        try:
            wanted = {(each.site, each.id) for each in _decode_acknowledged(await request.read())}
        except (ValueError, RecursionError) as error:
            raise web.HTTPBadRequest(text=f"The acknowledgement cannot be read: {error}") from None
        new = [
            (site, alarm)
            for site in self._sites.snapshots().values()
            for alarm in alarms(site, banner(site))
            if (site.id, alarm.id) in wanted and not self._acknowledgements.has(site.id, alarm)
        ]
        for site, alarm in new:
            self._acknowledgements.add(site.id, alarm)
        self._sites.on_change()
        async with self._writing:
            for site, alarm in new:
                await asyncio.to_thread(self._acknowledgements.keep, site, alarm, str(sender))
        return web.Response(status=204)

    async def _past(self, request: web.Request) -> web.Response:
        site = await self._recall(self._moment_s(request), request.query.get("change"))
        parts = site_frame(site, b"[]")
        body = b"{%s}" % b",".join(b'"%s":%s' % (name.encode(), part) for name, part in parts.items())
        return web.Response(body=body, content_type="application/json")

    def _own_site(self) -> Snapshot:
        return self._sites.snapshots()[self._sites.own_id]

    def _moment_s(self, request: web.Request) -> int:
        """Ten minutes ago unless the request names a time, and never in the future."""
        now_s = int(self._own_site().now_s or time.time())
        try:
            return min(max(int(float(request.query.get("at", now_s // 60 * 60 - 600))), 0), now_s)
        except (ValueError, OverflowError):
            raise web.HTTPBadRequest(text="`at` must be a number of seconds since 1970.") from None

    async def _recall(self, at_s: int, change: str | None = None) -> Snapshot:
        """One at a time and off the loop, so that the live pages never wait for the disk."""
        if self._waiting_count >= _MOST_WAITING_FOR_PAST:
            raise web.HTTPServiceUnavailable(text="Too many requests for the past are waiting.")
        past = self._pasts[bool(self._own_site().simulated_speed)]
        self._waiting_count += 1
        try:
            async with self._reading:
                if change:
                    at_s = await asyncio.to_thread(past.change_near, at_s, change == "next")
                self._recalled[at_s] = site = await asyncio.to_thread(past.at, at_s, True)
        except OSError as error:
            raise web.HTTPInternalServerError(text=f"The record cannot be read: {error.strerror}.") from None
        finally:
            self._waiting_count -= 1
        if len(self._recalled) > _RECALLED_KEPT:
            self._recalled.popitem(last=False)
        return site
