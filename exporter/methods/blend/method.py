"""The default method: the starter's networks adapted to the site, and boosted trees."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge.nowcast.features.catalogue import FEATURES, SITE_FEATURES
from exporter.dataset.cases import Cases
from exporter.methods.blend.boosting import OTHERS_TREE_PREDICTORS, TREE_PREDICTORS, fit_boosted
from exporter.methods.blend.network_fitting import (
    Schedule,
    TrainingSet,
    is_common,
    network_template,
    transfer_weights,
)
from exporter.methods.method import Method, Model, Target, Task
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
_SOON_MIN = 60
_TREE_WEIGHT = 0.4  # beside 1 for the networks


def network_model(network: Network) -> Model:
    return Model(network.features, network.targets, "log_odds", network.predict, network.compile)


def _fog_days(task: Task) -> int:
    """Days with visibility under 1000 m, which measure what there is to learn better than rows do."""
    foggy = task.learnable & (task.cases.columns(["visibility_m"])[:, 0] < 1000)
    return len(np.unique(task.cases.time_s[foggy] // 86_400))


def _observed(cases: Cases, names: tuple[str, ...]) -> list[str]:
    return [name for name in names if name in cases.observed_features]


def _prepare(task: Task, features: list[str], rng: np.random.Generator) -> tuple[Network, TrainingSet, int]:
    """The template, the training set, and how many steps suit its size."""
    cases = task.cases
    targets = cases.observed_targets
    template = network_template(cases, features, targets, rng, task.starter)
    steps = round(_STEPS * np.clip(task.learnable.sum() / _TYPICAL_CASES, 0.3, 9) ** 0.5)
    return template, TrainingSet(template, cases, rng, task.learnable.astype(float)), steps


def _fit_networks(task: Task, site_weight: float, rng: np.random.Generator) -> Network:
    """`site_weight`, from 0 to 1, is the adapted networks' share. The unchanged starter has the rest."""
    template, training_set, steps = _prepare(task, _observed(task.cases, PREDICTORS), rng)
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


def _fit_informed_networks(task: Task, rng: np.random.Generator) -> Network:
    """Networks that also see the neighbours, the TAF and guidance."""
    features = _observed(task.cases, (*PREDICTORS, *OTHERS_PREDICTORS))
    template, training_set, steps = _prepare(task, features, rng)
    # So many inputs need longer on years of cases, and soon overfit a few months.
    steps = round(steps * np.clip(task.learnable.sum() / _TYPICAL_CASES * 1.5, 0.2, 6) ** 0.5)
    schedule = Schedule(
        steps, learning_rate=2e-3, weight_decay=0.6, dropout=0.3, outages=0.15, feature_dropout=0.35
    )
    if task.starter:
        starts = ensemble_members(transfer_weights(template, task.starter))[-2:]
    else:
        starts = [training_set.initial_network() for _ in range(2)]
    return average([training_set.fit(start, schedule) for start in starts], [1] * len(starts))


def _fit(task: Task) -> list[Model]:
    """Models of the site alone and, where there are others' inputs, a second set that uses them."""
    cases, rng = task.cases, np.random.default_rng(task.seed)
    days = _fog_days(task)
    site_weight = min(days / _AMPLE_FOG_DAYS, 1)
    # Commoner events have cases enough for the networks alone.
    rare = [target for target in task.targets if not is_common(target[0])]

    def events(targets: Sequence[Target]) -> float:
        return float(np.nansum(cases.outcomes_of(targets)[task.learnable]))

    def trees(names: tuple[str, ...]) -> list[Model]:
        if days < _FEWEST_FOG_DAYS_FOR_TREES or events(rare) < _FEWEST_EVENTS_FOR_TREES:
            return []
        features, models = _observed(cases, names), []
        # Persistence rules the first hour and little else does, which one set of trees learns poorly.
        for soon in (True, False):
            taught, wanted = (
                [t for t in chosen if (t[1] <= _SOON_MIN) == soon] for chosen in (task.targets, rare)
            )
            if events(wanted):
                models.append(fit_boosted(task, features, taught, wanted, _TREE_WEIGHT * site_weight, rng))
        return models

    alone = [network_model(_fit_networks(task, site_weight, rng)), *trees(TREE_PREDICTORS)]
    if not (site_weight and _observed(cases, OTHERS_PREDICTORS)):
        return alone
    informed = [
        network_model(_fit_informed_networks(task, rng)),
        *trees(TREE_PREDICTORS + OTHERS_TREE_PREDICTORS),
    ]
    return [
        *(replace(model, informed_weight=(1 - site_weight) * model.weight) for model in alone),
        *(replace(model, weight=0, informed_weight=site_weight * model.weight) for model in informed),
    ]


BLEND = Method(
    "networks and boosted trees over the whole distribution of visibility",
    _fit,
    averages_folds=True,
    nearly_calibrated=True,
    learns_ceiling=True,
    shares_cases=True,
)
