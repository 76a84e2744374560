"""The real scenes of the camera benchmark, with their boxes and labels."""

import csv
import re
import tomllib
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import numpy as np
from msgspec.structs import replace

from benchmarks.data import DATA
from camera.analyser import Conditions, ViewAnalyser
from camera.results import DirectionResult
from camera.settings import Landmark, View, VisionSettings
from edge.met.sun import azimuth_deg, elevation_deg

FRAMES = DATA / "frames"
_SCENES = tomllib.loads(Path(__file__).with_name("camera_labels.toml").read_text())


def outcome(result: DirectionResult) -> str:
    return "fog" if result.obscured else result.reason.partition(":")[0] if result.reason else "clear"


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({100 * part / max(whole, 1):.1f} %)"


class RealScene:
    def __init__(self, name: str, root: Path = FRAMES) -> None:
        self._table = _SCENES[name]
        self.directory = root / self._table["frames"]
        self.view = View(
            direction="N",
            reference=[self.directory / file for file in self._table["reference"]],
            landmark=[
                Landmark(name=title, distance_m=distance_m, box=tuple(box))
                for title, distance_m, box in self._table["landmark"]
            ],
        )

    def judge(self, learned_directory: Path | None = None) -> ViewAnalyser:
        return ViewAnalyser(self.view, VisionSettings(), learned_directory)

    def with_references(self, *parts_of_names: str) -> Self:
        files = [next(self.directory.glob(f"*{part}*")) for part in parts_of_names]
        self.view = replace(self.view, reference=files)
        return self

    def with_boxes_redrawn(self, seed: int) -> Self:
        """Each side is moved by up to 7 pixels."""
        random = np.random.default_rng(seed)
        marks = [
            replace(mark, box=tuple(np.maximum(random.integers(-7, 8, 4) + mark.box, 0).tolist()))
            for mark in self.view.landmark
        ]
        self.view = replace(self.view, landmark=marks)
        return self

    def published(self) -> dict[Path, dict[str, str]]:
        """The publisher's row for each frame."""
        with (self.directory.parent / "labels.csv").open() as file:
            rows = {self.directory.parent / row["file"]: row for row in csv.DictReader(file)}
        return {path: row for path, row in rows.items() if path.parent == self.directory}

    def labelled(self) -> dict[Path, str]:
        """The model-labelled frames, less the references."""
        return {
            path: label
            for path in sorted(self.directory.iterdir())
            for first, last, label in self._table["labels"]
            if first <= path.stem[-len(first) :] <= last and path not in self.view.reference
        }

    def conditions(
        self, path: Path, utc_offset_h: float = 0, sensor_mor_m: float | None = None
    ) -> Conditions:
        """From the time in the file's name, if it has one."""
        digits = re.search(r"(\d{8})_?(\d{4})", path.stem)
        if digits is None or "position" not in self._table:
            return Conditions()
        local = datetime.strptime(digits[1] + digits[2], "%Y%m%d%H%M").replace(tzinfo=UTC)
        time_s = local.timestamp() - utc_offset_h * 3600
        latitude, longitude = self._table["position"]
        sun_deg = (float(angle(time_s, latitude, longitude)) for angle in (elevation_deg, azimuth_deg))
        return Conditions(time_s, next(sun_deg), next(sun_deg), sensor_mor_m)
