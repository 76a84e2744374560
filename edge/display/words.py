"""Words that the page, `fogwatch status` and the demo share."""

from collections.abc import Sequence
from typing import Literal

from edge.met.operations import Category, Lvp
from edge.nowcast.alerts.reasons import height_ft
from edge.nowcast.events import event_parts
from edge.nowcast.forecasts import Basis

CeilingUnit = Literal["ft", "m"]

UNKNOWN = "///"  # as in a METAR

CATEGORY_WORDS: dict[Category, str] = {
    "cat_1": "CAT I",
    "below_cat_1": "below CAT I",
    "cat_2": "CAT II",
    "cat_3a": "CAT IIIA",
    "cat_3b": "CAT IIIB",
    "below_cat_3b": "below CAT IIIB",
    "unknown": "category unknown",
}
# Only the tower declares low-visibility procedures.
LVP_WORDS: dict[Lvp, str] = {
    "off": "above LVP limits",
    "prepare": "prepare for LVP",
    "in_force": "LVP conditions",
    "unknown": "LVP state unknown",
}
TENDENCY_WORDS = {"up": " rising", "down": " falling", "steady": "", None: ""}
BASIS_WORDS = {
    "mor_m": "the 10-minute mean of MOR",
    "visibility_m": "the value that a METAR gives",
    "rvr_m": "RVR",
}
_SHORT_BASIS_WORDS = {"mor_m": "MOR", "rvr_m": "MOR", "visibility_m": "VIS", None: ""}


def printable(text: str) -> str:
    """Names come from the broker, and must not be able to steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def height(metres: float, unit: CeilingUnit) -> int:
    """A cloud height in its reporting steps. Metric reports write 30 m for 100 ft."""
    return height_ft(metres) if unit == "ft" else min(height_ft(metres) * 3 // 10, int(metres))


def limit_words(event_name: str, basis: Basis | None = None, unit: CeilingUnit = "ft") -> str:
    """Like "RVR < 550 m or ceiling < 200 ft"."""
    names = {"vis": _SHORT_BASIS_WORDS[basis], "rvr": "RVR", "ceiling": "ceiling"}
    limits = []
    for part in event_parts(event_name):
        in_feet = part.subject == "ceiling" and unit == "ft"
        value = f"{round(part.threshold_m / 3) * 10} ft" if in_feet else f"{part.threshold_m} m"
        limits.append(f"{names[part.subject]} {'≤' if part.inclusive else '<'} {value}".lstrip())
    return " or ".join(limits)


def sentence(words: str) -> str:
    return words and words[0].upper() + words[1:] + ("" if words.endswith(".") else ".")


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def span_words(seconds: float) -> str:
    minutes, hours, days = (int(seconds // unit_s) for unit_s in (60, 3600, 86_400))
    if days >= 2:
        return f"{days} days"
    if hours:
        return f"{hours} h {minutes % 60:02d} min"
    return f"{minutes} min" if minutes >= 2 else f"{max(int(seconds), 0)} s"
