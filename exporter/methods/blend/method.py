"""The default method: the starter's networks adapted to the site, and boosted trees."""

import numpy as np

from edge.nowcast.features.catalogue import FEATURES, SITE_FEATURES
from exporter.dataset.cases import Cases
from exporter.methods.blend.boosting import TREE_PREDICTORS, fit_boosted
from exporter.methods.blend.network_fitting import (
    Schedule,
    TrainingSet,
    is_common,
    network_template,
    transfer_weights,
)
from exporter.methods.method import Method, Model, Task
from exporter.methods.network import Network, average, ensemble_members

# The rest repeat these in other terms, or serve the gate.
PREDICTORS = tuple(
    feature.name
    for feature in SITE_FEATURES
    if "_step_" not in feature.name
    and not feature.name.startswith(("log_mor", "log_reported"))
    and not feature.name.endswith(("visibility_m", "rvr_m", "ceiling_m", "visibility_fall", "barometer_hpa"))
)
OTHERS_PREDICTORS = tuple(feature.name for feature in FEATURES[len(SITE_FEATURES) :])
_STEPS = 320  # for a fold of _TYPICAL_CASES
_TYPICAL_CASES = 15_000
_AMPLE_FOG_DAYS = 40
_FEWEST_FOG_DAYS_FOR_TREES = 15
_FEWEST_EVENTS_FOR_TREES = 100
_TREE_WEIGHT = 0.35  # beside 1 for the networks


def network_model(network: Network) -> Model:
    return Model(network.features, network.targets, "log_odds", network.predict, network.compile)


def _fog_days(cases: Cases) -> int:
    """Days with visibility under 1000 m, which measure what there is to learn better than rows do."""
    return len(np.unique(cases.time_s[cases.columns(["visibility_m"])[:, 0] < 1000] // 86_400))


def _fit_networks(task: Task, site_weight: float, rng: np.random.Generator) -> Network:
    """`site_weight`, from 0 to 1, is the adapted networks' share. The unchanged starter has the rest."""
    cases = task.cases
    features = [name for name in (*PREDICTORS, *OTHERS_PREDICTORS) if name in cases.observed_features]
    targets = [target for target in cases.targets if target[1] in cases.observed_leads_min]
    steps = round(_STEPS * np.clip(len(cases) / _TYPICAL_CASES, 0.3, 9) ** 0.5)
    template = network_template(cases, features, targets, rng, task.starter)
    training_set = TrainingSet(template, cases, rng)

    if not task.starter:
        schedule = Schedule(steps, learning_rate=5e-3, weight_decay=1, dropout=0.3, outages=0.15)
        return average(
            [training_set.fit(training_set.initial_network(), schedule) for _ in range(3)], [1, 1, 1]
        )
    starter = transfer_weights(template, task.starter)
    schedule = Schedule(steps, learning_rate=1.8e-3, weight_decay=1, dropout=0.3, outages=0.15)
    adapted = (
        [training_set.fit(member, schedule) for member in ensemble_members(starter)] if site_weight else []
    )
    members = [(network, site_weight / len(adapted)) for network in adapted]
    if site_weight < 1:
        members.append((starter, 1 - site_weight))
    networks, weights = zip(*members, strict=True)
    return average(networks, weights)


def _fit(task: Task) -> list[Model]:
    cases, rng = task.cases, np.random.default_rng(task.seed)
    days = _fog_days(cases)
    site_weight = min(days / _AMPLE_FOG_DAYS, 1)
    models = [network_model(_fit_networks(task, site_weight, rng))]
    # Commoner events have cases enough for the networks alone.
    rare = [target for target in task.targets if not is_common(target[0])]
    if days >= _FEWEST_FOG_DAYS_FOR_TREES and np.nansum(cases.outcomes_of(rare)) >= _FEWEST_EVENTS_FOR_TREES:
        features = [name for name in TREE_PREDICTORS if name in cases.observed_features]
        models.append(fit_boosted(cases, features, task.targets, rare, _TREE_WEIGHT * site_weight, rng))
    return models


BLEND = Method(
    "networks and boosted trees over the whole distribution of visibility",
    _fit,
    averages_folds=True,
    nearly_calibrated=True,
    learns_ceiling=True,
)
