import math

import numpy as np
import pytest

from edge.errors import UserError
from edge.nowcast.events import canonical_event, event_state

LVP = "rvr_lt_550_or_ceiling_lt_60"


def test_one_part_is_enough_but_an_unknown_part_is_never_taken_for_good():
    rvr_m = np.array([500, 500, 900, 900, math.nan, 550])
    ceiling_m = np.array([math.inf, math.nan, 30, math.nan, 900, 60])
    state = event_state(LVP, {"rvr": rvr_m, "ceiling": ceiling_m})
    np.testing.assert_array_equal(state, [1, 1, 1, math.nan, math.nan, 0])
    assert event_state(LVP, {"rvr": 2000.0, "ceiling": 45.0}) == 1


def test_the_order_of_the_parts_does_not_matter():
    assert canonical_event("ceiling_lt_60_or_rvr_lt_550") == LVP


@pytest.mark.parametrize("name", ["vis_lt_800_or_", "vis_lt_800_or_vis_le_300", "cloud_lt_60", ""])
def test_a_wrong_name_is_refused(name):
    with pytest.raises(UserError):
        canonical_event(name)
