"""An ordered set of thresholds. Their probabilities at one lead are the distribution of the visibility."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.events import parse_event
from edge.nowcast.features.catalogue import feature_columns
from edge.nowcast.features.resolution import CLEAR_M, Singles
from edge.nowcast.history import Floats

STANDARD_THRESHOLDS = (
    *("vis_lt_100", "vis_lt_200", "vis_le_300", "vis_lt_550", "vis_lt_800", "vis_lt_1000"),
    *("vis_lt_1500", "vis_lt_2000", "vis_lt_3000", "vis_lt_5000", "vis_lt_7000", "vis_lt_10000"),
)
QUANTILES = np.array([0.1, 0.5, 0.9])
SUBJECTS = ("vis", "rvr")
PRESENT = ("latest_visibility_m", "rvr_m")  # the feature that says where each subject stands
_PRESENT_COLUMNS = feature_columns(PRESENT)
_FLOOR_M = 30


class Thresholds:
    """Events in order: those on visibility and then those on RVR, each from the rarest up."""

    def __init__(self, names: Iterable[str]) -> None:
        self.events = sorted(
            map(parse_event, set(names)),
            key=lambda e: (SUBJECTS.index(e.subject), e.threshold_m, e.inclusive),
        )
        self.names = tuple(event.name for event in self.events)
        self.subjects = np.array([SUBJECTS.index(event.subject) for event in self.events])
        self.thresholds_m = np.array([event.threshold_m for event in self.events], np.float64)
        inclusive = [event.inclusive for event in self.events]
        self._below_m = np.where(inclusive, np.nextafter(self.thresholds_m, np.inf), self.thresholds_m)
        self._same_subject = (self.subjects[:, None] == self.subjects).astype(np.float32)
        self._visibility_count = int((self.subjects == 0).sum())
        self._knots = np.log([_FLOOR_M, *np.maximum(self.thresholds_m[: self._visibility_count], _FLOOR_M)])

    def __len__(self) -> int:
        return len(self.events)

    def present_m(self, features: Singles) -> Singles:
        """[row, event]: the present value of what each event is about."""
        return features[:, _PRESENT_COLUMNS[self.subjects]]

    def holds(self, metres: Singles) -> NDArray[np.bool_]:
        """For values whose last axis is the event. False where unknown."""
        return metres < self._below_m

    def states(self, present_m: Singles) -> NDArray[np.intp]:
        """[row, event]: how many events on the same subject hold now."""
        return np.asarray(self.holds(present_m) @ self._same_subject, np.intp)

    def in_order(self, probability: Floats) -> Floats:
        """Raise [row, event, lead] until no event is less likely than a rarer one."""
        parts = probability[:, : self._visibility_count], probability[:, self._visibility_count :]
        return np.concatenate([np.maximum.accumulate(part, axis=1) for part in parts], axis=1)

    def quantiles_m(self, probability: Floats) -> Floats:
        """[row, lead, quantile] from ordered [row, event, lead]. CLEAR_M means that or more."""
        count = self._visibility_count
        cumulative = np.zeros((len(probability), probability.shape[2], count + 1))
        cumulative[..., 1:] = probability[:, :count].transpose(0, 2, 1)
        # A quantile crosses the whole of each interval below it and a part of its own.
        lower, mass = cumulative[..., None, :-1], cumulative[..., None, 1:] - cumulative[..., None, :-1]
        crossed = np.minimum(np.maximum((QUANTILES[:, None] - lower) / (mass + 1e-12), 0), 1)
        metres = np.exp(self._knots[0] + crossed @ (self._knots[1:] - self._knots[:-1]))
        return np.asarray(np.minimum(np.rint(metres), CLEAR_M))
