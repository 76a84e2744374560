"""A drawn landscape with known distances and lamps, fogged by Koschmieder's and Allard's laws."""

from collections.abc import Collection, Sequence
from pathlib import Path

import cv2
import numpy as np

from camera.pictures import GAMMA, Floats, encode_jpeg
from camera.settings import Landmark, View
from camera.vision.koschmieder import EXTINCTION_TIMES_MOR

DISTANCES_M = (50, 100, 180, 280, 420, 650, 1000, 1600, 2600, 4200, 6500, 10_000)
CLEAR_MOR_M = 200_000
_AIRLIGHT = 0.62
_HORIZON = 0.42  # of the height
_NOISE_LEVELS = 1.5


class Scene:
    """Buildings in a row, each with a lamp on its roof. The seed sets their order and looks."""

    def __init__(
        self, seed: int, size: tuple[int, int] = (960, 540), distances_m: Sequence[float] = DISTANCES_M
    ) -> None:
        self._seed = seed
        random = np.random.default_rng(seed)
        width, height = size
        self._draw_ground(random, width, height)
        self._lamps: list[tuple[int, int]] = []
        self.landmarks: list[Landmark] = []
        pitch = 0.9 * width / len(distances_m)
        for distance_m, place in zip(distances_m, random.permutation(len(distances_m)), strict=True):
            self._draw_building(random, distance_m, 0.05 * width + (place + 0.5) * pitch, pitch)

    def render(
        self,
        mor_m: float,
        sun_elevation_deg: float = 30,
        seed: int = 0,
        *,
        fog_from_m: float = 0,
        lamps_off: Collection[str] = (),
    ) -> bytes:
        """A JPEG. The seed sets the noise: as from a real camera, no two frames should be the same."""
        path_m = np.maximum(self._distance_m - fog_from_m, 0)
        transmission = np.exp(path_m * np.float32(-EXTINCTION_TIMES_MOR / mor_m))
        light = (self._radiance - _AIRLIGHT) * transmission[..., None] + _AIRLIGHT
        light *= np.linspace(1.08, 0.92, len(light), dtype=np.float32)[:, None, None]
        light *= 10 ** float(np.interp(sun_elevation_deg, (-10, -2), (-2.4, 0)))
        if sun_elevation_deg < 0:
            for landmark, (x, y) in zip(self.landmarks, self._lamps, strict=True):
                if landmark.name not in lamps_off:
                    _shine(light, x, y, float(transmission[y, x]))
        noise = np.random.default_rng([self._seed, seed]).standard_normal(path_m.shape, dtype=np.float32)
        levels = 255 * cv2.pow(light, 1 / GAMMA) + _NOISE_LEVELS * noise[..., None]
        return encode_jpeg(np.clip(levels, 0, 255).astype(np.uint8), quality=88)

    def view(self, direction: str, directory: Path) -> View:
        """The view of this scene, with clear day and night references written into the directory."""
        references = {directory / f"{direction}-day.jpg": 30, directory / f"{direction}-night.jpg": -30}
        for path, sun_elevation_deg in references.items():
            path.write_bytes(self.render(CLEAR_MOR_M, sun_elevation_deg, seed=2**31))
        return View(direction=direction, reference=list(references), landmark=self.landmarks)

    def _draw_ground(self, random: np.random.Generator, width: int, height: int) -> None:
        below_horizon = np.arange(height, dtype=np.float32) / height - _HORIZON
        row_m = np.where(below_horizon > 0, 14 / np.maximum(below_horizon, 1e-3), 30_000).astype(np.float32)
        self._distance_m: Floats = np.repeat(row_m[:, None], width, axis=1)
        patches = random.uniform(0.7, 1.3, (height // 5, width // 16)).astype(np.float32)
        grass = cv2.resize(patches, (width, height))[..., None] * np.array((0.05, 0.17, 0.09))
        upward = np.clip(-below_horizon / _HORIZON, 0, 1)[:, None, None]
        sky = np.array((0.75, 0.64, 0.55)) - upward * np.array((0, 0.25, 0.38))
        self._radiance: Floats = np.where(below_horizon[:, None, None] > 0, grass, sky).astype(np.float32)

    def _draw_building(self, random: np.random.Generator, distance_m: float, x: float, pitch: float) -> None:
        height = len(self._radiance)
        foot = round(height * (_HORIZON + min(14 / distance_m, 0.5))) + 2
        top = foot - round(height * random.uniform(0.07, 0.12))
        half_width = pitch * random.uniform(0.24, 0.34)
        left, right = round(x - half_width), round(x + half_width)
        wall = random.uniform(0.02, 0.09, 3)
        panels = np.where(random.random((7, 5, 1)) < 0.3, wall + random.uniform(0.3, 0.5), wall)
        panels[0] = wall
        self._radiance[top:foot, left:right] = cv2.resize(
            panels, (right - left, foot - top), interpolation=cv2.INTER_NEAREST
        )
        self._distance_m[top:foot, left:right] = distance_m
        self._lamps.append((round(x), top + 3))
        box = (left - 2, top - 4, right + 2, foot - 3)
        self.landmarks.append(Landmark(name=f"building at {distance_m:g} m", distance_m=distance_m, box=box))


def _shine(light: Floats, x: int, y: int, transmission: float) -> None:
    """A lamp's core, dimmed by the fog, in the halo that the fog makes of some of the rest."""
    reach = min(24, x, y, light.shape[1] - x - 1)
    squared = np.arange(-reach, reach + 1) ** 2
    radius_squared = squared[:, None] + squared
    core = 0.9 * transmission * np.exp(-radius_squared / 8)
    halo = 0.08 * transmission * (1 - transmission) * np.exp(-radius_squared / 150)
    light[y - reach : y + reach + 1, x - reach : x + reach + 1] += (core + halo)[..., None]
