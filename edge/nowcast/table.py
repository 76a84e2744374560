"""Writes a history in the table format."""

from collections.abc import Mapping
from typing import TextIO

import numpy as np

from edge.met.quantities import QUALITY_FLAGS, RANGES, VERDICTS
from edge.nowcast.history import Floats, History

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
        cells = [np.datetime_as_string(part.time_s.astype("datetime64[s]"), timezone="UTC").tolist()]
        cells += [
            _ceiling_cells(part) if name == "ceiling_m" else _number_cells(part.columns[name])
            for name in names
        ]
        if part.weather is not None:
            spelt = {text: _text_cell(text or "") for text in set(part.weather)}
            cells.append([spelt[text] for text in part.weather])
        if QUALITY_FLAGS in part.columns:
            cells.append(_doubted_cells(part))
        file.write(f"{ending}\n".join(map(",".join, zip(*cells, strict=True))) + f"{ending}\n")


def doubted_columns(cell: str) -> set[str]:
    """The columns that a cell of the column `doubted` names."""
    return {word.partition(":")[0] for word in cell.lower().replace(",", " ").replace(";", " ").split()}


def _doubted_cells(history: History) -> list[str]:
    flags = np.nan_to_num(history.columns[QUALITY_FLAGS]).astype(np.int64).tolist()
    spelt = {
        bits: " ".join(
            f"{name}:{verdict.check}"
            for bit, verdict in VERDICTS.items()
            for name in verdict.columns
            if bits & bit and name in history.columns
        )
        for bits in set(flags)
    }
    return [spelt[bits] for bits in flags]


def _number_cells(values: Floats) -> list[str]:
    distinct, positions = np.unique(values.round(DECIMALS) + 0.0, return_inverse=True)
    spelt = ["" if value != value else repr(value).removesuffix(".0") for value in distinct.tolist()]
    cells: list[str] = np.array(spelt, dtype=object)[positions].tolist()
    return cells


def _ceiling_cells(history: History) -> list[str]:
    """An empty cell means none beside little cloud and unknown otherwise; the other two cases are spelt."""
    ceiling_m = history.columns["ceiling_m"]
    little_cloud = history.column("cloud_oktas") <= MOST_OKTAS_WITHOUT_CEILING
    cells = _number_cells(np.where(little_cloud & np.isinf(ceiling_m), np.nan, ceiling_m))
    for row in np.flatnonzero(little_cloud & np.isnan(ceiling_m)):
        cells[row] = UNKNOWN_CEILING
    return cells


def _text_cell(text: str) -> str:
    """A spreadsheet takes -RA for a formula. A space prevents that, and still splits into the same codes."""
    text = " ".join(text.split())
    if text.startswith(("=", "@")):
        text = f"'{text}"
    elif text.startswith(("-", "+")):
        text = f" {text}"
    return '"' + text.replace('"', '""') + '"' if any(character in text for character in ',;"') else text
