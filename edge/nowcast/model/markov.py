"""The Markov chain: how often each event followed each class of visibility. It is also the fallback."""

import numpy as np
from numpy.typing import ArrayLike

from edge.nowcast.features.resolution import Floats32
from edge.nowcast.history import Floats
from edge.nowcast.model.graphs import log_odds
from edge.nowcast.model.thresholds import Thresholds


class Chain:
    def __init__(self, thresholds: Thresholds, frequencies: ArrayLike) -> None:
        """`frequencies` runs over event, lead and state."""
        self._thresholds = thresholds
        self._events = np.arange(len(thresholds))
        by_state = np.reshape(frequencies, (len(thresholds), -1, thresholds.state_count))
        self._log_odds = log_odds(by_state).transpose(0, 2, 1)

    def log_odds(self, present_m: Floats32) -> Floats:
        """[row, event, lead] from [row, event]."""
        return self._log_odds[self._events, self._thresholds.states(present_m)]
