"""Reads the guidance table: the runs of a weather model, with the time at which each became available."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edge.errors import UserError
from edge.nowcast.history import Floats, History
from edge.nowcast.inputs import Guidance
from exporter.archives.account import Account, format_time
from exporter.archives.batches import Context
from exporter.archives.documents import Document, documents, naming_file
from exporter.archives.formats import table
from exporter.archives.limits import MAX_ROWS
from exporter.archives.options import ReadOptions
from exporter.archives.screening import refuse_wrong_units, screen
from exporter.archives.sheets import find_sheet

TIME_COLUMNS = ("run_time", "available_time", "time")


def read_guidance(paths: Sequence[Path], account: Account) -> Guidance:
    parts: list[dict[str, Floats]] = []
    for document in documents(paths):
        with naming_file(document.name):
            parts += _read(document, Context(ReadOptions(), None, account))
            if sum(len(part["time"]) for part in parts) > MAX_ROWS:
                raise UserError(f"it brings the rows to over {MAX_ROWS:,}: read a shorter period")
    with naming_file(", ".join(map(str, paths))):
        columns = {
            name: np.concatenate([part.get(name, np.full(len(part["time"]), np.nan)) for part in parts])
            for name in dict.fromkeys(name for part in parts for name in part)
        }
        if not columns or not len(columns["time"]):
            raise UserError("it has no rows of guidance")
        run_s, available_s, valid_s = (columns.pop(name).astype(np.int64) for name in TIME_COLUMNS)
        refuse_wrong_units(History(valid_s, columns), account)
        columns = {name: values for name, values in columns.items() if not np.isnan(values).all()}
        if not columns:
            raise UserError("it has no forecast values: add columns such as humidity_pct and wind_speed_ms")
        return _in_order(Guidance(run_s, available_s, valid_s, columns), account)


def _read(document: Document, context: Context) -> list[dict[str, Floats]]:
    sheet = find_sheet(document, lambda keys: bool(keys & {"runtime", "availabletime", "time"}))
    missing = [name for name in TIME_COLUMNS if not (sheet and sheet.heading.find(name))]
    if sheet is None or missing:
        raise UserError(
            f"it has no column {missing[0]}: a guidance table needs run_time, available_time and time, "
            "so that no run is used before it was known"
        )
    table.note_unused_columns(sheet.heading, context.account, TIME_COLUMNS)
    zone = table.zone_of(sheet, context)
    if zone is None:
        raise UserError("its title speaks of local time: write the times of a guidance table in UTC")
    parts = []
    for cells in sheet.chunks(context):
        columns = table.quantities_in(cells)
        screen(columns, context.account)
        # The valid times come first, as they are the most likely to show whether the day or month is first.
        times = {name: cells.times([name], zone) for name in reversed(TIME_COLUMNS)}
        timed = ~np.isnan(np.sum(list(times.values()), axis=0))
        parts.append({name: values[timed] for name, values in (times | columns).items()})
    return parts


def _in_order(guidance: Guidance, account: Account) -> Guidance:
    if len(early := np.flatnonzero(guidance.available_s < guidance.run_s)):
        raise UserError(
            f"the run of {format_time(guidance.run_s[early[0]])} is available at "
            f"{format_time(guidance.available_s[early[0]])}, before it was made: check the headings"
        )
    # A run counts from the time at which its last row is available.
    runs_s, run_of_row = np.unique(guidance.run_s, return_inverse=True)
    complete_s = runs_s.copy()
    np.maximum.at(complete_s, run_of_row, guidance.available_s)
    guidance = Guidance(guidance.run_s, complete_s[run_of_row], guidance.valid_s, guidance.columns)
    guidance = guidance.rows(np.lexsort((guidance.valid_s, guidance.run_s, guidance.available_s)))
    repeated = np.append((np.diff(guidance.run_s) == 0) & (np.diff(guidance.valid_s) == 0), False)
    rows = np.flatnonzero(repeated)
    for name, values in guidance.columns.items():
        differs = (values[rows] != values[rows + 1]) & ~np.isnan(values[rows])
        if differs.any():
            row = rows[differs][0]
            raise UserError(
                f"the run of {format_time(guidance.run_s[row])} has two values of {name} for "
                f"{format_time(guidance.valid_s[row])}: give one model and one place"
            )
    account.skip("repeated", count=len(rows))
    return guidance.rows(~repeated)
