"""Aerodrome forecasts (WMO FM 51), in today's form and in that used until November 2008."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec

from edge.errors import UserError
from edge.met.metar import correction_number
from edge.met.metar_groups import read_group
from edge.met.metar_time import DAY_S, day_time_s
from edge.met.taf_conditions import Conditions, read_conditions

MAX_TAF_CHARS = 4000  # several times the longest real TAF
MAX_VALIDITY_S = 2 * DAY_S  # the longest real one is 30 hours
TEMPORARY_PROBABILITY = 0.5  # TEMPO means less than half of the time

_FLAGS = r"(?:(?:TAF|AMD|COR|RTD|CC[A-Z]|AA[A-Z]|RR[A-Z]) )*"
HEADING = re.compile(
    rf"\b(?P<flags>{_FLAGS})(?P<station>[A-Z][A-Z0-9]{{3}}) (?P<later_flags>{_FLAGS})"
    rf"(?:(?P<issued>\d{{6}})(?:Z ?| (?=\d{{4}}/|\d{{6}} ))(?P<last_flags>{_FLAGS}))?"
    r"(?:(?P<validity>\d{4} ?/ ?\d{4}|\d{6})\b|(?P<nil>NIL)\b|(?=CNL\b))",
    re.ASCII,
)
_CHANGE = re.compile(
    r" (?=[FBTPI])(?:FM ?(\d{6}|\d{4})Z?(?: TL(\d{6}|\d{4})Z?)?|"
    r"(BECMG|BECOMING|GRADU|TEMPO?|INTER|PROB ?(\d\d)(?: ?(?:TEMPO|INTER))?)"
    r"(?: ?(\d{4} ?/ ?\d{4}|\d{4}))?|FM\S*)"
    r"(?!\S)",
    re.ASCII,
)
_BEFORE_PERIOD = re.compile(r" ([^\s/]+) (?=(?!\d\d00/\d\d00)[0-3]\d[0-2]\d/[0-3]\d[0-2]\d\b)", re.ASCII)
# Remarks, and notes such as AMD NOT SKED and LAST NO AMDS, follow the forecast.
_NOTES = re.compile(r"=| (?:RMKS?|AMD|COR|LAST|NXT|AUTOMATED|LIMITED|TAF)\b")

Kind = Literal["FM", "BECMG", "TEMPO", "PROB"]


class Period(NamedTuple):
    """One part of a TAF. The first part, and each FM part, holds until the next FM part."""

    kind: Kind
    from_s: int
    until_s: int
    conditions: Conditions
    probability: float = 1.0


class Taf(msgspec.Struct, gc=False):
    station: str
    issued_s: int
    from_s: int
    until_s: int
    amended: bool = False
    correction: int = 0  # 1 for COR or CCA, 2 for CCB, and so on
    cancelled: bool = False
    nil: bool = False  # no forecast was issued
    periods: tuple[Period, ...] = ()
    unknown_groups: tuple[str, ...] = ()


def decode_taf(text: str, near_s: float) -> Taf:
    """Decode one TAF that was issued within half a month of `near_s`.

    A missing station or period of validity raises UserError. A bad group costs only itself.
    """
    if len(text) > MAX_TAF_CHARS:
        raise UserError(f"a TAF has at most {MAX_TAF_CHARS:,} characters, but this text has {len(text):,}")
    text = " ".join(text.upper().split())
    heading = HEADING.search(text)
    if not heading:
        raise UserError(
            f"{text[:40]!r} is not a TAF: expected a station and its times, like LEST 010500Z 0106/0206"
        )
    taf = _read_heading(heading, int(near_s))
    body = text[heading.end() :]
    if notes := _NOTES.search(body):
        body = body[: notes.start()]
    first_word = body[:6].split()[:1]
    if first_word in (["CNL"], ["CNCL"]):
        taf.cancelled = True
    elif heading["nil"] or first_word == ["NIL"]:
        taf.nil = True
    else:
        has_days = "/" in (heading["validity"] or "/")
        _read_periods(taf, body, has_days)
        if taf.unknown_groups:
            _read_periods(taf, _BEFORE_PERIOD.sub(_mend_change_word, body), has_days)
    return taf


def _read_heading(heading: re.Match[str], near_s: int) -> Taf:
    issued, validity = heading["issued"], heading["validity"]
    issued_s = _time_s(issued, near_s) if issued else near_s
    span = None if issued_s is None else _validity(validity, issued_s) if validity else (issued_s, issued_s)
    if issued_s is None or span is None or (issued and abs(span[0] - issued_s) > MAX_VALIDITY_S):
        raise UserError(f"the times of the TAF {heading[0]!r} are not possible")
    if not issued and abs(span[0] - near_s) > DAY_S / 4:
        issued_s = span[0]
    taf = Taf(heading["station"], issued_s, *span)
    for flag in f"{heading['flags']}{heading['later_flags']}{heading['last_flags'] or ''}".split():
        if flag.startswith(("AMD", "AA")):
            taf.amended = True
        elif flag.startswith("C"):
            taf.correction = correction_number(flag)
    return taf


def _time_s(digits: str, near_s: int) -> int | None:
    """From DDHH or DDHHMM."""
    return _time_near_day_s(digits, near_s // DAY_S)


@lru_cache(maxsize=256)  # the TAFs of one day name the same few times
def _time_near_day_s(digits: str, near_day: int) -> int | None:
    return day_time_s(int(digits[:2]), int(digits[2:4]), int(digits[4:] or 0), near_day * DAY_S)


def _next_clock_s(digits: str, earliest_s: int) -> int | None:
    """The first time from `earliest_s` on at which the clock shows HH or HHMM."""
    hour, minute = int(digits[:2]), int(digits[2:] or 0)
    if hour > 24 or minute > 59:
        return None
    return earliest_s + (hour * 3600 + minute * 60 - earliest_s) % DAY_S


def _validity(text: str, near_s: int) -> tuple[int, int] | None:
    """From DDHH/DDHH, or the old form DDHHHH."""
    from_s = _time_s(text[:4], near_s)
    if from_s is None:
        return None
    until_s = _time_s(text[-4:], from_s) if "/" in text else _next_clock_s(text[4:], from_s + 1)
    return (from_s, until_s) if until_s is not None and 0 <= until_s - from_s <= MAX_VALIDITY_S else None


def _change_span(text: str, taf: Taf) -> tuple[int, int] | None:
    """From DDHH/DDHH, or the old form HHHH."""
    if "/" in text:
        return _validity(text, taf.from_s)
    from_s = _next_clock_s(text[:2], taf.from_s)
    until_s = None if from_s is None else _next_clock_s(text[2:], from_s + 1)
    return None if from_s is None or until_s is None else (from_s, until_s)


def _change_time_s(digits: str, earliest_s: int) -> int | None:
    return _time_s(digits, earliest_s) if len(digits) == 6 else _next_clock_s(digits, earliest_s)


def _mend_change_word(match: re.Match[str]) -> str:
    """A period begins a change even if the word before it is mistyped or missing."""
    word = match[1]
    if word.startswith("PROB") or word in ("BECMG", "GRADU", "TEMPO", "INTER", "30", "40"):
        return match[0]
    if read_group(word) is not None:
        return f" {word} TEMPO "
    return " BECMG " if word.startswith("BE") else " TEMPO "


def _read_periods(taf: Taf, body: str, has_days: bool) -> None:
    first, *parts = _CHANGE.split(body)
    periods = [Period("FM", taf.from_s, taf.until_s, read_conditions(first))]
    unknown = periods[0].conditions.unknown_groups
    latest_s = taf.from_s
    for at in range(0, len(parts), 6):
        start, end, word, percent, times, text = parts[at : at + 6]
        if times and has_days and "/" not in times:  # the period is missing, and this is the visibility
            times, text = None, f"{times} {text}"
        conditions = read_conditions(text)
        unknown += conditions.unknown_groups
        from_s = _change_time_s(start, latest_s) if start else None
        if from_s is not None and taf.from_s - 3600 <= from_s <= taf.until_s and not end:
            latest_s = max(from_s, taf.from_s)
            periods.append(Period("FM", latest_s, taf.until_s, conditions))
            continue
        span = _change_span(times, taf) if times else None
        kind: Kind = "PROB" if percent else "BECMG" if word and word[0] in "BG" else "TEMPO"
        if span is None or span[0] >= taf.until_s or span[1] < taf.from_s:
            # Fog with a mistyped time is still forecast, so it may come at any time from the last FM on.
            unknown += (f"{word or 'FM'} {times or start or ''}".strip(),)
            kind, span = "PROB" if percent else "TEMPO", (latest_s, taf.until_s)
        probability = int(percent) / 100 if percent else TEMPORARY_PROBABILITY
        periods.append(
            Period(kind, max(span[0], taf.from_s), min(span[1], taf.until_s), conditions, probability)
        )
    taf.periods, taf.unknown_groups = tuple(periods), unknown
