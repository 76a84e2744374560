"""The archives, splits and targets on which forecasts are compared."""

from typing import NamedTuple

import numpy as np

from benchmarks.data import DATA
from exporter.archives.reading import read_archives
from exporter.dataset.cases import SiteHistory

ARCHIVES = DATA / "archives"
_SITES = {
    "lest": ("lest_2018-2021.metar.txt.xz", 42.896, -8.415),
    "kjfk": ("kjfk_2010-2016.csv.xz", 40.64, -73.76),
    "twente": ("twente_2015-2016.csv.xz", 52.27, 6.89),
}


class Split(NamedTuple):
    date: str  # train before it, and score from it on
    targets: tuple[tuple[str, int], ...]

    @property
    def time_s(self) -> int:
        return int(np.datetime64(self.date, "s").astype(np.int64))


_HOURLY = (("vis_lt_1000", 60), ("vis_lt_1000", 180), ("vis_lt_1000", 360), ("vis_le_300", 60))
_TEN_MINUTELY = (("vis_lt_1000", 30), ("vis_lt_1000", 60), ("vis_lt_1000", 180), ("vis_le_300", 30))
SPLITS = {
    "lest": Split("2021-01-01", _HOURLY),
    "kjfk": Split("2015-01-01", _HOURLY),
    "twente": Split("2015-11-15", _TEN_MINUTELY),
}


def load(name: str) -> SiteHistory:
    """The whole archive."""
    file, latitude, longitude = _SITES[name]
    return SiteHistory(name, read_archives([ARCHIVES / file]).history, latitude, longitude)


def before(site: SiteHistory, time_s: int) -> SiteHistory:
    return SiteHistory(site.name, site.history.between(None, time_s), site.latitude, site.longitude)
