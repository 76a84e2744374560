"""The next twelve hours, from `outlook`."""

from msgspec import Struct

from edge.display.words import UNKNOWN
from edge.nowcast.alerts.reasons import metres_words
from edge.nowcast.outlook.results import NO_LIBRARY, FlyingCategory, Outlook, OutlookHour

_CEILING_STEP_M = 30  # what metric reports write for 100 ft
_LABELS: dict[FlyingCategory | None, str] = {
    "vfr": "VFR",
    "alternate": "ALT",
    "below_alternate": "< ALT",
    None: UNKNOWN,
}


class Hour(Struct):
    time: str
    category: str
    label: str
    visibility: str
    ceiling: str
    detail: str


class Hours(Struct):
    offered: bool  # false where the model can never give one
    reason: str | None
    key: str
    hours: list[Hour]


def outlook_panel(outlook: Outlook) -> Hours:
    with_ceiling = any(hour.ceiling_m is not None for hour in outlook.hours)
    return Hours(
        offered=outlook.reason != NO_LIBRARY,
        reason=outlook.reason,
        key="visibility, ceiling" if with_ceiling else "by visibility only; ceiling unknown",
        hours=[_hour(hour, outlook, with_ceiling) for hour in outlook.hours],
    )


def _hour(hour: OutlookHour, outlook: Outlook, with_ceiling: bool) -> Hour:
    def visibility(metres: int | None) -> str:
        return (
            UNKNOWN if metres is None else "≥" * (metres == outlook.visibility_cap_m) + metres_words(metres)
        )

    def ceiling(metres: int | None) -> str:
        if metres is None:
            return UNKNOWN
        return f"{'≥' * (metres == outlook.ceiling_cap_m)}{metres // _CEILING_STEP_M * 100} ft"

    category = hour.category if with_ceiling else hour.visibility_category
    detail = (
        f"10 to 90 %: visibility {visibility(hour.visibility_low_m)} to {visibility(hour.visibility_high_m)}"
    )
    if with_ceiling:
        detail += f", ceiling {ceiling(hour.ceiling_low_m)} to {ceiling(hour.ceiling_high_m)}"
    return Hour(
        time=f"{hour.time:%H:%M}",
        category=category or "unknown",
        label=_LABELS[category] + ("" if with_ceiling or category is None else " vis"),
        visibility=visibility(hour.visibility_m),
        ceiling=ceiling(hour.ceiling_m) if with_ceiling else "",
        detail=detail,
    )
