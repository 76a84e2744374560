"""The pretrained starter, as a site's training uses it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from edge.nowcast.bundle import STARTER_PATH, load_bundle
from edge.nowcast.history import Floats
from edge.nowcast.model.manifest import Manifest, TargetModel
from edge.nowcast.model.thresholds import Thresholds
from exporter.methods.network import Network
from exporter.training.chain_fitting import holds_in_state

# The starter again, built without each of its sites in turn.
STARTERS_FOLDER = Path(__file__).with_name("starters")


@dataclass(frozen=True)
class Starter:
    manifest: Manifest
    network: Network

    @classmethod
    def read(cls, path: Path) -> "Starter":
        bundle = load_bundle(path, with_graphs=False)
        (graph,) = bundle.manifest.graphs
        return cls(
            bundle.manifest, Network.from_graph(graph, onnx.load_from_string(bundle.read(graph.member)))
        )

    @property
    def targets(self) -> dict[tuple[str, int], TargetModel]:
        return {(target.event, target.lead_min): target for target in self.manifest.targets}

    def chain(self, thresholds: Thresholds, leads_min: tuple[int, ...]) -> Floats:
        """[event, lead, state] for other thresholds; NaN for targets that the starter lacks."""
        targets = self.targets
        shared = np.array([(event, self.manifest.leads_min[0]) in targets for event in thresholds.names])
        states = holds_in_state(thresholds)[shared].sum(axis=0)
        unknown = np.full(len(states), np.nan)
        return np.array(
            [
                [
                    np.take(targets[event, lead].chain, states) if (event, lead) in targets else unknown
                    for lead in leads_min
                ]
                for event in thresholds.names
            ]
        )


def unseen_starter_path(latitude: float, longitude: float) -> Path | None:
    """The starter or, if it has seen this place at any time, one that was built without it.

    Even earlier years are ruled out, since they may be the years that the site's folds are scored on.
    """
    for path in (STARTER_PATH, *sorted(STARTERS_FOLDER.glob("*.fogmodel"))):
        sources = load_bundle(path, with_graphs=False).manifest.sources
        if not any(source.is_near(latitude, longitude) for source in sources):
            return path
    return None


def find_starter(latitude: float, longitude: float) -> Starter | None:
    path = unseen_starter_path(latitude, longitude)
    return Starter.read(path) if path else None
