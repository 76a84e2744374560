"""The starter: one network for any site, trained on many."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from edge.nowcast.bundle import pack_bundle
from edge.nowcast.events import DEFAULT_EVENTS, LVP_EVENTS
from edge.nowcast.features.catalogue import FEATURE_INDEX, FEATURES
from edge.nowcast.features.resolution import Floats32, ObservationResolution
from edge.nowcast.model.batches import in_batches
from edge.nowcast.model.forecaster import Forecaster
from edge.nowcast.model.manifest import Manifest, TargetModel
from edge.nowcast.model.thresholds import Thresholds
from exporter.dataset.cases import Cases, join_cases
from exporter.methods.blend.method import PREDICTORS, network_model
from exporter.methods.blend.network_fitting import Schedule, TrainingSet, network_template
from exporter.methods.method import reference_scorer
from exporter.methods.network import Network, average
from exporter.parallel import in_parallel
from exporter.training.calibration import decision_threshold
from exporter.training.chain_fitting import fit_chain
from exporter.training.export import export_models
from exporter.training.starter_folds import FOLDS, edition_name, folds_near
from exporter.training.starter_pool import PooledSite, drawn_cases
from exporter.training.targets import choose_rule

# A wind direction or a pressure means something else at every site, and the archives have none of the rest.
_LOCAL_INSTRUMENTS = ("vane", "altimeter", "rvr", "camera", "solar", "sounding")
_TRANSFERABLE = [
    name for name in PREDICTORS if FEATURES[FEATURE_INDEX[name]].instrument not in _LOCAL_INSTRUMENTS
]
# A strongly regularised network transfers best as it is; the others adapt better to a site.
_SCHEDULES = (
    Schedule(steps=8000, learning_rate=3e-3, weight_decay=0.5, dropout=0.2, outages=0.45),
    Schedule(steps=10_000, learning_rate=3e-3, weight_decay=0.3, dropout=0.15, outages=0.35),
    Schedule(steps=10_000, learning_rate=3e-3, weight_decay=0.15, dropout=0.1, outages=0.3),
)
# At foggy sites that it has not seen, the network is too slow to say fog. Chosen on the development folds.
_CALIBRATION = (1.03, 0.0, 0.15)
_PUBLISHED = Thresholds((*DEFAULT_EVENTS, *LVP_EVENTS)).names
_CHECKED_CASES = 20_000
_SCORED_AT_ONCE = 4096


def build_starters(pool: Sequence[PooledSite], seed: int = 0) -> dict[str, bytes]:
    """The starter, and an edition for each fold that leaves out some of the sites, but not all."""
    pools = {"starter": list(pool)}
    for fold in range(1, FOLDS + 1):
        rest = [site for site in pool if fold not in folds_near(site.source)]
        if 0 < len(rest) < len(pool):
            pools[edition_name(fold)] = rest
    built = in_parallel(lambda name: build_starter(name, pools[name], seed), list(pools), "Training")
    return dict(zip(pools, built, strict=True))


def build_starter(name: str, pool: Sequence[PooledSite], seed: int = 0) -> bytes:
    rng = np.random.default_rng(seed)
    model = network_model(_fit_network(pool, rng))
    cases = join_cases([site.counted for site in pool])
    chain = fit_chain(cases).reshape(len(cases.targets), -1)
    targets = [
        TargetModel(*key, "starter", tuple(frequencies), _CALIBRATION)
        if key in model.targets
        else TargetModel(*key, "chain", tuple(frequencies))
        for key, frequencies in zip(cases.targets, chain.tolist(), strict=True)
    ]
    graphs, members = export_models([model], cases.rows(rng.permutation(len(cases))[:_CHECKED_CASES]))
    manifest = Manifest(
        name=name,
        method="starter",
        seed=seed,
        latitude=None,
        longitude=None,
        sources=tuple(site.source for site in pool),
        resolution=ObservationResolution(),
        events=cases.thresholds.names,
        leads_min=cases.leads_min,
        own_leads_min=(),
        targets=tuple(targets),
        graphs=graphs,
    )
    forecaster, scorer = Forecaster(manifest), reference_scorer([model], cases.targets)
    probability = in_batches(
        lambda rows: forecaster(cases.time_s[rows], cases.features[rows], scorer).probability.astype(
            np.float32
        ),
        np.arange(len(cases)),
        _SCORED_AT_ONCE,
    ).reshape(cases.outcomes.shape)
    decided = tuple(
        _with_decisions(target, cases, cases.outcomes[:, index], probability[:, index])
        for index, target in enumerate(targets)
    )
    return pack_bundle(replace(manifest, events=_PUBLISHED, targets=decided), members)


def _with_decisions(
    target: TargetModel, cases: Cases, outcome: Floats32, probability: Floats32
) -> TargetModel:
    known = ~np.isnan(outcome + probability)
    rule = (
        choose_rule("learned", target.event, cases.features, outcome) if target.event in _PUBLISHED else None
    )
    threshold = decision_threshold(probability[known].astype(np.float64), outcome[known] == 1)
    return replace(target, threshold=threshold, gate=rule)


def _fit_network(pool: Sequence[PooledSite], rng: np.random.Generator) -> Network:
    cases, weights = drawn_cases(pool)
    features = [name for name in _TRANSFERABLE if name in cases.observed_features]
    observed = np.asarray(np.isfinite(cases.outcomes).any(axis=0))
    targets = [target for target, seen in zip(cases.targets, observed, strict=True) if seen]
    template = network_template(cases, features, targets, rng)
    training_set = TrainingSet(template, cases, rng, weights, most_cases=len(cases))
    return average(
        [training_set.fit(training_set.initial_network(), schedule) for schedule in _SCHEDULES],
        [1] * len(_SCHEDULES),
    )
