"""The one state that a site is in, and the notices that qualify it."""

from msgspec import Struct

from edge.core.payloads import AlertPayload, Observation
from edge.display.site import Outage, Snapshot
from edge.display.words import span_words
from edge.nowcast.alerts.clearing import Clearing
from edge.nowcast.alerts.reasons import duration_words
from edge.nowcast.alerts.tracker import Level

_NOTABLE_CLOCK_LEAD_S = 30
_TITLES: dict[Level, str] = {
    "none": "NO ALERT",
    "watch": "WATCH",
    "warning": "WARNING",
    "active": "LOW VISIBILITY",
    "unknown": "UNKNOWN",
}
_OUTAGES: dict[Outage, tuple[str, str]] = {
    "no_broker": ("NO DATA", "The display has no connection to the broker"),
    "unheard": ("NO DATA", "Nothing has been heard from this site's box"),
    "offline": ("BOX OFFLINE", "The box has stopped or lost its connection"),
    "silent": ("NO DATA", "Nothing current is coming from the box"),
}


class Banner(Struct):
    level: Level
    title: str
    headline: str
    reasons: list[str] = []
    facts: list[tuple[str, str]] = []  # label and value
    event: str | None = None
    episode: str | None = None


def banner(site: Snapshot) -> Banner:
    if site.outage:
        causes = [site.broker_problem] if site.broker_problem else []
        return Banner("unknown", *_OUTAGES[site.outage], causes + _last_heard(site.last_alert))
    alert: AlertPayload | None = site.payload("alert")
    observation: Observation | None = site.payload("observation")
    if alert is None or site.now_s is None:
        return Banner(
            "unknown", "UNKNOWN", "The box has no current alert level", _last_heard(site.last_alert)
        )
    # An alert outlives the observation that it rests on.
    if alert.level == "none" and (observation is None or observation.mor_1min_m is None):
        return Banner("unknown", "UNKNOWN", "There is no current visibility reading", event=alert.event)
    facts = []
    if alert.level != "none":
        stood_s = site.now_s - alert.since.timestamp()
        facts.append((f"Since {alert.since:%H:%M}", span_words(stood_s) if stood_s >= 120 else "just now"))
    if alert.clearing:
        facts.append(_clearing(alert.clearing))
    title = _TITLES[alert.level]
    return Banner(alert.level, title, alert.headline, alert.reasons, facts, alert.event, alert.episode_id)


def notices(site: Snapshot) -> list[str]:
    lines = []
    if speed := site.simulated_speed:
        lines.append("SIMULATION, not real weather" + (f", at {speed:g}× speed" if speed != 1 else ""))
    if site.current and not site.confirmed:
        lines.append("Age not yet confirmed by the box")
    if site.current and abs(lead_s := site.clock_lead_s) > _NOTABLE_CLOCK_LEAD_S:
        side = "ahead of" if lead_s > 0 else "behind"
        lines.append(f"Times are the box's: its clock is {span_words(abs(lead_s))} {side} this computer's")
    if (alert := site.payload("alert")) and alert.note:
        lines.append(alert.note)
    return lines + [f"Unreadable {topic} message ignored" for topic in site.refused]


def data_age_s(site: Snapshot) -> float | None:
    """Of the visibility reading."""
    observation: Observation | None = site.payload("observation")
    if observation is None or observation.mor_1min_m is None or site.now_s is None:
        return None
    return max(site.now_s - observation.time.timestamp(), 0)


def age_words(site: Snapshot) -> str:
    age_s = data_age_s(site)
    return "no current reading" if age_s is None else f"data {span_words(age_s)} old"


def _last_heard(alert: AlertPayload | None) -> list[str]:
    """A level that was raised is worth knowing of. One that was not could be taken for good news."""
    if alert is None or (level := alert.last_known_level or alert.level) in ("none", "unknown"):
        return []
    until = alert.since if alert.level == "unknown" else alert.time
    return [f"Last known: {_TITLES[level]} at {until:%H:%M} on {until.day} {until:%b}"]


def _clearing(clearing: Clearing) -> tuple[str, str]:
    if clearing.likely_time:
        return "Likely to lift", f"about {clearing.likely_time:%H:%M}"
    longest_min = max((chance.lead_min for chance in clearing.chances), default=0)
    return "Likely to last", f"over {duration_words(longest_min)}"
