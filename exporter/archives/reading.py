"""Reads any archives of one station into one history."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.errors import UserError
from edge.met.airports import find_airport
from edge.nowcast.history import UNKNOWN_WEATHER, Floats, History
from exporter.archives.account import Account, Contribution
from exporter.archives.batches import Batch, Context
from exporter.archives.column_map import load_column_map
from exporter.archives.documents import documents, naming_file
from exporter.archives.limits import MAX_ROWS
from exporter.archives.merging import Rows, merge
from exporter.archives.options import ReadOptions
from exporter.archives.recognition import MAPPED, holds_observations, recognise, why_unknown
from exporter.archives.screening import refuse_wrong_units, screen
from exporter.archives.stations import Stations
from exporter.archives.zones import find_zone

__all__ = ["Archive", "ReadOptions", "read_archives"]


@dataclass(frozen=True)
class Archive:
    history: History
    station: str | None
    latitude: float | None
    longitude: float | None
    account: Account

    def position(self, latitude: float | None = None, longitude: float | None = None) -> tuple[float, float]:
        """The position that the user gave, or else the archive's own."""
        if latitude is None and longitude is None:
            latitude, longitude = self.latitude, self.longitude
        if latitude is None or longitude is None or np.isnan(latitude + longitude):
            raise UserError("the station's position is needed for the sun: give --latitude and --longitude")
        return latitude, longitude


def read_archives(paths: Iterable[Path | str], options: ReadOptions = ReadOptions()) -> Archive:  # noqa: B008
    """Read files, folders and zips in any known format. Whatever is in doubt raises UserError."""
    if options.timezone is not None:
        find_zone(options.timezone)
    account, stations = Account(), Stations(options.stations)
    context = Context(options, load_column_map(options.columns) if options.columns else None, account)
    parts = _read_rows([Path(path) for path in paths], context, stations)
    account.station = stations.station_name()
    account.skip("of other stations", count=stations.rows_of_others)
    if stations.unnamed_files > 1 and not options.stations:
        account.note(f"{stations.unnamed_files} files that name no station were taken to be of one")
    history = (
        merge(parts, account)
        if any(len(part.time_s) for part in parts)
        else History(np.empty(0, np.int64), {})
    )
    refuse_wrong_units(history, account)
    if not history.columns:
        reasons = [f"{reason}: {found.example or found.count}" for reason, found in account.skipped.items()]
        raise UserError(f"the archive holds no observations ({'; '.join(reasons) or 'it has no values'})")
    account.describe(history)
    latitude, longitude = stations.position or (None, None)
    if latitude is None and account.station and (airport := find_airport(account.station)):
        latitude, longitude = airport.latitude, airport.longitude
        account.note(f"{airport.icao} was taken to be {airport.name}, at {latitude:.3f}, {longitude:.3f}")
    return Archive(history, account.station, latitude, longitude, account)


def _read_rows(paths: list[Path], context: Context, stations: Stations) -> list[Rows]:
    account = context.account
    parts: list[Rows] = []
    unknown: dict[str, str] = {}
    rows = 0
    for document in documents(paths):
        with naming_file(document.name):
            recognised = recognise(document, context)
            if recognised is None:
                unknown[document.name] = why_unknown(document, context)
                if document.named or holds_observations(document):
                    raise UserError(unknown[document.name])
                continue
            format_name, batches = recognised
            account.formats[format_name] += 1
            contribution = account.sources.setdefault(document.source, Contribution())
            for batch in batches:
                if (keep := stations.select(batch, document.name)).any():
                    parts.append(_screened(batch, keep, context))
                    contribution.add(parts[-1].time_s, parts[-1].columns)
                    rows += len(parts[-1].time_s)
                if rows > MAX_ROWS:
                    raise UserError(f"it brings the rows to over {MAX_ROWS:,}: read a shorter period")
    if not account.formats:
        causes = (f"{name}: {cause}" for name, cause in unknown.items())
        raise UserError(next(causes, f"there are no files in {', '.join(map(str, paths))}"))
    if unknown:
        account.note(
            f"left out, as holding no observations: {', '.join(list(unknown)[:5])} ({len(unknown)} in all)"
        )
    if context.column_map and MAPPED not in account.formats:
        raise UserError(f"no file has the column map's time column, {context.column_map.time_columns[0]!r}")
    return parts


def _set_aside_rebuilt(columns: dict[str, Floats], rebuilt: NDArray[np.bool_], context: Context) -> None:
    """The ceiling goes with the visibility: alone, it would give a joined event only its true outcomes."""
    cause = (
        "the Mesonet rebuilt some reports from NOAA's data, and rounded their visibility up to steps of miles"
    )
    if context.options.keep_rebuilt:
        context.account.note(f"{cause}. They were kept, so dense fog seems rarer than it is")
        return
    context.account.reject("visibility and ceiling", "of rebuilt reports", "", int(rebuilt.sum()))
    context.account.note(f"{cause}. They give no outcomes, unless you add --keep-rebuilt")
    for name in columns.keys() & {"visibility_m", "ceiling_m"}:
        columns[name][rebuilt] = np.nan


def _screened(batch: Batch, keep: NDArray[np.bool_], context: Context) -> Rows:
    account = context.account
    columns = {name: values[keep] for name, values in batch.columns.items()}
    if batch.rebuilt is not None and batch.rebuilt[keep].any():
        _set_aside_rebuilt(columns, batch.rebuilt[keep], context)
    screen(columns, account)
    observed = np.zeros(int(keep.sum()), bool)
    for values in columns.values():
        observed |= ~np.isnan(values)
    weather = None if batch.weather is None else np.array(batch.weather, object)[keep]
    if weather is not None:
        observed |= (weather != "") & (weather != UNKNOWN_WEATHER)
    account.skip("no values", count=int((~observed).sum()))
    return Rows(
        batch.time_s[keep][observed].astype(np.int64),
        np.full(len(keep), batch.ranks, np.int8)[keep][observed],
        {name: values[observed] for name, values in columns.items()},
        None if weather is None else weather[observed],
    )
