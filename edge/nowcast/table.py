"""Writes a history in the table format."""

from collections.abc import Mapping
from typing import TextIO

import numpy as np

from edge.met.quantities import QUALITY_FLAGS, RANGES, VERDICTS
from edge.nowcast.history import History
from edge.nowcast.table_cells import Cells, join_rows, number_cells, text_cells, time_cells

DECIMALS = 3
MOST_OKTAS_WITHOUT_CEILING = 4
UNKNOWN_CEILING = "unknown"
DOUBTED = "doubted"  # a column of words such as mor_m:stuck, one for each doubted value of the row
_ROWS_AT_ONCE = 20_000


def write_table(
    history: History, file: TextIO, header: bool = True, constants: Mapping[str, str | float] | None = None
) -> None:
    """Write every column that the history has, then `constants` such as the station on every row."""
    names = [name for name in RANGES if name in history.columns]
    constants = constants or {}
    if header:
        weather = [] if history.weather is None else ["weather"]
        doubted = [DOUBTED] if QUALITY_FLAGS in history.columns else []
        file.write(",".join(["time", *names, *weather, *doubted, *constants]) + "\n")
    ending = "".join(
        f",{_text_cell(value) if isinstance(value, str) else value}" for value in constants.values()
    )
    for start in range(0, len(history), _ROWS_AT_ONCE):
        part = history.rows(slice(start, start + _ROWS_AT_ONCE))
        cells = time_cells(part.time_s)
        for name in names:
            cells += _ceiling_cells(part) if name == "ceiling_m" else number_cells(part.columns[name])
        if part.weather is not None:
            places = {text: place for place, text in enumerate(set(part.weather))}
            rows = np.fromiter(map(places.__getitem__, part.weather), np.intp, len(part))
            cells += text_cells([_text_cell(text or "") for text in places], rows)
        if QUALITY_FLAGS in part.columns:
            cells += _doubted_cells(part)
        file.write(join_rows(cells + text_cells([f"{ending}\n"], np.zeros(len(part), np.intp), before="")))


def doubted_columns(cell: str) -> set[str]:
    """The columns that a cell of the column `doubted` names."""
    return {word.partition(":")[0] for word in cell.lower().replace(",", " ").replace(";", " ").split()}


def _doubted_cells(history: History) -> Cells:
    flags, rows = np.unique(
        np.nan_to_num(history.columns[QUALITY_FLAGS]).astype(np.int64), return_inverse=True
    )
    spelt = [
        " ".join(
            f"{name}:{verdict.check}"
            for bit, verdict in VERDICTS.items()
            for name in verdict.columns
            if bits & bit and name in history.columns
        )
        for bits in flags.tolist()
    ]
    return text_cells(spelt, rows)


def _ceiling_cells(history: History) -> Cells:
    """An empty cell means none beside little cloud and unknown otherwise; the other two cases are spelt."""
    ceiling_m = history.columns["ceiling_m"]
    little_cloud = history.column("cloud_oktas") <= MOST_OKTAS_WITHOUT_CEILING
    none = np.isposinf(ceiling_m)
    word = np.select([little_cloud & np.isnan(ceiling_m), none & ~little_cloud], [1, 2])
    words = text_cells(["", UNKNOWN_CEILING, "inf"], word, before="")
    return number_cells(np.where(none, np.nan, ceiling_m)) + words


def _text_cell(text: str) -> str:
    """A spreadsheet takes -RA for a formula. A space prevents that, and still splits into the same codes."""
    text = " ".join(text.split())
    if text.startswith(("=", "@")):
        text = f"'{text}"
    elif text.startswith(("-", "+")):
        text = f" {text}"
    return '"' + text.replace('"', '""') + '"' if any(character in text for character in ',;"') else text
