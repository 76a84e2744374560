"""From a local clock to UTC."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from edge.errors import UserError
from edge.nowcast.history import Floats
from exporter.archives.dates import DAY_S

_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+−])(0?\d|1[0-4])(?::?([0-5]\d))?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def find_zone(name: str) -> tzinfo:
    spelt = name.strip().upper()
    if spelt in ("UTC", "GMT", "Z"):
        return UTC
    if match := _OFFSET.fullmatch(spelt):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(offset if match[1] == "+" else -offset)
    # Abbreviations are left out: IST is three zones, and few who write EST mean it all year.
    for known in available_timezones():
        if "/" in known and known.upper() == spelt:
            return ZoneInfo(known)
    raise UserError(f"{name!r} is not a time zone: write it like UTC, UTC-8, UTC+5:30 or America/Vancouver")


def to_utc(local_s: Floats, zone: tzinfo, standard_time: bool = False) -> Floats:
    """With `standard_time`, the clock ignores the zone's summer time.

    The hour that repeats in autumn is told apart by the order of the rows, and is NaN where that fails.
    """
    if isinstance(zone, timezone):
        return local_s - zone.utcoffset(None).total_seconds()
    days, day_of_row = np.unique(local_s // DAY_S, return_inverse=True)
    at_start, at_end = (
        np.array([_offset_s(day * DAY_S + shift_s, zone, standard_time) for day in days])[day_of_row]
        for shift_s in (-DAY_S, 2 * DAY_S)
    )
    utc_s: Floats = local_s - at_start
    repeated: dict[int, list[int]] = {}
    for row in np.flatnonzero(at_start != at_end).tolist():
        before, after = (_offset_s(local_s[row], zone, standard_time, fold) for fold in (0, 1))
        if before < after:
            raise UserError(
                f"{_EPOCH + timedelta(seconds=local_s[row]):%Y-%m-%d %H:%M} never was in {zone}, so this "
                f"clock keeps no summer time: give its fixed offset, like UTC{before / 3600:+.0f}"
            )
        utc_s[row] = local_s[row] - before
        if before > after:
            repeated.setdefault(int(day_of_row[row]), []).append(row)
    newest_first = len(local_s) > 1 and local_s[0] > local_s[-1]
    for rows in repeated.values():
        rows = rows[::-1] if newest_first else rows
        steps_back = np.flatnonzero(np.diff(local_s[rows]) <= 0)
        if len(steps_back) == 1:
            second_pass = rows[steps_back[0] + 1 :]
            utc_s[second_pass] = local_s[second_pass] - at_end[second_pass]
        else:
            utc_s[rows] = np.nan
    return utc_s


def _offset_s(local_s: float, zone: tzinfo, standard_time: bool, fold: int = 0) -> float:
    time = (_EPOCH + timedelta(seconds=local_s)).replace(tzinfo=zone, fold=fold)
    summer = (time.dst() or timedelta()) if standard_time else timedelta()
    return ((time.utcoffset() or timedelta()) - summer).total_seconds()
