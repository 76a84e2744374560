"""What the box receives from other stations and forecasters, and what it publishes about that."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

# Below fogwatch/<site id>/.
INPUT_TOPICS = "input/"
METAR_TOPICS = "input/metar/"
TAF_TOPIC = "input/taf"
GUIDANCE_TOPIC = "input/guidance"
MAX_MESSAGE_BYTES = 32_768


class InputHealth(Struct, frozen=True):
    """A neighbour, the TAF or the guidance."""

    kind: Literal["neighbour", "taf", "guidance"]
    name: str
    state: Literal["ok", "waiting", "stale"]
    age_s: int | None  # since the latest report was made, the TAF issued or the model run started
    last_rejection: str | None


class TafHour(Struct, frozen=True):
    """The lowest values in the hour from `time`. `worst` includes TEMPO, PROB and BECMG groups."""

    time: datetime
    visibility_m: float | None
    ceiling_m: float | None
    no_ceiling: bool  # otherwise a null ceiling is unknown
    worst_visibility_m: float | None
    worst_ceiling_m: float | None
    worst_probability: float | None  # 1 without such a group, 0.5 for TEMPO, 0.3 for PROB30
    fog: bool


class TafPayload(Struct, frozen=True, kw_only=True):
    """The site's latest TAF. `hours` is empty once it has been cancelled or has run out."""

    time: datetime
    expires: datetime
    simulated: bool
    text: str
    issued: datetime
    hours: list[TafHour]
