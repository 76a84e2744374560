import numpy as np
import pytest

from edge.nowcast.table_cells import join_rows, number_cells, text_cells, time_cells


@pytest.mark.parametrize("extra", [[], [np.inf, 1e7]])
def test_cells_are_spelt_as_python_and_numpy_spell_them(extra):
    chance = np.random.default_rng(0)
    edges = [0, -0.0004, 0.0006, -1, 999.9996, 1000, 1001.05, 200_000, np.nan, *extra]
    values = np.array([*edges, *chance.uniform(-9, 9, 3000) * 10.0 ** chance.integers(-3, 6, 3000)])
    time_s, places = chance.integers(-(10**9), 10**10, len(values)), chance.integers(0, 2, len(values))
    text = join_rows([*time_cells(time_s), *number_cells(values), *text_cells(["\n", "Zürich\n"], places)])
    times = np.datetime_as_string(time_s.astype("datetime64[s]"), timezone="UTC")
    numbers = [
        repr(value).removesuffix(".0").replace("nan", "") for value in (values.round(3) + 0.0).tolist()
    ]
    assert text.splitlines() == [
        f"{time},{number},{'Zürich' * place}"
        for time, number, place in zip(times, numbers, places, strict=True)
    ]
