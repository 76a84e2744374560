"""The page's picture as lines of text, for `fogwatch status`."""

import time
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import attrgetter

import click

from edge.clock import utc
from edge.config.tables import Config
from edge.core.payloads import topic_prefix
from edge.display.banner import age_words, banner, notices
from edge.display.panels.forecast import Forecasts
from edge.display.panels.outlook import Hours
from edge.display.panels.weather import Weather
from edge.display.site import Snapshot
from edge.display.sites import Sites
from edge.display.subscriber import Subscriber
from edge.display.words import TENDENCY_WORDS, UNKNOWN, printable

_QUIET_S = 0.25  # MQTT does not mark the end of the retained messages
_LONGEST_HANDOVER_S = 2
_COLOURS = {
    "none": None,
    "watch": "yellow",
    "warning": "bright_yellow",
    "active": "red",
    "unknown": "magenta",
}


def read_sites(config: Config, every_site: bool, wait_s: float, say: Callable[[str], None]) -> list[Snapshot]:
    """Waits only for a box that is said to be online though its messages do not fit this computer's clock."""
    sites = Sites(config.site)
    arrivals_s = [0.0]
    sites.on_change = lambda: arrivals_s.__setitem__(0, time.monotonic())

    def in_doubt() -> bool:
        return any(site.outage == "silent" and not site.confirmed for site in sites.snapshots().values())

    topics = topic_prefix("+" if every_site else config.site.id) + "+"
    with Subscriber(config.mqtt, sites, topics) as subscriber:
        subscriber.settled.wait()
        if sites.broker_problem:
            raise OSError(sites.broker_problem)
        _wait_while(lambda: time.monotonic() - arrivals_s[0] < _QUIET_S, _LONGEST_HANDOVER_S)
        if wait_s and in_doubt():
            say(f"The broker holds nothing current; listening to the box for up to {wait_s:g} s.")
            _wait_while(in_doubt, wait_s)
        return list(sites.snapshots().values())


def _wait_while(condition: Callable[[], bool], longest_s: float) -> None:
    until_s = time.monotonic() + longest_s
    while condition() and time.monotonic() < until_s:
        time.sleep(0.02)


def describe(site: Snapshot) -> str:
    state = banner(site)
    when = f", {utc(site.now_s):%H:%M} UTC" if site.current and site.now_s else ""
    title = click.style(state.title, fg=_COLOURS[state.level], bold=True)
    lines = [
        printable(f"{site.name}{when}, {age_words(site)}"),
        *(printable(f"({notice})") for notice in notices(site)),
        f"{title}  {printable(state.headline)}",
        *(printable(f"  - {reason}") for reason in state.reasons),
        *(f"  {label}: {value}" for label, value in state.facts),
    ]
    rows = [printable(f"{label:<11} {text}").rstrip() for label, text in _rows(site, state.event)]
    return "\n".join([*lines, "", *rows] if rows else lines)


def _rows(site: Snapshot, event: str | None) -> Iterator[tuple[str, str]]:
    if weather := site.panel("observation"):
        yield from _weather_rows(weather)
    if compass := site.panel("camera"):
        yield "Camera", f"{compass.distance}, {compass.where} (at {compass.swept})"
    if forecasts := site.panel("nowcast"):
        yield from _forecast_rows(forecasts)
    if outlook := site.panel("outlook"):
        yield "Outlook", _outlook_words(outlook)
    if scores := (site.panel("skill") or {}).get(event):
        yield "Scores", scores.summary
    if condition := site.panel("health"):
        yield "Health", condition.summary


def _outlook_words(outlook: Hours) -> str:
    periods = (f"{next(hours).time} {label}" for label, hours in groupby(outlook.hours, attrgetter("label")))
    return f"from {', '.join(periods)} ({outlook.key})" if outlook.hours else outlook.reason or "unknown"


def _weather_rows(now: Weather) -> Iterator[tuple[str, str]]:
    yield "MOR", f"{now.mor} m, 10-minute mean {now.mor_10min} m"
    yield "Visibility", f"{now.visibility} m {now.present_weather}"
    for runway in now.runways:
        ranges = (f"{at.place} {at.metres} m{TENDENCY_WORDS[at.tendency]}" for at in runway.ranges)
        yield f"{runway.quantity} {runway.name}", ", ".join(ranges)
    yield "Category", f"{now.category}, {now.lvp_words}"
    if {now.wind, now.temperature, now.dewpoint} != {UNKNOWN}:
        yield "Air", f"wind {now.wind}, {now.temperature}, dew point {now.dewpoint}"


def _forecast_rows(forecasts: Forecasts) -> Iterator[tuple[str, str]]:
    yield "Chance, %", "".join(f"{lead:>7} " for lead in forecasts.leads)
    for event in forecasts.events:
        yield f"  {event.limit}", "".join(f"{c.words:>7}{'*' if c.predicted else ' '}" for c in event.chances)
    source = ", by the fallback model" if forecasts.fallback else ""
    yield "", f"of {forecasts.basis_words}{source}; * forecast to happen"
