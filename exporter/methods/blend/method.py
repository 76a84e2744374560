"""The default method: the starter's networks adapted to the site, and boosted trees."""

import numpy as np

from edge.nowcast.events import parse_event
from edge.nowcast.features.catalogue import FEATURES
from exporter.dataset.cases import Cases
from exporter.methods.blend.boosting import TREE_PREDICTORS, fit_boosted
from exporter.methods.blend.network import Network, average, members_of
from exporter.methods.blend.network_fitting import Schedule, TrainingSet, adopt, blank_network
from exporter.methods.method import Method, Model, Task

# The rest repeat these in other terms, or serve the gate.
PREDICTORS = tuple(
    feature.name
    for feature in FEATURES
    if "_step_" not in feature.name
    and not feature.name.startswith(("log_mor", "log_reported"))
    and not feature.name.endswith(("visibility_m", "rvr_m", "visibility_fall", "barometer_hpa"))
)
_STEPS = 320  # for a fold of _TYPICAL_CASES
_TYPICAL_CASES = 15_000
_AMPLE_FOG_DAYS = 40
_FEWEST_FOG_DAYS_FOR_TREES = 15
_FEWEST_EVENTS_FOR_TREES = 100
_TREES_UP_TO_M = 2000  # commoner events have cases enough for the networks alone
_TREE_WEIGHT = 0.35  # beside 1 for the networks


def network_model(network: Network) -> Model:
    return Model(network.features, network.targets, "log_odds", network.predict, network.compile)


def _fog_days(cases: Cases) -> int:
    """Days with visibility under 1000 m, which say better than a count of rows how much there is to learn."""
    return len(np.unique(cases.time_s[cases.columns(["visibility_m"])[:, 0] < 1000] // 86_400))


def _fit_networks(task: Task, evidence: float, rng: np.random.Generator) -> Network:
    """With little evidence, from 0 to 1, the starter keeps most of the say."""
    cases = task.cases
    features = [name for name in PREDICTORS if name in cases.observed_features]
    targets = [target for target in cases.targets if target[1] in cases.observed_leads_min]
    steps = round(_STEPS * np.clip(len(cases) / _TYPICAL_CASES, 0.3, 9) ** 0.5)
    blank = blank_network(cases, features, targets, rng, task.starter)
    training_set = TrainingSet(blank, cases, rng)

    if not task.starter:
        schedule = Schedule(steps, rate=5e-3, decay=1, dropout=0.3, outages=0.15)
        return average([training_set.teach(training_set.fresh(), schedule) for _ in range(3)], [1, 1, 1])
    starter = adopt(blank, task.starter)
    schedule = Schedule(steps, rate=1.8e-3, decay=1, dropout=0.3, outages=0.15)
    adapted = [training_set.teach(member, schedule) for member in members_of(starter)] if evidence else []
    members = [(network, evidence / len(adapted)) for network in adapted]
    if evidence < 1:
        members.append((starter, 1 - evidence))
    networks, weights = zip(*members, strict=True)
    return average(networks, weights)


def _fit(task: Task) -> list[Model]:
    cases, rng = task.cases, np.random.default_rng(task.seed)
    days = _fog_days(cases)
    evidence = min(days / _AMPLE_FOG_DAYS, 1)
    models = [network_model(_fit_networks(task, evidence, rng))]
    rare = [target for target in task.targets if parse_event(target[0]).threshold_m <= _TREES_UP_TO_M]
    if days >= _FEWEST_FOG_DAYS_FOR_TREES and np.nansum(cases.outcomes_of(rare)) >= _FEWEST_EVENTS_FOR_TREES:
        features = [name for name in TREE_PREDICTORS if name in cases.observed_features]
        models.append(fit_boosted(cases, features, task.targets, rare, _TREE_WEIGHT * evidence, rng))
    return models


BLEND = Method(
    "networks and boosted trees over the whole distribution of visibility",
    _fit,
    averages_folds=True,
    nearly_calibrated=True,
)
