"""A bundle's forecasts over a period, and the observations that judge them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.nowcast.events import Event, event_parts, event_state
from edge.nowcast.fog_events import longest_step_s
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import Floats, History, Times
from edge.nowcast.inputs import Guidance
from edge.nowcast.model.forecaster import Predictions
from edge.nowcast.scores import Flags, Tally
from exporter.dataset.cases import subject_metres
from exporter.dataset.pairing import Pairing, Rows, pair_with_outcomes, supports_lead
from exporter.dataset.scoring import DAY_S, solar_days
from exporter.evaluation.bootstrap import DayBootstrap

_LEAST_PAST_S = 270 * DAY_S


@dataclass(frozen=True)
class Pairs:
    """Rows of the archive that have an observation one lead later, and the event's state at both."""

    rows: Rows
    valid_s: Times
    now: Flags
    observed: Flags

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, keep: Flags) -> "Pairs":
        return Pairs(self.rows[keep], self.valid_s[keep], self.now[keep], self.observed[keep])


@dataclass(frozen=True)
class Hindcast:
    history: History  # the archive's rows that have a visibility; references are fitted on the early ones
    start: int  # the first row that was forecast
    predictions: Predictions
    basis: Basis
    longitude: float
    taf: Guidance | None = None
    learned: bool = False  # the forecasts were corrected by past outcomes

    @property
    def period(self) -> slice:
        return slice(self.start, None)

    @property
    def time_s(self) -> Times:
        return self.predictions.time_s

    @cached_property
    def cadence_s(self) -> float:
        return float(np.median(np.diff(self.time_s)))

    @cached_property
    def longest_gap_s(self) -> float:
        return longest_step_s(self.time_s)

    @property
    def has_past(self) -> bool:
        """Whether enough precedes the period to fit the references on."""
        return bool(self.time_s[0] - self.history.time_s[0] >= _LEAST_PAST_S)

    @cached_property
    def day(self) -> Rows:
        return solar_days(self.time_s, self.longitude)

    @property
    def days(self) -> int:
        return int(self.day[-1]) + 1

    def metres(self, event: Event) -> Floats:
        """What the event is about, in every row of the archive."""
        return self._subject_metres[event.subject]

    @cached_property
    def _subject_metres(self) -> dict[str, Floats]:
        return subject_metres(self.history, self.basis)

    def state(self, event: str) -> Floats:
        """1 or 0 in every row of the archive, and NaN unless all that the event is about was observed.

        To count the rows in which the only known part holds would pick out the bad weather.
        """
        metres = {part.subject: self.metres(part) for part in event_parts(event)}
        return np.where(np.isnan(sum(metres.values())), np.nan, event_state(event, metres))

    def probability(self, event: str, lead_min: int) -> Floats:
        return self.predictions.probability[:, *self.target(event, lead_min)]

    def predicted(self, event: str, lead_min: int) -> Flags:
        return self.predictions.predicted[:, *self.target(event, lead_min)]

    def forecast(self, event: str, lead_min: int, pairs: Pairs) -> tuple[Floats, Flags]:
        return self.probability(event, lead_min)[pairs.rows], self.predicted(event, lead_min)[pairs.rows]

    def tally(self, pairs: Pairs, forecast: tuple[Floats, Flags], bootstrap: DayBootstrap) -> Tally:
        """Of the days as they were, and then of each resample."""
        by_day = Tally.count_blocks(pairs.now, *forecast, pairs.observed, self.day[pairs.rows], self.days)
        return Tally(bootstrap.totals(by_day.sums))

    def target(self, event: str, lead_min: int) -> tuple[int, int]:
        return self.predictions.events.index(event), self.predictions.leads_min.index(lead_min)

    @cached_property
    def later_rows(self) -> dict[int, Pairing]:
        """Issue and valid rows, for each lead that the archive's cadence can judge."""
        time_s = self.history.time_s
        return {
            lead_min: pair_with_outcomes(time_s, time_s, lead_min)
            for lead_min in self.predictions.leads_min
            if supports_lead(self.time_s, time_s, lead_min)
        }

    def pairs(self, event: str, lead_min: int) -> tuple[Pairs, Pairs]:
        """The pairs to score, with rows counted from the period's start, and those to fit references on."""
        state, (rows, later) = self.state(event), self.later_rows[lead_min]
        known = np.isfinite(state[rows] + state[later])
        rows, later = rows[known], later[known]
        holds = state == 1
        every = Pairs(rows - self.start, self.history.time_s[later], holds[rows], holds[later])
        scored = every.where(rows >= self.start)
        past = every.where(every.valid_s < self.time_s[0])
        scored = scored.where(np.isfinite(self.probability(event, lead_min)[scored.rows]))
        return scored, past if self.has_past and len(past) else every
