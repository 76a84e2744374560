"""Keeps the rows of one place, and refuses to mix several."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray

from edge.errors import UserError
from edge.met.airports import find_airport
from edge.nowcast.history import Floats
from exporter.archives.batches import Batch
from exporter.archives.dates import DAY_S

_SAME_PLACE_DEG = 0.25
_ON_THE_AIRPORT_KM = 4
_LISTED = 8


def identifier(text: str) -> str:
    words = re.sub(r"[^\w:./-]", " ", unicodedata.normalize("NFKC", text).upper()).split()
    return " ".join(words)[:40].strip("-. ")


def is_called(station: str, wanted: str) -> bool:
    """American stations go by their ICAO code with and without its K."""
    shorter, longer = sorted((station, wanted), key=len)
    return shorter == longer or (len(shorter) == 3 and longer == f"K{shorter}")


def _places(batch: Batch, keep: NDArray[np.bool_]) -> Floats:
    places = np.column_stack(
        [np.broadcast_to(axis, keep.shape) for axis in (batch.latitude, batch.longitude)]
    )
    on_earth: Floats = places[keep & (np.abs(places) <= (90, 180)).all(axis=1)]
    return on_earth


@dataclass
class _UnnamedFile:
    quantities: set[str] = field(default_factory=set)
    times_s: list[Floats] = field(default_factory=list)


class Stations:
    def __init__(self, wanted: tuple[str, ...]) -> None:
        self._wanted = [identifier(name) for name in wanted]
        self._rows: Counter[str] = Counter()
        self._kept: set[str] = set()
        self._unnamed: dict[str, _UnnamedFile] = {}
        self._places: dict[str, tuple[float, float]] = {}  # of files that hold one station, or name none
        self.position: tuple[float, float] | None = None

    def select(self, batch: Batch, file_name: str) -> NDArray[np.bool_]:
        """Which of the batch's rows have a time and are of the wanted station."""
        keep = ~np.isnan(batch.time_s)
        spellings = [batch.stations] * len(keep) if isinstance(batch.stations, str) else batch.stations
        counts = Counter(compress(spellings, keep.tolist()))
        stations = {spelling: identifier(spelling) for spelling in counts}
        own = set(stations.values())
        if len(own) == 1 and len(places := _places(batch, keep)):
            self._places.setdefault(own.pop() or file_name, (places[0, 0], places[0, 1]))
        for spelling, station in stations.items():
            if station:
                self._rows[station] += counts[spelling]
                if self._wants(station):
                    self._kept.add(station)
        named = set(stations.values()) - {""}
        if counts and not named:
            unnamed = self._unnamed.setdefault(file_name, _UnnamedFile())
            unnamed.quantities.update(batch.columns)
            unnamed.times_s.append(batch.time_s[keep])
        elif not named <= self._kept:  # then a row that names no station could be of any
            keep &= np.array([stations.get(spelling) in self._kept for spelling in spellings])
        self._note_position(batch, keep)
        return keep

    @property
    def rows_of_others(self) -> int:
        return sum(count for station, count in self._rows.items() if station not in self._kept)

    @property
    def unnamed_files(self) -> int:
        return len(self._unnamed)

    def station_name(self) -> str | None:
        """The station's name, once every file has been read."""
        listed = ", ".join(name for name, _ in self._rows.most_common(_LISTED))
        listed += ", ..." * (len(self._rows) > _LISTED)
        if self._wanted:
            if self._rows and not self._kept:
                raise UserError(f"there is no station {' or '.join(self._wanted)}: the archive has {listed}")
            return self._wanted[0]
        if self._rows and self._rows.keys() <= self._kept:
            names = sorted(self._rows, key=lambda name: len(self._rows) > 1 and find_airport(name) is None)
            if all(self._same_place(names[0], file_name) for file_name in self._unnamed):
                return names[0]
        if len(self._rows) > 1:
            raise UserError(
                f"the archive holds {len(self._rows)} stations ({listed}): choose one with --station"
            )
        if self._rows and self._unnamed:
            raise UserError(
                f"{next(iter(self._unnamed))} names no station, while the rest is of {listed}: "
                f"if it is the same place, say so with --station {listed}"
            )
        self._refuse_parallel_records()
        return listed or None

    def _wants(self, station: str) -> bool:
        if self._wanted:
            return any(is_called(station, wanted) for wanted in self._wanted)
        if not self._kept or station in self._kept:
            return True
        return all(self._same_place(station, kept) for kept in self._kept)

    def _same_place(self, name: str, other: str) -> bool:
        """A box's export goes by the site's own name, but its position shows that it is the airport's."""
        for code, own in ((name, other), (other, name)):
            if own in self._places and not find_airport(own) and (airport := find_airport(code)):
                return airport.distance_km(*self._places[own]) < _ON_THE_AIRPORT_KM
        return False

    def _note_position(self, batch: Batch, keep: NDArray[np.bool_]) -> None:
        places = _places(batch, keep)
        if not len(places):
            return
        self.position = self.position or (float(places[0, 0]), float(places[0, 1]))
        elsewhere = places[(np.abs(places - self.position) > _SAME_PLACE_DEG).any(axis=1)]
        if len(elsewhere) and not self._wanted:
            raise UserError(
                f"it has rows from {tuple(elsewhere[0].tolist())} as well as {self.position}: "
                "give one place's files, or name it with --station if they are one"
            )

    def _refuse_parallel_records(self) -> None:
        """One station's files follow or repeat each other. Others may well be of two places."""
        files = [
            (name, file.quantities, np.concatenate(file.times_s)) for name, file in self._unnamed.items()
        ]
        files.sort(key=lambda file: file[2].min())
        for (name, quantities, times_s), (later, later_quantities, later_s) in pairwise(files):
            overlap_s = later_s[later_s <= times_s.max()]
            if not len(overlap_s) or np.ptp(overlap_s) < DAY_S:
                continue
            if quantities != later_quantities or np.isin(overlap_s, times_s).mean() < 0.5:
                raise UserError(
                    f"{name} and {later} are different records of one period, and name no station: "
                    "if they are of the same place, name it with --station"
                )
