"""Which of the kept camera pictures a report shows."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from edge.clock import epoch_s
from edge.core.changes import Change
from edge.storage.record import KeptPicture

MOST_PICTURES = 160
_REGULAR_SWEEPS = 12
_URGENCY = {"active": 0, "warning": 1, "watch": 2}


def choose_sweeps(pictures: Sequence[KeptPicture], changes: Sequence[Change]) -> list[list[KeptPicture]]:
    """The last sweep before each change of an alert, the most urgent first, and then evenly spaced ones."""
    sweeps: dict[int, list[KeptPicture]] = {}
    for picture in pictures:
        sweeps.setdefault(picture.time_s, []).append(picture)
    times_s = list(sweeps)
    if not times_s:
        return []
    alerts = sorted(
        (c for c in changes if c.kind == "alert"), key=lambda c: _URGENCY.get(c.state, len(_URGENCY))
    )
    wanted = [max(bisect_right(times_s, epoch_s(change.time)) - 1, 0) for change in alerts]
    wanted += np.linspace(0, len(times_s) - 1, _REGULAR_SWEEPS).round().astype(int).tolist()
    chosen, count = [], 0
    for index in dict.fromkeys(wanted):
        count += len(sweeps[times_s[index]])
        if count > MOST_PICTURES:
            break
        chosen.append(times_s[index])
    return [sweeps[time_s] for time_s in sorted(chosen)]
