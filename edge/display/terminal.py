"""The page's picture as lines of text, for `fogwatch status`."""

import time
from collections.abc import Callable, Iterator, Sequence

import click

from edge.clock import utc
from edge.config.tables import Config
from edge.core.payloads import topic_prefix
from edge.display.banner import Banner, age_words, banner, is_undelivered, notices
from edge.display.frames import chances, hours
from edge.display.panels.cells import Row
from edge.display.panels.weather import Weather
from edge.display.site import Snapshot
from edge.display.sites import Sites
from edge.display.words import TENDENCY_WORDS, UNKNOWN, CeilingUnit, printable
from edge.mqtt.subscription import Subscription

_QUIET_S = 0.25  # MQTT does not mark the end of the retained messages
_LONGEST_HANDOVER_S = 2
_HOURS_IN_A_TABLE = 6
_COLOURS = {
    "none": None,
    "watch": "yellow",
    "warning": "bright_yellow",
    "active": "red",
    "unknown": "magenta",
}


def read_sites(
    config: Config, every_site: bool, unit: CeilingUnit, wait_s: float, say: Callable[[str], None]
) -> list[Snapshot]:
    """Waits only for a box that is said to be online though its messages do not fit this computer's clock."""
    sites = Sites(config.site, unit)
    arrivals_s = [0.0]
    sites.on_change = lambda: arrivals_s.__setitem__(0, time.monotonic())

    def in_doubt() -> bool:
        return any(site.outage == "silent" and not site.confirmed for site in sites.snapshots().values())

    prefix = topic_prefix("+" if every_site else config.site.id)
    topics = [f"{prefix}+", f"{prefix}alert/+"]
    with Subscription(config.mqtt, topics, sites.take, sites.connection_changed) as subscription:
        subscription.settled.wait()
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
    when = f", {utc(site.now_s):%H:%M} UTC" if site.current and site.now_s and not site.recalled else ""
    title = click.style(state.title, fg=_COLOURS[state.level], bold=True)
    lines = [
        printable(f"{site.name}{when}, {age_words(site)}"),
        *(printable(f"({notice})") for notice in notices(site)),
        f"{title}  {printable(state.headline)}",
        *(printable(f"  - {reason}") for reason in state.reasons),
        *(f"  {label}: {value}" for label, value in state.facts),
    ]
    if site.recalled:
        what = "the box issued" if is_undelivered(site) else "the tower saw"
        heading = f"THE PAST: this is what {what} at {utc(site.now_s or 0):%Y-%m-%d %H:%M:%S} UTC."
        lines.insert(0, click.style(heading, reverse=True))
    rows = [f"{label:<11} {text}" for label, text in _rows(site, state)]
    blocks = [[printable(line).rstrip() for line in block] for block in (rows, *_tables(site))]
    return "\n\n".join("\n".join(block) for block in (lines, *blocks) if block)


def _rows(site: Snapshot, state: Banner) -> Iterator[tuple[str, str]]:
    if len(state.alerts) > 1:
        yield "Alerts", ", ".join(f"{alert.label} {alert.title}" for alert in state.alerts)
    if weather := site.panel("observation"):
        yield from _weather_rows(weather)
    if compass := site.panel("camera"):
        yield "Camera", f"{compass.distance}, {compass.where} (at {compass.swept})"
    if taf := site.payload("taf"):
        yield "TAF", taf.text
    if scores := (site.panel("skill") or {}).get(state.event):
        yield "Scores", scores.summary
    if condition := site.panel("health"):
        yield "Health", condition.summary


def _weather_rows(now: Weather) -> Iterator[tuple[str, str]]:
    yield "MOR", f"{now.mor} m" + f" ({now.mor_remark})" * bool(now.mor_remark)
    yield "Visibility", f"{now.visibility} m {now.present_weather}"
    for runway in now.runways:
        ranges = (f"{at.place} {at.metres} m{TENDENCY_WORDS[at.tendency]}" for at in runway.ranges)
        yield f"{runway.quantity} {runway.name}", ", ".join(ranges)
    if now.ceiling:
        yield "Ceiling", f"{now.ceiling}{f' {now.ceiling_unit}' * now.ceiling[-1].isdigit()} {now.cloud}"
    yield "Category", f"{now.category}, {now.lvp_words}"
    yield from (("", remark) for remark in (now.lvp_cause, now.missing, *now.doubts) if remark)
    if now.groups:
        yield "METAR", now.groups
    if {now.wind, now.temperature, now.dewpoint, now.qnh} != {UNKNOWN}:
        yield "Air", f"wind {now.wind}, {now.temperature}, dew point {now.dewpoint}, QNH {now.qnh}"


def _tables(site: Snapshot) -> Iterator[list[str]]:
    if (table := chances(site)) and table.rows:
        key = "A chance marked * has reached the threshold from which the model forecasts the event."
        yield [*_table("Chance, %", table.leads, table.rows, slice(None)), key, *table.notes[1:]]
    if hourly := hours(site):
        for first in range(0, len(hourly.times), _HOURS_IN_A_TABLE):
            shown = slice(first, first + _HOURS_IN_A_TABLE)
            if rows := [row for row in hourly.rows if any(cell.words for cell in row.cells[shown])]:
                yield _table("Hour, UTC", hourly.times, rows, shown)


def _table(corner: str, columns: list[str], rows: Sequence[Row], shown: slice) -> list[str]:
    lines = [[corner, *(f"{column} " for column in columns[shown])]]
    for row in rows:
        cells = (cell.words + ("*" if cell.tone == "predicted" else " ") for cell in row.cells[shown])
        lines.append([row.label, *cells])
    label_width, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return [
        label.ljust(label_width) + "".join(map(str.rjust, cells, (width + 1 for width in widths)))
        for label, *cells in lines
    ]
