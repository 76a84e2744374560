"""What a page is to show, as named parts of JSON. A part that is null is drawn as withdrawn."""

from collections.abc import Callable, Mapping

import msgspec

from edge.clock import utc
from edge.display.alarms import Alarm, alarms
from edge.display.banner import age_words, banner, notices
from edge.display.panels.forecast import Chances, with_alerts, without_ceiling
from edge.display.panels.hours import Hours, hours_panel
from edge.display.site import Snapshot
from edge.display.sites import MAX_SITES
from edge.display.words import UNKNOWN
from edge.nowcast.alerts.settings import LVP

Frame = dict[str, bytes]
IsAcknowledged = Callable[[str, Alarm], bool]

_encode = msgspec.json.Encoder().encode
_LAST_YEAR_S = 2e11


def site_frame(site: Snapshot, cards: bytes, has_past: bool = False) -> Frame:
    head = _head(site.name, site.now_s, age_words(site), notices(site))
    head |= {"id": site.id, "has_camera": site.has_camera, "has_past": has_past}
    moment = {"at": site.now_s} if site.recalled else {}
    if site.recalled:
        words = f"At {utc(site.now_s or 0):%H:%M:%S} UTC on {head['date']}"
        head |= {"at_s": site.now_s, "moment": words + " in a SIMULATION" * bool(site.simulated_speed)}
    forecasts = site.panel("nowcast")
    parts = {
        "head": head,
        "banner": banner(site),
        "pictures": {
            received.payload.direction: {"site": site.id, "topic": topic, "time": received.time_s, **moment}
            for topic, received in site.current.items()
            if topic.startswith("picture/")
        },
        "nowcast": forecasts and forecasts.chart,
        "chances": chances(site),
        "hours": hours(site),
        **{topic: site.panel(topic) for topic in ("observation", "trend", "camera", "health", "skill")},
    }
    return {name: _encode(part) for name, part in parts.items()} | {"cards": cards}


def chances(site: Snapshot) -> Chances | None:
    forecasts, weather = site.panel("nowcast"), site.panel("observation")
    if not forecasts:
        return None
    table = with_alerts(forecasts.chances, site.alerts)
    return without_ceiling(table) if weather and weather.ceiling is None else table


def hours(site: Snapshot) -> Hours | None:
    if not site.current or site.now_s is None:
        return None
    lvp_event = next((alert.event for alert in site.alerts if alert.name == LVP), None)
    taf = site.payload("taf")
    return hours_panel(
        site.now_s,
        site.payload("nowcast"),
        lvp_event,
        site.panel("outlook"),
        site.panel("taf"),
        taf and taf.text,
    )


def overview_frame(cards: bytes, now_s: float, overflowed: bool) -> Frame:
    lines = [f"The broker has more sites than the {MAX_SITES} that are shown."] if overflowed else []
    return {"head": _encode(_head("All sites", now_s, "", lines)), "cards": cards}


def site_cards(sites: Mapping[str, Snapshot], is_acknowledged: IsAcknowledged) -> bytes:
    return _encode([_card(site, is_acknowledged) for site in sites.values()])


def _head(name: str, now_s: float | None, age: str, lines: list[str]) -> dict[str, object]:
    now = utc(now_s) if now_s is not None and 0 <= now_s < _LAST_YEAR_S else None
    return {
        "name": name,
        "minute_s": now and int(now.timestamp() // 60 * 60),
        "time": f"{now:%H:%M}" if now else "--:--",
        "date": f"{now.day} {now:%b %Y}" if now else "",
        "age": age,
        "notices": lines,
    }


def _card(site: Snapshot, is_acknowledged: IsAcknowledged) -> dict[str, object]:
    state, weather, condition = banner(site), site.panel("observation"), site.panel("health")
    return {
        "id": site.id,
        "name": site.name,
        "level": state.level,
        "title": state.title,
        "headline": state.headline,
        "last_known": state.last_known,
        "alarms": [alarm.id for alarm in alarms(site, state) if not is_acknowledged(site.id, alarm)],
        "mor": weather.mor if weather else UNKNOWN,
        "category": weather.category if weather else "",
        "night": weather and weather.night,
        "remarks": notices(site) + ([condition.summary] if condition and not condition.well else []),
    }
