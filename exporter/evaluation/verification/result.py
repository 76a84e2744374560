"""Runs a bundle over a period and gathers every score. `Verification` is the JSON that `verify` writes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
from msgspec import Struct

from edge.errors import UserError
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import History
from edge.nowcast.inputs import InputGroup, ModelInputs
from edge.nowcast.model.forecaster import Predictions
from edge.nowcast.model.manifest import Manifest
from edge.nowcast.nowcaster import Nowcaster
from exporter.dataset.pairing import Rows
from exporter.dataset.scoring import DAY_S
from exporter.evaluation import JSON_NAMES
from exporter.evaluation.bootstrap import DayBootstrap
from exporter.evaluation.hindcast import Hindcast
from exporter.evaluation.hindcast_table import forecast_batches
from exporter.evaluation.target_scores import TargetScores, score_target
from exporter.evaluation.verification.alerts import AlertHindcast, AlertScores
from exporter.evaluation.verification.clearing import ClearingScores, score_clearing
from exporter.evaluation.verification.differences import Difference, score_difference
from exporter.evaluation.verification.importance import Importance, measure_importance
from exporter.evaluation.verification.ranges import RangeScores, score_ranges

LEAST_EVENT_DAYS = 5  # with fewer, a target's scores are mostly chance


class Training(Struct, frozen=True):
    """Observations that the bundle has learnt from."""

    site: str
    first: datetime
    last: datetime
    through_starter: bool
    overlaps: bool  # with the verified place and period


class Summary(Struct, frozen=True, rename=JSON_NAMES):
    """Over the targets whose event occurred on LEAST_EVENT_DAYS days or more, and whose lead is not 0."""

    targets: int
    better_than_chain: int  # beyond the 95 % interval
    worse_than_chain: int
    mean_brier_skill: float
    mean_csi: float
    mean_csi_persistence: float


class OtherModel(Struct, frozen=True):
    """A second bundle, on the same observations."""

    bundle: str
    bundle_id: str
    independent: bool
    difference: Difference | None  # the first bundle's scores less this one's
    alerts: AlertScores


class Verification(Struct, frozen=True, kw_only=True, rename=JSON_NAMES):
    format_version: int = 1
    site: str
    latitude: float
    longitude: float
    bundle: str
    bundle_id: str
    method: str
    training: list[Training]
    independent: bool
    first: datetime
    last: datetime
    rows: int
    cadence_min: float
    basis: Basis
    references_fitted_before: bool  # otherwise on the whole archive, which favours them
    unverified_leads_min: list[int]
    summary: Summary
    targets: list[TargetScores]
    alerts: AlertScores
    clearing: ClearingScores
    ranges: list[RangeScores]
    importance: list[Importance]
    other_alerts: list[AlertScores]
    inputs: dict[str, Difference]  # what each group of inputs adds to the others, and `all` to the site alone
    against: OtherModel | None
    notes: list[str]
    learning: bool  # whether the forecasts were corrected by past outcomes, as on the box


def first_unseen_s(
    manifests: Iterable[Manifest], history: History, latitude: float, longitude: float
) -> int | None:
    """Just after all training data from this place, if a day or more of the archive follows it."""
    first_s, last_s = history.time_s[[0, -1]].tolist()
    seen = [s for m in manifests for s in m.sources_overlapping(latitude, longitude, first_s, last_s + 1)]
    seen_until_s = max((source.last_s for source in seen), default=last_s)
    return seen_until_s + 1 if seen_until_s + DAY_S <= last_s else None


def run_hindcast(
    nowcaster: Nowcaster, inputs: ModelInputs, longitude: float, from_s: float | None, learn: bool = True
) -> Hindcast:
    """Forecast from every observation of the visibility since `from_s`."""
    archive = inputs.site
    known = np.flatnonzero(np.isfinite(archive.column(nowcaster.basis)))
    start = 0 if from_s is None else int(np.searchsorted(archive.time_s[known], from_s))
    if len(known) - start < 2:
        raise UserError(
            "the period has no visibility observations to verify against: check --from and --until"
        )
    predictions = _predict(nowcaster, inputs, known[start:], learn)
    hindcast = Hindcast(
        archive.rows(known), start, predictions, nowcaster.basis, longitude, inputs.taf, learn
    )
    if not hindcast.later_rows:
        raise UserError(
            f"observations {hindcast.cadence_s / 60:g} min apart are never one of the bundle's leads apart "
            f"({', '.join(map(str, nowcaster.leads_min))} min): give a longer or more frequent archive"
        )
    return hindcast


def _predict(nowcaster: Nowcaster, inputs: ModelInputs, rows: Rows, learn: bool) -> Predictions:
    return Predictions.join(list(forecast_batches(nowcaster, inputs, rows, learn)))


def verify_hindcast(
    all_alerts: Sequence[AlertHindcast],
    nowcaster: Nowcaster,
    inputs: ModelInputs,
    site: str,
    latitude: float,
    notes: list[str],
    other: Nowcaster | None = None,
) -> Verification:
    """The first alert is scored in full. `other` is a second bundle to compare with."""
    alerts, *other_alerts = all_alerts
    hindcast, manifest = alerts.hindcast, nowcaster.bundle.manifest
    first_s, last_s = hindcast.time_s[[0, -1]].tolist()
    overlapping = manifest.sources_overlapping(latitude, hindcast.longitude, first_s, last_s + 1)
    bootstrap = DayBootstrap(hindcast.days)
    targets = [
        target
        for event in nowcaster.events
        for lead_min in hindcast.later_rows
        if (target := score_target(hindcast, event, lead_min, bootstrap))
    ]
    counted = [target for target in targets if target.event_days >= LEAST_EVENT_DAYS and target.lead_min]
    keys = [(target.event, target.lead_min) for target in counted]

    def rerun(model: Nowcaster, given: ModelInputs) -> Hindcast:
        rows = np.searchsorted(inputs.site.time_s, hindcast.time_s)
        return replace(hindcast, predictions=_predict(model, given, rows, hindcast.learned))

    gains = {
        name: score_difference(hindcast, rerun(nowcaster, inputs.only(kept)), keys, bootstrap)
        for name, kept in _inputs_left_out(inputs.only(nowcaster.input_groups).groups).items()
    }
    against = None
    if other:
        theirs = rerun(other, inputs)
        seen = other.bundle.manifest.sources_overlapping(latitude, hindcast.longitude, first_s, last_s + 1)
        against = OtherModel(
            other.bundle.manifest.name,
            other.bundle.id,
            not seen,
            score_difference(hindcast, theirs, keys, bootstrap),
            AlertHindcast(theirs, alerts.settings, alerts.name, alerts.limits).score(bootstrap),
        )
    return Verification(
        site=site,
        latitude=latitude,
        longitude=hindcast.longitude,
        bundle=manifest.name,
        bundle_id=nowcaster.bundle.id,
        method=manifest.method,
        training=[
            Training(s.name, _utc(s.first_s), _utc(s.last_s), s.through_starter, s in overlapping)
            for s in manifest.sources
        ],
        independent=not overlapping,
        first=_utc(first_s),
        last=_utc(last_s),
        rows=len(hindcast.time_s),
        cadence_min=hindcast.cadence_s / 60,
        basis=hindcast.basis,
        references_fitted_before=hindcast.has_past,
        unverified_leads_min=[lead for lead in nowcaster.leads_min if lead not in hindcast.later_rows],
        summary=_summarise(counted),
        targets=targets,
        alerts=alerts.score(bootstrap),
        clearing=score_clearing(alerts),
        ranges=score_ranges(hindcast),
        importance=measure_importance(hindcast, nowcaster, inputs),
        other_alerts=[alert.score(bootstrap) for alert in other_alerts],
        inputs={name: gain for name, gain in gains.items() if gain},
        against=against,
        notes=notes,
        learning=hindcast.learned,
    )


def _inputs_left_out(groups: Sequence[InputGroup]) -> dict[str, list[InputGroup]]:
    """For each group but the site, and for all of them together, the groups that remain without it."""
    remaining: dict[str, list[InputGroup]] = {
        group: [kept for kept in groups if kept != group] for group in groups if group != "site"
    }
    return remaining | {"all": ["site"]} if len(remaining) > 1 else remaining


def _utc(time_s: int) -> datetime:
    return datetime.fromtimestamp(time_s, UTC)


def _summarise(targets: list[TargetScores]) -> Summary:
    def mean(values: list[float]) -> float:
        return sum(values) / len(values) if values else math.nan

    skills = [target.scores["model"].brier_skill for target in targets]
    return Summary(
        targets=len(targets),
        better_than_chain=sum(skill.low > 0 for skill in skills),
        worse_than_chain=sum(skill.high < 0 for skill in skills),
        mean_brier_skill=mean([skill.value for skill in skills]),
        mean_csi=mean([target.scores["model"].csi.value for target in targets]),
        mean_csi_persistence=mean([target.scores["persistence"].csi.value for target in targets]),
    )
