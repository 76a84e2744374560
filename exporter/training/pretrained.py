"""The pretrained starter, as a site's training uses it."""

from dataclasses import dataclass
from pathlib import Path

import onnx

from edge.nowcast.bundle import load_bundle
from edge.nowcast.model.manifest import Manifest, TargetModel
from exporter.methods.network import Network
from exporter.training.starter_folds import unseen_starter_path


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


def find_starter(latitude: float, longitude: float) -> Starter:
    return Starter.read(unseen_starter_path(latitude, longitude))
