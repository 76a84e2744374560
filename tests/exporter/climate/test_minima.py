import numpy as np
import pytest

from edge.nowcast.history import History
from exporter.climate.minima import operating_minima
from exporter.climate.record import ClimateRecord

TIME_S = 3600 * np.arange(31 * 24)
HOUR = TIME_S // 3600 % 24


def minima_of(**columns):
    return operating_minima(ClimateRecord(History(TIME_S, columns), "vis_lt_1000", None))


def test_a_low_ceiling_counts_as_much_as_a_low_visibility():
    visibility_m = np.where(HOUR == 5, 600.0, 9000)
    ceiling_m = np.select([HOUR == 5, HOUR == 7], [np.nan, 45], 900)
    minima = minima_of(visibility_m=visibility_m, ceiling_m=ceiling_m)
    assert list(minima) == ["vis"]
    category_2, category_1 = minima["vis"][:2]
    assert (category_2.overall, category_1.limit_m, category_1.ceiling_m) == (0, 800, 60)
    assert np.flatnonzero(category_1.by_month_and_hour[0]).tolist() == [5, 7]
    assert 24 * category_1.by_ceiling[:3] == pytest.approx([1, 1, 2])
    assert np.isnan(category_1.by_month[1:]).all()


def test_rvr_that_is_reported_only_in_fog_counts_against_all_the_time():
    minima = minima_of(visibility_m=np.where(HOUR < 6, 300.0, 9000), rvr_m=np.where(HOUR < 6, 500, np.nan))
    assert [(m.limit_m, m.ceiling_m, m.overall) for m in minima["rvr"][:2]] == [
        (300, None, 0),
        (550, None, 0.25),
    ]
