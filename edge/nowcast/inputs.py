"""Everything that a forecast may be made from, each part with the time at which it became known."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.history import Floats, History, Times

InputGroup = Literal["site", "neighbours", "taf", "guidance"]
MAX_NEIGHBOURS = 8


def station_key(station: str) -> str:
    """The same for every spelling of a station. US archives drop the K from its code."""
    code = station.upper()
    return code.removeprefix("K") if len(code) == 4 else code


@dataclass(frozen=True)
class Neighbour:
    """Another station's reports. They are predictors only, and never part of the site's observation."""

    station: str
    history: History
    available_s: Times  # when each row became known; it never decreases
    latitude: float | None = None
    longitude: float | None = None

    @cached_property
    def derived(self) -> dict[str, Any]:
        """What has been worked out from these rows, kept because many forecasts use the same ones."""
        return {}

    def known_at(self, time_s: float) -> "Neighbour":
        known = slice(int(self.available_s.searchsorted(time_s, "right")))
        return replace(self, history=self.history.rows(known), available_s=self.available_s[known])


_SILENT = Neighbour("", History(np.zeros(0, np.int64), {}), np.zeros(0, np.int64))


@dataclass(frozen=True)
class Guidance:
    """Others' forecasts for the site: the runs of a weather model, or TAFs.

    Rows are in the order of `available_s`, then `run_s`, then `valid_s`, and all rows of one run become
    available together. NaN is unknown, and an infinite ceiling is no ceiling.
    """

    run_s: Times
    available_s: Times
    valid_s: Times
    columns: dict[str, Floats]

    def __len__(self) -> int:
        return len(self.valid_s)

    @cached_property
    def derived(self) -> dict[str, Any]:
        """What has been worked out from these rows, kept because many forecasts use the same ones."""
        return {}

    def rows(self, selection: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Guidance":
        return Guidance(
            self.run_s[selection],
            self.available_s[selection],
            self.valid_s[selection],
            {name: values[selection] for name, values in self.columns.items()},
        )

    def known_at(self, time_s: float) -> "Guidance":
        return self.rows(slice(int(self.available_s.searchsorted(time_s, "right"))))


@dataclass(frozen=True)
class ModelInputs:
    """The site's own rows are known from their time. Everything else may be absent."""

    site: History
    neighbours: tuple[Neighbour, ...] = ()
    taf: Guidance | None = None
    guidance: Guidance | None = None

    @property
    def groups(self) -> tuple[InputGroup, ...]:
        """The groups that hold something."""
        present: dict[InputGroup, object] = {
            "site": True,
            "neighbours": self.neighbours,
            "taf": self.taf,
            "guidance": self.guidance,
        }
        return tuple(group for group, content in present.items() if content)

    def only(self, groups: Collection[InputGroup]) -> "ModelInputs":
        return ModelInputs(
            self.site,
            self.neighbours if "neighbours" in groups else (),
            self.taf if "taf" in groups else None,
            self.guidance if "guidance" in groups else None,
        )

    def with_neighbours(self, stations: Iterable[str]) -> "ModelInputs":
        """With exactly these neighbours, in this order. One that is absent has no reports."""
        given = {station_key(neighbour.station): neighbour for neighbour in self.neighbours}
        chosen = (given.get(station_key(station), _SILENT) for station in stations)
        return replace(self, neighbours=tuple(chosen))

    def known_at(self, time_s: int) -> "ModelInputs":
        """Without anything that became known after `time_s`."""
        return ModelInputs(
            self.site.between(None, time_s + 1),
            tuple(neighbour.known_at(time_s) for neighbour in self.neighbours),
            self.taf and self.taf.known_at(time_s),
            self.guidance and self.guidance.known_at(time_s),
        )
