"""The one state that a site is in, and the notices that qualify it."""

from msgspec import Struct

from edge.core.payloads import AlertPayload, CameraPayload, Observation
from edge.core.quality.doubts import FOG_UNDER_M
from edge.display.site import Outage, Snapshot
from edge.display.words import UNKNOWN, sentence, span_words
from edge.nowcast.alerts.clearing import Clearing
from edge.nowcast.alerts.levels import Level
from edge.nowcast.alerts.reasons import capitalised, duration_words
from edge.nowcast.alerts.settings import LVP
from edge.nowcast.events import event_parts

_NOTABLE_CLOCK_LEAD_S = 30
TITLES: dict[Level, str] = {
    "none": "NO ALERT",
    "watch": "WATCH",
    "warning": "WARNING",
    "active": "LOW VISIBILITY",
    "unknown": "UNKNOWN",
}
_URGENCY: tuple[Level, ...] = ("none", "watch", "unknown", "warning", "active")
_OUTAGES: dict[Outage, tuple[str, str]] = {
    "no_broker": ("NO DATA", "The display has no connection to the broker."),
    "unheard": ("NO DATA", "Nothing has been heard from this site's box."),
    "offline": ("BOX OFFLINE", "The box has stopped or lost its connection."),
    "silent": ("NO DATA", "Nothing current is coming from the box."),
    "unrecorded": ("NO RECORD", "The record holds nothing for this time. The box may have been stopped."),
}


class AlertLine(Struct):
    name: str
    label: str
    level: Level
    title: str


class Banner(Struct):
    level: Level
    title: str
    headline: str
    reasons: list[str] = []
    facts: list[tuple[str, str]] = []  # label and value
    alerts: list[AlertLine] = []
    event: str | None = None
    limit_m: int | None = None  # the visibility that the chart marks
    last_known: str | None = None
    measured: bool = False  # the level comes from the observation, which is worse than the box's alerts


def banner(site: Snapshot) -> Banner:
    if site.outage:
        causes = [sentence(site.broker_problem)] if site.broker_problem else []
        return _blind(site, *_OUTAGES[site.outage], causes)
    overall: AlertPayload | None = site.payload("alert")
    if overall is None or site.now_s is None:
        return _blind(site, "UNKNOWN", "The box has no current alert level.", [])
    alerts = site.alerts
    # The messages of one moment arrive one by one, and the screen must be right in between.
    urgent = [a for a in alerts if overall.level == "none" or a.level in ("warning", "active")]
    alert = max([overall, *urgent], key=lambda alert: _URGENCY.index(alert.level))
    limits_m = (part.threshold_m for a in alerts for part in event_parts(a.event) if part.subject == "vis")
    state = _measured(site, alert) or _issued(alert, site.now_s)
    state.event, state.limit_m = alert.event, next(limits_m, None)
    if not state.measured:
        state.alerts = [_line(each) for each in alerts]
    return state


def _issued(alert: AlertPayload, now_s: float) -> Banner:
    state = Banner(
        alert.level, TITLES[alert.level], sentence(alert.headline), [*map(sentence, alert.reasons)]
    )
    if alert.level != "none":
        stood_s = now_s - alert.since.timestamp()
        state.facts.append(
            (f"Since {alert.since:%H:%M}", span_words(stood_s) if stood_s >= 120 else "just now")
        )
    if alert.clearing:
        state.facts.append(_clearing(alert.clearing))
    state.last_known = _last_known(alert) if alert.level == "unknown" else None
    return state


