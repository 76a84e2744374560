"""The rows and cells that every table of forecasts is made of."""

from typing import Literal

from msgspec import Struct

from edge.display.words import UNKNOWN
from edge.nowcast.alerts.reasons import chance_words

FALLBACK_MARK = "†"
Tone = Literal["plain", "predicted", "caution", "danger", "unknown"]


class Cell(Struct, frozen=True):
    words: str
    tone: Tone = "plain"
    probability: float | None = None


class Row(Struct, frozen=True):
    label: str
    cells: list[Cell]
    detail: str | None = None
    alerted: bool = False  # an alert follows this row's event
    priority: int = 0  # where not all rows fit, the lowest numbers are shown
    on_screen: bool = True  # otherwise only in the panel of all forecasts


UNKNOWN_CELL = Cell(UNKNOWN, "unknown")


def chance_cell(probability: float, predicted: bool, mark: str = "") -> Cell:
    words = "<1" if probability < 0.005 else chance_words(probability).removesuffix(" %")
    return Cell(words + mark, "predicted" if predicted else "plain", probability)
