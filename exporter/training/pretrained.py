"""The pretrained starter, as a site's training uses it."""

from dataclasses import dataclass
from pathlib import Path

import onnx

from edge.errors import UserError
from edge.nowcast.bundle import STARTER_PATH, load_bundle
from edge.nowcast.model.manifest import Manifest, TargetModel
from exporter.methods.network import Network
from exporter.training.starter_folds import edition_name, fold_of

# The starter again, built without each regional fold in turn.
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


def unseen_starter_path(latitude: float, longitude: float) -> Path:
    """The starter or, if it has seen anything within 100 km at any time, the edition that has not.

    Even earlier years are ruled out, since they may be the years that the site's folds are scored on.
    """
    for path in (STARTER_PATH, STARTERS_FOLDER / f"{edition_name(fold_of(longitude))}.fogmodel"):
        sources = load_bundle(path, with_graphs=False).manifest.sources
        if not any(source.is_near(latitude, longitude) for source in sources):
            return path
    raise UserError("every edition of the starter has seen this place: install Fogwatch again")


def find_starter(latitude: float, longitude: float) -> Starter:
    return Starter.read(unseen_starter_path(latitude, longitude))