def _measured(site: Snapshot, alert: AlertPayload) -> Banner | None:
    """NO ALERT never stands above bad weather, even from a box of release 0.1.0, which has no LVP alert."""

    def state(level: Level, headline: str, *reasons: str) -> Banner:
        return Banner(level, TITLES[level], headline, [*filter(None, reasons)], measured=True)

    now: Observation | None = site.payload("observation")
    has_lvp_alert = any(each.name == LVP for each in site.alerts)
    outranked = ("none",) if has_lvp_alert else ("none", "watch", "warning")
    if now and now.aviation.lvp == "in_force" and alert.level in outranked:
        own = [] if alert.level == "none" else map(sentence, [alert.headline, *alert.reasons])
        return state("active", "LVP conditions are measured.", site.panel("observation").lvp_cause, *own)
    if alert.level != "none":
        return None
    if (
        now is None or site.panel("observation").mor == UNKNOWN
    ):  # an alert outlives the observation that it rests on
        return state("unknown", "There is no current visibility reading.")
    if now.aviation.lvp == "unknown":
        return state("unknown", "The LVP state is unknown.", site.panel("observation").missing)
    if now.aviation.lvp == "prepare":
        return state(
            "watch", "The limits to prepare for LVP are reached.", site.panel("observation").lvp_cause
        )
    sensors_m = [now.mor_1min_m, now.mor_10min_m, *now.other_sensors_mor_m.values()]
    if any(metres is not None and metres < FOG_UNDER_M for metres in sensors_m):
        return state("watch", "A visibility sensor measures fog.")
    sweep: CameraPayload | None = site.payload("camera")
    if sweep and any(view.obscured and view.limits_m[1] <= FOG_UNDER_M for view in sweep.directions):
        return state("watch", "The camera sees fog.")
    return None


def _blind(site: Snapshot, title: str, headline: str, causes: list[str]) -> Banner:
    last_known = _last_known(site.last_alert, bool(site.lvp_since)) if site.last_alert else None
    return Banner("unknown", title, headline, [*filter(None, [last_known, *causes])], last_known=last_known)


def _line(alert: AlertPayload) -> AlertLine:
    label = "LVP" if alert.name == LVP else capitalised(alert.name.replace("_", " ") or "?")
    return AlertLine(alert.name, label, alert.level, alert.level.upper())


def notices(site: Snapshot) -> list[str]:
    lines = []
    if is_undelivered(site):
        lines.append("NOT RECEIVED: the box had no connection to its broker, so the tower did not see this.")
    if speed := site.simulated_speed:
        lines.append("SIMULATION, not real weather" + (f", at {speed:g}× speed" if speed != 1 else ""))
    if site.current and not (site.confirmed or site.synchronised):
        lines.append("The age of these values is uncertain until the box sends new ones.")
    if site.current and abs(lead_s := site.clock_lead_s) > _NOTABLE_CLOCK_LEAD_S:
        side = "ahead of" if lead_s > 0 else "behind"
        lines.append(f"Times are the box's. Its clock is {span_words(abs(lead_s))} {side} this computer's.")
    lines += dict.fromkeys(alert.note for alert in site.alerts if alert.note)
    return lines + [f"An unreadable {topic} message was ignored." for topic in site.refused]


def is_undelivered(site: Snapshot) -> bool:
    health = site.payload("health")
    return bool(site.recalled and health and "broker" in health.problems)


def data_age_s(site: Snapshot) -> float | None:
    """Of the visibility reading."""
    observation: Observation | None = site.payload("observation")
    if observation is None or observation.mor_1min_m is None or site.now_s is None:
        return None
    return max(site.now_s - observation.time.timestamp(), 0)


def age_words(site: Snapshot) -> str:
    age_s = data_age_s(site)
    return "no current reading" if age_s is None else f"data {span_words(age_s)} old"


def _last_known(alert: AlertPayload, lvp_in_force: bool = False) -> str | None:
    """A level that was raised is worth knowing of. One that was not could be taken for good news."""
    level = "active" if lvp_in_force else alert.last_known_level or alert.level
    if level in ("none", "unknown"):
        return None
    until = alert.since if alert.level == "unknown" else alert.time
    return f"The last known level was {TITLES[level]}, at {until:%H:%M} on {until.day} {until:%b}."


def _clearing(clearing: Clearing) -> tuple[str, str]:
    if clearing.likely_time:
        return "Likely to lift", f"about {clearing.likely_time:%H:%M}"
    longest_min = max((chance.lead_min for chance in clearing.chances), default=0)
    return "Likely to last", f"over {duration_words(longest_min)}"
