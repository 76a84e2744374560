"""The report as one HTML page that needs no other file and runs no script."""

import base64
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from edge.clock import epoch_s, utc
from edge.core.changes import Change
from edge.met.operations import CATEGORIES
from edge.nowcast.alerts.selection import event_words
from edge.nowcast.fog_events import LEAST_NOTICE_MIN
from edge.reporting.alert_scores import AlertSummary
from edge.reporting.charts import period_chart
from edge.reporting.markup import element, table
from edge.reporting.pictures import choose_sweeps
from edge.reporting.series import NOT_RUNNING, MinuteSeries
from edge.reporting.summary import Report
from edge.storage.record import KeptPicture

MOST_ROWS = 5000
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_WORDS = {"lvp": "LVP", "ok": "working", "false": "false alert", "not_observed": "weather not observed"}
_ORDER = (
    "none",
    "watch",
    "warning",
    "active",
    "off",
    "prepare",
    "in_force",
    *CATEGORIES,
    "unknown",
    NOT_RUNNING,
)


def report_page(report: Report, series: MinuteSeries, pictures: Sequence[KeptPicture]) -> str:
    title = f"{report.site_name or report.site}, {_time(report.start)} to {_time(report.end)} UTC"
    period = slice(series.index(epoch_s(report.start)), series.index(epoch_s(report.end)))
    sections = {
        "Summary": [element("ul", [element("li", line) for line in summary_lines(report)])],
        "What the tower was shown": [period_chart(series, period, [alert.name for alert in report.alerts])],
        "Fog and alerts": [part for alert in report.alerts for part in _alert(alert)],
        "LVP and categories": [
            _hours("LVP state", report.hours_by_lvp_state),
            _hours("Category", report.hours_by_category),
        ],
        "Sensors and service": list(_availability(report)),
        "Changes": list(_changes(report)),
        "Camera pictures": list(_pictures(report, pictures)),
    }
    body = [
        element("p", "Fogwatch: the record of what was issued", class_="product"),
        element("h1", title),
        element("nav", [element("a", name, href=f"#part{number}") for number, name in enumerate(sections)]),
        *(element("p", notice, class_="notice") for notice in notices(report)),
    ]
    for number, (name, parts) in enumerate(sections.items()):
        body += element("h2", name, id=f"part{number}"), *parts
    footer = (
        f"Fogwatch {version('fogwatch')}. Times are UTC. Fogwatch is advisory, and is not a certified system."
    )
    head = [
        element("meta", charset="utf-8"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        element("title", title),
        element("style", Path(__file__).with_name("page.css").read_text("utf-8")),
    ]
    page = element(
        "html", [element("head", head), element("body", [*body, element("footer", footer)])], lang="en"
    )
    return f"<!doctype html>\n{tostring(page, 'unicode', method='html')}\n"


def notices(report: Report) -> Iterator[str]:
    if report.simulated:
        yield "This period ran on a simulated clock. It is not real weather."
    if report.values_since:
        yield (
            f"Before {_time(report.values_since)} the record keeps only the changes. For that time there "
            "are no values or pictures, and fog means that the alert was active."
        )
    if report.values_missing_min:
        yield (
            f"For {report.values_missing_min} min the record has the changes but no values. "
            "The disk may have been full."
        )
    if lost_min := sum(part.problem_min for part in report.problems if part.name == "broker"):
        yield (
            f"For {lost_min} min the box had no connection to its broker. "
            "The tower did not receive what was issued then."
        )
    if report.untrusted_clock_min:
        yield f"The clock was not synchronised for {report.untrusted_clock_min} min. Some times may be wrong."


def summary_lines(report: Report) -> Iterator[str]:
    lvp_h = report.hours_by_lvp_state
    yield (
        f"From {_time(report.start)} to {_time(report.end)}, "
        f"the service ran for {_percent(report.service_availability)} of the time."
    )
    yield f"LVP conditions lasted {_duration(lvp_h.get('in_force', 0))}."
    unknown_h = lvp_h.get("unknown", 0) + lvp_h.get(NOT_RUNNING, 0)
    yield f"The LVP state was unknown, or the service was not running, for {_duration(unknown_h)}."
    for alert in report.alerts:
        fogs = Counter(fog.outcome for fog in alert.fogs)
        false = sum(episode.outcome == "false" for episode in alert.alerts_without_event)
        unseen = f", onset not seen: {fogs['onset_not_seen']}" if fogs["onset_not_seen"] else ""
        yield (
            f"Alert {alert.name}. Events announced: {fogs['announced']}, missed: {fogs['missed']}{unseen}. "
            f"False alerts: {false}."
        )
    for sensor in report.sensors:
        yield f"The sensor {sensor.name} was available for {_percent(sensor.availability)} of the period."
    for part in report.problems:
        yield f'The part "{part.name}" had a problem for {part.problem_min} min.'


def _alert(alert: AlertSummary) -> Iterator[Element]:
    yield element("h3", f"Alert {alert.name}: {'; later '.join(map(event_words, alert.events))}")
    yield _hours("Level", alert.hours_by_level)
    yield table(
        ("Onset", "Minutes", "Lowest MOR, m", "Watch ahead, min", "Warning ahead, min", "Result"),
        (
            (
                _time(f.onset),
                f.duration_min,
                _metres(f.lowest_mor_m),
                f.watch_notice_min,
                f.warning_notice_min,
                _words(f.outcome) + ", with no connection to the broker" * f.broker_lost,
            )
            for f in alert.fogs
        ),
        "The event did not begin in this period.",
    )
    if alert.fogs:
        yield element(
            "p",
            f"An onset is announced if a watch or a warning came {LEAST_NOTICE_MIN} min or more before it.",
            class_="muted",
        )
    yield table(
        ("Alert without the event, from", "Minutes", "Highest level", "Lowest MOR, m", "Result"),
        (
            (_time(e.since), e.duration_min, e.highest_level, _metres(e.lowest_mor_m), _words(e.outcome))
            for e in alert.alerts_without_event
        ),
        "There was no false alert.",
    )


def _availability(report: Report) -> Iterator[Element]:
    yield table(
        ("Sensor", "Available", "Time in each state"),
        (
            (
                s.name,
                _percent(s.availability),
                "; ".join(f"{_words(state)} {_duration(h)}" for state, h in s.hours_by_state.items()),
            )
            for s in report.sensors
        ),
    )
    yield element("h3", "Outages and problems")
    outages = [("The service", outage) for outage in report.service_outages]
    outages += [(sensor.name, outage) for sensor in report.sensors for outage in sensor.outages]
    outages += [(part.name, outage) for part in report.problems for outage in part.outages]
    outages.sort(key=lambda named: named[1].since)
    yield from _long_table(
        ("From", "Minutes", "Part", "State", "Cause"),
        [(_time(o.since), o.duration_min, part, _words(o.state), o.cause) for part, o in outages],
        "There was no outage.",
    )
    yield element("h3", "Maintenance")
    yield table(
        ("Time", "Part", "Maintenance", "By", "Reason"),
        (
            (_time(c.time), c.subject, c.state, c.details.get("by"), c.details.get("reason"))
            for c in report.maintenance
        ),
        "No maintenance was recorded.",
    )


def _changes(report: Report) -> Iterator[Element]:
    headings = ("Time", "What", "From", "To", "Details")
    yield from _long_table(headings, [*map(_change, report.changes)], "Nothing changed.")
    if report.states_at_start:
        earlier = table(headings, map(_change, report.states_at_start))
        yield element(
            "details", [element("summary", "The last change of each kind before this period"), earlier]
        )


def _change(change: Change) -> tuple[object, ...]:
    details = [change.text, *change.details.get("reasons", ())]
    return (
        f"{change.time:%Y-%m-%d %H:%M:%S}{'' if change.clock_trusted else ' (clock not set)'}",
        f"{_words(change.kind)} {change.subject}",
        change.previous and _words(change.previous),
        _words(change.state),
        ". ".join(filter(None, details)),
    )


def _pictures(report: Report, pictures: Sequence[KeptPicture]) -> Iterator[Element]:
    sweeps = choose_sweeps(pictures, report.changes)
    shown = f"These are {sum(map(len, sweeps))} of the {len(pictures)} pictures that are kept."
    yield element("p", shown if pictures else "The record has no pictures from this period.")
    for sweep in sweeps:
        figures = []
        for picture in sweep:
            with suppress(FileNotFoundError):  # the service may have just removed an old one
                source = f"data:image/jpeg;base64,{base64.b64encode(picture.path.read_bytes()).decode()}"
                image = element("img", src=source, alt=f"The view to the {picture.direction}")
                figures.append(element("figure", [image, element("figcaption", picture.direction)]))
        yield element("h3", _time(utc(sweep[0].time_s)))
        yield element("div", figures, class_="pictures")


def _long_table(
    headings: Sequence[str], rows: Sequence[Sequence[object]], if_empty: str
) -> Iterator[Element]:
    if len(rows) > MOST_ROWS:
        yield element(
            "p",
            f"These are the first {MOST_ROWS} of {len(rows)}. The JSON file has them all.",
            class_="notice",
        )
    yield table(headings, rows[:MOST_ROWS], if_empty)


def _hours(heading: str, hours: dict[str, float]) -> Element:
    hours = {state: hours[state] for state in (*_ORDER, *hours) if state in hours}
    return table((heading, *map(_words, hours)), [("Time", *map(_duration, hours.values()))])


def _duration(hours: float) -> str:
    whole_h, minutes = divmod(round(60 * hours), 60)
    return f"{whole_h} h {minutes} min" if whole_h else f"{minutes} min"


def _words(name: str) -> str:
    if name in CATEGORIES:
        name = re.sub(r"cat_(\d)(.?)", lambda cat: f"CAT {'I' * int(cat[1])}{cat[2].upper()}", name)
    return _WORDS.get(name, name.replace("_", " "))


def _time(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}"


def _metres(metres: float | None) -> int | None:
    return None if metres is None else int(metres)


def _percent(share: float) -> str:
    return f"{100 * share:g} %"
