"""An ordered set of events. The probabilities of one subject's thresholds are its distribution."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.events import SUBJECTS as SUBJECTS
from edge.nowcast.events import canonical_event, event_parts, implies
from edge.nowcast.features.catalogue import feature_columns
from edge.nowcast.features.resolution import CLEAR_M, Floats32
from edge.nowcast.history import Floats

STANDARD_THRESHOLDS = (
    *("vis_lt_100", "vis_lt_200", "vis_le_300", "vis_lt_550", "vis_lt_800", "vis_lt_1000"),
    *("vis_lt_1500", "vis_lt_2000", "vis_lt_3000", "vis_lt_5000", "vis_lt_7000", "vis_lt_10000"),
)
CEILING_THRESHOLDS = tuple(f"ceiling_lt_{metres}" for metres in (30, 60, 90, 150, 300, 600))
QUANTILES = np.array([0.1, 0.5, 0.9])
PRESENT = ("latest_visibility_m", "rvr_m", "ceiling_m")  # the feature that says where each subject stands
PRESENT_COLUMNS = feature_columns(PRESENT)
# A joined event's state in the chain is how many of these multiples of its limits the weather is under.
JOINED_STEPS = np.array([0.3, 0.6, 1, 1.3, 2, 3.5, 6, 11])
_FLOOR_M = 30


def _order(name: str) -> tuple[bool, list[tuple[int, int, bool]]]:
    parts = event_parts(name)
    return len(parts) > 1, [(SUBJECTS.index(p.subject), p.threshold_m, p.inclusive) for p in parts]


class Thresholds:
    """Events in order: on visibility, RVR and ceiling, each from the rarest up, and then the joined ones.

    A joined event is measured on the scale of its first part. Under `vis_lt_800_or_ceiling_lt_60`, a
    ceiling of 30 m counts as a visibility of 400 m.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(sorted(set(map(canonical_event, names)), key=_order))
        parts = [event_parts(name) for name in self.names]
        self.events = [own[0]._replace(name=name) for name, own in zip(self.names, parts, strict=True)]
        self.subjects = np.array([SUBJECTS.index(event.subject) for event in self.events], np.intp)
        self.joined = np.array([len(own) > 1 for own in parts], bool)
        self.thresholds_m = np.array([event.threshold_m for event in self.events], np.float64)
        inclusive = [event.inclusive for event in self.events]
        self._below_m = np.where(inclusive, np.nextafter(self.thresholds_m, np.inf), self.thresholds_m)
        self.state_count = max(len(self), len(JOINED_STEPS) * int(self.joined.any())) + 1

        alike = (self.subjects[:, None] == self.subjects) & ~self.joined[:, None] & ~self.joined
        self._same_subject = alike.astype(np.float32)
        self._simple_count = int((~self.joined).sum())
        ends = np.cumsum(np.bincount(self.subjects[~self.joined], minlength=len(SUBJECTS))).tolist()
        self._by_subject = [slice(*span) for span in zip([0, *ends], ends, strict=False) if span[0] < span[1]]
        self._visibility_count = ends[0]
        self._knots = np.log([_FLOOR_M, *np.maximum(self.thresholds_m[: ends[0]], _FLOOR_M)])

        self._scales = np.full((len(self) - self._simple_count, len(SUBJECTS)), np.nan, np.float32)
        for scales, (first, *others) in zip(self._scales, parts[self._simple_count :], strict=True):
            scales[SUBJECTS.index(first.subject)] = 1
            for part in others:
                limit_m = part.threshold_m * (1 + (1e-5 if part.inclusive else -1e-5))
                scales[SUBJECTS.index(part.subject)] = first.threshold_m / limit_m
        self._rarer = [
            np.flatnonzero([implies(other, name) for other in self.names])
            for name in self.names[self._simple_count :]
        ]

    def __len__(self) -> int:
        return len(self.events)

    def values_m(self, by_subject: Floats32) -> Floats32:
        """[..., event] from [..., subject]. NaN where it is unknown whether the event holds."""
        values = by_subject[..., self.subjects]
        if len(self._scales):
            scaled = by_subject[..., None, :] * self._scales
            lowest = np.fmin.reduce(scaled, axis=-1)
            complete = (np.isnan(scaled) == np.isnan(self._scales)).all(axis=-1)
            known = complete | (lowest < self._below_m[self._simple_count :])
            values[..., self._simple_count :] = np.where(known, lowest, np.nan)
        return values

    def present_m(self, features: Floats32) -> Floats32:
        """[row, event]: the present value of what each event is about."""
        return self.values_m(features[:, PRESENT_COLUMNS])

    def holds(self, metres: Floats32) -> NDArray[np.bool_]:
        """For values whose last axis is the event. False where unknown."""
        return metres < self._below_m

    def states(self, present_m: Floats32) -> NDArray[np.intp]:
        """[row, event]: how many events on the same subject hold now, or how many of JOINED_STEPS."""
        states = np.asarray(self.holds(present_m) @ self._same_subject, np.intp)
        if len(self._scales):
            steps_m = self._below_m[self._simple_count :, None] * JOINED_STEPS
            states[:, self._simple_count :] = (present_m[:, self._simple_count :, None] < steps_m).sum(-1)
        return states

    def holds_in_state(self) -> NDArray[np.bool_]:
        """[event, state]: whether the event is among those that hold. The commonest are the first to."""
        commoner = np.where(self.joined, (JOINED_STEPS > 1).sum(), np.triu(self._same_subject, 1).sum(1))
        return np.asarray(np.arange(self.state_count) > commoner[:, None])

    def in_order(self, probability: Floats) -> Floats:
        """Raise [row, event, lead] until no event is less likely than one that implies it."""
        ordered = probability.copy()
        for events in self._by_subject:
            np.maximum.accumulate(probability[:, events], axis=1, out=ordered[:, events])
        for event, rarer in enumerate(self._rarer, self._simple_count):
            ordered[:, event] = np.maximum(ordered[:, event], np.fmax.reduce(ordered[:, rarer], axis=1))
        return ordered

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
