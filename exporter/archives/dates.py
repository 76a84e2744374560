"""Dates and times as people and programs write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache

import numpy as np

from edge.errors import UserError
from edge.nowcast.history import Floats
from exporter.archives.options import DateOrder

DAY_S = 86_400
_EPOCH_DAY = date(1970, 1, 1).toordinal()
_EXCEL_EPOCH_DAYS = 25_569
_EARLIEST_LIKELY_YEAR = "1928"
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")

_GAP = r"(?:[-/.,] ?| )"
_NAME = rf"(?:{'|'.join(_MONTHS)})[A-Z]*"
_DATE = re.compile(
    r"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?(?:"
    r"(?P<compact>(?:19|20)\d{6})"
    rf"|(?P<year>(?:19|20)\d\d){_GAP}(?P<month>\d\d?|{_NAME}){_GAP}(?P<day>\d\d?)(?!\d)"
    rf"|(?P<first>\d\d?|{_NAME})(?:ST|ND|RD|TH)?{_GAP}(?P<second>\d\d?|{_NAME})(?:ST|ND|RD|TH)?{_GAP}"
    r"(?P<last>(?:19|20)\d\d|\d\d)(?!\d))",
    re.ASCII,
)
_CLOCK = re.compile(
    r"(?:[-T_,.: ]{0,3}(\d\d?)(?:[:.H, ](\d\d?)(?:[:. ](\d\d?))?|(\d\d)(\d\d)?)?(?:(?<=\d\d)[.,_]\d+)?"
    r" ?(?:([AP])\.?M\.?)?)? ?(Z|UTC|GMT)? ?(?:([-+])(\d\d?):?(\d\d)?)?",
    re.ASCII,
)
_SERIAL = re.compile(r"([1-7]\d{4}(?:[.,]\d+)?)( .+)?", re.ASCII)
_UNIX_TIME = re.compile(r"([1-4]\d{9}|\d{9}(?!\d))(?:\d{3}|\.\d+)?", re.ASCII)
# Unix times from March 2030 to July 2036 have the shape of YYYYMMDDHH.
_UNIX_OR_HOUR = re.compile(r"(?:19|20)\d{8}(?:\.\d+)?", re.ASCII)

# Seconds since 1970 on the clock that was written, and that clock's offset from UTC if the text gives it.
Stamp = tuple[int, int | None]


def read_stamp(text: str, order: DateOrder | None, unix_time: bool = False) -> Stamp | None:
    """None if the text is no time. Without an order, 01/02/2024 is read day first.

    `unix_time` says how to read ten digits that could also be YYYYMMDDHH.
    """
    text = " ".join(text.upper().lstrip("'").split())
    if (match := _UNIX_TIME.fullmatch(text)) and (unix_time or not _UNIX_OR_HOUR.fullmatch(text)):
        return int(match[1]), 0
    if match := _DATE.match(text):
        day_s, clock = _day_s(match[0], order), _clock(text[match.end() :])
    elif match := _SERIAL.fullmatch(text):
        day_s = round((float(match[1].replace(",", ".")) - _EXCEL_EPOCH_DAYS) * DAY_S)
        clock = _clock(match[2] or "")
    else:
        return None
    return None if day_s is None or clock is None else (day_s + clock[0], clock[1])


def read_stamps(
    texts: Sequence[str], order: DateOrder | None, unix_time: bool = False
) -> tuple[Floats, Floats]:
    """The clock readings and their offsets, NaN where there is none."""
    if read := read_iso_stamps(texts):
        return read
    stamps = [read_stamp(text, order, unix_time) or (None, None) for text in texts]
    clock_s, offset_s = np.array(stamps, np.float64).T
    return clock_s, offset_s


def read_iso_stamps(texts: Sequence[str]) -> tuple[Floats, Floats] | None:
    """Nearly every large file is ISO 8601 throughout, which numpy reads at once. None for any other."""
    suffix = "Z" if texts[0].endswith("Z") else ""
    joined = "\n".join(texts) + "\n"
    if re.fullmatch(
        rf"(?:\d{{4}}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?{suffix}\n){{{len(texts)}}}+", joined, re.ASCII
    ):
        with suppress(ValueError):
            clock_s = np.array(joined.replace("Z", "").splitlines(), "datetime64[s]").astype(np.float64)
            return clock_s, np.full(len(texts), 0 if suffix else np.nan)
    return None


def is_unix_time(texts: Sequence[str]) -> bool | None:
    """Whether a column of ten digits holds Unix times rather than YYYYMMDDHH. None if it has no such text.

    Over an hour or more, under a third of Unix times happen to be a date and an hour.
    """
    whole = (text.strip(" '").partition(".")[0] for text in texts if text[4:5].isdigit())
    numbers = sorted({text for text in whole if len(text) == 10 and text.isascii() and text.isdigit()})
    if not numbers:
        return None
    hours = [text for text in numbers if _UNIX_OR_HOUR.fullmatch(text) and read_stamp(text, None)]
    if 2 * len(hours) < len(numbers):
        return True
    whole_minutes = all(int(text) % 60 == 0 for text in numbers)
    if whole_minutes and (len(numbers) > 1 or hours[0] < _EARLIEST_LIKELY_YEAR):
        raise UserError(f"{hours[0]} could be a Unix time or YYYYMMDDHH: write times like 2024-01-31 06:00")
    return False


def find_date_order(texts: Sequence[str]) -> DateOrder | None:
    """The order that dates like 13/02/2024 prove; None if no date depends on it. Never a guess."""
    proofs: dict[DateOrder, str] = {}
    doubtful = None
    for text in {text.strip(" '")[:16] for text in texts if not text[:4].isdigit()}:
        match = _DATE.match(text.upper())
        if match and match["first"] and match["first"].isdigit() and match["second"].isdigit():
            first, second = int(match["first"]), int(match["second"])
            if first > 12 >= second:
                proofs["day-first"] = match[0]
            elif second > 12 >= first:
                proofs["month-first"] = match[0]
            elif first != second:
                doubtful = min(doubtful or match[0], match[0])
    if len(proofs) == 2:
        raise UserError(f"it has both {' and '.join(proofs.values())}: write every date in one order")
    if proofs and not doubtful and _look_swapped(texts):
        raise UserError(
            f"a spreadsheet seems to have swapped day and month in the dates up to the 12th, and left "
            f"{next(iter(proofs.values()))} as text: use the file as it was before it was opened"
        )
    if doubtful and not proofs:
        raise UserError(
            f"{doubtful} could be day or month first: give --date-order day-first or --date-order month-first"
        )
    return next(iter(proofs), None)


def _look_swapped(texts: Sequence[str]) -> bool:
    converted = {(text[5:7], text[8:10]) for text in texts if text[4:5] == text[7:8] == "-"}
    return len({month for month, _ in converted}) > 1 and all(day <= "12" for _, day in converted)


def midnight_s(year: int, month: int, day: int) -> int | None:
    try:
        return (date(year, month, day).toordinal() - _EPOCH_DAY) * DAY_S
    except ValueError:
        return None


@lru_cache(maxsize=1024)
def _day_s(text: str, order: DateOrder | None) -> int | None:
    match = _DATE.match(text)
    assert match
    if digits := match["compact"]:
        year, month, day = digits[:4], digits[4:6], digits[6:]
    elif match["year"]:
        year, month, day = match["year"], match["month"], match["day"]
    else:
        day, month, year = match["first"], match["second"], match["last"]
        if day.isalpha() or (order == "month-first" and month.isdigit()):
            day, month = month, day
    if not day.isdigit():
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    return midnight_s(
        century + int(year), int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1, int(day)
    )


@lru_cache(maxsize=8192)
def _clock(text: str) -> Stamp | None:
    if not (match := _CLOCK.fullmatch(text)):
        return None
    hour, minute, second = int(match[1] or 0), int(match[2] or match[4] or 0), int(match[3] or match[5] or 0)
    if match[6]:
        hour = hour % 12 + (12 if match[6] == "P" else 0)
    clock_s = hour * 3600 + minute * 60 + second
    if minute > 59 or second > 59 or clock_s > DAY_S:  # 24:00 is the midnight that ends the day
        return None
    if match[8]:
        return clock_s, int(f"{match[8]}1") * (int(match[9]) * 3600 + int(match[10] or 0) * 60)
    return clock_s, 0 if match[7] else None
