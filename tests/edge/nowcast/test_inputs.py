import numpy as np

from edge.nowcast.history import History
from edge.nowcast.inputs import Guidance, ModelInputs, Neighbour

TIMES_S = np.array([0, 3600, 7200])
REPORTS = History(TIMES_S, {"visibility_m": np.array([9000.0, 800, 200])})
RUNS = Guidance(
    run_s=np.array([0, 0, 3600]),
    available_s=np.array([1800, 1800, 5400]),
    valid_s=np.array([7200, 10_800, 10_800]),
    columns={"humidity_pct": np.array([80.0, 90, 99])},
)
INPUTS = ModelInputs(REPORTS, (Neighbour("KBFI", REPORTS, TIMES_S + 300),), guidance=RUNS)


def test_each_input_counts_from_when_it_became_known():
    known = INPUTS.known_at(3600)
    assert known.site.time_s.tolist() == [0, 3600]
    assert known.neighbours[0].history.time_s.tolist() == [0]
    assert known.guidance.columns["humidity_pct"].tolist() == [80, 90]
    assert INPUTS.known_at(3900).neighbours[0].history.time_s.tolist() == [0, 3600]


def test_groups_name_what_is_there():
    assert INPUTS.groups == ("site", "neighbours", "guidance")
    assert INPUTS.only(["site", "guidance"]).groups == ("site", "guidance")
    assert INPUTS.known_at(1000).groups == ("site", "neighbours")
