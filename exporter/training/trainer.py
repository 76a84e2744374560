"""Training a site's bundle, by any method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import msgspec
import numpy as np

from edge.errors import UserError
from edge.nowcast.bundle import Bundle, pack_bundle
from edge.nowcast.events import LVP_EVENTS, event_parts, involves
from edge.nowcast.features.resolution import Floats32
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import History
from edge.nowcast.model.batches import batches, in_batches
from edge.nowcast.model.forecaster import Forecaster, Predictions
from edge.nowcast.model.manifest import MAX_EVENTS, MAX_LEAD_MIN, MAX_LEADS, Manifest
from edge.nowcast.model.thresholds import CEILING_THRESHOLDS, STANDARD_THRESHOLDS, Thresholds
from exporter.dataset.cases import Cases, Rows, SiteHistory, build_cases, folds, has_ceilings
from exporter.dataset.resolution import basis_of, describe, on_one_basis
from exporter.methods.blend.method import BLEND, network_model
from exporter.methods.method import Method, Model, Task, reference_scorer
from exporter.methods.outlook.building import library_members
from exporter.parallel import MOST_THREADS, in_parallel
from exporter.training.export import export_models
from exporter.training.pretrained import find_starter
from exporter.training.targets import CrossValidation, GateChoice, decide_targets, with_skill

_FEWEST_CASES = 100
_LARGE_BYTES = 80 << 20
_SCORED_AT_ONCE = 2048


@dataclass(frozen=True)
class TrainingOptions:
    method_name: str = "blend"
    method: Method = BLEND
    events: Sequence[str] = ()  # none: the method's own
    leads_min: Sequence[int] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # those that differ from the method's
    basis: Basis | None = None
    gate: GateChoice = "learned"
    use_starter: bool = True
    seed: int = 0


@dataclass(frozen=True)
class Training:
    """A trained nowcast. Its bundle has no case library."""

    manifest: Manifest
    members: dict[str, bytes]
    cases: Cases
    out_of_fold: Predictions  # for the cases' rows, gate included
    models: list[Model]  # as the training library holds them

    def pack(self) -> bytes:
        return pack_bundle(self.manifest, self.members)

    def bundle(self) -> Bundle:
        return Bundle(self.pack())


def build_bundle(site: SiteHistory, options: TrainingOptions | None = None) -> Bundle:
    """A site's whole bundle, checked as the box checks it: the nowcast, and the outlook's case library."""
    training = train_site(site, options)
    library = library_members(site.history, site.latitude, site.longitude)
    return Bundle(pack_bundle(training.manifest, training.members | library))


def train_site(site: SiteHistory, options: TrainingOptions | None = None) -> Training:
    """The nowcast alone, for those who score it and need no outlook."""
    options = options or TrainingOptions()
    method = options.method
    events = Thresholds(options.events or default_events(method, site.history)).names
    leads_min = tuple(sorted(set(options.leads_min or method.leads_min)))
    _check_request(events, leads_min)
    basis = options.basis or basis_of(site.history)
    site = replace(site, history=on_one_basis(site.history, basis, site.latitude, site.longitude))
    resolution = describe(site.history, basis)
    starter = find_starter(site.latitude, site.longitude) if options.use_starter else None
    # A box may have a ceilometer that its archive lacks. It then keeps what the starter knows of ceilings.
    inherits_ceiling = starter and starter.targets.keys() >= {*product(CEILING_THRESHOLDS, leads_min)}
    with_ceiling = method.learns_ceiling and (inherits_ceiling or has_ceilings(site.history))
    thresholds = Thresholds((*STANDARD_THRESHOLDS, *(CEILING_THRESHOLDS if with_ceiling else ()), *events))
    cases = build_cases(site, resolution, thresholds, leads_min)
    _check_enough(site, cases, events)

    own_leads_min = cases.observed_leads_min
    learnable = [
        event
        for event in events
        if method.learns_ceiling or (len(event_parts(event)) == 1 and not involves(event, "ceiling"))
    ]
    asked = tuple((event, lead_min) for event in learnable for lead_min in own_leads_min)
    settings = {**method.settings, **options.settings}
    task = Task(cases, asked, options.seed, settings, starter.network if starter else None)
    models, scores = _cross_fit(method, task) if asked else ([], _unscored(cases))

    targets = decide_targets(
        CrossValidation(cases, scores, method.nearly_calibrated, starter), events, options.gate
    )
    if not own_leads_min and all(target.source == "chain" for target in targets):
        raise UserError(
            f"the observations are about {resolution.cadence_min} min apart, and few are exactly a lead "
            "apart: give --lead as a multiple of that"
        )
    pretrained = [(target.event, target.lead_min) for target in targets if target.source == "starter"]
    if starter and pretrained:
        models.append(network_model(starter.network.for_targets(pretrained)))
        scores = np.fmax(scores, _scores(models[-1:], cases, np.arange(len(cases))))

    graphs, members = export_models(models, cases)
    inherited = starter.manifest.sources if starter else ()
    manifest = Manifest(
        name=site.name,
        method=options.method_name,
        seed=options.seed,
        latitude=site.latitude,
        longitude=site.longitude,
        sources=(
            site.source,
            *(msgspec.structs.replace(source, through_starter=True) for source in inherited),
        ),
        resolution=resolution,
        events=events,
        leads_min=leads_min,
        own_leads_min=own_leads_min,
        targets=targets,
        graphs=graphs,
        input_groups=site.inputs.groups,
        neighbours=tuple(neighbour.station for neighbour in site.neighbours),
        settings={name: str(value) for name, value in settings.items()},
    )
    out_of_fold = _predictions(manifest, cases, scores)
    manifest = msgspec.structs.replace(manifest, targets=with_skill(targets, cases, out_of_fold))
    return Training(manifest, members, cases, out_of_fold, models)


def default_events(method: Method, history: History) -> tuple[str, ...]:
    return (*method.events, *(LVP_EVENTS if method.learns_ceiling and has_ceilings(history) else ()))


def lacking_subject(event: str, history: History) -> str | None:
    """What the event is about and the archive does not have."""
    if involves(event, "ceiling") and not has_ceilings(history):
        return "ceiling"
    return "rvr" if involves(event, "rvr") and np.isnan(history.column("rvr_m")).all() else None


def _check_request(events: Sequence[str], leads_min: Sequence[int]) -> None:
    if len(events) > MAX_EVENTS or len(leads_min) > MAX_LEADS:
        raise UserError(f"ask for at most {MAX_EVENTS} events and {MAX_LEADS} leads")
    if min(leads_min) < 0 or max(leads_min) > MAX_LEAD_MIN:
        raise UserError(f"ask for leads of 0 to {MAX_LEAD_MIN} min")


def _check_enough(site: SiteHistory, cases: Cases, events: Sequence[str]) -> None:
    if len(cases) < _FEWEST_CASES:
        raise UserError(
            f"training needs at least {_FEWEST_CASES} observations 10 minutes or more apart, and there are "
            f"{len(cases)}: give a longer archive, or use the starter model"
        )
    for subject in filter(None, (lacking_subject(event, site.history) for event in events)):
        raise UserError(
            f"the archive has no {'RVR' if subject == 'rvr' else 'ceilings'}: give one with the column "
            f"{subject}_m, or ask for events on visibility"
        )


def _cross_fit(method: Method, task: Task) -> tuple[list[Model], Floats32]:
    """The final models, and [row, target] scores of each case by models that did not learn from it."""
    cases = task.cases
    scores = _unscored(cases)

    def fit(numbered: tuple[int, tuple[Rows, Rows]]) -> list[Model]:
        number, (training_rows, held_out) = numbered
        fold = replace(task, seed=10 * task.seed + number)
        if method.shares_cases:
            fold = replace(fold, held_out=np.isin(np.arange(len(cases)), training_rows, invert=True))
        else:
            fold = replace(fold, cases=cases.rows(training_rows))
        models = method.fit(fold)
        scores[held_out] = _scores(models, cases, held_out)
        return models

    # Most special reports have no outcome at any lead.
    teaches = np.asarray(np.isfinite(cases.future_m).any(axis=(1, 2)))
    splits = [(rows[teaches[rows]], held_out) for rows, held_out in folds(cases) if teaches[rows].any()]
    if not method.averages_folds:
        splits.append((np.flatnonzero(teaches), np.arange(0)))
    threads = 2 if cases.features.nbytes > _LARGE_BYTES else MOST_THREADS  # each holds its own training set
    fitted = in_parallel(fit, list(enumerate(splits)), "Training", threads)
    return [model for models in fitted for model in models] if method.averages_folds else fitted[-1], scores


def _predictions(manifest: Manifest, cases: Cases, scores: Floats32) -> Predictions:
    forecaster = Forecaster(manifest)

    def predict(rows: Rows) -> Predictions:
        return forecaster(cases.time_s[rows], cases.features[rows], lambda *_: scores[rows].astype(float))

    return Predictions.join([*map(predict, batches(np.arange(len(cases)), _SCORED_AT_ONCE))])


def _unscored(cases: Cases) -> Floats32:
    return np.full(cases.outcomes.shape, np.nan, np.float32)


def _scores(models: Sequence[Model], cases: Cases, rows: Rows) -> Floats32:
    scorer = reference_scorer(models, cases.targets)

    def score(batch: Rows) -> Floats32:
        return np.where(scorer.covered, scorer(cases.features[batch]), np.nan).astype(np.float32)

    return in_batches(score, rows, _SCORED_AT_ONCE)
