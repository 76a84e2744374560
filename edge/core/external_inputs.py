"""Neighbours' METARs, the site's TAF and a weather model's runs: predictors, and never the site's weather."""

import logging
import math
from typing import Any, Literal

import msgspec
import numpy as np

from edge.clock import utc
from edge.config.network import NeighbourSettings
from edge.core.external_payloads import GUIDANCE_TOPIC, METAR_TOPICS, TAF_TOPIC, InputHealth, TafPayload
from edge.core.external_reports import Metars, ModelRuns, Report, Reports, Tafs, metar_history, run_guidance
from edge.core.external_summaries import neighbour_reason, taf_hours, taf_in_force, taf_reason
from edge.nowcast.history import History
from edge.nowcast.inputs import ModelInputs, Neighbour

STATE_KEY = "external"
TAF_LIFETIME_S = 4500  # it is published at least hourly
_STALE_AFTER_S = {"neighbour": 2 * 3600, "taf": 13 * 3600, "guidance": 30 * 3600}
_PATIENCE_S = 3600  # after a start, before an input that has not come is a problem
_MOST_NEIGHBOUR_REASONS = 2

_Saved = dict[str, list[tuple[int, int, str]]]

log = logging.getLogger(__name__)


def reports_by_topic(icao: str | None, neighbours: list[NeighbourSettings]) -> dict[str, Reports]:
    metars: dict[str, Reports] = {METAR_TOPICS + each.station: Metars(each.station) for each in neighbours}
    return metars | {TAF_TOPIC: Tafs(icao), GUIDANCE_TOPIC: ModelRuns(None)}


def as_model_input(reports: list[Report], topic: str, settings: NeighbourSettings | None) -> Any:
    """A `Neighbour` or a `Guidance`, according to the topic."""
    if settings:
        available_s = np.array([report.available_s for report in reports], np.int64)
        return Neighbour(
            settings.station, metar_history(reports), available_s, settings.latitude, settings.longitude
        )
    if topic == GUIDANCE_TOPIC:
        return run_guidance(reports)
    from edge.nowcast.taf_guidance import taf_guidance

    return taf_guidance([(report.available_s, report.content) for report in reports])


class ExternalInputs:
    def __init__(
        self, icao: str | None, neighbours: list[NeighbourSettings], expects_guidance: bool, now_s: float
    ) -> None:
        self._neighbours = {METAR_TOPICS + each.station: each for each in neighbours}
        self._names = {each.station: each.name or each.station for each in neighbours}
        self._topics = reports_by_topic(icao, neighbours)
        self._expected = {*self._neighbours, *[GUIDANCE_TOPIC] * expects_guidance}
        self._patient_until_s = now_s + _PATIENCE_S
        self._now_s = now_s
        self._built: dict[str, Any] = {}
        self._unsaved = False

    def accept(self, topic: str, payload: str, now_s: float) -> bool:
        """Take a message on a topic below the site's. True if it held news."""
        self._advance(now_s)
        if not (
            payload.strip() and topic in self._topics and self._topics[topic].accept(payload, self._now_s)
        ):
            return False
        self._built.pop(topic, None)
        self._unsaved = True
        return True

    def reports(self) -> dict[str, list[Report]]:
        return {topic: each.reports for topic, each in self._topics.items() if each.reports}

    def model_inputs(self, site: History, now_s: float) -> ModelInputs:
        self._advance(now_s)
        neighbours = tuple(filter(None, map(self._input, self._neighbours)))
        return ModelInputs(site, neighbours, self._input(TAF_TOPIC), self._input(GUIDANCE_TOPIC))

    def reasons(self, inputs: ModelInputs, now_s: float, event: str, lead_min: int) -> list[str]:
        """What the inputs of that time say for the event. They never argue against it."""
        said = (
            neighbour_reason(self._names[neighbour.station], neighbour, event, now_s)
            for neighbour in inputs.neighbours
        )
        reasons = list(filter(None, said))[:_MOST_NEIGHBOUR_REASONS]
        taf = taf_in_force(inputs.taf, now_s)
        return list(filter(None, [*reasons, taf_reason(taf, event, now_s, 60 * lead_min) if taf else None]))

    def taf_payload(self, now_s: float, simulated: bool) -> TafPayload | None:
        self._advance(now_s)
        if not (reports := self._topics[TAF_TOPIC].reports):
            return None
        taf = taf_in_force(self._input(TAF_TOPIC), now_s)
        return TafPayload(
            time=utc(now_s),
            expires=utc(now_s + TAF_LIFETIME_S),
            simulated=simulated,
            text=reports[-1].text,
            issued=utc(reports[-1].time_s),
            hours=taf_hours(taf, now_s) if taf else [],
        )

    def health(self, now_s: float) -> list[InputHealth]:
        self._advance(now_s)
        return [
            self._health(topic, now_s)
            for topic, each in self._topics.items()
            if topic in self._expected or each.reports or each.last_rejection
        ]

    def problems(self, now_s: float) -> dict[str, str | None]:
        """One neighbour that is silent is no problem, since many stations close at night."""
        health = self.health(now_s) if now_s >= self._patient_until_s else []
        problems: dict[str, str | None] = {}
        for part, kind, words in (
            ("neighbours", "neighbour", "no neighbour has a recent report"),
            ("taf", "taf", "there is no recent TAF"),
            ("guidance", "guidance", "there is no recent run of the weather model"),
        ):
            states = {each.state for each in health if each.kind == kind}
            lacking = states and "ok" not in states
            problems[part] = f"{words}: check `fogwatch collect`, or what else sends it" if lacking else None
        return problems

    def state(self, always: bool) -> dict[str, bytes]:
        """Empty unless there has been news since the last call, to spare the disk."""
        unsaved, self._unsaved = self._unsaved, False
        saved = {topic: [report[:3] for report in reports] for topic, reports in self.reports().items()}
        return {STATE_KEY: msgspec.json.encode(saved)} if unsaved or (always and saved) else {}

    def restore(self, state: dict[str, bytes]) -> None:
        try:
            saved = msgspec.json.decode(state.get(STATE_KEY, b"{}"), type=_Saved)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            log.warning("starting without the stored neighbours, TAF and guidance: %s", error)
            return
        for topic in saved.keys() & self._topics.keys():
            self._topics[topic].restore(saved[topic])

    def _advance(self, now_s: float) -> None:
        stepped_back = now_s < self._now_s - 60
        self._now_s = now_s if stepped_back else max(self._now_s, now_s)  # arrivals never go backwards
        self._patient_until_s = min(self._patient_until_s, now_s + _PATIENCE_S)
        for topic, each in self._topics.items():
            if each.forget(now_s):
                self._built.pop(topic, None)

    def _input(self, topic: str) -> Any:
        if topic not in self._built:
            reports = self._topics[topic].reports
            self._built[topic] = (
                as_model_input(reports, topic, self._neighbours.get(topic)) if reports else None
            )
        return self._built[topic]

    def _health(self, topic: str, now_s: float) -> InputHealth:
        each, settings = self._topics[topic], self._neighbours.get(topic)
        kind: Literal["neighbour", "taf", "guidance"]
        if settings:
            kind, name = "neighbour", self._names[settings.station]
        else:
            kind, name = ("taf", "TAF") if topic == TAF_TOPIC else ("guidance", "Weather model")
        if not each.reports:
            return InputHealth(kind, name, "waiting", None, each.last_rejection)
        age_s = max(math.floor(now_s) - each.reports[-1].time_s, 0)
        return InputHealth(
            kind, name, "stale" if age_s > _STALE_AFTER_S[kind] else "ok", age_s, each.last_rejection
        )
