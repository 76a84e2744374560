"""Server-sent events. A page is sent the present, never a backlog, so a slow one costs nothing."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from aiohttp import web

from edge.display.frames import Frame, IsAcknowledged, overview_frame, site_cards, site_frame
from edge.display.site import Snapshot
from edge.display.sites import Sites

MAX_PAGES = 200
_HEARTBEAT_S = 1
_LEAST_INTERVAL_S = 0.1
_STALLED_S = 10


class Streams:
    def __init__(
        self, sites: Sites, is_acknowledged: IsAcknowledged, has_past: Callable[[Snapshot], bool]
    ) -> None:
        self.page_count = 0
        self._sites = sites
        self._is_acknowledged = is_acknowledged
        self._has_past = has_past
        self._changed = asyncio.Event()
        self._ticked = asyncio.Event()
        self._snapshots: dict[str, Snapshot] = {}
        self._cards = b""
        self._frames: dict[str | None, Frame] = {}  # by site, made once a tick for all its pages
        self._framed_s = 0.0

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        self._sites.on_change = lambda: self._changed.is_set() or loop.call_soon_threadsafe(self._changed.set)
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_HEARTBEAT_S - _LEAST_INTERVAL_S):
                        await self._changed.wait()
                self._changed.clear()
                self._snapshots = {}
                self._ticked.set()
                self._ticked = asyncio.Event()
                await asyncio.sleep(_LEAST_INTERVAL_S)
        finally:
            self._sites.on_change = lambda: None

    async def serve(self, request: web.Request) -> web.StreamResponse:
        if self.page_count >= MAX_PAGES:
            raise web.HTTPServiceUnavailable(text=f"{MAX_PAGES} pages are open, which is the limit.")
        site_id = None if "overview" in request.query else request.query.get("site", self._sites.own_id)
        response = web.StreamResponse(
            headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}
        )
        self.page_count += 1
        try:
            await response.prepare(request)
            await self._send_frames(response, site_id)
        except (ConnectionError, TimeoutError):
            if request.transport:
                request.transport.abort()
        finally:
            self.page_count -= 1
        return response

    async def _send_frames(self, response: web.StreamResponse, site_id: str | None) -> None:
        began_s = time.monotonic()
        sent: Frame = {}
        while True:
            ticked, frame = self._ticked, self._frame(site_id)
            # From this the page works out how old the frame is, without knowing the time.
            fields = [b'"stream_ms":%d' % (1000 * (self._framed_s - began_s))]
            fields += [b'"%s":%s' % (k.encode(), part) for k, part in frame.items() if part != sent.get(k)]
            async with asyncio.timeout(_STALLED_S):
                await response.write(b"data:{%s}\n\n" % b",".join(fields))
            sent = frame
            await ticked.wait()

    def _frame(self, site_id: str | None) -> Frame:
        if not self._snapshots:
            self._framed_s = time.monotonic()
            self._snapshots = self._sites.snapshots()
            self._cards = site_cards(self._snapshots, self._is_acknowledged)
            self._frames = {}
        if site_id not in self._frames:
            self._frames[site_id] = self._new_frame(site_id)
        return self._frames[site_id]

    def _new_frame(self, site_id: str | None) -> Frame:
        if site_id is None:
            return overview_frame(self._cards, time.time(), self._sites.overflowed)
        site = self._snapshots.get(site_id) or self._sites.unknown_site(site_id)
        return site_frame(site, self._cards, self._has_past(site))
