import numpy as np
import pytest

from edge.nowcast.model.batches import batches, in_batches


@pytest.mark.parametrize(("count", "sizes"), [(0, [0]), (3, [3]), (4, [3, 1]), (6, [3, 3])])
def test_batches_give_what_one_call_gives(count, sizes):
    rows = np.arange(2 * count).reshape(count, 2)
    assert [len(batch) for batch in batches(rows, 3)] == sizes
    np.testing.assert_array_equal(in_batches(np.negative, rows, 3), -rows, strict=True)
