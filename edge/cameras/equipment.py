"""From the settings to the rotator, the sources and the stops of the sweep."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import quote

from camera.sources.folder import Folder
from camera.sources.snapshot import Fetch, Snapshot
from camera.sources.video import Video, open_rtsp, open_usb
from camera.sweep import SweepStop
from edge.cameras.logins import read_login
from edge.config.camera import CameraSettings, aim_of
from edge.errors import UserError
from firmware_io.http.client import HttpClient, target_of
from firmware_io.http.rtsp_login import may_send_login
from firmware_io.rotators.head import Head
from firmware_io.rotators.isapi import IsapiHead
from firmware_io.rotators.onvif import OnvifCamera, OnvifHead
from firmware_io.rotators.pelco import PelcoHead
from firmware_io.rotators.rotator import Rotator
from firmware_io.rotators.settings import RotatorSettings
from firmware_io.rotators.vapix import VapixHead

Capture = Callable[[], bytes]
_MIN_FRAME_AGE_S = 60


class Equipment:
    """Each part is made when it is first needed, so that a missing file costs only the views that need it."""

    def __init__(self, settings: CameraSettings, state_directory: Path | None) -> None:
        self._settings = settings
        self._learned_directory = state_directory and state_directory / "camera"
        self._stops: dict[int, SweepStop] = {}
        self._folder = settings.folder and Folder(
            settings.folder,
            [view.direction for view in settings.view if view.source is None],
            settings.max_frame_age_s or max(settings.interval_s, _MIN_FRAME_AGE_S),
            settings.capture_timeout_s,
        )

    def begin_sweep(self, *, of_all_views: bool) -> None:
        if self._folder:
            self._folder.begin_sweep()
            if of_all_views:
                self._folder.wait_for_all()

    def stop(self, view_index: int) -> SweepStop:
        if view_index not in self._stops:
            view = self._settings.view[view_index]
            rotator = None
            if view.source is not None:
                capture = self._source(view.source)
            elif self._folder:
                capture = partial(self._folder.capture, view.direction)
            else:
                rotator, capture = self._shared
            facing = partial(rotator.facing, aim_of(view)) if rotator else nullcontext
            self._stops[view_index] = SweepStop(
                view, self._settings, self._learned_directory, capture, facing
            )
        return self._stops[view_index]

    @cached_property
    def _shared(self) -> tuple[Rotator | None, Capture]:
        settings = self._settings
        rotator, fetch = None, None
        if settings.rotator is not None:
            head, fetch = self._head(settings.rotator)
            rotator = Rotator(head, settings.rotator)
        if settings.source is not None:
            return rotator, self._source(settings.source)
        if fetch is None:
            raise UserError("there is no camera: set source or folder in [camera]")
        return rotator, Snapshot(fetch, settings.capture_timeout_s).capture

    def _head(self, settings: RotatorSettings) -> tuple[Head, Fetch | None]:
        """The head, and the snapshots of the camera that is built into it."""
        if settings.url is None:
            return PelcoHead(settings), None
        login = read_login(self._settings.login_at(settings.url))
        if settings.protocol == "onvif":
            camera = OnvifCamera(settings.url, login, settings.channel)
            return OnvifHead(camera, settings), camera.snapshot
        head = (VapixHead if settings.protocol == "vapix" else IsapiHead)(
            HttpClient(settings.url, login), settings.channel
        )
        return head, head.snapshot

    def _source(self, source: str) -> Capture:
        timeout_s, warmup_s = self._settings.capture_timeout_s, self._settings.stream_warmup_s
        if source.startswith("/dev/"):
            return Video(partial(open_usb, Path(source)), source, warmup_s).capture
        login = read_login(self._settings.login_at(source))
        username, password = quote(login.username or "", safe=""), quote(login.password, safe="")
        url = source.replace("{username}", username).replace("{password}", password)
        scheme, _, rest = url.partition("://")
        if scheme.lower() == "rtsp":
            name = source.split("/")[2]

            def address() -> str:  # asked anew for each frame, because the camera may have been reset
                wanted = may_send_login(f"rtsp://{rest}", login, timeout_s)
                return f"rtsp://{username}:{password}@{rest}" if wanted else f"rtsp://{rest}"

            return Video(lambda: open_rtsp(address(), name, timeout_s), name, warmup_s).capture
        if scheme.lower() == "onvif":
            return Snapshot(OnvifCamera(f"http://{rest}", login).snapshot, timeout_s).capture
        return Snapshot(partial(HttpClient(url, login).get, target_of(url)), timeout_s).capture
