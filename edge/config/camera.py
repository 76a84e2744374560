"""The `[camera]` table of site.toml."""

import re
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct, field

from camera.settings import View, VisionSettings
from edge.errors import UserError
from firmware_io.errors import DeviceError
from firmware_io.rotators.settings import Aim, RotatorSettings

MAX_VIEWS = 36
_PASSWORD_IN_QUERY = re.compile(r"(?:^|[/?&;_])(?:pass(?:word|wd)?|(?:login)?pas|pwd)=(?!\{password\})", re.I)


class LoginSettings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    username: Annotated[str, Meta(pattern=r"^[ -9;-~]+\Z")] | None = None
    password_file: Path | None = None
    allow_basic_login: bool = False  # it sends the password in the clear over http:// and rtsp://
    certificate_file: Path | None = None  # the camera's own, for https://


class CameraSettings(VisionSettings, frozen=True, forbid_unknown_fields=True, kw_only=True):
    view: Annotated[list[View], Meta(max_length=MAX_VIEWS)] = field(default_factory=list)
    interval_s: Annotated[float, Meta(ge=1, le=86_400)] = 300
    source: str | None = None
    folder: Path | None = None
    rotator: RotatorSettings | None = None
    login: LoginSettings = LoginSettings()
    login_for: dict[str, LoginSettings] = field(default_factory=dict)  # by host, where cameras differ
    capture_timeout_s: Annotated[float, Meta(gt=0, le=300)] = 15
    measure_timeout_s: Annotated[float, Meta(gt=0, le=600)] = 45
    sweep_timeout_s: Annotated[float, Meta(gt=0, le=3600)] | None = None
    stream_warmup_s: Annotated[float, Meta(ge=0, le=30)] = 2
    max_frame_age_s: Annotated[float, Meta(gt=0, le=86_400)] | None = None

    def __post_init__(self) -> None:
        directions = [view.direction.upper() for view in self.view]
        if twice := next((name for name in directions if directions.count(name) > 1), None):
            raise UserError(f"two views have the direction {twice}: rename one")
        if self.folder is not None and (self.source is not None or self.rotator is not None):
            raise UserError("frames come from a folder or from a source and its rotator: remove one")
        for source in (self.source, *(view.source for view in self.view)):
            if source is not None and not source.startswith("/dev/"):
                _check_address("source", source, ("http", "https", "rtsp", "onvif"))
        if self.rotator is not None and self.rotator.url is not None:
            _check_address("the rotator's url", self.rotator.url, ("http", "https"))
        if self.rotator is not None and self.rotator.url is None and self.source is None:
            raise UserError("a Pelco-D head sends no pictures: set source in [camera]")
        self._check_views()

    def _check_views(self) -> None:
        shared = [view for view in self.view if view.source is None]
        if self.rotator is not None:
            for view in shared:
                try:
                    self.rotator.check(aim_of(view))
                except DeviceError as mistake:
                    raise UserError(f"view {view.direction}: {mistake}") from None
        elif self.source is not None and len(shared) > 1:
            raise UserError(
                "one fixed camera cannot face several directions: add [camera.rotator], "
                "or give each view a source"
            )
        elif shared and len(shared) < len(self.view) and not self.can_sweep:
            raise UserError(f"view {shared[0].direction} has no source, though other views have: add one")

    @property
    def can_sweep(self) -> bool:
        """False for a table that only describes views, for `camera measure` and replay."""
        shared = (self.source, self.folder, self.rotator) != (None, None, None)
        return bool(self.view) and (shared or all(view.source is not None for view in self.view))

    @property
    def view_deadline_s(self) -> float:
        """When the process is killed that has not turned to, captured and measured one view."""
        head = self.rotator
        move_s = head.move_timeout_s + head.travel_s + head.settle_s if head else 0
        return move_s + self.capture_timeout_s + self.stream_warmup_s + self.measure_timeout_s

    @property
    def sweep_deadline_s(self) -> float:
        return self.sweep_timeout_s or max(self.interval_s, 2 * self.view_deadline_s)

    def login_at(self, url: str) -> LoginSettings:
        by_host = {host.lower(): login for host, login in self.login_for.items()}
        return by_host.get(urlsplit(url).hostname or "", self.login)


def aim_of(view: View) -> Aim:
    return Aim(
        bearing_deg=view.bearing_deg,
        preset=view.preset,
        pan_deg=view.pan_deg,
        tilt_deg=view.tilt_deg,
        zoom=view.zoom,
    )


def _check_address(setting: str, url: str, schemes: tuple[str, ...]) -> None:
    """The messages never quote the address, which may hold a password."""
    if re.match(r"\w+://[^/]*@|\w+://[^/:\[]*:(?!\d+/).*@", url) or _PASSWORD_IN_QUERY.search(url):
        raise UserError(
            f"{setting} holds a login: set username and password_file in [camera.login], "
            "and write {username} and {password} where the address needs them"
        )
    try:
        parts = urlsplit(url)
        valid = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not (valid and re.fullmatch(r"[!-~]+", url)):
        forms = ", ".join(f"{scheme}://HOST" for scheme in schemes)
        others = " or /dev/..., or be left out for folder" if setting == "source" else ""
        raise UserError(f"{setting} must be ASCII without spaces and begin {forms}{others}")
