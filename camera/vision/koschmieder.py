"""MOR by Koschmieder's law: at distance d, a share t = exp(−σd) of an object's light arrives, and fog adds
its own light for the rest. So contrast falls to t, and dark surfaces pale towards the colour of the fog.

Both are fitted at once over a grid of MOR and exposure, with a loss that forgives a few odd landmarks.
"""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np

from camera.pictures import GAMMA, Floats
from camera.vision.patterns import Match

EXTINCTION_TIMES_MOR = -math.log(0.05)
_MIN_AGREEMENT = 0.3
_MAX_ERROR = 0.15  # of an estimate that no hidden landmark supports
_MOR_STEPS = np.linspace(0, 1, 36, dtype=np.float32)
_EXPOSURE_SIGMAS = np.linspace(-2.4, 2.4, 9, dtype=np.float32)
_EXPOSURE_SPREAD = 0.2  # of log grey level, between a frame and its reference
_SHARPNESS = 0.85  # shake and compression take some contrast from every pattern
_COMPRESSED_LEVELS = 1.5  # and more from a faint one
_CONTRAST_SPREAD = 0.07
_NOISE_LEVELS = 0.1
_UNEVEN_FOG = (0.006, 0.015, 0.05)  # the spread of the fog's own light: the least, if unmeasured, the most
_RELIT_PALING = 0.12
_LEVELS_PENALTY = 1.0  # most cameras are nearer to a gamma curve than to a straight one


def estimate_mor_m(detections: Sequence[tuple[float, Match]], limits_m: tuple[float, float]) -> float | None:
    """From distances with their matches, and the landmarks' own limits. None unless it is well founded."""
    lower_m, upper_m = limits_m
    usable = [(distance_m, match) for distance_m, match in detections if match.clipped < 0.3]
    recognised = [match.agreement for _, match in usable if match.agreement >= _MIN_AGREEMENT]
    if not lower_m or len(recognised) < (3 if upper_m == math.inf else 1):
        return None
    fog = [match.level for distance_m, match in usable if distance_m >= upper_m and match.survival < 0.1]
    # Patterns that agree badly even at best have changed with the light, and their contrast with them.
    relit = max(0.85 - max(recognised), 0)
    fog_light = _fog_light(fog, relit)
    least, most = math.log(0.6 * lower_m), math.log(3 * upper_m if upper_m < math.inf else 8 * lower_m)
    log_mor = least + (most - least) * _MOR_STEPS
    # No MOR in that range leaves anything of a landmark twice as far away.
    usable = [(distance_m, match) for distance_m, match in usable if math.log(distance_m / 2) < most]
    columns = np.array([(distance_m, *match) for distance_m, match in usable], np.float32).T[..., None, None]
    transmission = np.exp(-EXTINCTION_TIMES_MOR * columns[0] / np.exp(log_mor))
    # The camera's tone curve is not known, so the law is tried in linear light and in grey levels.
    in_light, in_levels = (
        _misfit(Match(*columns[1:]), transmission, gamma, fog_light, relit) for gamma in (GAMMA, 1)
    )
    misfit = np.concatenate([in_light, in_levels + _LEVELS_PENALTY])
    likelihood = np.exp(misfit.min() - misfit).sum(axis=0)
    likelihood /= likelihood.sum()
    mean = float(likelihood @ log_mor)
    error = math.sqrt(likelihood @ (log_mor - mean) ** 2)
    if max(likelihood[0], likelihood[-1]) > 0.5 * likelihood.max() or (
        upper_m == math.inf and error > _MAX_ERROR
    ):
        return None
    mor_m = float(f"{math.exp(mean):.3g}")
    return mor_m if upper_m < math.inf or mor_m >= lower_m else None  # no fog without a hidden landmark


def _fog_light(levels: list[float], relit: float) -> tuple[float, float] | None:
    """The fog's grey level from the boxes that it fills, and by what share it may differ elsewhere."""
    if not levels:
        return None
    least, usual, most = _UNEVEN_FOG
    spread = min(max((max(levels) - min(levels)) / max(levels), least), most) if len(levels) > 1 else usual
    return median(levels), spread + _RELIT_PALING * relit


def _misfit(
    match: Match, transmission: Floats, gamma: float, fog_light: tuple[float, float] | None, relit: float
) -> Floats:
    """Minus the log likelihood by exposure and MOR. The match holds arrays, a row for each landmark."""
    exposure = np.exp(_EXPOSURE_SIGMAS[:, None] * (_EXPOSURE_SPREAD * gamma))
    ratio = match.linear_ratio if gamma > 1 else match.encoded_ratio
    noise = (
        _NOISE_LEVELS / match.reference_contrast_levels * (match.level / match.reference_level) ** (gamma - 1)
    )
    spread = np.hypot(noise, (_CONTRAST_SPREAD + 3 * relit) * np.maximum(ratio, 0))
    # A pattern that is there but not recognised, as under other light, says nothing.
    weight = np.where((match.agreement < _MIN_AGREEMENT) & (match.survival > 0.05), 0, 1 / spread)
    kept = _SHARPNESS * math.exp(-2 * relit) / (1 + _COMPRESSED_LEVELS / match.reference_contrast_levels)
    expected = exposure * (transmission * (kept * weight))
    loss = np.log1p((expected - ratio * weight) ** 2 / 4)
    if fog_light is not None:
        fog_level, fog_spread = fog_light
        darkness = 1 - (match.dark_level / fog_level) ** gamma
        clear_darkness = 1 - exposure * (match.reference_dark_level / fog_level) ** gamma
        slope = gamma * np.maximum(match.dark_level / fog_level, 0.5) ** (gamma - 1)
        weight = 1 / (fog_spread * slope)
        loss += np.log1p((clear_darkness * weight * transmission - darkness * weight) ** 2 / 4)
    # The losses are those of Student's t with 4 degrees of freedom.
    misfit: Floats = 2.5 * loss.sum(axis=0) + _EXPOSURE_SIGMAS[:, None] ** 2 / 2
    return misfit
