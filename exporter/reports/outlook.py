"""An outlook's scores in plain text."""

import calendar
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge.errors import UserError
from edge.nowcast.history import Floats
from edge.nowcast.outlook.adaptation import LEADS_H
from edge.nowcast.outlook.results import HOURS, OutlookSettings
from exporter.evaluation.bootstrap import DayBootstrap, Estimate, estimate
from exporter.evaluation.outlook import OutlookHindcast, event_table, heidke, share_right
from exporter.training.summary import date_of

_EVENTS = {"below alternate": slice(1), "alternate or better": slice(1, None), "VFR": slice(2, None)}
_LOW_MINIMA = OutlookSettings(alternate_ceiling_m=60, alternate_visibility_m=800)
_SPANS_H = ((1, 3), (4, 6), (7, 12))
_BLOCK_S = 7 * 86_400  # periods of poor weather last days


def gain_in_heidke(hindcast: OutlookHindcast) -> tuple[Floats, Estimate]:
    """Over hours 2 to 12: the outlook's and persistence's scores, and their difference."""
    week = (hindcast.issued_s - hindcast.issued_s[0]) // _BLOCK_S
    counts = hindcast.counts(week[:, None], week[-1] + 1, slice(1, None))
    totals = DayBootstrap(len(counts)).totals(counts.reshape(len(counts), -1))
    scores = heidke(totals.reshape(-1, *counts.shape[1:]))
    return scores[0], estimate(scores[:, 0] - scores[:, 1])


def describe_hindcast(hindcast: OutlookHindcast, details: bool = False) -> str:
    by_lead = hindcast.counts(LEADS_H - 1, HOURS)
    if not by_lead[1:].any():
        raise UserError(
            "no outlook could be scored: give a period that begins at least 10 days after the model's first "
            "case, with observations at most 12 hours apart"
        )
    by_lead = np.concatenate((by_lead, by_lead[1:].sum(axis=0, keepdims=True)))
    leads = [*map(str, LEADS_H), f"2-{HOURS}"]
    month = hindcast.issued_s.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12
    by_month = hindcast.counts(month[:, None], 12, slice(6))
    (outlook, persistence), gain = gain_in_heidke(hindcast)
    interval = f" (95 %: {gain.low:+.3f} to {gain.high:+.3f})" if gain.low < gain.high else ""
    tables = [
        "",
        "Each pair is the outlook, then persistence. FOH, the frequency of hits, is 1 − FAR.",
        *_tables("By hour ahead", "hour", leads, by_lead),
        *_tables("By month, over hours 1 to 6", "month", calendar.month_abbr[1:], by_month),
    ]
    return "\n".join(
        [
            f"{len(hindcast.issued_s):,} outlooks from {date_of(hindcast.issued_s[0])} to "
            f"{date_of(hindcast.issued_s[-1])}. {hindcast.withheld} more had no similar cases.",
            *(
                []
                if hindcast.has_ceilings
                else ["There are no ceilings, so categories are by visibility alone."]
            ),
            f"Heidke skill on flying category over hours 2 to {HOURS}: outlook {outlook:.3f}, "
            f"persistence {persistence:.3f}, gain {gain.value:+.3f}{interval}.",
            *_by_category(hindcast, by_lead),
            *(tables if details else ["Add --details for the scores by hour and by month."]),
        ]
    )


def _by_category(hindcast: OutlookHindcast, by_lead: Floats) -> list[str]:
    """The overall score is dominated by good weather, so it can hide a loss at the low minima."""
    spans = [f"hours {first} to {last}" for first, last in _SPANS_H]
    at_minima = replace(hindcast, settings=_LOW_MINIMA).counts(LEADS_H - 1, HOURS)
    rows = {"below 800 m or 200 ft": (at_minima, slice(1))}
    rows |= {name: (by_lead, event) for name, event in _EVENTS.items()}
    lines = ["", f"{'CSI (persistence)':<22}" + "".join(f"{span:>17}" for span in spans)]
    losses = []
    for name, (counts, event) in rows.items():
        by_span = np.array([counts[first - 1 : last].sum(axis=0) for first, last in _SPANS_H])
        csi = event_table(by_span, event).csi
        pairs = (f"{_number(ours)} ({_number(theirs).strip()})" for ours, theirs in csi)
        lines.append(f"{name:<22}" + "".join(f"{pair:>17}" for pair in pairs))
        if lost := [span for span, (ours, theirs) in zip(spans, csi, strict=True) if ours < theirs]:
            losses.append(f"For {name}, persistence is better than the outlook in {', '.join(lost)}.")
    return [*lines, "", *losses]


def _tables(title: str, heading: str, names: Sequence[str], counts: Floats) -> list[str]:
    def table(subject: str, events: Floats, scores: dict[str, Floats]) -> list[str]:
        lines = ["", f"{title}: {subject}", f"{heading:>5}{'cases':>8}" + "".join(f"{s:>15}" for s in scores)]
        for index in np.flatnonzero(counts.any(axis=(1, 2, 3))).tolist():
            pairs = ("".join(map(_number, values[index])) for values in scores.values())
            lines.append(f"{names[index]:>5}{events[index, 0]:>8.0f}" + "".join(f"{p:>15}" for p in pairs))
        return lines

    overall = {"Heidke": heidke(counts), "share right": share_right(counts)}
    lines = table("all three categories", counts.sum(axis=(2, 3)), overall)
    for name, event in _EVENTS.items():
        found = event_table(counts, event)
        scores = {"POD": found.pod, "FAR": found.far, "FOH": 1 - found.far, "CSI": found.csi}
        lines += table(name, found.events, scores)
    return lines


def _number(score: float) -> str:
    return f"{'–' if np.isnan(score) else f'{score:.3f}':>6}"
