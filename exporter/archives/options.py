"""What a user can say about archives that do not say it themselves."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

AVAILABLE = "available_s"

DateOrder = Literal["day-first", "month-first"]


@dataclass(frozen=True)
class ReadOptions:
    stations: tuple[str, ...] = ()  # the identifiers to keep, all of one place
    columns: Path | None = None  # a TOML column map
    timezone: str | None = None
    date_order: DateOrder | None = None
    month: str | None = None  # YYYY-MM, in which undated METAR text begins
    keep_rebuilt: bool = False  # use the rounded visibility of reports that the Mesonet has rebuilt
    arrival_times: bool = False  # keep a table's available_time, as the column AVAILABLE
