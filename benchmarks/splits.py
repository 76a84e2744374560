"""The archives, splits and targets on which forecasts are compared."""

from typing import NamedTuple

import numpy as np

from benchmarks.data import DATA
from exporter.dataset.cases import SiteHistory
from exporter.training.starter_sites import listed_sites

ARCHIVES = DATA / "archives"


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
    return listed_sites()[name].read(ARCHIVES)


def before(site: SiteHistory, time_s: int) -> SiteHistory:
    return SiteHistory(site.name, site.history.between(None, time_s), site.latitude, site.longitude)
