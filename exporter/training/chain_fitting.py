"""Fitting the Markov chain by counting, and estimating the counts that an archive cannot give."""

from dataclasses import replace

import numpy as np

from edge.nowcast.features.resolution import Floats32
from edge.nowcast.history import Floats
from edge.nowcast.model.manifest import Manifest
from edge.nowcast.model.markov import Chain
from edge.nowcast.model.thresholds import PRESENT_COLUMNS, Thresholds
from exporter.dataset.cases import Cases, folds

_PRIOR_CASES = 20
_NEIGHBOUR_DECAY = 2.5


def translated_chain(manifest: Manifest, thresholds: Thresholds, leads_min: tuple[int, ...]) -> Floats:
    """A bundle's chain as [event, lead, state] for other thresholds; NaN for the targets that it lacks."""
    chain = np.full((len(thresholds), len(leads_min), thresholds.state_count), np.nan)
    theirs = Thresholds(target.event for target in manifest.targets)
    shared = np.isin(thresholds.names, theirs.names) & ~thresholds.joined
    holds = thresholds.holds_in_state()
    for target in manifest.targets:
        if target.event in thresholds.names and target.lead_min in leads_min:
            event = thresholds.names.index(target.event)
            states = holds[shared & (thresholds.subjects == thresholds.subjects[event])].sum(axis=0)
            if thresholds.joined[event]:
                states = np.arange(thresholds.state_count)
            chain[event, leads_min.index(target.lead_min)] = np.take(target.chain, states, mode="clip")
    return chain


def fit_chain(cases: Cases, prior: Floats | None = None) -> Floats:
    """[event, lead, state] frequencies.

    A rare state is smoothed towards `prior` or, where that is NaN, towards the states beside it.
    """
    thresholds, leads = cases.thresholds, len(cases.leads_min)
    states = thresholds.states(thresholds.present_m(cases.features))
    steps = np.arange(thresholds.state_count)
    seen, followed = np.zeros((2, len(thresholds), leads, len(steps)))
    for index, outcome in enumerate(cases.outcomes.T):
        event, lead = divmod(index, leads)
        seen[event, lead] = np.bincount(states[~np.isnan(outcome), event], minlength=len(steps))
        followed[event, lead] = np.bincount(states[outcome == 1, event], minlength=len(steps))

    holds = thresholds.holds_in_state()
    nearness = np.exp(-_NEIGHBOUR_DECAY * np.abs(steps[:, None] - steps)) * (
        holds[:, None] == holds[..., None]
    )
    unseen = np.where(holds, 0.5, 0.01)[:, None]
    nearby = (followed @ nearness + 1e-3 * unseen) / (seen @ nearness + 1e-3)
    expected = nearby if prior is None else np.where(np.isnan(prior), nearby, prior)
    chain = (followed + _PRIOR_CASES * expected) / (seen + _PRIOR_CASES)

    measured = np.flatnonzero(seen.any(axis=(0, 2)))
    leads_min = np.array(cases.leads_min)
    for lead in np.flatnonzero(~seen.any(axis=(0, 2))).tolist() if len(measured) else ():
        # Between persistence and the nearest lead that was measured; changes come soonest at first.
        nearest = measured[np.abs(leads_min[measured] - leads_min[lead]).argmin()]
        share = min(leads_min[lead] / max(leads_min[nearest], 1), 1) ** 0.7
        scaled = (1 - share) * holds + share * chain[:, nearest]
        chain[:, lead] = (
            scaled if prior is None else np.where(np.isnan(prior[:, lead]), scaled, prior[:, lead])
        )
    return np.asarray(np.clip(chain, 1e-5, 0.999).round(6))


def out_of_fold_chain(cases: Cases, prior: Floats | None) -> Floats32:
    """[row, target] log-odds by chains that did not count the row, for a fair comparison with a model."""
    scores = np.zeros(cases.outcomes.shape, np.float32)
    cases = replace(cases, features=cases.features[:, : PRESENT_COLUMNS.max() + 1])  # less to copy
    for training_rows, held_out in folds(cases):
        chain = Chain(cases.thresholds, fit_chain(cases.rows(training_rows), prior))
        present_m = cases.thresholds.present_m(cases.features)[held_out]
        scores[held_out] = chain.log_odds(present_m).reshape(len(held_out), -1)
    return scores
