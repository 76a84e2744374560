"""Parsing the `--set` and `--gate` options."""

import math
from collections.abc import Iterable
from typing import Any

import msgspec

from edge.errors import UserError
from edge.nowcast.model.gate import GateRule
from exporter.methods.method import Method
from exporter.methods.papers.poprad_gate import POPRAD_GATE
from exporter.training.targets import GateChoice

_GATE_LIMITS = {"visibility": "min_visibility_m", "humidity": "max_humidity_pct", "wind": "min_wind_ms"}
_GATE_RANGES = {
    "wind": "wind_speed_ms",
    "humidity": "humidity_pct",
    "temperature": "temperature_c",
    "pressure": "pressure_hpa",
    "solar": "solar_w_m2",
}


def parse_settings(method: Method, assignments: Iterable[str]) -> dict[str, Any]:
    """NAME=VALUE, each value of the same type as the method's default."""
    settings = {}
    for name, _, text in (assignment.partition("=") for assignment in assignments):
        if name not in method.settings:
            raise UserError(
                f"this method has no setting {name!r}; it has {', '.join(method.settings) or 'none'}"
            )
        try:
            settings[name] = msgspec.convert(text, type(method.settings[name]), strict=False)
        except msgspec.ValidationError:
            raise UserError(
                f"{text!r} is no value for {name}: write it like {method.settings[name]}"
            ) from None
    return settings


def parse_gate(text: str) -> GateChoice:
    if text == "learned":
        return "learned"
    if text == "none":
        return "none"
    if text == "poprad":
        return POPRAD_GATE
    given: dict[str, Any] = {"min_visibility_m": 5000, "max_humidity_pct": None, "min_wind_ms": None}
    ranges = []
    try:
        for name, value in (part.split("=") for part in text.replace(" ", "").split(",")):
            if ".." in value:
                ranges.append((_GATE_RANGES.get(name, name), *value.split("..")))
            else:
                given[_GATE_LIMITS[name]] = value
        rule = msgspec.convert(given | {"outside": ranges}, GateRule, strict=False)
        limits = [(limit, limit) for limit in (rule.max_humidity_pct, rule.min_wind_ms) if limit is not None]
        limits += [(low, high) for _, low, high in rule.outside]
        if limits and all(
            -math.inf < low <= high < math.inf for low, high in [*limits, (0, rule.min_visibility_m)]
        ):
            return rule
    except (KeyError, ValueError):
        pass
    raise UserError(
        f"{text!r} is not a gate: give learned, none, poprad, or limits like "
        "visibility=5000,humidity=85,wind=7,temperature=-14..16"
    )
