"""METARs and TAFs give only the day of the month. The month comes from a time that is known to be near."""

from datetime import date, timedelta
from functools import lru_cache

DAY_S = 86_400
_EPOCH = date(1970, 1, 1)
_STEPS_DAYS = sorted(range(-16, 17), key=abs)


@lru_cache(maxsize=1024)
def _nearest_day(near_day: int, day_of_month: int) -> int | None:
    for step in _STEPS_DAYS:
        if (_EPOCH + timedelta(near_day + step)).day == day_of_month:
            return near_day + step
    return None


def day_time_s(day: int, hour: int, minute: int, near_s: int) -> int | None:
    """The time within half a month of `near_s`, if there is one. Hour 24 ends the day."""
    epoch_day = _nearest_day(near_s // DAY_S, day)
    clock_s = hour * 3600 + minute * 60
    return None if epoch_day is None or minute > 59 or clock_s > DAY_S else epoch_day * DAY_S + clock_s
