"""Correcting one model's forecasts in time order. The box gives one row at a time, and a hindcast many."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from edge.nowcast.history import Floats, History, Times
from edge.nowcast.learning import corrections
from edge.nowcast.learning.evidence import CASE_STEP_S, UPDATE_STEP_S, Indexes, RunningSums, Stored, verify
from edge.nowcast.learning.situations import SITUATIONS, EventObserver, situations
from edge.nowcast.model.forecaster import Predictions
from edge.nowcast.model.thresholds import QUANTILES, Thresholds
from edge.nowcast.nowcaster import Nowcaster

_SITE_BUNDLE_TRUST = 4  # a bundle that was trained for a site has already learned much of it
# What is kept of a forecast until its outcome is known.
_SITUATION, _BUNDLE, _RESCALED, _CHAIN, _ISSUED = range(5)


class Corrector:
    """`site` is the evidence that holds for any model, and `model` that which holds for this one."""

    def __init__(self, nowcaster: Nowcaster, site: Stored, model: defaultdict[str, Stored]) -> None:
        self.nowcaster = nowcaster
        self._events = events = Thresholds(nowcaster.events)
        self.targets = [(event, lead_min) for event in events.names for lead_min in nowcaster.leads_min]
        self._observer = EventObserver(events, nowcaster.basis)
        self._alike = corrections.likeness(events, nowcaster.leads_min)
        self._trust = 1 if nowcaster.bundle.manifest.latitude is None else _SITE_BUNDLE_TRUST
        self._shape = len(events), len(nowcaster.leads_min)
        self._first_cells = SITUATIONS * np.arange(len(self.targets)).reshape(self._shape)
        self._frequencies = RunningSums(self.targets, site)
        self._surprises, self._regression, self._contingency = (
            RunningSums(self.targets, model[name]) for name in ("surprises", "regression", "contingency")
        )
        # [target] cases, events, and the squared errors of the bundle and of what was issued
        self.totals = np.zeros((4, len(self.targets)))
        self.forget_pending()

    def forget_pending(self) -> None:
        self._waiting_s: Times = np.empty(0, np.int64)
        self._waiting: Floats = np.empty((5, 0, *self._shape))

    def store(self) -> None:
        for sums in (self._frequencies, self._surprises, self._regression, self._contingency):
            sums.store()

    def correct(self, history: History, said: Predictions) -> Predictions:
        """`history` has one row for each forecast."""
        if len(self._waiting_s) and said.time_s[0] < self._waiting_s[-1]:
            self.forget_pending()
        observed = self._observer.observe(history)
        situation = situations(observed, said.probability)
        last_s = self._waiting_s[-1] if len(self._waiting_s) else said.time_s[0] - CASE_STEP_S
        if said.time_s[-1] // CASE_STEP_S == last_s // CASE_STEP_S:
            cells = self._first_cells + situation
            probability = self._mixed(cells, *self._rescaled_and_chain(cells, said.probability))
        else:
            cells, probability = self._learn(history, said, situation, last_s)
        thresholds = self._thresholds.take(cells // SITUATIONS).round(6)

        # Fog that the sensor has begun to measure is never made less likely.
        probability = np.where(observed.arriving, np.maximum(probability, said.probability), probability)
        thresholds = np.where(observed.arriving, np.minimum(thresholds, said.thresholds), thresholds)
        probability = self._events.in_order(np.where(observed.known, probability, said.probability)).round(6)
        thresholds = np.where(observed.known, thresholds, said.thresholds)
        said_yes = np.where(np.isnan(probability), np.nan, probability >= thresholds)
        self._keep_last_hour()
        return replace(
            said,
            probability=probability,
            predicted=self._events.in_order(said_yes) > 0,
            thresholds=thresholds,
            quantiles_m=self._agreeing(said.quantiles_m, probability),
        )

    def _learn(
        self, history: History, said: Predictions, situation: Indexes, last_s: int
    ) -> tuple[Indexes, Floats]:
        """Bring the tables up to each row's hour, and give the rows' cells and probabilities."""
        rows = np.flatnonzero(np.diff(said.time_s // CASE_STEP_S, prepend=last_s // CASE_STEP_S))
        hour = np.cumsum(np.diff(said.time_s // UPDATE_STEP_S, prepend=last_s // UPDATE_STEP_S) != 0)
        hours, cells_an_hour = int(hour[-1]) + 1, SITUATIONS * len(self.targets)
        cells = cells_an_hour * hour[:, None, None] + self._first_cells + situation

        outcomes = self._observer.outcomes(history.rows(rows))
        cases = np.concatenate((self._waiting, np.empty((5, len(rows), *self._shape))), axis=1)
        new = cases[:, len(self._waiting_s) :]
        new[_SITUATION] = situation[rows]
        new[_BUNDLE] = said.probability[rows] + 0 * outcomes[..., None]  # unknown if the row is doubted
        verified = verify(self._waiting_s, said.time_s[rows], outcomes, said.leads_min)
        usable = ~np.isnan(cases[_BUNDLE].take(verified.issued))
        issued, case, outcome, weight = (part[usable] for part in verified)
        target = issued % len(self.targets)
        where = cells_an_hour * hour[rows][case] + SITUATIONS * target
        where += cases[_SITUATION].take(issued).astype(np.intp)

        def add(sums: RunningSums, first: Floats | float, second: Floats | float) -> Floats:
            return sums.add(hours, where, weight * first, weight * second)

        bundle = cases[_BUNDLE].take(issued)
        surprises = add(self._surprises, outcome * (1 - bundle), (1 - outcome) * bundle)
        self._factors = corrections.odds_factor(surprises, self._alike, self._trust)
        self._followed, self._seen = add(self._frequencies, outcome, 1)
        rescaled, chain = self._rescaled_and_chain(cells, said.probability)
        new[_RESCALED], new[_CHAIN] = rescaled[rows], chain[rows]

        before = cases[_RESCALED].take(issued)
        step = cases[_CHAIN].take(issued) - before
        regression = add(self._regression, (outcome - before) * step, step**2)
        self._chain_shares = corrections.chain_share(regression, self._trust)
        probability = self._mixed(cells, rescaled, chain)
        new[_ISSUED] = probability[rows]

        final, usual = cases[_ISSUED].take(issued), said.thresholds.reshape(-1, 1)
        yes = final >= usual.take(target)
        contingency = add(self._contingency, outcome * yes, np.maximum(outcome, yes))
        self._thresholds = corrections.local_threshold(contingency, usual, self._trust)

        terms = np.ones(len(target)), outcome, (bundle - outcome) ** 2, (final - outcome) ** 2
        self.totals += [np.bincount(target, term, len(self.targets)) for term in terms]
        time_s = np.concatenate((self._waiting_s, said.time_s[rows]))
        first = time_s.searchsorted(time_s[-1] - 60 * max(said.leads_min) - CASE_STEP_S)
        self._waiting_s, self._waiting = time_s[first:], cases[:, first:].copy()
        return cells, probability

    def _rescaled_and_chain(self, cells: Indexes, probability: Floats) -> tuple[Floats, Floats]:
        rescaled = corrections.with_odds_factor(probability, self._factors.take(cells))
        return rescaled, corrections.local_chain(self._followed.take(cells), self._seen.take(cells), rescaled)

    def _mixed(self, cells: Indexes, rescaled: Floats, chain: Floats) -> Floats:
        return rescaled + self._chain_shares.take(cells) * (chain - rescaled)

    def _keep_last_hour(self) -> None:
        self._factors, self._chain_shares = self._factors[-1:], self._chain_shares[-1:]
        self._followed, self._seen = self._followed[-1:], self._seen[-1:]
        self._thresholds = self._thresholds[-1:]

    def _agreeing(self, quantiles_m: Floats, probability: Floats) -> Floats:
        """The range of the visibility, moved as far as the corrected probabilities require."""
        on_visibility = (self._events.subjects == 0) & ~self._events.joined
        limits_m = self._events.thresholds_m[on_visibility, None, None, None]
        below = probability[:, on_visibility].transpose(1, 0, 2)[..., None] >= QUANTILES
        highest_m = np.where(below, limits_m, np.inf).min(axis=0, initial=np.inf)
        lowest_m = np.where(below, 0, limits_m).max(axis=0, initial=0)
        return np.asarray(np.minimum(np.maximum(quantiles_m, lowest_m), highest_m))
