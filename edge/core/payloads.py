"""What the box publishes under fogwatch/<site id>/. Unknown is null."""

from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec import Struct, defstruct

from camera.results import Sweep
from edge.core.external_payloads import InputHealth, TafPayload
from edge.core.quality.doubts import Doubt
from edge.met.quantities import PUBLISHED
from edge.met.runways import Aviation
from edge.nowcast.alerts.tracker import Alert
from edge.nowcast.forecasts import Nowcast
from edge.nowcast.outlook.results import Outlook
from edge.nowcast.skill import SkillReport

SensorState = Literal[
    "ok", "warning", "doubted", "waiting", "fault", "silent", "unreadable", "disconnected", "maintenance"
]
LuminanceSource = Literal["sensor", "sun", "switch"]


class Stamped(Struct, frozen=True, kw_only=True):
    """Do not show a payload after `expires`. A `simulated` one runs on a clock of its own."""

    time: datetime
    expires: datetime
    simulated: bool


class Status(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Whether the box is running. The last will holds `state` alone."""

    state: Literal["online", "offline"]
    time: datetime | None = None
    expires: datetime | None = None
    simulated: bool | None = None
    name: str | None = None
    clock_speed: float | None = None  # simulated seconds per real one


class _Observation(Stamped, frozen=True, kw_only=True):
    """The weather now. `time` is the arrival of the visibility frame's last byte."""

    mor_1min_m: float | None
    mor_10min_m: float | None
    visibility_m: float | None
    luminance_cd_m2: float | None
    luminance_source: LuminanceSource | None
    sensor: str | None
    other_sensors_mor_m: dict[str, float | None]
    rvr_m: float | None
    aviation: Aviation
    weather: str | None
    camera_minimum_m: float | None
    doubted: list[Doubt] = []
    mor_at_least: bool = False  # the sensor is at the end of its range


# The other fields come from the table of quantities. With 4 oktas or fewer, a null ceiling means none.
if TYPE_CHECKING:

    class Observation(_Observation, frozen=True, kw_only=True):
        def __getattr__(self, quantity: str) -> float | None: ...

else:
    Observation = defstruct(
        "Observation",
        [(name, float | None, None) for name in PUBLISHED if name not in _Observation.__struct_fields__],
        bases=(_Observation,),
        module=__name__,
        namespace={"__doc__": _Observation.__doc__},
        frozen=True,
        kw_only=True,
    )


class NowcastPayload(Nowcast, frozen=True, kw_only=True):
    """The chance of each event at each lead."""

    time: datetime
    expires: datetime
    simulated: bool
    model: str | None


class AlertPayload(Alert, frozen=True, kw_only=True):
    """A level with its reasons: each alert under alert/<name>, and the most urgent under alert."""

    time: datetime
    expires: datetime
    simulated: bool


class CameraPayload(Sweep, frozen=True, kw_only=True):
    """The visibility by direction, from the latest sweep."""

    time: datetime
    expires: datetime
    simulated: bool


class SkillPayload(SkillReport, frozen=True, kw_only=True):
    """How the box's own forecasts have scored, beside persistence."""

    time: datetime
    expires: datetime
    simulated: bool


class OutlookPayload(Outlook, frozen=True, kw_only=True):
    """Ceiling and visibility for the next 12 hours, from the site's most similar past cases."""

    time: datetime
    expires: datetime
    simulated: bool


class Picture(Stamped, frozen=True, kw_only=True):
    """One view with its landmarks marked, under picture/<direction>."""

    direction: str
    jpeg: bytes


class Trend(Stamped, frozen=True, kw_only=True):
    """The past hours, so that a display that has just started can draw them. The last value is at `time`."""

    step_min: int
    mor_m: list[float | None]
    visibility_m: list[float | None]


class SensorHealth(Struct, frozen=True):
    name: str
    state: SensorState
    problem: str | None
    age_s: float | None  # of the last valid frame
    frames: int
    errors: dict[str, int]  # since the service started
    last_rejection: str | None
    maintenance_left_s: int | None


class ClockHealth(Struct, frozen=True):
    trusted: bool
    steps: int
    last_step_s: float | None


class DiskHealth(Struct, frozen=True):
    free_mb: int | None
    problem: str | None


class ModelHealth(Struct, frozen=True):
    state: Literal["loading", "ok", "fallback"]
    name: str | None
    problem: str | None


class Health(Stamped, frozen=True, kw_only=True):
    """For technicians. `problems` has one line for each part with a problem, and is otherwise empty."""

    problems: dict[str, str]
    sensors: list[SensorHealth]
    clock: ClockHealth
    disk: DiskHealth
    model: ModelHealth
    uptime_s: int
    inputs: list[InputHealth] = []


Payload = (
    Status
    | Stamped
    | NowcastPayload
    | AlertPayload
    | CameraPayload
    | OutlookPayload
    | SkillPayload
    | TafPayload
)


class Message(NamedTuple):
    topic: str  # below fogwatch/<site id>/
    payload: Payload


def topic_prefix(site_id: str) -> str:
    return f"fogwatch/{site_id}/"


TOPICS: dict[str, type[Payload]] = {
    "status": Status,
    "observation": Observation,
    "nowcast": NowcastPayload,
    "alert": AlertPayload,
    "camera": CameraPayload,
    "picture": Picture,
    "outlook": OutlookPayload,
    "taf": TafPayload,
    "trend": Trend,
    "skill": SkillPayload,
    "health": Health,
}
