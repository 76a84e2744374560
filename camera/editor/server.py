"""The editor's web server, for one person on this machine."""

import asyncio
import hashlib
import secrets
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import Meta, Struct

from camera.editor.coordinates import Point, distance_and_bearing, parse_point
from camera.editor.edits import Edit, LoadViews, SaveLandmarks
from camera.editor.survey import box_warnings, distance_gaps, suggest_boxes
from camera.errors import CameraError
from camera.pictures import picture_size, read_picture
from camera.settings import Box, View

_PAGE = Path(__file__).with_name("page")
_LOCAL_HOSTS = ("127.0.0.1", "localhost")
_OUT_OF_VIEW_DEG = 60
_MAX_DISTANCE_M = 300_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Saving(Struct):
    revision: str
    edits: list[Edit]


class _Review(Struct):
    boxes: Annotated[list[Box], Meta(max_length=200)]
    distances_m: list[Annotated[float, Meta(gt=0)]]


class _Placing(Struct):
    camera: str
    landmark: str


class Editor:
    """The address holds a random key, which keeps out this machine's other users."""

    def __init__(self, load: LoadViews, save: SaveLandmarks, site_name: str, site_point: Point) -> None:
        self._load = load
        self._save = save
        self._site = {"name": site_name, "position": "{}, {}".format(*site_point)}
        self._root = f"/{secrets.token_urlsafe(16)}/"

    async def serve(self, port: int, on_ready: Callable[[str], None]) -> None:
        app = web.Application(middlewares=[_guard])
        view = self._root + "views/{direction}"
        app.add_routes([
            web.get(self._root + "site", self._get_site),
            web.get(view + r"/references/{index:\d{1,2}}", self._get_reference),
            web.get(view + "/suggestions", self._get_suggestions),
            web.post(view + "/review", self._review),
            web.post(view + "/distance", self._distance),
            web.post(view + "/landmarks", self._save_landmarks),
            web.get(self._root + r"{file:(\w+\.(js|css|svg))?}", _get_page),
        ])  # fmt: skip
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as failure:
            raise OSError(f"cannot listen on port {port}: choose another with --port") from failure
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            on_ready(f"http://127.0.0.1:{listener.getsockname()[1]}{self._root}")
            await asyncio.Event().wait()
        finally:
            await runner.cleanup()

    async def _get_site(self, _: web.Request) -> web.Response:
        return _json(self._site | {"views": [_described(view) for view in self._load()]})

    async def _get_reference(self, request: web.Request) -> web.Response:
        picture = _reference(self._view(request)[1], int(request.match_info["index"]))
        kind = {0xFF: "jpeg", 0x89: "png"}.get(picture[0], "bmp")
        return web.Response(body=picture, content_type=f"image/{kind}")

    async def _get_suggestions(self, request: web.Request) -> web.Response:
        return _json(suggest_boxes(_reference(self._view(request)[1])))

    async def _review(self, request: web.Request) -> web.Response:
        review = msgspec.json.decode(await request.read(), type=_Review)
        picture = _reference(self._view(request)[1])
        warnings = [box_warnings(picture, box) for box in review.boxes]
        return _json({"warnings": warnings, "gaps": distance_gaps(review.distances_m)})

    async def _distance(self, request: web.Request) -> web.Response:
        placing = msgspec.json.decode(await request.read(), type=_Placing)
        view = self._view(request)[1]
        distance_m, bearing_deg = distance_and_bearing(
            parse_point(placing.camera), parse_point(placing.landmark)
        )
        if not 1 <= distance_m <= _MAX_DISTANCE_M:
            raise CameraError(
                f"That is {distance_m / 1000:.0f} km from the camera. Does the latitude come first?"
            )
        if abs((bearing_deg - view.bearing_deg + 180) % 360 - 180) > _OUT_OF_VIEW_DEG:
            raise CameraError(
                f"That lies {distance_m:.0f} m away at {bearing_deg:.0f}°, but this view faces "
                f"{view.bearing_deg:.0f}°. Check both positions."
            )
        return _json({"distance_m": round(distance_m), "bearing_deg": round(bearing_deg) % 360})

    async def _save_landmarks(self, request: web.Request) -> web.Response:
        saving = msgspec.json.decode(await request.read(), type=_Saving)
        index, view = self._view(request)
        if saving.revision != _revision(view):
            raise CameraError(f"View {view.direction} was changed elsewhere. Reload the page to see it.")
        width, height = picture_size(_reference(view))
        for edit in saving.edits:
            if edit.landmark.box[2] > width or edit.landmark.box[3] > height:
                raise CameraError(f"The box of {edit.landmark.name} reaches outside the picture.")
        self._save(index, saving.edits)
        return _json(_described(self._view(request)[1]))

    def _view(self, request: web.Request) -> tuple[int, View]:
        for index, view in enumerate(self._load()):
            if view.direction == request.match_info["direction"]:
                return index, view
        raise CameraError("That view is no longer in the configuration. Reload the page.")


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Another site's page may neither post here nor, by pointing its own name at this machine, read."""
    host = request.headers.get("Host", "")
    origin = request.headers.get("Origin", None if request.method == "POST" else f"http://{host}")
    if host.partition(":")[0] not in _LOCAL_HOSTS or origin != f"http://{host}":
        raise web.HTTPForbidden(text="The editor answers only its own page, on this machine.")
    try:
        response = await handler(request)
    except web.HTTPNotFound:
        response = web.Response(
            status=404, text="Open the whole address that `fogwatch camera edit` printed."
        )
    except (CameraError, msgspec.DecodeError, UnicodeDecodeError, OSError) as mistake:
        response = web.Response(status=400, text=str(mistake))
    response.headers.update(_HEADERS)
    return response


async def _get_page(request: web.Request) -> web.FileResponse:
    return web.FileResponse(_PAGE / (request.match_info["file"] or "index.html"))


def _reference(view: View, index: int = 0) -> bytes:
    if index >= len(view.reference):
        raise web.HTTPNotFound
    path = view.reference[index]
    if not path.is_file():
        raise CameraError(f"{path} is missing. Put a clear frame there, or run “fogwatch camera capture”.")
    picture = read_picture(path)
    picture_size(picture)
    return picture


def _revision(view: View) -> str:
    return hashlib.sha256(msgspec.json.encode(view.landmark)).hexdigest()


def _described(view: View) -> dict[str, object]:
    return {
        "direction": view.direction,
        "references": [path.name for path in view.reference],
        "landmarks": view.landmark,
        "revision": _revision(view),
    }


def _json(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")
