"""A bundle's description of itself: `manifest.json`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.met.earth import distance_km
from edge.nowcast.features.resolution import ObservationResolution
from edge.nowcast.forecasts import Basis
from edge.nowcast.inputs import MAX_NEIGHBOURS, InputGroup
from edge.nowcast.model.gate import GateRule

FORMAT_VERSION = 2
STORED_NAMES = {"targets": "cells", "resolution": "presentation"}  # as the bundle format spells them
_NEAR_KM = 100
MAX_EVENTS = 24
MAX_LEADS = 24
MAX_LEAD_MIN = 1440

Probability = Annotated[float, Meta(ge=0, le=1)]
Weight = Annotated[float, Meta(ge=0)]
Lead = Annotated[int, Meta(ge=0, le=MAX_LEAD_MIN)]


class Source(Struct, frozen=True):
    """Observations that a bundle's weights have seen."""

    name: str
    latitude: float
    longitude: float
    first_s: int
    last_s: int
    rows: int
    credit: str = ""
    through_starter: bool = False

    def is_near(self, latitude: float, longitude: float) -> bool:
        """The same site, however roughly placed, or one that shares its weather."""
        return distance_km(self.latitude, self.longitude, latitude, longitude) <= _NEAR_KM


class Graph(Struct, frozen=True, rename=STORED_NAMES):
    """An ONNX member. It takes float [row, feature]; the last columns of its last output are its targets."""

    member: str
    features: tuple[str, ...]
    targets: tuple[tuple[str, int], ...]  # event and lead
    output: Literal["log_odds", "probability"]
    weight: Weight = 1  # in the mean of the log-odds, where graphs share a target
    informed_weight: Weight | None = None  # its weight instead, as far as others' inputs are known


class Skill(Struct, frozen=True):
    """Measured out of fold in training."""

    cases: int
    events: int
    brier_skill: float  # over the two-state Markov chain
    csi: float
    csi_persistence: float


class TargetModel(Struct, frozen=True):
    """How one event at one lead is forecast."""

    event: str
    lead_min: Lead
    source: Literal["site", "starter", "chain"]
    chain: tuple[Probability, ...]  # the event's frequency, by how many thresholds the present value is below
    calibration: tuple[float, float, float] = (0, 1, 0)  # log-odds = a × graphs' + b × chain's + c
    threshold: Probability = 0.5
    gate: GateRule | None = None
    skill: Skill | None = None


class Manifest(Struct, frozen=True, kw_only=True, rename=STORED_NAMES):
    format_version: int = FORMAT_VERSION
    name: str
    method: str
    seed: int
    latitude: float | None  # the starter belongs to no site
    longitude: float | None
    sources: tuple[Source, ...]
    resolution: ObservationResolution
    events: Annotated[tuple[str, ...], Meta(min_length=1, max_length=MAX_EVENTS)]
    leads_min: Annotated[tuple[Lead, ...], Meta(min_length=1, max_length=MAX_LEADS)]
    own_leads_min: tuple[int, ...]  # those that the site's own observations support
    targets: tuple[TargetModel, ...]  # every threshold at each lead, also those that are not among the events
    graphs: tuple[Graph, ...] = ()
    input_groups: tuple[InputGroup, ...] = ("site",)  # the model is given no others
    neighbours: Annotated[tuple[str, ...], Meta(max_length=MAX_NEIGHBOURS)] = ()  # in the features' order
    settings: dict[str, str] = {}  # the method's, for the record
    checksums: dict[str, str] = {}  # SHA-256 of every other member

    @property
    def basis(self) -> Basis:
        return self.resolution.basis

    def has_learned(self, target: TargetModel) -> bool:
        """False where neither the site nor the starter had observations that far apart."""
        return target.source != "chain" or target.lead_min in self.own_leads_min

    def sources_overlapping(
        self, latitude: float, longitude: float, from_s: float, until_s: float
    ) -> list[Source]:
        """What the weights have seen of this place and period. Scores on it are not independent."""
        return [
            source
            for source in self.sources
            if source.is_near(latitude, longitude) and source.last_s >= from_s and source.first_s < until_s
        ]
