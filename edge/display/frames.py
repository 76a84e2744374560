"""What a page is to show, as named parts of JSON. A part that is null is drawn as withdrawn."""

from collections.abc import Mapping

import msgspec

from edge.clock import utc
from edge.display.banner import age_words, banner, notices
from edge.display.receiving import PANELS
from edge.display.site import Snapshot
from edge.display.sites import MAX_SITES
from edge.display.words import UNKNOWN

Frame = dict[str, bytes]

_encode = msgspec.json.Encoder().encode
_LAST_YEAR_S = 2e11


def site_frame(site: Snapshot, cards: bytes) -> Frame:
    parts = {
        "head": _head(site.name, site.now_s, age_words(site), notices(site)) | {"id": site.id},
        "banner": banner(site),
        "pictures": {
            received.payload.direction: {"site": site.id, "topic": topic, "time": received.time_s}
            for topic, received in site.current.items()
            if topic.startswith("picture/")
        },
        **{topic: site.panel(topic) for topic in PANELS},
    }
    return {name: _encode(part) for name, part in parts.items()} | {"cards": cards}


def overview_frame(cards: bytes, now_s: float, overflowed: bool) -> Frame:
    lines = [f"The broker has more sites than the {MAX_SITES} shown"] if overflowed else []
    return {"head": _encode(_head("All sites", now_s, "", lines)), "cards": cards}


def site_cards(sites: Mapping[str, Snapshot]) -> bytes:
    return _encode([_card(site) for site in sites.values()])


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


def _card(site: Snapshot) -> dict[str, object]:
    state, weather, condition = banner(site), site.panel("observation"), site.panel("health")
    return {
        "id": site.id,
        "name": site.name,
        "level": state.level,
        "title": state.title,
        "headline": state.headline,
        "episode": state.episode,
        "mor": weather.mor if weather else UNKNOWN,
        "category": weather.category if weather else "",
        "night": weather and weather.night,
        "remarks": notices(site) + ([condition.summary] if condition and not condition.well else []),
    }
