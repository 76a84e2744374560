"""Which observations and which of a bundle's forecasts speak for an event."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from edge.met.units import FOOT_M
from edge.nowcast.events import Event, event_parts, parse_event
from edge.nowcast.forecasts import Basis

# At night aeronautical visibility is over twice MOR, and displays show both, so sentences say which.
QUANTITY_WORDS: dict[Basis, str] = {"mor_m": "MOR", "visibility_m": "visibility", "rvr_m": "RVR"}

_IN_PLACE_OF_CEILING = parse_event("vis_lt_1000")  # fog is cloud on the ground


class AlertTarget(NamedTuple):
    events: tuple[str, ...]  # the forecast events that are followed: the one asked for, or one for each part
    leads_min: tuple[int, ...]
    note: str | None  # how this differs from what was asked for

    @property
    def event(self) -> str:
        return self.events[0]


def observed_column(event: Event, basis: Basis) -> Basis:
    """For a limit on visibility or RVR."""
    if event.subject == "rvr":
        return "rvr_m"
    return "mor_m" if basis == "rvr_m" else basis


def event_words(event: Event | str, basis: Basis = "visibility_m", verb: str = "") -> str:
    """Like "visibility at or below 300 m", or "RVR below 550 m or ceiling below 200 ft (60 m)"."""
    parts = event_parts(event) if isinstance(event, str) else (event,)
    return " or ".join(_part_words(part, basis, verb) for part in parts)


def _part_words(part: Event, basis: Basis, verb: str) -> str:
    below, metres = f"{verb} {'at or below' if part.inclusive else 'below'}".lstrip(), part.threshold_m
    if part.subject != "ceiling":
        return f"{QUANTITY_WORDS[observed_column(part, basis)]} {below} {metres} m"
    # ICAO writes 100 ft as 30 m.
    feet = metres // 15 * 50 if metres % 15 == 0 else int(round(metres / FOOT_M, -1))
    return f"ceiling {below} {feet} ft ({metres} m)"


def choose_target(
    wanted: str, max_lead_min: int, events: Collection[str], leads_min: Collection[int]
) -> AlertTarget:
    """The wanted event and leads or, where the bundle lacks them, the most cautious that come close."""
    return _choose_target(wanted, max_lead_min, frozenset(events), frozenset(leads_min))


@lru_cache(maxsize=64)
def _choose_target(
    wanted: str, max_lead_min: int, events: frozenset[str], leads_min: frozenset[int]
) -> AlertTarget:
    if not events:  # no model is loaded yet
        return AlertTarget((wanted,), (max_lead_min,), None)
    parts, notes = event_parts(wanted), []
    followed = tuple(name for name in events if event_parts(name) == parts)[:1]
    if not followed:
        if not any(part.subject == "ceiling" for name in events for part in event_parts(name)):
            parts = tuple(part for part in parts if part.subject != "ceiling") or (_IN_PLACE_OF_CEILING,)
        followed = tuple(dict.fromkeys(_closest(part, events) for part in parts))
        words = " and ".join(map(event_words, followed))
        notes.append(f"The model does not forecast {event_words(wanted)}, so the alert follows {words}.")
    leads = tuple(sorted(lead for lead in leads_min if lead <= max_lead_min))
    if not leads:
        leads = (min(leads_min),)
        notes.append(
            f"The model has no lead within {max_lead_min} min, so the alert looks {leads[0]} min ahead."
        )
    return AlertTarget(followed, leads, " ".join(notes) or None)


def _closest(wanted: Event, events: Collection[str]) -> str:
    """An event that is sure to hold when the wanted one does comes before one that is nearer but narrower."""

    def distance(name: str, part: Event) -> tuple[bool, bool, bool, int, float, str]:
        excess_m = part.threshold_m - wanted.threshold_m + (part.inclusive - wanted.inclusive) / 2
        related = part.subject == wanted.subject or (wanted.subject, part.subject) == ("rvr", "vis")
        other = part.subject != wanted.subject
        return not related, excess_m < 0, other, len(event_parts(name)), abs(excess_m), name

    return min(distance(name, part) for name in events for part in event_parts(name))[-1]
