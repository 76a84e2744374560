"""Which observations and which of a bundle's forecasts speak for an event."""

from collections.abc import Collection
from typing import NamedTuple

from edge.nowcast.events import Event, parse_event
from edge.nowcast.forecasts import Basis

# At night aeronautical visibility is over twice MOR, and displays show both, so sentences say which.
QUANTITY_WORDS: dict[Basis, str] = {"mor_m": "MOR", "visibility_m": "visibility", "rvr_m": "RVR"}


class AlertTarget(NamedTuple):
    event: str  # the forecast event that is followed
    leads_min: tuple[int, ...]
    note: str | None  # how this differs from what was asked for


def observed_column(event: Event, basis: Basis) -> Basis:
    if event.subject == "rvr":
        return "rvr_m"
    return "mor_m" if basis == "rvr_m" else basis


def event_words(event: Event, basis: Basis = "visibility_m") -> str:
    """Like "visibility at or below 300 m"."""
    quantity = QUANTITY_WORDS[observed_column(event, basis)]
    return f"{quantity} {'at or below' if event.inclusive else 'below'} {event.threshold_m} m"


def choose_target(
    wanted: Event, max_lead_min: int, events: Collection[str], leads_min: Collection[int]
) -> AlertTarget:
    """The wanted event and leads or, where the bundle lacks them, the most cautious that come close."""
    if not events:  # no model is loaded yet
        return AlertTarget(wanted.name, (max_lead_min,), None)

    def distance(name: str) -> tuple[bool, bool, float]:
        event = parse_event(name)
        excess_m = event.threshold_m - wanted.threshold_m + (event.inclusive - wanted.inclusive) / 2
        return event.subject != wanted.subject, excess_m < 0, abs(excess_m)

    event = min(events, key=distance)
    leads = tuple(sorted(lead for lead in leads_min if lead <= max_lead_min))
    notes = []
    if event != wanted.name:
        followed = event_words(parse_event(event))
        notes.append(f"The model does not forecast {event_words(wanted)}, so the alert follows {followed}.")
    if not leads:
        leads = (min(leads_min),)
        notes.append(
            f"The model has no lead within {max_lead_min} min, so the alert looks {leads[0]} min ahead."
        )
    return AlertTarget(event, leads, " ".join(notes) or None)
