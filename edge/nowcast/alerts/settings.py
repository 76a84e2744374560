"""`[alert]` and `[alert.NAME]`, and the two alerts that every site has."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from edge.errors import UserError
from edge.met.operations import OperationsSettings
from edge.nowcast.events import canonical_event

FOG, LVP = "fog", "lvp"
MOST_ALERTS = 16
_LVP_LEAD_MIN = 60


class AlertSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    event: str = "vis_le_300"
    max_lead_min: Annotated[int, Meta(ge=1, le=1440)] = 30
    # Of the probability from which the model says yes. That threshold suits a score, which fog that is
    # already there dominates; an alert that waited for it would announce almost no onset.
    watch_fraction: Annotated[float, Meta(gt=0, le=1)] = 0.18
    warning_fraction: Annotated[float, Meta(gt=0, le=1)] = 0.3
    hold_min: Annotated[int, Meta(ge=0, le=120)] = 10
    camera_watch_m: Annotated[int, Meta(ge=0, le=20_000)] = 1000  # 0: the camera raises no watch

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "event", canonical_event(self.event))


def lvp_event(limits: OperationsSettings, has_rvr: bool, has_ceiling: bool) -> str:
    """The site's LVP limits as an event. It is empty if they are all zero."""
    limits_m = {"rvr": limits.lvp_rvr_m} if has_rvr else {"vis": limits.lvp_visibility_m}
    if has_ceiling:
        limits_m["ceiling"] = limits.lvp_ceiling_m
    return "_or_".join(f"{subject}_lt_{math.ceil(metres)}" for subject, metres in limits_m.items() if metres)


def resolve_alerts(table: Mapping[str, Any], site_lvp_event: str) -> dict[str, AlertSettings]:
    """Each alert with the keys that it inherits from `[alert]`: `fog`, `lvp`, and then the site's own."""
    named = {name: keys for name, keys in table.items() if isinstance(keys, dict)}
    shared = {key: value for key, value in table.items() if key not in named}
    _settings(shared, "alert")
    own: dict[str, dict[str, Any]] = {FOG: {}}
    if site_lvp_event:
        own[LVP] = {"event": site_lvp_event, "max_lead_min": _LVP_LEAD_MIN}
    for name, keys in named.items():
        if not re.fullmatch(r"[a-z0-9_-]{1,32}", name):
            raise UserError(
                f"the name of the alert {name[:40]!r} goes into an MQTT topic, "
                "so it must be 1 to 32 small letters, digits, - or _"
            )
        if name in AlertSettings.__struct_fields__:
            raise UserError(f"{name} is a key of [alert], so it cannot be the name of an alert")
        own[name] = own.get(name, {}) | keys
    if len(own) > MOST_ALERTS:
        raise UserError(f"there are {len(own)} alerts, and a site may have {MOST_ALERTS}")
    return {name: _settings(shared | keys, f"alert.{name}") for name, keys in own.items()}


def _settings(keys: dict[str, Any], table: str) -> AlertSettings:
    try:
        return msgspec.convert(keys, AlertSettings)
    except msgspec.ValidationError as error:
        message = str(error).replace("`$.", f"`{table}.")
        raise UserError(message if " - at `" in message else f"{message} - at `{table}`") from None
