"""The editor's web server, for one person on this machine."""

import asyncio
import hashlib
import secrets
import socket
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from camera.editor.distances import distance_text, position_text, read_camera_position, read_distance
from camera.editor.edits import Edit, LoadViews, SaveLandmarks
from camera.editor.review import Draft, Mark, missing_reference, review, suggest
from camera.editor.unsaved import Work, keep_unsaved, read_unsaved
from camera.errors import CameraError
from camera.pictures import picture_size, read_picture
from camera.settings import Landmark, Point, View

_PAGE = Path(__file__).with_name("page")
_LOCAL_HOSTS = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Editor:
    """The address holds a random key, which keeps out this machine's other users."""

    def __init__(
        self, load: LoadViews, save: SaveLandmarks, site_name: str, site_point: Point, unsaved_path: Path
    ) -> None:
        self._load = load
        self._save = save
        self._site_name = site_name
        self._site_point = site_point
        self._unsaved_path = unsaved_path
        self._root = f"/{secrets.token_urlsafe(16)}/"

    async def serve(self, port: int, on_ready: Callable[[str], None]) -> None:
        app = web.Application(middlewares=[_guard])
        view = self._root + "views/{direction}"
        app.add_routes([
            web.get(self._root + "site", self._get_site),
            web.get(view + r"/references/{index:\d{1,2}}", self._get_reference),
            web.post(view + r"/references/{index:\d{1,2}}/suggestions", self._suggest),
            web.post(view + "/review", self._review),
            web.post(view + "/unsaved", self._keep_unsaved),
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
        views = self._load()
        return _json({
            "name": self._site_name,
            # Through a tunnel, the editors of several boxes share one address and so one browser storage.
            "storage": f"{self._site_name} {self._site_point} {self._unsaved_path}",
            "views": [self._described(view, views) for view in views],
            "unsaved": read_unsaved(self._unsaved_path),
        })  # fmt: skip

    async def _get_reference(self, request: web.Request) -> web.Response:
        picture = _reference(self._view(request)[1], int(request.match_info["index"]))
        kind = {0xFF: "jpeg", 0x89: "png"}.get(picture[0], "bmp")
        return web.Response(body=picture, content_type=f"image/{kind}")

    async def _suggest(self, request: web.Request) -> web.Response:
        draft = msgspec.json.decode(await request.read(), type=Draft)
        view, index = self._view(request)[1], int(request.match_info["index"])
        _reference(view, index)
        return _json(suggest(view, index, [mark.box for mark in draft.marks]))

    async def _review(self, request: web.Request) -> web.Response:
        draft = msgspec.json.decode(await request.read(), type=Draft)
        return _json(review(self._view(request)[1], draft))

    async def _keep_unsaved(self, request: web.Request) -> web.Response:
        work = msgspec.json.decode(await request.read(), type=Work | None)
        keep_unsaved(self._unsaved_path, self._view(request)[1].direction, work)
        return _json(None)

    async def _save_landmarks(self, request: web.Request) -> web.Response:
        draft = msgspec.json.decode(await request.read(), type=Draft)
        index, view = self._view(request)
        if draft.revision != _revision(view):
            raise CameraError("It was changed elsewhere after you opened it.")
        camera = read_camera_position(draft.camera)
        edits = [_edit(mark, draft.camera, view) for mark in draft.marks]
        if view.reference[0].is_file():
            width, height = picture_size(_reference(view))
            for mark in draft.marks:
                if mark.box[2] > width or mark.box[3] > height:
                    raise CameraError(f"The box of {mark.name} reaches outside the picture.")
        used = view.camera_position or any(edit.landmark.position for edit in edits)
        moved = camera != read_camera_position(position_text(self._site_point))
        self._save(index, edits, camera if used or moved else None)
        views = self._load()
        return _json(self._described(views[index], views))

    def _described(self, view: View, views: Sequence[View]) -> dict[str, object]:
        same_camera = [other for other in views if other.source == view.source]
        known = (other.camera_position for other in (view, *same_camera) if other.camera_position)
        camera = next(known, self._site_point)
        return {
            "direction": view.direction,
            "references": [path.name for path in view.reference],
            "camera": position_text(camera),
            "camera_id": same_camera[0].direction,
            "marks": [
                Mark(mark.name, distance_text(mark, camera), mark.box, mark.day, mark.night)
                for mark in view.landmark
            ],
            "revision": _revision(view),
        }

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
            status=404,
            text="This address is old or incomplete. Open the one that “fogwatch camera edit” printed.",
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
        raise CameraError(missing_reference(path))
    picture = read_picture(path)
    picture_size(picture)
    return picture


def _revision(view: View) -> str:
    return hashlib.sha256(msgspec.json.encode((view.landmark, view.camera_position))).hexdigest()


def _edit(mark: Mark, camera: str, view: View) -> Edit:
    metres, position, _ = read_distance(mark.distance, camera, view.bearing_deg)
    if mark.origin in range(len(view.landmark)):
        saved = view.landmark[mark.origin or 0]
        if position is None and saved.position and metres == saved.distance_m:
            # Coordinates that the form did not show, because they no longer fit, are not ours to remove.
            shown = distance_text(saved, read_camera_position(camera))
            position = saved.position if shown == mark.distance else None
    fields = {"name": mark.name.strip(), "box": mark.box, "day": mark.day, "night": mark.night}
    return Edit(msgspec.convert(fields | {"distance_m": metres, "position": position}, Landmark), mark.origin)


def _json(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")
