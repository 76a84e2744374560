"""The starter: one network for any site, trained on several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from edge.nowcast.bundle import pack_bundle
from edge.nowcast.events import DEFAULT_EVENTS, DEFAULT_LEADS_MIN
from edge.nowcast.features.catalogue import FEATURE_INDEX, FEATURES
from edge.nowcast.features.resolution import ObservationResolution
from edge.nowcast.model.forecaster import Forecaster
from edge.nowcast.model.manifest import Manifest, Source, TargetModel
from edge.nowcast.model.thresholds import STANDARD_THRESHOLDS, Thresholds
from exporter.dataset.cases import Cases, SiteHistory, build_cases, join_cases
from exporter.dataset.resolution import describe
from exporter.methods.blend.method import PREDICTORS, network_model
from exporter.methods.blend.network_fitting import Schedule, TrainingSet, network_template
from exporter.methods.method import reference_scorer
from exporter.methods.network import Network, average
from exporter.parallel import in_parallel
from exporter.training.calibration import decision_threshold
from exporter.training.chain_fitting import fit_chain
from exporter.training.export import export_models
from exporter.training.targets import choose_rule

# A wind direction or a pressure means something else at every site, and the archives have none of the rest.
_LOCAL_INSTRUMENTS = ("vane", "altimeter", "rvr", "camera", "solar", "sounding")
_TRANSFERABLE = [
    name for name in PREDICTORS if FEATURES[FEATURE_INDEX[name]].instrument not in _LOCAL_INSTRUMENTS
]
# A strongly regularised network transfers best as it is; the others adapt better to a site.
_SCHEDULES = (
    Schedule(steps=2000, learning_rate=4e-3, weight_decay=1.5, dropout=0.3, outages=0.6),
    Schedule(steps=3000, learning_rate=4e-3, weight_decay=0.4, dropout=0.2, outages=0.5),
    Schedule(steps=4000, learning_rate=4e-3, weight_decay=0.2, dropout=0.2, outages=0.4),
)
# A network is overconfident at other sites, so the chain is mixed in. Chosen by leave-one-site-out scores.
_CALIBRATION = (0.7, 0.25, 0.1)
_COUNTED_CASES = 40_000  # from each site, for the chain, gate and thresholds


@dataclass(frozen=True)
class PooledSite:
    source: Source
    cases: Cases
    weight: float  # a site counts by this, however long its archive

    @classmethod
    def of(cls, site: SiteHistory, weight: float = 1) -> "PooledSite":
        return cls(
            site.source,
            build_cases(site, describe(site.history), Thresholds(STANDARD_THRESHOLDS), DEFAULT_LEADS_MIN),
            weight,
        )


def build_starter(name: str, pool: Sequence[PooledSite], seed: int = 0) -> bytes:
    rng = np.random.default_rng(seed)
    model = network_model(_fit_network(pool, rng))
    cases = join_cases(
        [
            site.cases.rows(rng.permutation(len(site.cases))[: round(site.weight * _COUNTED_CASES)])
            for site in pool
        ]
    )
    chain = fit_chain(cases).reshape(len(cases.targets), -1)
    targets = [
        TargetModel(*key, "starter", tuple(frequencies), _CALIBRATION)
        if key in model.targets
        else TargetModel(*key, "chain", tuple(frequencies))
        for key, frequencies in zip(cases.targets, chain.tolist(), strict=True)
    ]
    graphs, members = export_models([model], cases)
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
    fitted = Forecaster(manifest)(cases.time_s, cases.features, reference_scorer([model], cases.targets))
    for index, (target, outcome) in enumerate(zip(targets, cases.outcomes.T, strict=True)):
        rows = ~np.isnan(outcome)
        probability = fitted.probability.reshape(cases.outcomes.shape)[rows, index]
        rule = (
            choose_rule("learned", target.event, cases.features, outcome)
            if target.event in DEFAULT_EVENTS
            else None
        )
        targets[index] = replace(
            target, threshold=decision_threshold(probability, outcome[rows] == 1), gate=rule
        )
    return pack_bundle(replace(manifest, events=DEFAULT_EVENTS, targets=tuple(targets)), members)


def _fit_network(pool: Sequence[PooledSite], rng: np.random.Generator) -> Network:
    cases = join_cases([site.cases for site in pool])
    site_weights = np.concatenate(
        [np.full(len(site.cases), site.weight / site.cases.interest.sum()) for site in pool]
    )
    features = [name for name in _TRANSFERABLE if name in cases.observed_features]
    leads_min = cases.observed_leads_min
    template = network_template(
        cases, features, [target for target in cases.targets if target[1] in leads_min], rng
    )
    training_set = TrainingSet(template, cases, rng, site_weights)
    return average(
        [training_set.fit(training_set.initial_network(), schedule) for schedule in _SCHEDULES],
        [1] * len(_SCHEDULES),
    )


def build_starters(pool: Sequence[PooledSite], seed: int = 0) -> dict[str, bytes]:
    """The starter, and for each site the same without it and its neighbours."""
    pools = {"starter": list(pool)}
    for site in pool:
        rest = [
            other for other in pool if not other.source.is_near(site.source.latitude, site.source.longitude)
        ]
        kept = {other.source for other in rest}
        if rest and all(kept != {other.source for other in sites} for sites in pools.values()):
            pools[f"without_{site.source.name}"] = rest
    built = in_parallel(lambda name: build_starter(name, pools[name], seed), list(pools), "Training")
    return dict(zip(pools, built, strict=True))
